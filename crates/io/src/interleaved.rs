//! Takes one channel out of pixels that hold several.

use bactolens_core::{Region, Sample};
use ndarray::{Array2, ArrayView3, Axis, s};
use rayon::prelude::*;

/// The side of the blocks in which a turned image is copied, so that both sides stay in the cache.
const BLOCK: usize = 64;

/// A region of one channel of an image (row, column, channel) that may be turned or mirrored.
pub(crate) fn pick<T: Sample>(image: ArrayView3<T>, channel: usize, region: Region) -> Array2<T> {
    let Region { top, left, rows, cols } = region;
    let image = image.slice_move(s![top..top + rows, left..left + cols, ..]);
    let mut plane = blank(region);
    let bands = plane.axis_chunks_iter_mut(Axis(0), BLOCK).into_par_iter();
    bands.zip(image.axis_chunks_iter(Axis(0), BLOCK)).for_each(|(mut band, pixels)| {
        if pixels.index_axis(Axis(0), 0).is_standard_layout() {
            for (mut row, pixels) in band.outer_iter_mut().zip(pixels.outer_iter()) {
                let row = row.as_slice_mut().unwrap_or_default();
                every(pixels.ncols(), channel, pixels.as_slice().unwrap_or_default(), row);
            }
        } else {
            let samples = pixels.index_axis_move(Axis(2), channel);
            let blocks = band.axis_chunks_iter_mut(Axis(1), BLOCK);
            for (mut to, from) in blocks.zip(samples.axis_chunks_iter(Axis(1), BLOCK)) {
                to.assign(&from);
            }
        }
    });
    plane
}

/// Zeros in the shape of a region, in memory that is not touched until it is written.
pub(crate) fn blank<T: Sample>(region: Region) -> Array2<T> {
    Array2::from_elem((region.rows, region.cols), T::default())
}

/// Fills `output` with the sample at `channel` of each pixel of `step` samples.
pub(crate) fn every<T: Copy>(step: usize, channel: usize, pixels: &[T], output: &mut [T]) {
    // A step that the compiler knows lets it use vector instructions.
    #[inline(always)]
    fn copy<T: Copy>(step: usize, channel: usize, pixels: &[T], output: &mut [T]) {
        output.iter_mut().zip(pixels.chunks_exact(step)).for_each(|(to, from)| *to = from[channel]);
    }
    match step {
        1 => output.copy_from_slice(&pixels[..output.len()]),
        2 => copy(2, channel, pixels, output),
        3 => copy(3, channel, pixels, output),
        4 => copy(4, channel, pixels, output),
        _ => copy(step, channel, pixels, output),
    }
}
