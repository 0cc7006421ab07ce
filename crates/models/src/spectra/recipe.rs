//! All that decides a classifier of spectra, and the recipes that have names.

use bactolens_core::Result;
use bactolens_learn::{Forest, Model, Preparation, Scheme, Search, Step, Svm};
use bactolens_store::Section;
use serde::{Deserialize, Serialize};

use crate::Architecture;
use crate::training::{Optimiser, Schedule, SettingError, Training};

/// How to make a classifier of spectra. The default is `spectra-search`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpectrumRecipe {
    /// What is fitted.
    pub method: Method,
}

/// The kind of model in a [`SpectrumRecipe`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Classical learners. With one preparation and one model there is nothing to search.
    Search(Search),
    /// A network of the zoo.
    Network(NetworkRecipe),
}

/// A network for spectra, and how to train it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NetworkRecipe {
    /// One that takes a single axis.
    pub architecture: Architecture,
    /// What is done to the spectra first.
    pub preparation: Preparation,
    /// How it is trained.
    pub training: Training,
}

impl Default for Method {
    fn default() -> Self {
        Self::Search(Search::default())
    }
}

impl Section for SpectrumRecipe {
    const NAME: &'static str = "recipe";
}

const PCA: Step = Step::Pca { variance: 0.999 };

type Named = (&'static str, fn() -> Method);

const RECIPES: [Named; 7] = [
    ("spectra-search", Method::default),
    ("spectra-svm", || single(vec![Step::Scale], Svm { c: vec![10.0], ..Svm::default() }.into())),
    ("turra-cnn", turra_cnn),
    ("turra-svm", || single(vec![Step::ScaleTogether], turra_svm())),
    ("turra-svm-pca", || single(vec![Step::ScaleTogether, PCA], turra_svm())),
    ("turra-forest", || single(vec![], turra_forest())),
    ("turra-forest-pca", || single(vec![PCA], turra_forest())),
];

fn single(steps: Vec<Step>, model: Model) -> Method {
    let (preparations, models) = (vec![Preparation(steps)], vec![model]);
    Method::Search(Search { preparations, models, keep: 1, ..Search::default() })
}

fn turra_svm() -> Model {
    let (c, gamma) = (vec![1.0, 10.0, 100.0, 1000.0], vec![0.1, 1.0, 10.0]);
    Svm { scheme: Scheme::OneAgainstRest, c, gamma, ..Svm::default() }.into()
}

fn turra_forest() -> Model {
    Forest { trees: 1000, agreement: 0.7, ..Forest::default() }.into()
}

fn turra_cnn() -> Method {
    Method::Network(NetworkRecipe {
        architecture: "turra-cnn".parse().expect("a network of the zoo"),
        preparation: Preparation(vec![Step::ScaleTogether]),
        training: Training {
            epochs: 1,
            min_steps: 50_000,
            batch_size: 64,
            learning_rate: 0.01,
            label_smoothing: 0.0,
            optimiser: Optimiser::Sgd { momentum: 0.9 },
            schedule: Schedule::Step { epochs: 1, factor: 0.995 },
            ..Training::default()
        },
    })
}

impl SpectrumRecipe {
    /// The names of the built-in recipes, the default first.
    pub fn names() -> impl Iterator<Item = &'static str> {
        RECIPES.iter().map(|(name, _)| *name)
    }

    /// The built-in recipe of this name.
    pub fn builtin(name: &str) -> Option<Self> {
        RECIPES.iter().find(|(known, _)| *known == name).map(|(_, make)| Self { method: make() })
    }

    /// The seed of all that is random in it.
    pub fn seed_mut(&mut self) -> &mut u64 {
        match &mut self.method {
            Method::Search(search) => &mut search.seed,
            Method::Network(network) => &mut network.training.seed,
        }
    }

    /// Names the first setting that cannot work.
    pub fn check(&self) -> Result<()> {
        match &self.method {
            Method::Search(search) => Ok(search.check()?),
            Method::Network(NetworkRecipe { architecture, .. }) if architecture.axes() != 1 => {
                Err(SettingError::new("architecture", architecture, "a network for spectra").into())
            }
            Method::Network(NetworkRecipe { preparation, training, .. }) => {
                preparation.check()?;
                Ok(training.check()?)
            }
        }
    }
}
