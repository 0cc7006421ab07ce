use std::f64::consts::TAU;

use bactolens_core::{PlaneIndex, Region, Source};
use bactolens_imaging::Point;
use bactolens_sim::chip::{Experiment, Label, Settings, Species};
use ndarray::{Array2, s};

use crate::{pixels, small};

#[test]
fn a_pixel_is_the_same_from_any_region_thread_or_copy_of_the_experiment() {
    let settings = Settings { positions: 2, fluorescence: true, ..small() };
    let [first, copy, other] =
        [5, 5, 6].map(|seed| Experiment::new(settings.clone(), seed).unwrap());
    let (movie, copy) = (first.position(1).unwrap(), copy.position(1).unwrap());
    let shape = movie.info().shape;
    let regions = [
        Region { top: 101, left: 37, rows: 333, cols: 205 },
        Region { top: 0, left: 83, rows: shape.rows, cols: 1 },
        Region { top: shape.rows - 3, left: shape.cols - 19, rows: 3, cols: 19 },
        Region { top: 9, left: 9, rows: 4, cols: 0 },
    ];
    for index in [PlaneIndex::new(7, 0), PlaneIndex::new(3, 1)] {
        let whole = movie.plane(index).unwrap();
        std::thread::scope(|scope| {
            for region in regions {
                let (copy, expected) = (&copy, whole.crop(region).unwrap());
                scope.spawn(move || assert!(copy.region(index, region).unwrap() == expected));
            }
        });
        assert!(first.position(0).unwrap().plane(index).unwrap() != whole);
        assert!(other.position(1).unwrap().plane(index).unwrap() != whole);
    }
}

/// Where the traps' stripes lie near `around`, less whole pitches, by the phase of their period.
fn stripe_offset(image: &Array2<f64>, around: Point, tilt_deg: f64) -> f64 {
    let (sin, cos) = tilt_deg.to_radians().sin_cos();
    let pitch = 2000.0 / 45.0;
    let (mut real, mut imaginary) = (0.0, 0.0);
    for ((y, x), value) in image.indexed_iter() {
        let (x, y) = (x as f64 - around.x, y as f64 - around.y);
        let (across, along) = ((x * cos - y * sin) / pitch, (y * cos + x * sin) / 80.0);
        if across.abs() < 9.0 && along.abs() < 1.0 {
            let weight = (1.0 + (TAU * across / 18.0).cos()) * (1.0 - along * along);
            real += weight * value * (TAU * across).cos();
            imaginary += weight * value * (TAU * across).sin();
        }
    }
    imaginary.atan2(real) / TAU * pitch
}

fn empty() -> Settings {
    Settings { frames: 4, empty_share: 1.0, mixed_share: 0.0, ..Settings::default() }
}

#[test]
fn traps_lie_where_the_closed_end_the_tilt_and_the_drift_say() {
    for seed in 0..4 {
        let experiment = Experiment::new(empty(), seed).unwrap();
        let (truth, movie) = (experiment.truth(0).unwrap(), experiment.position(0).unwrap());
        let (sin, cos) = truth.tilt_deg.to_radians().sin_cos();
        for (frame, &drift) in truth.drift.iter().enumerate() {
            let image = pixels(&*movie, frame, 0);
            for (trap, along) in [(10, 130.0), (31, 550.0)] {
                let end = truth.traps[trap].closed_end + drift;
                let point = Point { x: end.x + along * sin, y: end.y + along * cos };
                let offset = stripe_offset(&image, point, truth.tilt_deg);
                assert!(offset.abs() < 0.02, "seed {seed}, frame {frame}: {offset}");
            }
        }
    }
}

/// The row of the bright line along the back channel, less its tilt, measured from `end`.
fn channel_offset(image: &Array2<f64>, end: Point, tilt_deg: f64) -> f64 {
    let (sin, cos) = tilt_deg.to_radians().sin_cos();
    let (mut sum, mut moment) = (0.0, 0.0);
    for ((y, x), value) in image.slice(s![..300, ..]).indexed_iter() {
        let (x, y) = (x as f64 - end.x, y as f64 - end.y);
        let (across, along) = (x * cos - y * sin, y * cos + x * sin + 64.5);
        let weight = (1.0 - (across / 700.0).powi(2)).max(0.0) * (-along * along / 200.0).exp();
        sum += weight * value;
        moment += weight * value * along;
    }
    moment / sum
}

#[test]
fn the_chip_moves_up_and_down_by_the_drift() {
    for seed in 0..4 {
        let experiment = Experiment::new(empty(), seed).unwrap();
        let (truth, movie) = (experiment.truth(0).unwrap(), experiment.position(0).unwrap());
        let offset = |frame: usize, error: f64| {
            let mut end = truth.traps[20].closed_end + truth.drift[frame];
            end.y += error;
            channel_offset(&pixels(&*movie, frame, 0), end, truth.tilt_deg)
        };
        let first = offset(0, 0.0);
        // The weights follow the guess, so the measure moves by less than the guess is wrong.
        let per_pixel = offset(0, 1.0) - first;
        for frame in 1..4 {
            let error = (offset(frame, 0.0) - first) / per_pixel;
            assert!(error.abs() < 0.02, "seed {seed}, frame {frame}: {error}");
        }
    }
}

#[test]
fn cells_glow_from_the_closed_end_to_their_extent() {
    let settings = Settings { fluorescence: true, max_tilt_deg: 0.0, traps: 20, ..small() };
    let experiment = Experiment::new(settings, 3).unwrap();
    let (truth, movie) = (experiment.truth(0).unwrap(), experiment.position(0).unwrap());
    for frame in [0, 7] {
        let glow = pixels(&*movie, frame, 1);
        let dark = glow.row(0).mean().unwrap();
        let level = dark + 0.12 * (glow.fold(0.0f64, |a, &b| a.max(b)) - dark);
        for trap in &truth.traps {
            let end = trap.closed_end + truth.drift[frame];
            let lane = glow.slice(s![.., end.x as usize - 8..end.x as usize + 10]);
            let lit = |row: usize| lane.row(row).iter().any(|&count| count > level);
            let rows: Vec<_> = (0..lane.nrows()).filter(|&row| lit(row)).collect();
            assert_eq!(rows.is_empty(), trap.label == Label::Empty);
            if let [first, .., last] = rows[..] {
                let extent = (last as f64 - end.y).min(30.0 / 0.069);
                assert!((first as f64 - end.y).abs() < 3.0, "{first} for {end:?}");
                assert!((extent - trap.extent_px[frame]).abs() < 3.0, "{extent} for {trap:?}");
            }
        }
    }
}

#[test]
fn only_the_cells_tell_the_species() {
    let [rods, cocci] = [Species::KPneumoniae, Species::SAureus].map(|species| {
        let settings = Settings { species: vec![species], max_tilt_deg: 0.0, ..small() };
        let experiment = Experiment::new(settings, 8).unwrap();
        let image = pixels(&*experiment.position(0).unwrap(), 0, 0);
        (experiment.truth(0).unwrap().traps, image)
    });
    assert!(rods.1 != cocci.1);
    let differing = rods.1.indexed_iter().filter(|&(at, &count)| count != cocci.1[at]);
    for ((y, x), _) in differing {
        let near = rods.0.iter().chain(&cocci.0).any(|trap| {
            let (aside, along) = (x as f64 - trap.closed_end.x, y as f64 - trap.closed_end.y);
            aside.abs() < 22.0 && (-14.0..trap.extent_px[0] + 14.0).contains(&along)
        });
        assert!(near, "row {y}, column {x}");
    }
}
