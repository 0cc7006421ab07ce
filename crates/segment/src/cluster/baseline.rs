//! The count that an ImageJ user gets.

use bactolens_core::{Labels, Mask};
use bactolens_imaging::profile::quantile;
use ndarray::{Array2, ArrayView2};

use super::threshold::noise;
use super::{SMALLEST, finite};
use crate::{Connectivity, distance, isodata, objects, peaks, watershed};

/// The bright cells of an image (row, column), numbered from 1, by the steps of ImageJ's menus:
/// an automatic threshold, a watershed of the distance map, and the particles above a least size.
pub fn threshold_and_watershed(image: ArrayView2<'_, f32>) -> Labels {
    /// ImageJ's tolerance for the maxima of the distance map, in pixels.
    const TOLERANCE: f32 = 0.5;
    let image = finite(image);
    let mut markers = Labels(Array2::zeros(image.dim()));
    // A threshold within the noise means that there is nothing else.
    let floor = quantile(image.iter().copied(), 0.1) + 2.0 * noise(image.view());
    let Some(level) = isodata(image.iter().copied()).filter(|&level| level > floor) else {
        return markers;
    };
    let mask = Mask(image.mapv(|value| value > level));
    let depth = distance(&mask);
    for (label, peak) in (1..).zip(peaks(depth.view(), TOLERANCE)) {
        markers.0[[peak.row, peak.col]] = label;
    }
    let parts = watershed((-depth).view(), &markers, &mask, Connectivity::Eight).expect("one size");
    let found = objects(&parts);
    let mut numbers = vec![0; found.len() + 1];
    for (number, part) in (1..).zip(found.iter().filter(|part| part.area >= SMALLEST)) {
        numbers[part.label as usize] = number;
    }
    Labels(parts.0.mapv(|label| numbers[label as usize]))
}
