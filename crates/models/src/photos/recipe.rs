//! All that decides a classifier of photos.

use bactolens_core::Result;
use bactolens_learn::{Model, Preparation};
use bactolens_store::Section;
use serde::{Deserialize, Serialize};

use super::builtin::RECIPES;
use super::{Jitter, View};
use crate::training::{SettingError, Sparsity, Training};
use crate::{Architecture, Head, Task, Weights};

/// How to make a classifier of photos. The default is `photos-dinov2`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PhotoRecipe {
    /// One that classifies images, if the method needs any.
    pub network: Option<Architecture>,
    /// What it starts from; `None` for a random start.
    pub weights: Option<Weights>,
    /// What the model sees of a photo.
    pub view: View,
    /// What is fitted.
    pub method: Method,
}

/// The kind of model in a [`PhotoRecipe`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// A classical learner, on numbers that describe each photo.
    Features(FeatureMethod),
    /// The network itself.
    Network(NetworkMethod),
}

/// What is measured of each photo, and what learns from that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FeatureMethod {
    /// Their features are joined in this order.
    pub measures: Vec<Measure>,
    /// What is done to the features first.
    pub preparation: Preparation,
    /// What scores them.
    pub model: Model,
    /// Draws the folds of the calibration, and a network that has no weights.
    pub seed: u64,
}

/// A way to describe a photo.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Measure {
    /// The frozen network's features at each scale of the view, averaged over its squares.
    Network,
    /// The same, with the means of four of its middle layers, which say more of texture.
    Layers,
    /// Colour and texture in rings about the middle of the view's first square.
    Rings,
    /// The 8 metrics of shape and 7 of complexity of Rattray et al. (2023). Lengths are in µm if
    /// the pixel size is known, and else in raw pixels.
    Metrics,
}

/// How the network is ended and trained.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NetworkMethod {
    /// Its last layers.
    pub head: Head,
    /// Changes the training photos.
    pub augmentation: Jitter,
    /// For a stack of encoders: what they learn before they see any label.
    pub pretraining: Option<Pretraining>,
    /// How it is trained.
    pub training: Training,
}

/// How each layer is trained as a sparse autoencoder. The other settings are the training's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pretraining {
    /// The passes over the photos for each layer.
    pub epochs: usize,
    /// How seldom its units should be active.
    pub sparsity: Sparsity,
}

impl Default for PhotoRecipe {
    fn default() -> Self {
        RECIPES[0].1()
    }
}

impl Section for PhotoRecipe {
    const NAME: &'static str = "photo_recipe";
}

impl PhotoRecipe {
    /// The names of the built-in recipes, the default first.
    pub fn names() -> impl Iterator<Item = &'static str> {
        RECIPES.iter().map(|(name, _)| *name)
    }

    /// The built-in recipe of this name.
    pub fn builtin(name: &str) -> Option<Self> {
        RECIPES.iter().find(|(known, _)| *known == name).map(|(_, make)| make())
    }

    /// The seed of all that is random in it.
    pub fn seed_mut(&mut self) -> &mut u64 {
        match &mut self.method {
            Method::Features(method) => &mut method.seed,
            Method::Network(method) => &mut method.training.seed,
        }
    }

    /// The network, if the method uses it.
    pub fn used_network(&self) -> Option<Architecture> {
        self.network.filter(|_| self.needs_network())
    }

    fn needs_network(&self) -> bool {
        match &self.method {
            Method::Features(method) => {
                method.measures.iter().any(|it| matches!(it, Measure::Network | Measure::Layers))
            }
            Method::Network(_) => true,
        }
    }

    /// Names the first setting that cannot work.
    pub fn check(&self) -> Result<()> {
        self.view.check()?;
        let suits =
            |network: Architecture| network.axes() == 2 && network.task() == Task::Classification;
        if self.needs_network() && !self.network.is_some_and(suits) {
            let given = self.network.map_or("missing", Architecture::name);
            return Err(SettingError::new("network", given, "a classifier of images").into());
        }
        match &self.method {
            Method::Features(FeatureMethod { measures, preparation, model, .. }) => {
                SettingError::check("the number of measures", measures.len(), 1..=4)?;
                preparation.check()?;
                Ok(model.check()?)
            }
            Method::Network(NetworkMethod { augmentation, pretraining, training, .. }) => {
                let epochs = pretraining.as_ref().map_or(1, |it| it.epochs);
                SettingError::check("pretraining.epochs", epochs, 1..=1_000_000)?;
                augmentation.check()?;
                Ok(training.check()?)
            }
        }
    }
}
