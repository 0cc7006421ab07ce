//! Settings that fit a [`FeatureClassifier`]: from one model up to several that are weighed.

use std::fmt;

use bactolens_core::{Dataset, Features, Learner, Progress, Result};
use serde::{Deserialize, Serialize};

use super::{Discriminant, FeatureClassifier, Forest, Logistic, Model, Preparation, Svm};

/// A preparation and the model that follows it, which are fitted to the same samples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pipeline {
    /// Changes the features.
    pub preparation: Preparation,
    /// Scores the result.
    pub model: Model,
}

/// One pipeline of a [`Committee`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    /// What gives the scores.
    pub pipeline: Pipeline,
    /// What they are multiplied by.
    pub weight: f32,
}

/// Pipelines whose scores are summed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Committee {
    /// At least one. Unfamiliarity is judged after the first one's normalisation.
    pub members: Vec<Member>,
    /// The weight of one more score: the logarithm of each class's share of the training samples.
    pub prior: f32,
}

impl From<Pipeline> for Committee {
    fn from(pipeline: Pipeline) -> Self {
        Self { members: vec![Member { pipeline, weight: 1.0 }], prior: 0.0 }
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} after {}", self.model, self.preparation)
    }
}

impl Learner<Features> for Committee {
    type Fitted = FeatureClassifier;

    fn fit(&self, data: &Dataset<Features>, progress: &dyn Progress) -> Result<FeatureClassifier> {
        FeatureClassifier::fit(self, data, progress)
    }
}

impl Learner<Features> for Pipeline {
    type Fitted = FeatureClassifier;

    fn fit(&self, data: &Dataset<Features>, progress: &dyn Progress) -> Result<FeatureClassifier> {
        Committee::from(self.clone()).fit(data, progress)
    }
}

macro_rules! learners {
    ($($kind:ident)*) => {$(
        impl From<$kind> for Model {
            fn from(settings: $kind) -> Self {
                Self::$kind(settings)
            }
        }

        /// Takes the features as they are.
        impl Learner<Features> for $kind {
            type Fitted = FeatureClassifier;

            fn fit(&self, data: &Dataset<Features>, progress: &dyn Progress) -> Result<Self::Fitted> {
                let (preparation, model) = (Preparation::default(), self.clone().into());
                Pipeline { preparation, model }.fit(data, progress)
            }
        }
    )*};
}

learners!(Discriminant Logistic Svm Forest);
