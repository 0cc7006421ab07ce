//! From brightness to counts: uneven light, shot noise and read noise.

use bactolens_core::Sample;
use bactolens_imaging::simd;
use rand::RngExt;

use crate::random::{Draw, Seed};

/// The counts of a pixel in the dark.
const DARK_COUNTS: f32 = 100.0;
const READ_NOISE_ELECTRONS: f32 = 2.5;

/// A camera and its lamp. The light is fixed to the camera, so it does not drift with the sample.
#[derive(Debug)]
pub(crate) struct Camera {
    row_light: Vec<f32>,
    col_light: Vec<f32>,
    counts_per_electron: f32,
}

impl Camera {
    pub fn new(rows: usize, cols: usize, seed: Seed) -> Self {
        let mut rng = seed.stream();
        let mut vignette = |length: usize| {
            let (centre, fall) = (0.5 + rng.within(0.3), rng.random_range(0.1..0.5));
            (0..length).map(|i| 1.0 - fall * (i as f32 / length as f32 - centre).powi(2)).collect()
        };
        Self {
            row_light: vignette(rows),
            col_light: vignette(cols),
            counts_per_electron: rng.random_range(1.0..2.2),
        }
    }

    /// Records part of one row, from column `left`; a brightness of 1 frees `electrons` at best.
    ///
    /// A pixel's noise depends only on `seed`, its row and its column.
    pub fn record(
        &self,
        brightness: &[f32],
        electrons: f32,
        (row, left): (usize, usize),
        seed: Seed,
        counts: &mut [u16],
    ) {
        let key = seed.branch(row).0;
        let exposure = electrons * self.row_light[row];
        let gain = self.counts_per_electron;
        let length = counts.len();
        let (brightness, light) = (&brightness[..length], &self.col_light[left..][..length]);
        simd(
            #[inline(always)]
            || {
                for (i, ((count, value), light)) in
                    counts.iter_mut().zip(brightness).zip(light).enumerate()
                {
                    let mean = (value * light * exposure).max(0.0);
                    let deviation = (mean + READ_NOISE_ELECTRONS.powi(2)).sqrt();
                    let noise = deviation * bell(key, (left as u32).wrapping_add(i as u32));
                    *count = u16::from_f32(DARK_COUNTS + gain * (mean + noise));
                }
            },
        );
    }
}

/// Nearly normal noise of variance 1: the sum of the four bytes of a hash, which vectorises.
#[inline(always)]
fn bell(key: u64, counter: u32) -> f32 {
    let hash = counter.wrapping_add(key as u32).wrapping_mul(0x9e37_79b1);
    let hash = (hash ^ (hash >> 16) ^ (key >> 32) as u32).wrapping_mul(0x85eb_ca6b);
    let hash = (hash ^ (hash >> 13)).wrapping_mul(0xc2b2_ae35);
    let hash = hash ^ (hash >> 16);
    let pairs = (hash & 0x00ff_00ff) + ((hash >> 8) & 0x00ff_00ff);
    let sum = (pairs & 0xffff) + (pairs >> 16);
    // Four uniform bytes have a mean of 510 and a variance of (256² - 1) / 3.
    (sum as i32 - 510) as f32 * (3.0f32 / 65_535.0).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_has_the_variance_of_shot_and_read_noise_and_is_white() {
        let cols = 100_000;
        let camera = Camera {
            row_light: vec![1.0; 2],
            col_light: vec![1.0; cols],
            counts_per_electron: 2.0,
        };
        for electrons in [0.0, 900.0] {
            let [first, second] = [0, 1].map(|row| {
                let mut counts = vec![0; cols];
                camera.record(&vec![1.0; cols], electrons, (row, 0), Seed(1), &mut counts);
                let mean = f64::from(DARK_COUNTS + 2.0 * electrons);
                counts.into_iter().map(|count| f64::from(count) - mean).collect::<Vec<_>>()
            });
            let variance = 4.0 * f64::from(electrons + READ_NOISE_ELECTRONS.powi(2));
            let correlation = |other: &[f64]| {
                first.iter().zip(other).map(|(a, b)| a * b).sum::<f64>() / cols as f64 / variance
            };
            assert!((correlation(&first) - 1.0).abs() < 0.02);
            assert!(correlation(&first[1..]).abs() < 0.015);
            assert!(correlation(&second).abs() < 0.015);
        }
    }
}
