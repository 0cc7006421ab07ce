//! Images that hold no chip, or not in every frame.

use bactolens_core::{Result, Silent, Source};
use bactolens_traps::{Error, Settings, survey};
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{analyse, frames, movie, small_chip};

fn noise(dim: (usize, usize), seed: u64) -> Array2<f32> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Array2::from_shape_simple_fn(dim, || rng.random_range(95.0..105.0))
}

#[test]
fn blank_and_featureless_images_of_any_size_are_refused() {
    assert!(matches!(analyse(&movie(&[Array2::from_elem((300, 400), 7.0)])), Err(Error::Blank)));
    for (seed, dim) in (0..).zip([(1, 2), (2, 900), (900, 3), (17, 17), (64, 64), (500, 700)]) {
        assert!(matches!(analyse(&movie(&[noise(dim, seed)])), Err(Error::NoTraps)), "{dim:?}");
    }
}

#[test]
fn a_dark_frame_is_passed_over_wherever_it_is() -> Result<()> {
    let chip = small_chip(120);
    let (lit, truth) = (frames(&*chip.position(0)?, 0), chip.truth(0)?);
    for (dark, filling) in [(0, 1.0), (3, 0.0), (3, 1.0), (7, 1.0)] {
        let mut frames = lit.clone();
        frames[dark] = noise(lit[0].dim(), 0) * filling;
        let (found, growth) = analyse(&movie(&frames))?;
        assert_eq!(found.traps.len(), 12);
        assert!(found.frames.iter().enumerate().all(|(at, frame)| frame.usable == (at != dark)));
        assert!(growth.iter().all(|it| it.extent(dark).is_none() && it.extent(4).is_some()));
        let moved = found.frames[6].drift - found.frames[1].drift;
        assert!((moved - (truth.drift[6] - truth.drift[1])).length() < 0.1);
    }
    Ok(())
}

#[test]
fn bad_samples_lost_chips_and_absent_channels_are_named() -> Result<()> {
    let mut frames = frames(&*small_chip(121).position(0)?, 0);
    let settings = Settings { channel: Some(2), ..Settings::default() };
    let absent = survey(&movie(&frames), &settings, &Silent);
    assert!(matches!(absent, Err(Error::NoSuchChannel { channel: 2, channels: 1 })));
    frames[5][[40, 40]] = f32::NAN;
    assert!(matches!(analyse(&movie(&frames)), Err(Error::NotFinite { frame: 5, channel: 0 })));
    (1..8).for_each(|frame| frames[frame] = noise(frames[0].dim(), frame as u64));
    assert!(matches!(analyse(&movie(&frames)), Err(Error::NotAMovie { found: 0, others: 7, .. })));
    Ok(())
}
