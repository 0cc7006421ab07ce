//! The distance between traps, and whether they stand or lie.

use std::f32::consts::TAU;

use bactolens_core::{Plane, Sample, with_samples};
use bactolens_imaging::profile::{argmax, at, dot, mean, quantile, smooth};
use bactolens_imaging::{bin, simd};
use ndarray::ArrayView2;

/// Each level of a halving pyramid is searched for periods from the shortest to the longest.
const SHORTEST: f32 = 5.0;
const LONGEST: f32 = 13.0;
const STEP: f32 = 0.1;
/// Lines sampled across the frame, enough to cross a row of traps that fills a 30th of it.
const LINES: usize = 96;

/// A spacing at which the image repeats.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Period {
    pub pixels: f32,
    /// Whether it repeats down the columns, as it does when traps lie sideways.
    pub sideways: bool,
    /// Grows with the share of the frame that repeats and with how exactly it does.
    pub strength: f32,
}

/// The strongest period along the rows and the strongest down the columns, stronger first.
pub(crate) fn periods(plane: &Plane) -> Vec<Period> {
    let (mut found, mut level) = with_samples!(plane, samples => {
        rayon::join(|| both_ways(samples.view(), 1.0), || bin(samples.view(), 2))
    });
    let mut scale = 2.0;
    while level.nrows().min(level.ncols()) >= 4 {
        for (best, other) in found.iter_mut().zip(both_ways(level.view(), scale)) {
            if other.strength > best.strength {
                *best = other;
            }
        }
        (level, scale) = (bin(level.view(), 2), scale * 2.0);
    }
    found.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    found.into_iter().filter(|period| period.strength > 0.0).collect()
}

fn both_ways<T: Sample>(image: ArrayView2<'_, T>, scale: f32) -> [Period; 2] {
    [false, true].map(|sideways| {
        let (period, strength) = along_rows(if sideways { image.t() } else { image });
        Period { pixels: period * scale, sideways, strength }
    })
}

fn along_rows<T: Sample>(image: ArrayView2<'_, T>) -> (f32, f32) {
    let lines = image.rows().into_iter().step_by(image.nrows().div_ceil(LINES).max(1));
    let covariances: Vec<Vec<f32>> = lines
        .map(|line| autocovariance(&line.iter().map(|v| v.to_f32()).collect::<Vec<_>>()))
        .collect();
    // Each line votes alike however bright it is, so that etched marks cannot outshine the traps;
    // the floor keeps compression blocks in flat areas from voting.
    let floor = 0.03 * quantile(covariances.iter().map(|c| c[0]), 0.9) + f32::MIN_POSITIVE;
    let period = |step: usize| SHORTEST + STEP * step as f32;
    let strengths: Vec<f32> = (0..=((LONGEST - SHORTEST) / STEP) as usize)
        .map(|step| {
            let period = period(step);
            let lags = (2.0 * period).round() as usize;
            let wave: Vec<f32> = (0..lags).map(|lag| (TAU * lag as f32 / period).cos()).collect();
            mean(covariances.iter().map(|covariance| {
                let energy = covariance[0] + floor;
                let repeats = mean((1..=3).map(|k| at(covariance, k as f32 * period))) / energy;
                // A multiple of the pitch repeats as well, but has no wave of its own length.
                let own_wave = dot(covariance, &wave) / period / energy;
                (repeats.max(0.0) * (own_wave / 0.25).clamp(0.0, 1.0)).powi(3)
            }))
        })
        .collect();
    let best = argmax(&strengths);
    (period(best), strengths[best])
}

/// Of the line's detail at the periods searched, for lags up to three of the longest.
fn autocovariance(line: &[f32]) -> Vec<f32> {
    let (fine, coarse) = (smooth(line, 0.8), smooth(line, 4.0));
    let detail: Vec<f32> = fine.iter().zip(coarse).map(|(fine, coarse)| fine - coarse).collect();
    let mut covariance = vec![0.0; 3 * LONGEST as usize + 2];
    simd(
        #[inline(always)]
        || {
            for (lag, value) in covariance.iter_mut().enumerate().take(detail.len()) {
                *value = dot(&detail, &detail[lag..]);
            }
        },
    );
    covariance
}
