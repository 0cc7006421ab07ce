//! What a calibrated classifier says of one sample.

use serde::{Deserialize, Serialize};

/// The label of a sample that is unlike the training data.
pub const UNKNOWN: &str = "unknown";

/// What a calibrated classifier says of one sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// One probability per class; they sum to 1.
    pub probabilities: Vec<f64>,
    /// The index of the best guess, which is there even when the sample is unknown.
    pub best: usize,
    /// Whether the sample is too unlike the training data for the guess to be trusted.
    pub unknown: bool,
}

impl Answer {
    /// The answer whose best guess is the most probable class, or the first of equals.
    pub fn new(probabilities: Vec<f64>, unknown: bool) -> Self {
        let best = (1..probabilities.len()).fold(0, |best, class| {
            if probabilities[class] > probabilities[best] { class } else { best }
        });
        Self { probabilities, best, unknown }
    }

    /// The probability of the best guess.
    pub fn probability(&self) -> f64 {
        self.probabilities[self.best]
    }

    /// The best guess's name among the classifier's `classes`, or [`UNKNOWN`].
    pub fn label<'a>(&self, classes: &'a [String]) -> &'a str {
        if self.unknown { UNKNOWN } else { &classes[self.best] }
    }
}

/// Where each of `names` stands in `classes`. A model and a data set need not number them alike.
pub(crate) fn places(names: &[String], classes: &[String]) -> Vec<Option<usize>> {
    names.iter().map(|name| classes.iter().position(|class| class == name)).collect()
}
