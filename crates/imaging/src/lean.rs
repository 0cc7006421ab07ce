//! The lean of nearly vertical stripes.

use std::f64::consts::TAU;
use std::ops::Range;

use ndarray::{ArrayView2, Axis};
use realfft::RealFftPlanner;
use rustfft::num_complex::Complex32;

use crate::correlation::fast_length;
use crate::profile::{summit, taper};

/// Where [`lean`] looks.
#[derive(Clone, Debug)]
pub struct LeanSearch {
    /// The leans to consider, in degrees.
    pub degrees: Range<f64>,
    /// The widths of the detail that counts, as periods in pixels.
    pub periods: Range<f64>,
}

/// The lean in degrees at which an image's projection onto the horizontal is sharpest.
///
/// It is positive when a stripe's lower end lies right of its upper end. The projections are
/// summed as spectra, since interpolating them would blur every lean but 0 and so favour that one.
/// An image without stripes gives an arbitrary lean in the range.
pub fn lean(image: ArrayView2<'_, f32>, search: &LeanSearch) -> f64 {
    let (rows, cols) = image.dim();
    let plan = RealFftPlanner::new().plan_fft_forward(fast_length(cols + cols / 8));
    let length = plan.len() as f64;
    let bin_of = |period: f64| ((length / period) as usize).min(plan.complex_len());
    let band =
        bin_of(search.periods.end)..bin_of(search.periods.start).max(bin_of(search.periods.end));

    let fade = taper(cols, cols / 16);
    let strip_rows = rows.div_ceil(48).max(1);
    let mut bins = plan.make_output_vec();
    let strips: Vec<Vec<Complex32>> = image
        .axis_chunks_iter(Axis(0), strip_rows)
        .take(rows / strip_rows)
        .map(|strip| {
            let sums = strip.sum_axis(Axis(0));
            let level = sums.mean().unwrap_or(0.0);
            let mut line = plan.make_input_vec();
            for ((faded, sum), weight) in line.iter_mut().zip(&sums).zip(&fade) {
                *faded = (sum - level) * weight / length as f32;
            }
            plan.process(&mut line, &mut bins).expect("the plan made the buffers");
            bins[band.clone()].to_vec()
        })
        .collect();

    let sharpness = |degrees: f64| {
        let turn = TAU * degrees.to_radians().tan() * strip_rows as f64 / length;
        let steps: Vec<_> =
            band.clone().map(|bin| Complex32::cis((turn * bin as f64) as f32)).collect();
        // Horner's rule moves each strip back by its distance from the first.
        let mut sums = vec![Complex32::ZERO; band.len()];
        for strip in strips.iter().rev() {
            for ((sum, step), bin) in sums.iter_mut().zip(&steps).zip(strip) {
                *sum = *sum * step + bin;
            }
        }
        sums.iter().zip(band.clone()).map(|(sum, bin)| sum.norm_sqr() * bin as f32).sum::<f32>()
    };
    let best = |from: f64, to: f64, steps: usize| {
        let step = (to - from) / steps as f64;
        let values: Vec<f32> = (0..=steps).map(|i| sharpness(from + step * i as f64)).collect();
        from + step * f64::from(summit(&values))
    };

    // The peak is about as wide as the lean that moves the last row by the finest period.
    let step = (search.periods.start / rows.max(1) as f64).atan().to_degrees().min(1.0);
    let Range { start, end } = search.degrees;
    let rough = best(start, end, ((end - start) / step).ceil().max(2.0) as usize);
    best(rough - step / 2.0, rough + step / 2.0, 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stripes_give_their_lean() {
        for degrees in [-7.3f64, -0.06, 0.0, 0.4, 2.9] {
            let image = ndarray::Array2::from_shape_fn((200, 300), |(y, x)| {
                let across = x as f64 - y as f64 * degrees.to_radians().tan();
                (3.0 * (across * TAU / 23.0).cos()).exp() as f32
            });
            let found =
                lean(image.view(), &LeanSearch { degrees: -10.0..10.0, periods: 4.0..30.0 });
            assert!(
                (found - degrees).abs() < 0.005 + 0.003 * degrees.abs(),
                "{found} for {degrees}"
            );
        }
    }
}
