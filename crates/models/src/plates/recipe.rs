//! How a colony finder is trained.

use std::fmt::Debug;
use std::path::PathBuf;

use bactolens_core::{Progress, Result};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::{ColonyFinder, Tile};
use crate::dense::Tiles;
use crate::training::{Schedule, SettingError, Trainer, Training};

/// How a [`ColonyFinder`] is trained further. The default is the recipe `plates`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlateRecipe {
    /// The side of the pieces that are cut for training: a multiple of 8.
    pub tile: usize,
    /// The tiles in an epoch.
    pub tiles: usize,
    /// The share of them that are simulated, so that plates unlike the marked ones are not forgotten.
    pub simulated_share: f64,
    /// How the network is trained.
    pub training: Training,
}

impl Default for PlateRecipe {
    fn default() -> Self {
        let training = Training {
            epochs: 8,
            batch_size: 16,
            learning_rate: 1e-3,
            warmup: 0.03,
            weight_decay: 0.02,
            label_smoothing: 0.0,
            schedule: Schedule::Cosine,
            ..Training::default()
        };
        Self { tile: 96, tiles: 1600, simulated_share: 0.4, training }
    }
}

impl PlateRecipe {
    /// The name of the built-in recipe.
    pub const NAME: &'static str = "plates";

    /// Names the first setting that cannot work.
    pub fn check(&self) -> Result<(), SettingError> {
        if !(32..=1024).contains(&self.tile) || !self.tile.is_multiple_of(8) {
            return Err(SettingError::new("tile", self.tile, "a multiple of 8 from 32 to 1024"));
        }
        SettingError::check("tiles", self.tiles, 1..=10_000_000)?;
        SettingError::check("simulated_share", self.simulated_share, 0.0..=1.0)?;
        if self.training.early_stopping.is_some() {
            return Err(SettingError::new("training.early_stopping", "set", "none, for plates"));
        }
        self.training.check()
    }

    /// Trains `start` further on the tiles that `draw` makes. A run resumes from its own checkpoint
    /// in the folder, which it knows by the recipe and the `identity` of the tiles.
    pub fn fit(
        &self,
        start: ColonyFinder,
        draw: impl Fn(&mut ChaCha8Rng) -> Result<Tile> + Sync,
        checkpoints: Option<(PathBuf, &dyn Debug)>,
        progress: &dyn Progress,
    ) -> Result<ColonyFinder> {
        self.check()?;
        let (checkpoints, identity) = checkpoints.unzip();
        let tiles =
            Tiles::new(self.tiles, &(self, identity), |_, rng: &mut _| Ok(draw(rng)?.example(rng)));
        let trainer = Trainer { checkpoints, ..Trainer::new(self.training.clone()) };
        let network = trainer.fit(start.network, &tiles, None, progress)?.network;
        Ok(ColonyFinder { recipe: self.clone(), network })
    }
}
