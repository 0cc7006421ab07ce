//! Parting a colony from neighbours that touch it and reach out of the frame.

use bactolens_core::{Labels, Mask};
use bactolens_segment::{Connectivity, distance, peaks, watershed};
use ndarray::Array2;

use crate::{Patch, patches};

/// How much narrower than the widest lobe a neck is, at least.
const NECK: f32 = 0.15;
/// What is left must hold this share of the area, or it is only a lobe of a colony that is cut.
const LEAST_LEFT: f64 = 0.15;

/// The patch as a mask of this size, without the lobes that reach the border.
pub(super) fn without_intruders(patch: &Patch, (rows, cols): (usize, usize)) -> Mask {
    let mask = patch.to_mask(rows, cols);
    if !patch.touches_frame(rows, cols) {
        return mask;
    }
    let depth = distance(&mask);
    let widest = depth.fold(0.0f32, |most, &depth| most.max(depth));
    let mut markers = Labels(Array2::zeros((rows, cols)));
    for (label, peak) in (1..).zip(peaks(depth.view(), NECK * widest)) {
        markers.0[[peak.row, peak.col]] = label;
    }
    let Ok(lobes) = watershed((-depth).view(), &markers, &mask, Connectivity::Eight) else {
        return mask;
    };
    let whole = patches(&lobes).into_iter().filter(|(_, lobe)| !lobe.touches_frame(rows, cols));
    match whole.max_by_key(|(_, lobe)| lobe.area()) {
        Some((_, lobe)) if lobe.area() as f64 >= LEAST_LEFT * patch.area() as f64 => {
            lobe.to_mask(rows, cols)
        }
        _ => mask,
    }
}
