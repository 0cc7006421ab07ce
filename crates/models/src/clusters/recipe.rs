//! All that decides a classifier of clusters.

use bactolens_core::Result;
use bactolens_segment::cluster::Framing;
use bactolens_store::Section;
use serde::{Deserialize, Serialize};

use crate::photos::{Jitter, Method, NetworkMethod, PhotoRecipe, View};
use crate::training::{Optimiser, Schedule, SettingError, Training};
use crate::{Architecture, Head};

/// Each built-in recipe's name, its framing, and the turns that its mirrored frames are seen in.
const RECIPES: [(&str, Framing, usize); 4] = [
    ("tamiev-rotated", Framing::BlendedBumper, 36),
    ("tamiev-blended", Framing::BlendedBumper, 4),
    ("tamiev-null", Framing::NullBumper, 4),
    ("tamiev-masked", Framing::Mask, 4),
];

/// How to make a classifier of clusters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClusterRecipe {
    /// One that classifies images.
    pub network: Architecture,
    /// What fills the frame around a cluster.
    pub framing: Framing,
    /// The frame's side in pixels of the training images. A cluster that is larger is split.
    pub frame: usize,
    /// The side that the frame is resized to for the network. Half the side is a fifth of the work.
    pub size: usize,
    /// Changes the frames in training.
    pub augmentation: Jitter,
    /// How the network is trained.
    pub training: Training,
}

impl Section for ClusterRecipe {
    const NAME: &'static str = "cluster_recipe";
}

impl ClusterRecipe {
    /// The side of the paper's frame.
    pub const FRAME: usize = 200;

    /// The names of the built-in recipes, the paper's best first.
    pub fn names() -> impl Iterator<Item = &'static str> {
        RECIPES.iter().map(|(name, ..)| *name)
    }

    /// The built-in recipe of this name.
    pub fn builtin(name: &str) -> Option<Self> {
        let &(_, framing, turns) = RECIPES.iter().find(|(known, ..)| *known == name)?;
        let training = Training {
            epochs: 72,
            batch_size: 64,
            learning_rate: 0.01,
            warmup: 0.05,
            weight_decay: 5e-4,
            label_smoothing: 0.0,
            optimiser: Optimiser::Sgd { momentum: 0.9 },
            schedule: Schedule::Cosine,
            ..Training::default()
        };
        let augmentation = Jitter { flips: true, turns, ..Jitter::default() };
        let (network, frame) = ("tamiev-cnn".parse().ok()?, Self::FRAME);
        Some(Self { network, framing, frame, size: frame, augmentation, training })
    }

    /// Names the first setting that cannot work.
    pub fn check(&self) -> Result<()> {
        SettingError::check("frame", self.frame, 16..=1024)?;
        SettingError::check("size", self.size, 16..=1024)?;
        self.of_frames().check()
    }

    /// The recipe for the frames, as photos.
    pub(super) fn of_frames(&self) -> PhotoRecipe {
        let (augmentation, training) = (self.augmentation.clone(), self.training.clone());
        let method = NetworkMethod { head: Head::Own, augmentation, pretraining: None, training };
        PhotoRecipe {
            network: Some(self.network),
            weights: None,
            view: View { grey: true, ..View::whole(self.size) },
            method: Method::Network(method),
        }
    }
}
