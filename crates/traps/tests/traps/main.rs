//! Traps found in simulated, real and transformed frames, against what is known of them.

mod faults;
mod rates;
mod real;
mod simulated;
mod stains;
mod tracker;
mod warped;

use bactolens_core::{MemoryStack, PlaneIndex, Silent, Stack};
use bactolens_sim::chip::{Experiment, Settings};
use bactolens_traps::{Error, Growth, Survey, survey};
use ndarray::{Array2, Axis};

fn movie(frames: &[Array2<f32>]) -> MemoryStack<f32> {
    let views: Vec<_> = frames.iter().map(|frame| frame.view()).collect();
    let frames = ndarray::stack(Axis(0), &views).expect("frames of one size");
    MemoryStack::new(frames.insert_axis(Axis(1)).insert_axis(Axis(2)))
}

fn frames(stack: &dyn Stack, channel: usize) -> Vec<Array2<f32>> {
    let read = |frame| stack.plane(PlaneIndex::new(frame, channel)).unwrap().to_f32();
    (0..stack.info().shape.frames).map(read).collect()
}

fn analyse(stack: &dyn Stack) -> Result<(Survey, Vec<Growth>), Error> {
    let found = survey(stack, &Default::default(), &Silent)?;
    let growth = found.cut(stack, &Silent, |_| Ok(()))?;
    Ok((found, growth))
}

fn small_chip(seed: u64) -> Experiment {
    let settings = Settings {
        traps: 12,
        frames: 8,
        frame_interval_s: 300.0,
        pixel_size_um: 0.1,
        empty_share: 0.25,
        fluorescence: true,
        ..Settings::default()
    };
    Experiment::new(settings, seed).unwrap()
}
