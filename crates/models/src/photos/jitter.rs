//! Random changes to a training photo that leave its class as it is.

use bactolens_imaging::augment::{Augmentation, ShiftScaleRotate, turn};
use ndarray::{Array3, ArrayView3};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::training::SettingError;

/// Which changes are made to training photos. The default makes none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Jitter {
    /// The changed copies of each photo that are drawn once, and trained on beside it. A frozen
    /// base then sees each only once. With 0, every photo is changed anew in every epoch.
    pub copies: usize,
    /// Whether half of them are mirrored from left to right.
    pub flips: bool,
    /// They are turned by a random one of this many equal steps: 4 for right angles.
    pub turns: usize,
    /// The largest further turn either way. The photo is mirrored at its edges to fill the corners.
    pub degrees: f64,
    /// The largest shift along each axis, as a share of the side.
    pub shift: f64,
    /// The largest relative change of size.
    pub zoom: f64,
    /// The least and the greatest factor on the brightness.
    pub brightness: [f64; 2],
}

impl Default for Jitter {
    fn default() -> Self {
        Self {
            copies: 0,
            flips: false,
            turns: 1,
            degrees: 0.0,
            shift: 0.0,
            zoom: 0.0,
            brightness: [1.0; 2],
        }
    }
}

impl Jitter {
    pub(super) fn check(&self) -> Result<(), SettingError> {
        let [least, most] = self.brightness;
        SettingError::check("augmentation.copies", self.copies, 0..=1000)?;
        SettingError::check("augmentation.turns", self.turns, 1..=360)?;
        SettingError::check("augmentation.degrees", self.degrees, 0.0..=180.0)?;
        SettingError::check("augmentation.shift", self.shift, 0.0..=1.0)?;
        SettingError::check("augmentation.zoom", self.zoom, 0.0..=0.9)?;
        SettingError::check("the least augmentation.brightness", least, 0.01..=10.0)?;
        SettingError::check("the greatest augmentation.brightness", most, least..=10.0)
    }

    /// Whether a photo differs from one epoch to the next.
    pub(super) fn varies(&self) -> bool {
        self.copies == 0 && *self != Self::default()
    }

    /// A changed copy of a square (channel, row, column).
    pub(super) fn apply(&self, square: ArrayView3<'_, f32>, rng: &mut impl Rng) -> Array3<f32> {
        let &Self { degrees, shift, zoom: scale, brightness: [least, most], .. } = self;
        let mut changed = square.to_owned();
        if self.turns > 1 {
            turn(&mut changed, 360.0 * rng.random_range(0..self.turns) as f64 / self.turns as f64);
        }
        let probability = f64::from(degrees + shift + scale > 0.0);
        let geometry = Augmentation {
            horizontal_flip: if self.flips { 0.5 } else { 0.0 },
            shift_scale_rotate: ShiftScaleRotate { probability, shift, scale, degrees },
            ..Augmentation::none()
        };
        geometry.apply(&mut changed, rng);
        let gain = rng.random_range(least..=most) as f32;
        changed.mapv_into(|value| (gain * value).min(1.0))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::SeedableRng;

    use super::*;

    #[test]
    fn flips_and_turns_give_eight_or_seventy_two_views() {
        let square = Array3::from_shape_fn((1, 9, 9), |(_, y, x)| (y * y + 2 * x) as f32 / 81.0);
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
        assert_eq!(Jitter::default().apply(square.view(), &mut rng), square);
        for (turns, views) in [(4, 8), (36, 72)] {
            let jitter = Jitter { flips: true, turns, ..Jitter::default() };
            let draw = |_| {
                let view = jitter.apply(square.view(), &mut rng);
                view.iter().map(|it| (1000.0 * it).round() as u32).collect()
            };
            assert_eq!((0..2000).map(draw).collect::<BTreeSet<Vec<u32>>>().len(), views);
        }
    }
}
