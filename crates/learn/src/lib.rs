//! Answers that can be trusted: splits that keep groups together, calibrated probabilities with an
//! `unknown` answer, and scores with confidence intervals. It all works for any [`Learner`].
//!
//! The crate also has the learners of features: [`Svm`], [`Forest`], [`Logistic`] and
//! [`Discriminant`], a [`Preparation`] to go before them, and a [`Search`] among them all.
//!
//! ```
//! use bactolens_core::Dataset;
//! use bactolens_learn::{Answer, Grouping, Scores, hold_out};
//!
//! let labels = ["rod", "coccus", "rod", "coccus"];
//! let data = Dataset::new(vec![3.1, 0.9, 2.7, 1.1], &labels, &["May", "May", "June", "June"])?;
//! let test = data.subset(&hold_out(&data, 0.5, 0)?.test);
//! // `Calibrated::answer` gives these for a trained model.
//! let answers = [vec![0.2, 0.8], vec![0.9, 0.1]].map(|p| Answer::new(p, false));
//! let scores = Scores::new(data.classes(), &answers, &test, "one month", Grouping::Experiment)?;
//! assert_eq!(scores.accuracy.value, 1.0);
//! assert!(scores.accuracy.low < 0.5, "two samples prove little");
//! # Ok::<(), bactolens_core::Error>(())
//! ```
//!
//! [`Learner`]: bactolens_core::Learner

mod answer;
mod calibrated;
mod calibrator;
mod cross_calibrating;
mod cross_validation;
mod error;
mod features;
mod grouping;
mod inner_folds;
mod mislabels;
mod sampling;
mod scores;
mod significance;
mod split;
mod statistics;
mod stopping;

pub use answer::{Answer, UNKNOWN};
pub use calibrated::{Calibrated, Calibrates, Calibrating};
pub use calibrator::Calibrator;
pub use cross_calibrating::CrossCalibrating;
pub use cross_validation::{CrossValidation, cross_validate};
pub use error::LearnError;
pub use features::{
    Committee, Discriminant, Familiarity, FeatureClassifier, FeatureError, Forest, Kernel,
    Logistic, Member, Model, Pipeline, Preparation, Scheme, Search, Step, Svm, Transform, stack,
};
pub use grouping::{Grouping, Groups, Origin};
pub use mislabels::probable_mislabels;
pub use sampling::{Pool, Sampler, Sampling};
pub use scores::{
    ClassScores, Estimate, IntervalMethod, MaskScores, Overlap, ReliabilityBin, Roc, Scores,
};
pub use significance::{Anova, Contrast};
pub use split::{Split, hold_out, k_fold};
pub use stopping::{StoppingRule, Trial, Trials, Votes};
