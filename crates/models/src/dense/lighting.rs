//! Random changes of light that stand for other microscopes and cameras.

use std::f32::consts::TAU;

use ndarray::ArrayViewMut2;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::training::SettingError;

/// The largest of each change to a tile whose black is 0 and whose white is 1. Every tile gets
/// each, at a strength drawn evenly up to that.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lighting {
    /// The power, or its inverse, that values are raised to; 1 for none.
    pub gamma: f32,
    /// The height of a wave of light, two tiles long or more, that is added.
    pub shading: f32,
    /// The standard deviation of noise that is added to each pixel.
    pub noise: f32,
}

impl Lighting {
    /// Names the first setting that is out of range.
    pub fn check(self) -> Result<(), SettingError> {
        SettingError::check("lighting.gamma", self.gamma, 1.0..=10.0)?;
        SettingError::check("lighting.shading", self.shading, 0.0..=1.0)?;
        SettingError::check("lighting.noise", self.noise, 0.0..=1.0)
    }

    /// Changes a tile (row, column).
    pub fn apply(self, mut tile: ArrayViewMut2<'_, f32>, rng: &mut impl Rng) {
        let power = self.gamma.powf(rng.random_range(-1.0..1.0));
        let [height, noise] = [self.shading, self.noise].map(|most| most * rng.random::<f32>());
        let length = tile.nrows().max(tile.ncols()) as f32;
        let [down, across] = [(); 2].map(|()| TAU * rng.random_range(-0.5..0.5) / length);
        let phase = TAU * rng.random::<f32>();
        for ((row, col), value) in tile.indexed_iter_mut() {
            let wave = (phase + down * row as f32 + across * col as f32).sin();
            let grain: f32 = rng.sample(StandardNormal);
            // Mid-grey stays where it is, as it would in an image that is standardised afresh.
            let bent = (2.0 * *value).powf(power) / 2.0;
            *value = (bent + height * wave + noise * grain).clamp(0.0, 1.0);
        }
    }
}
