//! Live identification of simulated samples, with a model that was trained on simulated chips.
//!
//! `cargo run --release --example live -- MODEL samples` checks the stopping rule on 200 samples,
//! and `-- MODEL frames` times a movie of 360 frames at the paper's size.

use std::time::Instant;

use bactolens::Context;
use bactolens::core::{MemoryStack, PlaneIndex, Result, Sample, Source};
use bactolens::mother_machine::Live;
use bactolens::sim::chip::{Experiment, Settings, Species};
use bactolens::store::ModelFile;
use ndarray::Axis;

const ERROR_RATE: f64 = 0.05;
/// Far from any seed that a model is likely to have been trained on.
const FIRST_SEED: u64 = 7_000_000;

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

/// Films each sample, an experiment of its own with one species, until it is declared or 70
/// minutes have passed.
fn samples(model: &ModelFile) -> Result<()> {
    let mut outcomes = Vec::new();
    for (seed, species) in (FIRST_SEED..).zip(Species::ALL.into_iter().cycle()).take(200) {
        let settings =
            Settings { species: vec![species], pixel_size_um: 0.115, ..Settings::default() };
        let chip = Experiment::new(settings, seed)?;
        let (movie, mut live) =
            (chip.position(0)?, Live::new(model, ERROR_RATE, &Context::default())?);
        while live.declaration().is_none() && live.frames(0) < movie.info().shape.frames {
            live.push(0, &*movie, live.frames(0))?;
        }
        if seed == FIRST_SEED {
            println!("{:.2?} for {:?}", live.rule(), live.classes());
        }
        outcomes.push((species, live.declaration().cloned()));
    }

    println!("{:15} samples  wrong  no answer  median minutes", "simulated");
    for only in Species::ALL.map(Some).into_iter().chain([None]) {
        let own =
            || outcomes.iter().filter(|(species, _)| only.is_none_or(|only| only == *species));
        let wrong = own()
            .filter(|(species, it)| it.as_ref().is_some_and(|it| it.species != species.name()));
        let open = own().filter(|(_, declared)| declared.is_none());
        let minutes =
            own().map(|(_, it)| it.as_ref().and_then(|it| it.minutes).unwrap_or(f64::INFINITY));
        let (name, minutes) = (only.map_or("all", Species::name), median(minutes.collect()));
        println!(
            "{name:15} {:7} {:6} {:10} {minutes:15}",
            own().count(),
            wrong.count(),
            open.count()
        );
    }
    Ok(())
}

/// The memory that the process holds, where Linux tells it.
fn resident() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.trim().to_owned())
}

/// Times each frame of 2000 by 4000 pixels, apart from drawing it.
fn frames(model: &ModelFile) -> Result<()> {
    let settings = Settings { frames: 360, pixel_size_um: 0.0345, ..Settings::default() };
    let chip = Experiment::new(settings, FIRST_SEED)?;
    let (movie, mut live) = (chip.position(0)?, Live::new(model, ERROR_RATE, &Context::default())?);
    for first in (0..360).step_by(40) {
        let mut seconds = Vec::new();
        for frame in first..first + 40 {
            let counts = movie.plane(PlaneIndex::new(frame, 0))?.to_f32().mapv(u16::from_f32);
            let counts = counts.insert_axis(Axis(0)).insert_axis(Axis(0)).insert_axis(Axis(0));
            let frame = MemoryStack::new(counts).with_calibration(movie.info().calibration);
            let start = Instant::now();
            live.push(0, &frame, 0)?;
            seconds.push(start.elapsed().as_secs_f64());
        }
        let (last, slowest) = (first + 39, seconds.iter().copied().fold(0.0, f64::max));
        let (usual, memory) = (median(seconds), resident().unwrap_or_default());
        println!(
            "frames {first:3}–{last:3}: median {usual:.2} s, slowest {slowest:.2} s  {memory}"
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    match &std::env::args().collect::<Vec<_>>()[..] {
        [_, model, what] if what == "samples" => samples(&ModelFile::open(model)?),
        [_, model, what] if what == "frames" => frames(&ModelFile::open(model)?),
        _ => Err("expected a model file, and then `samples` or `frames`".into()),
    }
}
