//! All that decides a clip classifier.

use std::path::PathBuf;

use bactolens_core::{Prediction, TileSize};
use bactolens_imaging::augment::Augmentation;
use bactolens_learn::Sampling;
use bactolens_store::Section;
use ndarray::Array1;
use serde::{Deserialize, Serialize};

use super::builtin::{RECIPES, traps_small};
use super::{ClipError, Input};
use crate::training::{SettingError, Training};
use crate::{Architecture, NetworkSpec, Task, Weights};

/// How to make a classifier of trap movies. The default is `traps-small`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClipRecipe {
    /// A video or image classifier of the zoo.
    pub network: Architecture,
    /// What training starts from; `None` for random values.
    pub weights: Option<Weights>,
    /// The model file of the segmenter for `clips.input` and `clips.segment`; `None` for the
    /// bundled one, which is for phase contrast.
    pub segmenter: Option<PathBuf>,
    /// Which traps are trained on.
    pub sampling: Sampling,
    /// What the network is shown.
    pub clips: Clips,
    /// How training clips are changed.
    pub augmentation: Augmentation,
    /// How the network is trained.
    pub training: Training,
}

/// How clips are cut from a trap.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Clips {
    /// The frames in a training clip; 1 for an image network.
    pub frames: usize,
    /// The share of a training clip's frames that must show cells.
    pub occupied: f64,
    /// The most frames that the network sees at once in prediction; 1 for an image network. The
    /// logits of a longer movie are the mean over windows of this length.
    pub window: usize,
    /// What the network is shown of each frame.
    pub input: Input,
    /// The probability that a training clip has its background erased by the segmenter.
    pub segment: f64,
    /// How the tiles of a window make one answer.
    pub combine: Combine,
    /// The network's input in pixels. The width of the training stacks is resampled to `cols`.
    pub tile: TileSize,
}

/// What each tile adds to the scores of its trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Combine {
    /// Its logits, so that a sure tile counts for more.
    Logits,
    /// One vote for its best class.
    Votes,
}

impl Combine {
    pub(super) fn share(self, logits: Array1<f32>) -> Array1<f32> {
        match self {
            Self::Logits => logits,
            Self::Votes => {
                let best = Prediction { scores: logits.to_vec(), unfamiliarity: 0.0 }.best();
                Array1::from_shape_fn(logits.len(), |class| f32::from(class == best))
            }
        }
    }
}

impl Default for ClipRecipe {
    fn default() -> Self {
        traps_small()
    }
}

impl Section for ClipRecipe {
    const NAME: &'static str = "recipe";
}

impl ClipRecipe {
    /// The names of the built-in recipes, the default first.
    pub fn names() -> impl Iterator<Item = &'static str> {
        RECIPES.iter().map(|(name, _)| *name)
    }

    /// The built-in recipe of this name.
    pub fn builtin(name: &str) -> Option<Self> {
        RECIPES.iter().find(|(known, _)| *known == name).map(|(_, make)| make())
    }

    /// Names the first setting that cannot work.
    pub fn check(&self) -> Result<(), ClipError> {
        let Clips { frames, occupied, window, segment, tile, .. } = self.clips;
        if self.network.axes() == 1 || self.network.task() != Task::Classification {
            let expected = "a classifier of images or video";
            return Err(SettingError::new("network", self.network, expected).into());
        }
        if !self.is_video() && (frames, window) != (1, 1) {
            let expected = format!("1 for both, since {} takes single images", self.network);
            let key = "the greater of clips.frames and clips.window";
            return Err(SettingError::new(key, frames.max(window), expected).into());
        }
        SettingError::check("clips.frames", frames, 1..=256)?;
        SettingError::check("clips.window", window, frames..=256)?;
        SettingError::check("clips.occupied", occupied, 0.0..=1.0)?;
        SettingError::check("clips.segment", segment, 0.0..=1.0)?;
        SettingError::check("clips.tile.cols", tile.cols, 3..=1024)?;
        SettingError::check("clips.tile.rows", tile.rows, 3..=1024)?;
        SettingError::check("sampling.per_class", self.sampling.per_class, 1..=1_000_000_000)?;
        self.augmentation.check()?;
        Ok(self.training.check()?)
    }

    pub(super) fn is_video(&self) -> bool {
        self.network.axes() == 3
    }

    pub(super) fn spec(&self, classes: usize) -> NetworkSpec {
        let Clips { frames, tile, .. } = self.clips;
        let size = [frames, tile.rows, tile.cols][usize::from(!self.is_video())..].to_vec();
        NetworkSpec { architecture: self.network, channels: 1, classes, size }
    }
}
