//! One-dimensional signals, such as an image's projection onto an axis.

use std::ops::Range;

use crate::filter::{convolve, gaussian_kernel};
use crate::simd;

/// Smooths with a Gaussian whose standard deviation is `sigma` samples, repeating the end values.
pub fn smooth(values: &[f32], sigma: f32) -> Vec<f32> {
    let kernel = gaussian_kernel(sigma);
    let mut smoothed = vec![0.0; values.len()];
    simd(
        #[inline(always)]
        || convolve(values, &kernel, &mut Vec::new(), &mut smoothed),
    );
    smoothed
}

/// The value with the share `q` (0 to 1) of the values below it, by nearest rank; 0 of none.
pub fn quantile(values: impl IntoIterator<Item = f32>, q: f32) -> f32 {
    let mut values: Vec<f32> = values.into_iter().collect();
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    let rank = ((last as f32 * q).round() as usize).min(last);
    *values.select_nth_unstable_by(rank, f32::total_cmp).1
}

/// The middle value, or the upper of the middle two; 0 of none.
pub fn median(values: impl IntoIterator<Item = f32>) -> f32 {
    quantile(values, 0.5)
}

/// The arithmetic mean; 0 of none.
pub fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    let (sum, count) = values.into_iter().fold((0.0, 0), |(sum, count), v| (sum + v, count + 1));
    sum / count.max(1) as f32
}

/// The sum of products, over the length of the shorter slice.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let length = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<16>(), b[..length].as_chunks::<16>());
    let mut lanes = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..16 {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    lanes.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// The value at a fractional index, interpolated linearly, with the end values repeated.
pub fn at(values: &[f32], index: f32) -> f32 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    let index = index.clamp(0.0, last as f32);
    let below = index as usize;
    values[below] + (index - below as f32) * (values[(below + 1).min(last)] - values[below])
}

/// The index of the first greatest value; 0 of none.
pub fn argmax(values: &[f32]) -> usize {
    (1..values.len()).fold(0, |best, i| if values[i] > values[best] { i } else { best })
}

/// Where the parabola through three evenly spaced values peaks, from -0.5 to 0.5 about the middle.
pub fn vertex(before: f32, peak: f32, after: f32) -> f32 {
    let curvature = before - 2.0 * peak + after;
    if curvature < 0.0 { (0.5 * (before - after) / curvature).clamp(-0.5, 0.5) } else { 0.0 }
}

/// The fractional index of the greatest value.
pub fn summit(values: &[f32]) -> f32 {
    let best = argmax(values);
    match values.get(best.wrapping_sub(1)..best + 2) {
        Some(&[before, peak, after]) => best as f32 + vertex(before, peak, after),
        _ => best as f32,
    }
}

/// The local maxima, in order, that have no higher one kept within `spacing` samples.
pub fn peaks(values: &[f32], spacing: f32) -> Vec<usize> {
    let mut maxima: Vec<usize> = (1..values.len().saturating_sub(1))
        .filter(|&i| values[i] > values[i - 1] && values[i] >= values[i + 1])
        .collect();
    maxima.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    let mut kept = std::collections::BTreeSet::new();
    let reach = (spacing.ceil() as usize).saturating_sub(1);
    for index in maxima {
        if kept.range(index.saturating_sub(reach)..=index + reach).next().is_none() {
            kept.insert(index);
        }
    }
    kept.into_iter().collect()
}

/// The stretches of `true`, joined across gaps of up to `bridge` samples.
pub fn runs(flags: impl IntoIterator<Item = bool>, bridge: usize) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (index, _) in flags.into_iter().enumerate().filter(|&(_, flag)| flag) {
        match runs.last_mut() {
            Some(run) if index <= run.end + bridge => run.end = index + 1,
            _ => runs.push(index..index + 1),
        }
    }
    runs
}

/// A weight that rises from 0 to 1 over the first `ramp` of `length` samples and falls over the last.
pub fn taper(length: usize, ramp: usize) -> Vec<f32> {
    let weight = |i: usize| {
        let inside = (i.min(length - 1 - i) as f32 + 0.5) / ramp.max(1) as f32;
        (inside.min(1.0) * std::f32::consts::FRAC_PI_2).sin().powi(2)
    };
    (0..length).map(weight).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_summit_of_a_parabola_is_exact() {
        let values: Vec<f32> = (0..9).map(|i| -(i as f32 - 4.3).powi(2)).collect();
        assert!((summit(&values) - 4.3).abs() < 1e-5);
        assert_eq!((summit(&[3.0, 1.0]), summit(&[1.0, 3.0]), summit(&[])), (0.0, 1.0, 0.0));
    }

    #[test]
    fn a_higher_peak_hides_its_close_neighbours() {
        let values = [0.0, 2.0, 0.0, 3.0, 0.0, 0.0, 0.0, 1.0, 0.0];
        assert_eq!(peaks(&values, 3.0), [3, 7]);
        assert_eq!(peaks(&values, 2.0), [1, 3, 7]);
    }

    #[test]
    fn runs_bridge_short_gaps_only() {
        let flags = "##.#...#".chars().map(|c| c == '#');
        assert_eq!(runs(flags, 1), [0..4, 7..8]);
    }

    #[test]
    fn summaries_of_known_values() {
        let values: Vec<f32> = (0..=40).rev().map(|i| i as f32).collect();
        assert_eq!((median(values.clone()), quantile(values.clone(), 0.25)), (20.0, 10.0));
        assert_eq!((mean(values.clone()), dot(&values, &values)), (20.0, 22_140.0));
        assert_eq!((at(&values, 0.25), at(&values, 99.0)), (39.75, 0.0));
    }
}
