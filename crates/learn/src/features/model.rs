//! The choice among the kinds of model.

use std::fmt;

use bactolens_core::{Progress, Result};
use bactolens_store::ModelFile;
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::forest::Trees;
use super::labelled::Labelled;
use super::linear::Linear;
use super::svm::Machines;
use super::{Discriminant, FeatureError, Forest, Kernel, Logistic, Svm};

/// A kind of model with its settings. In a recipe, `kind` names it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Model {
    Discriminant(Discriminant),
    Logistic(Logistic),
    Svm(Svm),
    Forest(Forest),
}

/// A fitted [`Model`].
#[derive(Clone, Debug)]
pub(super) enum Rule {
    Linear(Linear),
    Machines(Machines),
    Trees(Trees),
}

/// What a rule makes of some samples.
pub(super) struct Scored {
    /// (sample, class)
    pub(super) scores: Array2<f32>,
    pub(super) abstains: Vec<bool>,
}

impl Model {
    /// Names the first setting that is out of range.
    pub fn check(&self) -> Result<(), FeatureError> {
        match self {
            Self::Discriminant(settings) => settings.check(),
            Self::Logistic(settings) => settings.check(),
            Self::Svm(settings) => settings.check(),
            Self::Forest(settings) => settings.check(),
        }
    }

    pub(super) fn solve(&self, data: &Labelled<'_>, progress: &dyn Progress) -> Result<Rule> {
        self.check()?;
        Ok(match self {
            Self::Discriminant(settings) => Rule::Linear(settings.solve(data)),
            Self::Logistic(settings) => Rule::Linear(settings.solve(data)),
            Self::Svm(settings) => Rule::Machines(settings.solve(data, progress)),
            Self::Forest(settings) => Rule::Trees(settings.solve(data, progress)),
        })
    }

    pub(super) fn load(
        &self,
        file: &ModelFile,
        part: &str,
        features: usize,
        classes: usize,
    ) -> Result<Rule> {
        self.check()?;
        Ok(match self {
            Self::Discriminant(_) | Self::Logistic(_) => {
                Rule::Linear(Linear::load(file, part, features, Some(classes))?)
            }
            Self::Svm(svm) => Rule::Machines(Machines::load(file, part, svm, features, classes)?),
            Self::Forest(forest) => {
                Rule::Trees(Trees::load(file, part, forest, features, classes)?)
            }
        })
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Discriminant(Discriminant { ridge }) => {
                write!(f, "linear discriminant with ridge {ridge}")
            }
            Self::Logistic(Logistic { c }) => write!(f, "logistic regression with C {c}"),
            Self::Svm(Svm { kernel: Kernel::Linear, c, .. }) => {
                write!(f, "linear SVM with C {c:?}")
            }
            Self::Svm(Svm { c, gamma, .. }) => {
                write!(f, "RBF SVM with C {c:?} and gamma {gamma:?}")
            }
            Self::Forest(Forest { trees, .. }) => write!(f, "forest of {trees} trees"),
        }
    }
}

impl Rule {
    pub(super) fn score(&self, rows: ArrayView2<'_, f32>) -> Scored {
        let certain = |scores| Scored { scores, abstains: vec![false; rows.nrows()] };
        match self {
            Self::Linear(linear) => certain(linear.apply(rows)),
            Self::Machines(machines) => certain(machines.scores(rows)),
            Self::Trees(trees) => trees.score(rows),
        }
    }

    pub(super) fn save(&self, file: &mut ModelFile, part: &str) -> Result<()> {
        match self {
            Self::Linear(linear) => linear.save(file, part),
            Self::Machines(machines) => machines.save(file, part),
            Self::Trees(trees) => trees.save(file, part),
        }
    }
}
