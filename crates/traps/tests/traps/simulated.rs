//! Simulated chips, against their ground truth.

use bactolens_core::{MemoryStack, Result, Source};
use bactolens_sim::chip::Label;
use bactolens_traps::{Contrast, Opening, trap_movie};
use ndarray::{Array2, Axis, s};

use crate::{analyse, frames, movie, small_chip};

#[test]
fn traps_tilt_drift_and_extents_are_those_simulated() -> Result<()> {
    for seed in 100..108 {
        let chip = small_chip(seed);
        let (truth, (found, growth)) = (chip.truth(0)?, analyse(&*chip.position(0)?)?);
        assert_eq!((found.traps.len(), found.channel), (truth.traps.len(), 0), "seed {seed}");
        assert!((found.tilt_deg - truth.tilt_deg).abs() < 0.05, "seed {seed}");
        for (frame, &drift) in found.frames.iter().zip(&truth.drift) {
            assert!((frame.drift - drift).length() < 0.1, "seed {seed}");
        }
        let mut errors = Vec::new();
        for ((trap, growth), truth) in found.traps.iter().zip(&growth).zip(&truth.traps) {
            assert!((trap.closed_end.x - truth.closed_end.x).abs() < 2.0, "seed {seed}");
            assert!((trap.closed_end.y - truth.closed_end.y).abs() < 10.0, "seed {seed}");
            assert_eq!(growth.is_occupied(), truth.label != Label::Empty, "seed {seed}");
            let extents = truth.extent_px.iter().enumerate();
            errors.extend(extents.map(|(at, px)| (growth.extent(at).unwrap() as f64 - px).abs()));
        }
        errors.sort_by(f64::total_cmp);
        assert!(errors[errors.len() / 2] < 8.0, "seed {seed}: {errors:?}");
    }
    Ok(())
}

#[test]
fn a_turned_chip_gives_the_same_traps_upright() -> Result<()> {
    let chip = small_chip(110);
    let upright = frames(&*chip.position(0)?, 0);
    let (_, expected) = analyse(&movie(&upright))?;
    let turn = |frame: &Array2<f32>| frame.t().slice(s![..;-1, ..]).as_standard_layout().to_owned();
    let mut turned = upright;
    // Turning anticlockwise makes the first trap the last, until it has gone three quarters round.
    for (opening, reversed) in
        [(Opening::Right, true), (Opening::Top, true), (Opening::Left, false)]
    {
        turned = turned.iter().map(turn).collect();
        let (found, mut growth) = analyse(&movie(&turned))?;
        assert!(found.traps.iter().all(|trap| trap.opening == opening));
        assert!((found.tilt_deg - chip.truth(0)?.tilt_deg).abs() < 0.05, "{opening:?}");
        assert_eq!(growth.len(), expected.len());
        if reversed {
            growth.reverse();
        }
        for (growth, expected) in growth.iter().zip(&expected) {
            assert!(growth.extent(0).unwrap().abs_diff(expected.extent(0).unwrap()) <= 3);
        }
    }
    Ok(())
}

#[test]
fn the_phase_channel_is_found_wherever_it_is() -> Result<()> {
    let chip = small_chip(111);
    let stack = chip.position(0)?;
    let [glow, phase] = [1, 0].map(|channel| movie(&frames(&*stack, channel)));
    let swapped = ndarray::concatenate(Axis(1), &[glow.samples(), phase.samples()])?;
    let (found, _) = analyse(&MemoryStack::new(swapped))?;
    assert_eq!((found.channel, found.contrast, found.traps.len()), (1, Contrast::Phase, 12));
    Ok(())
}

#[test]
fn a_chip_may_fill_part_of_the_frame() -> Result<()> {
    let chip = small_chip(112);
    let (small, truth) = (frames(&*chip.position(0)?, 0), chip.truth(0)?);
    let pad = |frame: &Array2<f32>| {
        let (rows, cols) = frame.dim();
        let mut large = Array2::from_elem((rows + 300, cols + 500), frame[[0, 0]]);
        large.slice_mut(s![100..100 + rows, 400..400 + cols]).assign(frame);
        large
    };
    let (found, _) = analyse(&movie(&Vec::from_iter(small.iter().map(pad))))?;
    assert_eq!(found.traps.len(), 12);
    assert!((found.traps[0].closed_end.x - 400.0 - truth.traps[0].closed_end.x).abs() < 2.0);
    assert!((found.frames[7].drift - truth.drift[7]).length() < 0.2);
    Ok(())
}

#[test]
fn a_stored_trap_reads_back_as_it_was_cut() -> Result<()> {
    let chip = small_chip(113);
    let stack = chip.position(0)?;
    let (found, _) = analyse(&*stack)?;
    for (trap, cut) in found.movies(&*stack, 0..12)?.into_iter().enumerate() {
        let info = found.stack_info(trap, stack.info());
        let stored = MemoryStack::new(cut.frames.clone().insert_axis(Axis(1)).insert_axis(Axis(2)));
        assert_eq!((info.shape.rows, info.shape.cols), (cut.frames.dim().1, cut.frames.dim().2));
        assert_eq!(trap_movie(&stored.with_calibration(info.calibration))?, cut);
    }
    Ok(())
}
