//! All that decides a segmenter, as a value that reads and prints as TOML.

use bactolens_core::TileSize;
use bactolens_imaging::augment::Augmentation;
use serde::{Deserialize, Serialize};

use super::builtin::{RECIPES, small};
use super::{Filter, Lighting, MaskError};
use crate::training::{SettingError, Training};
use crate::{Architecture, NetworkSpec, Task, Weights};

/// How to make a segmenter. The default is `masks-small`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MaskRecipe {
    /// What the images show.
    pub subject: Subject,
    /// The channel to take from files that have several. By default it is the one that shows the
    /// traps, or the mean of a photo's colours.
    pub channel: Option<usize>,
    /// A pixel belongs to an object only if all of these say so. Each is trained alone.
    pub networks: Vec<Member>,
    /// The pieces that are cut at random for training. A trap is resampled to be `cols` wide.
    pub tile: TileSize,
    /// Which regions are too small to be objects, in the training masks and in the results.
    pub filter: Filter,
    /// How training tiles are changed. Their masks move with them.
    pub augmentation: Augmentation,
    /// How their light is changed besides.
    pub lighting: Lighting,
    /// How each network is trained. An epoch has as many tiles as it takes to cover the images.
    pub training: Training,
}

/// What a segmenter's images show, which decides how they are scaled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Subject {
    /// Anything. It is resampled to the pixel size of the training images, where both are known.
    Images,
    /// One upright trap of a mother machine in phase contrast, which is scaled by its width.
    PhaseTraps,
    /// The same with bright cells on a dark ground.
    FluorescentTraps,
}

/// One of a segmenter's networks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Member {
    /// A segmenter of the zoo.
    pub network: Architecture,
    /// What training starts from; `None` for random values.
    pub weights: Option<Weights>,
}

impl Default for MaskRecipe {
    fn default() -> Self {
        Self::small(Subject::Images)
    }
}

impl MaskRecipe {
    /// The recipe for this subject that trains in minutes on a CPU.
    pub fn small(subject: Subject) -> Self {
        small(subject)
    }

    /// The names of the built-in recipes, the default first.
    pub fn names() -> impl Iterator<Item = &'static str> {
        RECIPES.iter().map(|(name, _)| *name)
    }

    /// The built-in recipe of this name.
    pub fn builtin(name: &str) -> Option<Self> {
        RECIPES.iter().find(|(known, _)| *known == name).map(|(_, make)| make())
    }

    /// Names the first setting that cannot work.
    pub fn check(&self) -> Result<(), MaskError> {
        SettingError::check("the number of networks", self.networks.len(), 1..=8)?;
        let mut networks = self.networks.iter().map(|member| member.network);
        if let Some(network) = networks.find(|network| network.task() != Task::Segmentation) {
            let expected = "a segmenter, such as unet, unet-small or segformer";
            return Err(SettingError::new("networks.network", network, expected).into());
        }
        SettingError::check("tile.cols", self.tile.cols, 8..=1024)?;
        SettingError::check("tile.rows", self.tile.rows, 8..=1024)?;
        SettingError::check("filter.area", self.filter.area, 0.0..=1e9)?;
        SettingError::check("filter.width", self.filter.width, 0.0..=1e4)?;
        self.augmentation.check()?;
        self.lighting.check()?;
        Ok(self.training.check()?)
    }

    /// Its two classes are the background and the objects.
    pub(super) fn spec(&self, member: &Member) -> NetworkSpec {
        let size = vec![self.tile.rows, self.tile.cols];
        NetworkSpec { architecture: member.network, channels: 1, classes: 2, size }
    }
}
