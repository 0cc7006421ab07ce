//! Shrinking by whole factors.

use bactolens_core::Sample;
use ndarray::{Array2, ArrayView2, Axis};

use crate::simd;

/// The mean of each `factor`×`factor` block of an image (row, column).
///
/// Rows and columns that do not fill a block are dropped, so output pixel `i` is centred on input
/// pixel `i * factor + (factor - 1) / 2`. A factor of 0 counts as 1.
pub fn bin<T: Sample>(image: ArrayView2<'_, T>, factor: usize) -> Array2<f32> {
    let factor = factor.max(1);
    let image = image.as_standard_layout();
    let (rows, cols) = (image.nrows() / factor, image.ncols() / factor);
    let mut binned = Vec::with_capacity(rows * cols);
    let mut sums = vec![0.0f32; cols * factor];
    simd(
        #[inline(always)]
        || {
            for block in image.axis_chunks_iter(Axis(0), factor).take(rows) {
                sums.fill(0.0);
                for row in block.rows() {
                    for (sum, sample) in sums.iter_mut().zip(row.to_slice().unwrap_or_default()) {
                        *sum += sample.to_f32();
                    }
                }
                // A constant factor lets the compiler vectorise the sums across a block.
                match factor {
                    1 => push_means(&mut binned, &sums, 1),
                    2 => push_means(&mut binned, &sums, 2),
                    3 => push_means(&mut binned, &sums, 3),
                    4 => push_means(&mut binned, &sums, 4),
                    _ => push_means(&mut binned, &sums, factor),
                }
            }
        },
    );
    Array2::from_shape_vec((rows, cols), binned).expect("one mean was pushed per block")
}

#[inline(always)]
fn push_means(binned: &mut Vec<f32>, column_sums: &[f32], factor: usize) {
    let scale = 1.0 / (factor * factor) as f32;
    let start = binned.len();
    binned.resize(start + column_sums.len() / factor, 0.0);
    for (mean, block) in binned[start..].iter_mut().zip(column_sums.chunks_exact(factor)) {
        *mean = block.iter().sum::<f32>() * scale;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ramp_keeps_its_value_at_each_block_centre() {
        let ramp = Array2::from_shape_fn((23, 31), |(y, x)| (100 * y + x) as u16);
        for factor in 1..=6 {
            let binned = bin(ramp.view(), factor);
            assert_eq!(binned.dim(), (23 / factor, 31 / factor));
            let centre = |i: usize| (i * factor) as f32 + (factor - 1) as f32 / 2.0;
            for ((y, x), value) in binned.indexed_iter() {
                assert!((value - (100.0 * centre(y) + centre(x))).abs() < 1e-2);
            }
        }
    }
}
