//! Covering an image of any size with windows that a network can take.

use std::ops::Range;

use bactolens_core::{Region, TileSize};
use ndarray::{Array2, ArrayView2};

/// The length past which an axis is split, which bounds the memory of the networks' maps.
const LONGEST: usize = 512;
/// The pixels at a window's inner edge that only give context to the others.
const MARGIN: usize = 32;
/// The coarsest step of any segmenter's maps. A window that is longer than the training tile by a
/// multiple of this is pooled just as the tile was.
const STRIDE: usize = 32;

/// A piece of an image that goes through the networks at once.
#[derive(Clone, Debug)]
pub(super) struct Window {
    /// It may reach past the image's last row and column.
    pub(super) seen: Region,
    /// The rows and the columns of the image whose results are taken from it.
    pub(super) kept: [Range<usize>; 2],
}

/// Windows of one size, whose kept parts cover an image of `size` (rows, columns) once.
pub(super) fn windows(size: (usize, usize), tile: TileSize) -> Vec<Window> {
    let ((rows, down), (cols, across)) = (spans(size.0, tile.rows), spans(size.1, tile.cols));
    let window = |(top, kept_rows): &(usize, Range<usize>), (left, kept_cols): &(_, Range<_>)| {
        let seen = Region { top: *top, left: *left, rows, cols };
        Window { seen, kept: [kept_rows.clone(), kept_cols.clone()] }
    };
    down.iter().flat_map(|rows| across.iter().map(|cols| window(rows, cols))).collect()
}

/// The length of the windows along one axis, and the start and the kept part of each.
fn spans(length: usize, tile: usize) -> (usize, Vec<(usize, Range<usize>)>) {
    let inner = length.saturating_sub(2 * MARGIN);
    let count = inner.div_ceil(LONGEST.max(tile) - 2 * MARGIN).max(1);
    let step = inner.div_ceil(count);
    let needed = length.min(step + 2 * MARGIN);
    let span = |index: usize| {
        let from = if index == 0 { 0 } else { index * step + MARGIN };
        let to = if index + 1 == count { length } else { (index + 1) * step + MARGIN };
        (index * step, from..to)
    };
    (tile + needed.saturating_sub(tile).next_multiple_of(STRIDE), (0..count).map(span).collect())
}

/// A region of an image, whose last row and column are repeated as far as the region reaches.
pub(super) fn padded<T: Copy>(image: ArrayView2<'_, T>, region: Region) -> Array2<T> {
    let (rows, cols) = image.dim();
    if region.fits(rows, cols) {
        return region.of(image).to_owned();
    }
    Array2::from_shape_fn((region.rows, region.cols), |(row, col)| {
        image[[(region.top + row).min(rows - 1), (region.left + col).min(cols - 1)]]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_place_is_kept_once_and_away_from_inner_edges() {
        for (length, tile) in (1..3000).flat_map(|length| [(length, 24), (length, 1000)]) {
            let (size, spans) = spans(length, tile);
            assert!((size - tile).is_multiple_of(STRIDE) && size < LONGEST.max(tile) + STRIDE);
            assert!(spans.iter().flat_map(|(_, kept)| kept.clone()).eq(0..length));
            for (start, kept) in spans {
                assert!(kept.start == 0 || kept.start >= start + MARGIN);
                assert!(kept.end + if kept.end == length { 0 } else { MARGIN } <= start + size);
            }
        }
    }
}
