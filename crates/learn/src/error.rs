//! Why data could not be split, calibrated or scored.

use crate::UNKNOWN;

/// Why data could not be split, calibrated or scored.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum LearnError {
    /// The share to hold out is out of range.
    #[error("cannot hold out a share of {0}; expected more than 0 and at most 0.5")]
    Share(f64),
    /// Too few folds were asked for.
    #[error("cannot cross-validate with {0} folds; expected at least 2")]
    Folds(usize),
    /// There is nothing to split.
    #[error("the samples form {0} group(s); a split that keeps groups together needs at least 2")]
    TooFewGroups(usize),
    /// Classes and groups cannot be told apart.
    #[error(
        "the groups cannot be split, since whole classes ({0}) would be missing from training; \
         expected samples of each class in at least 2 groups"
    )]
    Confounded(String),
    /// There is nothing to tell apart.
    #[error("the training data have samples of {0} class(es); expected at least 2")]
    TooFewClasses(usize),
    /// A class could not be told from the answer that abstains.
    #[error("a class is named `{UNKNOWN}`, which is the answer for unfamiliar samples; rename it")]
    ReservedClass,
    /// A sampler would keep nothing.
    #[error("sampling.per_class is 0; expected at least 1")]
    ZeroCap,
    /// A class cannot be ranked.
    #[error(
        "the sampler `quality` must choose among the samples of {0}, but not all have a quality; \
         expected a `quality` column, as `label` writes, or another sampler"
    )]
    NoQuality(String),
    /// A stopping rule cannot have this error rate.
    #[error("the error rate is {0}; expected a share from 0.001 to 0.5")]
    ErrorRate(f64),
    /// There is too little to calibrate a stopping rule on.
    #[error("training held out {0} samples for the stopping rule; expected at least 3")]
    TooFewTrials(usize),
    /// A classifier gave no usable scores.
    #[error("the trained model gave no finite scores; its training may have diverged")]
    NotFinite,
    /// There is nothing to score.
    #[error("there are no samples to score")]
    NoSamples,
    /// Answers and samples do not pair up.
    #[error("{samples} samples need as many answers, but have {answers}")]
    AnswerCount {
        /// The number of samples.
        samples: usize,
        /// The number of answers.
        answers: usize,
    },
    /// An answer does not fit the classes.
    #[error("answer {index} is {values:?}; expected a probability for each of {classes} classes")]
    Answer {
        /// Which answer.
        index: usize,
        /// What it holds.
        values: Vec<f64>,
        /// The number of classes.
        classes: usize,
    },
}

/// Class names for a sentence: the first few, and how many more there are.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    const SHOWN: usize = 8;
    let mut names = names.into_iter();
    let shown: Vec<&str> = names.by_ref().take(SHOWN).map(String::as_str).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The sentence `problem: names.`, if there are any names.
pub(crate) fn note<'a>(
    problem: &str,
    names: impl IntoIterator<Item = &'a String>,
) -> Option<String> {
    let mut names = names.into_iter().peekable();
    names.peek().is_some().then(|| format!("{problem}: {}.", listed(names)))
}
