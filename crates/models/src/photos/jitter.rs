//! Random changes to a training photo that leave its class as it is.

use bactolens_imaging::augment::{Augmentation, ShiftScaleRotate};
use ndarray::{Array3, ArrayView3, Axis};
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
    /// Whether they are turned by a random multiple of 90°.
    pub quarter_turns: bool,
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
            quarter_turns: false,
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
        for _ in 0..if self.quarter_turns { rng.random_range(0..4) } else { 0 } {
            changed.swap_axes(1, 2);
            changed.invert_axis(Axis(1));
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
    fn flips_and_quarter_turns_give_the_eight_symmetries() {
        let square = ndarray::array![[[0.0, 0.25], [0.5, 1.0]]];
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
        assert_eq!(Jitter::default().apply(square.view(), &mut rng), square);
        let jitter = Jitter { flips: true, quarter_turns: true, ..Jitter::default() };
        let draw =
            |_| jitter.apply(square.view(), &mut rng).iter().map(|it| it.to_bits()).collect();
        assert_eq!((0..200).map(draw).collect::<BTreeSet<Vec<u32>>>().len(), 8);
    }
}
