//! Photos in reports.

use bactolens_core::{Photo, Plane, with_samples};
use bactolens_imaging::bin;
use bactolens_report::Picture;
use ndarray::{Array3, Axis};
use rayon::prelude::*;

/// A picture of a grey or colour photo, whose longer side has at most this many pixels.
pub(crate) fn picture_within(title: &str, channels: &[Plane], longest: usize) -> Picture {
    let (rows, cols) = channels.first().map_or((0, 0), Plane::dim);
    let (factor, scale) = (rows.max(cols).div_ceil(longest).max(1), 1.0 / Photo::white(channels));
    let (rows, cols) = (rows / factor, cols / factor);
    let mut colours = Array3::zeros((3, rows, cols));
    let planes = colours.axis_iter_mut(Axis(0)).into_par_iter().enumerate();
    planes.for_each(|(colour, mut plane)| {
        if let Some(channel) = channels.get(colour).or(channels.first()) {
            let binned = with_samples!(channel, samples => bin(samples.view(), factor));
            // A picture takes light, which is about the square of what a photo holds.
            plane.zip_mut_with(&binned, |light, value| *light = (value * scale).powi(2));
        }
    });
    Picture::colour(title, colours.view().permuted_axes([1, 2, 0]))
        .spanning((cols * factor) as f64, (rows * factor) as f64)
}
