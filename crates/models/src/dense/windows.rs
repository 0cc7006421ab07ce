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

/// The same two lengths for [`seamless`] windows, whose networks see further.
const SEAMLESS_LONGEST: usize = 640;
const SEAMLESS_MARGIN: usize = 64;

/// A piece of an image that goes through the networks at once.
#[derive(Clone, Debug)]
pub(crate) struct Window {
    /// It may reach past the image's last row and column.
    pub(crate) seen: Region,
    /// The rows and the columns of the image whose results are taken from it.
    pub(crate) kept: [Range<usize>; 2],
}

/// Windows of one size, whose kept parts cover an image of `size` (rows, columns) once.
pub(crate) fn windows(size: (usize, usize), tile: TileSize) -> Vec<Window> {
    let ((rows, down), (cols, across)) = (spans(size.0, tile.rows), spans(size.1, tile.cols));
    let window = |(top, kept_rows): &(usize, Range<usize>), (left, kept_cols): &(_, Range<_>)| {
        let seen = Region { top: *top, left: *left, rows, cols };
        Window { seen, kept: [kept_rows.clone(), kept_cols.clone()] }
    };
    down.iter().flat_map(|rows| across.iter().map(|cols| window(rows, cols))).collect()
}

/// Windows that start and end at multiples of [`STRIDE`], so that a network pools each just as it
/// would the whole image. Their kept parts cover an image of `size` (rows, columns) once.
pub(super) fn seamless(size: (usize, usize)) -> Vec<Window> {
    let [down, across] = [size.0, size.1].map(|length| {
        let inner = length.saturating_sub(2 * SEAMLESS_MARGIN).max(1);
        let count = inner.div_ceil(SEAMLESS_LONGEST - 2 * SEAMLESS_MARGIN);
        let step = inner.div_ceil(count).next_multiple_of(STRIDE);
        let span = |(start, kept): (usize, Range<usize>)| {
            let end = (kept.end + SEAMLESS_MARGIN).min(length.next_multiple_of(STRIDE));
            (start..end, kept)
        };
        Vec::from_iter(steps(length, inner.div_ceil(step), step, SEAMLESS_MARGIN).map(span))
    });
    let pairs = down.iter().flat_map(|rows| across.iter().map(move |cols| (rows, cols)));
    Vec::from_iter(pairs.map(|((rows, kept_rows), (cols, kept_cols))| Window {
        seen: Region { top: rows.start, left: cols.start, rows: rows.len(), cols: cols.len() },
        kept: [kept_rows.clone(), kept_cols.clone()],
    }))
}

/// The start and the kept part of each of `count` windows that lie `step` apart.
fn steps(
    length: usize,
    count: usize,
    step: usize,
    margin: usize,
) -> impl Iterator<Item = (usize, Range<usize>)> {
    (0..count).map(move |index| {
        let from = if index == 0 { 0 } else { index * step + margin };
        let to = if index + 1 == count { length } else { (index + 1) * step + margin };
        (index * step, from..to)
    })
}

/// The length of the windows along one axis, and the start and the kept part of each.
fn spans(length: usize, tile: usize) -> (usize, Vec<(usize, Range<usize>)>) {
    let inner = length.saturating_sub(2 * MARGIN);
    let count = inner.div_ceil(LONGEST.max(tile) - 2 * MARGIN).max(1);
    let step = inner.div_ceil(count);
    let needed = length.min(step + 2 * MARGIN);
    let spans = steps(length, count, step, MARGIN).collect();
    (tile + needed.saturating_sub(tile).next_multiple_of(STRIDE), spans)
}

/// A region of an image, whose last row and column are repeated as far as the region reaches.
pub(crate) fn padded<T: Copy>(image: ArrayView2<'_, T>, region: Region) -> Array2<T> {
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
    fn seamless_windows_lie_on_one_grid() {
        for length in 1..3000 {
            let windows = seamless((1, length));
            assert!(windows.iter().flat_map(|window| window.kept[1].clone()).eq(0..length));
            for Window { seen, kept: [_, kept] } in windows {
                assert!(seen.left.is_multiple_of(STRIDE) && seen.cols.is_multiple_of(STRIDE));
                assert!(seen.cols <= SEAMLESS_LONGEST);
                assert!(kept.start == 0 || kept.start == seen.left + SEAMLESS_MARGIN);
                assert!(seen.left + seen.cols >= length.min(kept.end + SEAMLESS_MARGIN));
            }
        }
    }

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
