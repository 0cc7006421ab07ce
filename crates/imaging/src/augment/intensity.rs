//! Changes of light and focus.

use ndarray::{Array3, Axis, Slice};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use super::{mirror, within};

/// Multiplies by one plus a draw within `contrast`, adds a draw within `brightness`, and clips to
/// black and white.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BrightnessContrast {
    /// How often; always, as the paper found it the most important change.
    pub probability: f64,
    /// The largest offset, as a share of white; 0.2.
    pub brightness: f64,
    /// The largest relative change of gain; 0.2.
    pub contrast: f64,
}

impl Default for BrightnessContrast {
    fn default() -> Self {
        Self { probability: 1.0, brightness: 0.2, contrast: 0.2 }
    }
}

impl BrightnessContrast {
    pub(super) fn apply(&self, clip: &mut Array3<f32>, rng: &mut impl Rng) {
        let gain = 1.0 + within(self.contrast, rng) as f32;
        let offset = within(self.brightness, rng) as f32;
        clip.mapv_inplace(|value| (value * gain + offset).clamp(0.0, 1.0));
    }
}

/// The mean over a square of odd side, drawn from 3 to `max_size`, with mirrored edges.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Blur {
    /// How often; 0.1.
    pub probability: f64,
    /// The largest side in pixels; 7.
    pub max_size: usize,
}

impl Default for Blur {
    fn default() -> Self {
        Self { probability: 0.1, max_size: 7 }
    }
}

impl Blur {
    pub(super) fn apply(&self, clip: &mut Array3<f32>, rng: &mut impl Rng) {
        let reach = rng.random_range(1..=(self.max_size.max(3) - 1) / 2);
        let size = 2 * reach + 1;
        for axis in [Axis(1), Axis(2)] {
            let length = clip.len_of(axis);
            let places = -(reach as isize)..(length + reach) as isize;
            let places: Vec<usize> = places.map(|place| mirror(place, length)).collect();
            let padded = clip.select(axis, &places);
            clip.fill(0.0);
            for first in 0..size {
                let shifted = padded.slice_axis(axis, Slice::from(first..first + length));
                clip.scaled_add(1.0 / size as f32, &shifted);
            }
        }
    }
}
