//! All that decides a segmenter of cells, as a value that reads and prints as TOML.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{CellError, MAPS};
use crate::training::{Schedule, SettingError, Training};
use crate::{Architecture, NetworkSpec, Task};

/// How to make a segmenter of cells. The default, `cells`, adapts the bundled one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CellRecipe {
    /// The channel to take from files that have several. By default it is the mean of a photo's
    /// colours, or the channel in which cells show best.
    pub channel: Option<usize>,
    /// A segmenter of the zoo.
    pub network: Architecture,
    /// What training starts from.
    pub start: Start,
    /// The side of the pieces that are trained on, in which a cell is 9 pixels wide.
    pub tile: usize,
    /// An epoch has as many tiles as it takes to cover the images.
    pub training: Training,
}

/// The weights that training starts from. In a recipe it is `"bundled"`, `"random"` or a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Start {
    /// Those of the bundled segmenter.
    Bundled,
    /// Random values.
    Random,
    /// Those of an earlier segmenter's model file.
    #[serde(untagged)]
    Model(PathBuf),
}

impl Default for CellRecipe {
    fn default() -> Self {
        Self {
            channel: None,
            network: "unet-fast".parse().expect("a network of the zoo"),
            start: Start::Bundled,
            tile: 80,
            training: Training {
                epochs: 3,
                min_steps: 500,
                batch_size: 12,
                learning_rate: 1e-3,
                warmup: 0.03,
                weight_decay: 0.03,
                label_smoothing: 0.0,
                schedule: Schedule::Cosine,
                ..Training::default()
            },
        }
    }
}

impl CellRecipe {
    /// The name of the one built-in recipe, which is the default.
    pub const NAME: &str = "cells";

    /// Names the first setting that cannot work.
    pub fn check(&self) -> Result<(), CellError> {
        if self.network.task() != Task::Segmentation {
            let expected = "a segmenter, such as unet-fast";
            return Err(SettingError::new("network", self.network, expected).into());
        }
        SettingError::check("tile", self.tile, 32..=512)?;
        Ok(self.training.check()?)
    }

    pub(super) fn spec(&self) -> NetworkSpec {
        let size = vec![self.tile; 2];
        NetworkSpec { architecture: self.network, channels: 2, classes: MAPS.len(), size }
    }
}
