//! Local maxima that stand out from their surroundings.

use ndarray::{Array2, ArrayView2};

use crate::Connectivity;
use crate::sets::Sets;

/// The top of one hill of an image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Peak {
    /// The row.
    pub row: usize,
    /// The column.
    pub col: usize,
    /// The image's value there.
    pub height: f32,
}

/// The maxima from which every way to a higher one first drops by more than `prominence`, highest
/// first. They make markers for a [`watershed`](crate::watershed).
///
/// Only pixels above 0 count, and each 8-connected island of them has at least one peak. Of a flat
/// top, the first pixel in reading order is given.
pub fn peaks(image: ArrayView2<'_, f32>, prominence: f32) -> Vec<Peak> {
    let raised = image.indexed_iter().filter(|(_, height)| **height > 0.0);
    let mut pixels: Vec<Peak> =
        raised.map(|((row, col), &height)| Peak { row, col, height }).collect();
    pixels.sort_by(|a, b| b.height.total_cmp(&a.height));

    // As the level falls, hills meet, and the lower one's height above the pass is its prominence.
    let mut ranks = Array2::from_elem(image.dim(), usize::MAX);
    let mut hills = Sets::new(pixels.len());
    let mut prominent = vec![true; pixels.len()];
    for (rank, pixel) in pixels.iter().enumerate() {
        for &(down, right) in Connectivity::Eight.steps() {
            let beside =
                (pixel.row.wrapping_add_signed(down), pixel.col.wrapping_add_signed(right));
            let higher = ranks.get(beside).filter(|&&other| other < rank);
            if let Some(lower) = higher.and_then(|&other| hills.join(other, rank)) {
                prominent[lower] = pixels[lower].height - pixel.height > prominence.max(0.0);
            }
        }
        ranks[[pixel.row, pixel.col]] = rank;
    }
    pixels.into_iter().zip(prominent).filter_map(|(peak, keep)| keep.then_some(peak)).collect()
}
