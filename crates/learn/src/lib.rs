//! Answers that can be trusted: splits that keep groups together, calibrated probabilities with an
//! `unknown` answer, and scores with confidence intervals. It all works for any [`Learner`].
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
mod cross_validation;
mod error;
mod grouping;
mod mislabels;
mod sampling;
mod scores;
mod split;
mod statistics;

pub use answer::{Answer, UNKNOWN};
pub use calibrated::{Calibrated, Calibrating};
pub use calibrator::Calibrator;
pub use cross_validation::{CrossValidation, cross_validate};
pub use error::LearnError;
pub use grouping::{Grouping, Groups, Origin};
pub use mislabels::probable_mislabels;
pub use sampling::{Pool, Sampler, Sampling};
pub use scores::{ClassScores, Estimate, IntervalMethod, ReliabilityBin, Roc, Scores};
pub use split::{Split, hold_out, k_fold};
