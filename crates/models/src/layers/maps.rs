//! Operations without parameters on feature maps (batch, channel, space…).

use bactolens_kernels::{self as kernels, Resampling};
use burn::tensor::ops::{AvgPoolOptions, InterpolateMode, InterpolateOptions};
use burn::tensor::{Tensor, activation, module};

use super::in_full_precision;

/// Multiplies each channel of each sample by its value in `gate` (batch, channel).
pub fn scale_channels<const D: usize>(x: Tensor<D>, gate: Tensor<2>) -> Tensor<D> {
    let mut shape = [1; D];
    shape[..2].copy_from_slice(&gate.dims());
    kernels::scale_channels(&x, &gate).unwrap_or_else(|| x * gate.reshape(shape))
}

/// Joins maps of one size along their channels.
pub fn concat_channels<const D: usize>(maps: Vec<Tensor<D>>) -> Tensor<D> {
    kernels::concat_channels(&maps).unwrap_or_else(|| Tensor::cat(maps, 1))
}

/// Resizes `x` (batch, channel, row, column) to `size` (rows, columns).
pub fn resize(x: Tensor<4>, size: [usize; 2], resampling: Resampling) -> Tensor<4> {
    if x.dims()[2..] == size {
        return x;
    }
    if let Some(resized) = kernels::resize(&x, size, resampling) {
        return resized;
    }
    let mode = match resampling {
        Resampling::Bilinear => InterpolateMode::Bilinear,
        Resampling::Bicubic => InterpolateMode::Bicubic,
        Resampling::Area => return module::adaptive_avg_pool2d(x, size),
    };
    let options = InterpolateOptions::new(mode).with_align_corners(false);
    module::interpolate(x, options.with_output_size(size))
}

/// Multiplies the negative values of each channel by its slope.
pub fn prelu<const D: usize>(x: Tensor<D>, slopes: Tensor<1>) -> Tensor<D> {
    kernels::prelu(&x, &slopes).unwrap_or_else(|| {
        let slopes = slopes.cast(x.dtype());
        activation::prelu(x, slopes)
    })
}

/// All of each sample as one row: (batch, value).
pub fn flatten<const D: usize>(x: Tensor<D>) -> Tensor<2> {
    kernels::flatten(&x).unwrap_or_else(|| x.flatten(1, D - 1))
}

/// Spreads each run of `factor²` channels over a square of pixels, as `torch.nn.PixelShuffle`.
pub fn pixel_shuffle(x: Tensor<4>, factor: usize) -> Tensor<4> {
    if let Some(spread) = kernels::pixel_shuffle(&x, factor) {
        return spread;
    }
    let [batch, channels, rows, columns] = x.dims();
    let channels = channels / (factor * factor);
    x.reshape([batch, channels, factor, factor, rows, columns])
        .permute([0, 1, 4, 2, 5, 3])
        .reshape([batch, channels, rows * factor, columns * factor])
}

/// Divides by `(k + alpha · m)^beta`, where `m` is the mean square of an odd `size` of neighbouring
/// channels, as `torch.nn.LocalResponseNorm`.
pub fn local_response_norm(x: Tensor<4>, size: usize, alpha: f32, beta: f32, k: f32) -> Tensor<4> {
    if let Some(normalised) = kernels::local_response_norm(&x, size, alpha, beta, k) {
        return normalised;
    }
    in_full_precision(x, |x| {
        let [batch, channels, rows, columns] = x.dims();
        let squares = (x.clone() * x.clone()).reshape([batch, 1, channels, rows * columns]);
        let window = AvgPoolOptions::new([size, 1]).with_stride([1, 1]).with_padding([size / 2, 0]);
        let mean =
            module::avg_pool2d(squares, window.with_count_include_pad(true)).reshape(x.dims());
        x * (mean * alpha + k).powf_scalar(-beta)
    })
}
