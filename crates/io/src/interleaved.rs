//! Takes one channel out of pixels that hold several.

use bactolens_core::{Region, Sample};
use image::metadata::Orientation;
use ndarray::{Array2, ArrayView3, Axis, s};
use rayon::prelude::*;

use crate::error::Cause;
use crate::memory;

/// The side of the blocks in which a turned image is copied, so that both sides stay in the cache.
const BLOCK: usize = 64;

/// A region of one channel of an image (row, column, channel) that may be turned or mirrored.
pub(crate) fn pick<T: Sample>(
    image: ArrayView3<T>,
    channel: usize,
    region: Region,
) -> Result<Array2<T>, Cause> {
    let Region { top, left, rows, cols } = region;
    let image = image.slice_move(s![top..top + rows, left..left + cols, ..]);
    let mut plane = blank(region)?;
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
    Ok(plane)
}

/// Zeros in the shape of a region, in memory that is not touched until it is written.
pub(crate) fn blank<T: Sample>(Region { rows, cols, .. }: Region) -> Result<Array2<T>, Cause> {
    Ok(Array2::from_shape_vec((rows, cols), memory::zeros(rows * cols)?).expect("one per pixel"))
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

/// Whether rows and columns change places, and then whether each is reversed.
pub(crate) fn turns(orientation: Orientation) -> (bool, bool, bool) {
    match orientation {
        Orientation::NoTransforms => (false, false, false),
        Orientation::FlipHorizontal => (false, false, true),
        Orientation::FlipVertical => (false, true, false),
        Orientation::Rotate180 => (false, true, true),
        Orientation::Rotate90FlipH => (true, false, false),
        Orientation::Rotate90 => (true, false, true),
        Orientation::Rotate270 => (true, true, false),
        Orientation::Rotate270FlipH => (true, true, true),
    }
}

/// An image (row, column, channel) as it is meant to be seen.
pub(crate) fn upright<T>(mut image: ArrayView3<T>, orientation: Orientation) -> ArrayView3<T> {
    let (transposed, upside_down, mirrored) = turns(orientation);
    if transposed {
        image.swap_axes(0, 1);
    }
    for (axis, _) in [upside_down, mirrored].into_iter().enumerate().filter(|(_, flip)| *flip) {
        image.invert_axis(Axis(axis));
    }
    image
}

/// Bytes as samples, copied only if they do not lie where such samples may.
#[cfg(any(feature = "czi", feature = "zarr"))]
pub(crate) fn samples_in<T: Sample>(bytes: &[u8]) -> std::borrow::Cow<'_, [T]> {
    bytemuck::try_cast_slice(bytes)
        .map_or_else(|_| bytemuck::pod_collect_to_vec(bytes).into(), Into::into)
}
