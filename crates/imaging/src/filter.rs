//! Smoothing and derivatives.

use ndarray::{Array2, ArrayView2, Axis, Slice, Zip};

use crate::simd;

/// A Gaussian of this standard deviation, cut at three of them, that sums to 1.
pub(crate) fn gaussian_kernel(sigma: f32) -> Vec<f32> {
    if sigma.is_nan() || sigma <= 0.0 {
        return vec![1.0];
    }
    let radius = (3.0 * sigma).ceil() as isize;
    let bell: Vec<f32> =
        (-radius..=radius).map(|i| (-0.5 * (i as f32 / sigma).powi(2)).exp()).collect();
    let total: f32 = bell.iter().sum();
    bell.into_iter().map(|weight| weight / total).collect()
}

/// Adds each tap's line, times its weight, to `sums`. Four at a pass, since stores are the cost.
#[inline(always)]
fn add_weighted<'a>(sums: &mut [f32], kernel: &[f32], line: impl Fn(usize) -> &'a [f32]) {
    let count = sums.len();
    for first in (0..kernel.len()).step_by(4) {
        let tap = |i: usize| match kernel.get(first + i) {
            Some(&weight) => (weight, &line(first + i)[..count]),
            None => (0.0, &line(first)[..count]),
        };
        let ((p, a), (q, b), (r, c), (s, d)) = (tap(0), tap(1), tap(2), tap(3));
        for i in 0..count {
            sums[i] += (p * a[i] + q * b[i]) + (r * c[i] + s * d[i]);
        }
    }
}

/// Adds `line`, convolved with a symmetric kernel and with its end values repeated, to `sums`.
#[inline(always)]
pub(crate) fn convolve(line: &[f32], kernel: &[f32], padded: &mut Vec<f32>, sums: &mut [f32]) {
    let (Some(&first), Some(&last)) = (line.first(), line.last()) else { return };
    let radius = kernel.len() / 2;
    padded.clear();
    padded.resize(radius, first);
    padded.extend_from_slice(line);
    padded.resize(line.len() + 2 * radius, last);
    add_weighted(sums, kernel, |offset| &padded[offset..]);
}

/// Blurs an image (row, column) with a Gaussian whose standard deviation is `sigma` pixels.
///
/// The edge pixels are repeated outwards. A `sigma` of 0 copies the image.
pub fn gaussian_blur(image: ArrayView2<'_, f32>, sigma: f32) -> Array2<f32> {
    let (rows, cols) = image.dim();
    let image = image.as_standard_layout();
    let samples = image.as_slice().unwrap_or_default();
    let kernel = gaussian_kernel(sigma);
    let radius = kernel.len() / 2;
    let mut blurred = vec![0.0; rows * cols];
    let (mut line, mut padded) = (vec![0.0; cols], Vec::new());
    simd(
        #[inline(always)]
        || {
            for (row, sums) in blurred.chunks_exact_mut(cols.max(1)).enumerate() {
                line.fill(0.0);
                add_weighted(&mut line, &kernel, |offset| {
                    &samples[(row + offset).saturating_sub(radius).min(rows - 1) * cols..]
                });
                convolve(&line, &kernel, &mut padded, sums);
            }
        },
    );
    Array2::from_shape_vec((rows, cols), blurred).expect("the buffer has the image's size")
}

/// The central differences of an image per pixel: down the rows, then along the columns.
///
/// They are 0 on the edges that they would cross.
pub fn gradients(image: ArrayView2<'_, f32>) -> [Array2<f32>; 2] {
    [Axis(0), Axis(1)].map(|axis| {
        let mut gradient = Array2::zeros(image.dim());
        let length = image.len_of(axis);
        if length > 2 {
            Zip::from(gradient.slice_axis_mut(axis, Slice::from(1..length - 1)))
                .and(image.slice_axis(axis, Slice::from(2..)))
                .and(image.slice_axis(axis, Slice::from(..-2)))
                .for_each(|slope, after, before| *slope = 0.5 * (after - before));
        }
        gradient
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_spreads_into_the_closed_form() {
        let mut point = Array2::zeros((31, 41));
        point[[15, 20]] = 1.0;
        for ((y, x), value) in gaussian_blur(point.view(), 2.0).indexed_iter() {
            let distance2 = (y as f32 - 15.0).powi(2) + (x as f32 - 20.0).powi(2);
            let expected = (-distance2 / 8.0).exp() / (8.0 * std::f32::consts::PI);
            assert!((value - expected).abs() < 2e-4);
        }
    }

    #[test]
    fn a_flat_image_stays_flat_to_its_edges() {
        let blurred = gaussian_blur(Array2::from_elem((2, 5), 3.0).view(), 4.0);
        assert!(blurred.iter().all(|value| (value - 3.0).abs() < 1e-5));
        assert!(gaussian_blur(Array2::zeros((0, 4)).view(), 1.0).is_empty());
    }

    #[test]
    fn a_plane_has_its_slopes() {
        let plane = Array2::from_shape_fn((4, 5), |(y, x)| 3.0 * y as f32 - 2.0 * x as f32);
        let [down, along] = gradients(plane.view());
        assert_eq!((down[[1, 2]], along[[1, 2]]), (3.0, -2.0));
    }
}
