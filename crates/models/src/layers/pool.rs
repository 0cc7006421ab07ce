//! Pooling of feature maps.

use bactolens_kernels::{self as kernels, Window};
use burn::tensor::ops::{AvgPoolOptions, MaxPoolOptions};
use burn::tensor::{Tensor, module};

use super::with_rank;

/// The maximum of each window of `x` (batch, channel, space…); incomplete windows are dropped.
pub fn max_pool<const D: usize, const N: usize>(
    x: Tensor<D>,
    kernel: [usize; N],
    stride: [usize; N],
    padding: [usize; N],
) -> Tensor<D> {
    let window = Window::new(kernel, stride, padding);
    kernels::max_pool(&x, window).unwrap_or_else(|| {
        by_planes(x, window, |x, kernel, stride, padding| {
            module::max_pool2d(
                x,
                MaxPoolOptions::new(kernel).with_stride(stride).with_padding(padding),
            )
        })
    })
}

/// The mean of each window of `x` (batch, channel, space…), in which padding counts as zeros.
pub fn avg_pool<const D: usize, const N: usize>(
    x: Tensor<D>,
    kernel: [usize; N],
    stride: [usize; N],
    padding: [usize; N],
) -> Tensor<D> {
    let window = Window::new(kernel, stride, padding);
    kernels::avg_pool(&x, window).unwrap_or_else(|| {
        by_planes(x, window, |x, kernel, stride, padding| {
            let options = AvgPoolOptions::new(kernel).with_stride(stride).with_padding(padding);
            module::avg_pool2d(x, options.with_count_include_pad(true))
        })
    })
}

/// The mean of `x` (batch, channel, space…) over space: (batch, channel).
pub fn global_avg_pool<const D: usize>(x: Tensor<D>) -> Tensor<2> {
    if let Some(means) = kernels::global_avg_pool(&x) {
        return means;
    }
    let dims = x.dims();
    x.reshape([dims[0], dims[1], dims[2..].iter().product()])
        .mean_dim(2)
        .reshape([dims[0], dims[1]])
}

type PlanePool = fn(Tensor<4>, [usize; 2], [usize; 2], [usize; 2]) -> Tensor<4>;

/// Pools any rank with a 2-D `pool`: rows and columns first, then depth.
fn by_planes<const D: usize>(x: Tensor<D>, window: Window, pool: PlanePool) -> Tensor<D> {
    let Window { kernel: [kd, kh, kw], stride: [sd, sh, sw], padding: [pd, ph, pw] } = window;
    if D == 4 {
        return with_rank(pool(with_rank(x), [kh, kw], [sh, sw], [ph, pw]));
    }
    let mut dims = x.dims();
    let (mut depth, rows, columns) =
        if D == 5 { (dims[2], dims[D - 2], dims[D - 1]) } else { (1, 1, dims[D - 1]) };
    let mut y =
        pool(x.reshape([dims[0], dims[1] * depth, rows, columns]), [kh, kw], [sh, sw], [ph, pw]);
    let [_, _, rows, columns] = y.dims();
    if [kd, sd, pd] != [1, 1, 0] {
        y = pool(y.reshape([dims[0], dims[1], depth, rows * columns]), [kd, 1], [sd, 1], [pd, 0]);
        depth = y.dims()[2];
    }
    dims[2..].copy_from_slice(&[depth, rows, columns][5 - D..]);
    y.reshape(dims)
}
