//! One frame, turned and moved by known amounts with an interpolation of the test's own.

use std::f64::consts::PI;

use bactolens_core::{Silent, Source};
use bactolens_imaging::Shift;
use bactolens_traps::{Survey, survey};
use ndarray::{Array2, Zip};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, Normal};

use crate::{frames, movie, real, small_chip};

const FRAMES: usize = 6;

/// The six Lanczos weights around `at`, each with its pixel.
fn taps(at: f64, length: usize) -> [(usize, f64); 6] {
    let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
    let taps: [(usize, f64); 6] = std::array::from_fn(|tap| {
        let pixel = at.floor() + tap as f64 - 2.0;
        ((pixel as usize).min(length - 1), sinc(at - pixel) * sinc((at - pixel) / 3.0))
    });
    let sum: f64 = taps.iter().map(|tap| tap.1).sum();
    taps.map(|(pixel, weight)| (pixel, weight / sum))
}

/// The image turned about its middle so that its lower part goes right, and then moved.
fn warp(image: &Array2<f32>, tilt_deg: f64, shift: Shift) -> Array2<f32> {
    let ((rows, cols), (sin, cos)) = (image.dim(), tilt_deg.to_radians().sin_cos());
    let (middle_y, middle_x) = (rows as f64 / 2.0, cols as f64 / 2.0);
    Zip::indexed(image).par_map_collect(|(row, col), _| {
        let (y, x) = (row as f64 - shift.rows - middle_y, col as f64 - shift.cols - middle_x);
        let across = taps(middle_x + cos * x - sin * y, cols);
        let line =
            |row| across.iter().map(|&(col, w)| w * f64::from(image[[row, col]])).sum::<f64>();
        let down = taps(middle_y + sin * x + cos * y, rows);
        down.iter().map(|&(row, weight)| weight * line(row)).sum::<f64>() as f32
    })
}

fn surveyed(frames: &[Array2<f32>]) -> Survey {
    survey(&movie(frames), &Default::default(), &Silent).unwrap()
}

/// Tilts of up to 3°, and drifts of 1.1 to 1.6 pitches across the traps in uneven steps.
fn recovers_tilt_and_drift(image: &Array2<f32>, cases: u32) {
    let plain = surveyed(std::slice::from_ref(image));
    let noise = Normal::new(0.0, 0.1 * image.std(0.0)).unwrap();
    let jitter = proptest::array::uniform::<_, FRAMES>((-3.0..3.0, -3.0..3.0));
    let movies = (-3.0..3.0, 1.1..1.6_f64, any::<bool>(), -0.3..0.3, jitter, any::<u64>());
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(2025),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Config::default()
    };
    let run = TestRunner::new(config).run(&movies, |(tilt, across, left, along, jitter, seed)| {
        let total = Shift { rows: along, cols: if left { -across } else { across } } * plain.pitch;
        let shifts: Vec<Shift> = (jitter.iter().enumerate())
            .map(|(at, &(rows, cols))| {
                total * (at as f64 / (FRAMES - 1) as f64) + Shift { rows, cols }
            })
            .collect();
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let film = |&shift| warp(image, tilt, shift).mapv(|value| value + noise.sample(&mut rng));
        let found = surveyed(&Vec::from_iter(shifts.iter().map(film)));

        let error = found.tilt_deg - plain.tilt_deg - tilt;
        prop_assert!(error.abs() < 0.05, "the tilt is off by {error}°");
        for (frame, &shift) in found.frames.iter().zip(&shifts) {
            let error = (frame.drift - (shift - shifts[0])).length();
            prop_assert!(frame.usable && error < 0.1, "the drift is off by {error} px");
        }
        Ok(())
    });
    run.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn a_simulated_frame_gives_its_tilt_and_drift() {
    recovers_tilt_and_drift(&frames(&*small_chip(130).position(0).unwrap(), 0)[4], 4);
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_frames_give_their_tilt_and_drift() {
    for file in ["delta/movie/Position01Channel01Frames000001.tif", "elf-lab-rtclient/phase.png"] {
        recovers_tilt_and_drift(&frames(&*real::open(file), 0)[0], 16);
    }
}
