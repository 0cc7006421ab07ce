//! Why features could not be learnt from or classified.

use std::fmt::Debug;

/// Why features could not be learnt from or classified.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum FeatureError {
    #[error("there are {samples} samples of {features} features; expected at least one of each")]
    Empty { samples: usize, features: usize },
    #[error("sample {index} has {found} features; expected {expected}")]
    Width { index: usize, found: usize, expected: usize },
    #[error("feature {feature} of sample {index} is {value:e}; expected a number within ±1e18")]
    Value { index: usize, feature: usize, value: f32 },
    #[error("{key} is {value}: expected {expected}")]
    Setting { key: &'static str, value: String, expected: &'static str },
    #[error("a window of {window} bands does not fit in spectra of {bands}")]
    Window { window: usize, bands: usize },
    #[error(
        "PCA of {samples} samples of {features} features is too large; one of the two must be at \
         most {most}"
    )]
    TooLarge { samples: usize, features: usize, most: usize },
    #[error("all training samples are the same, so they have no principal components")]
    Constant,
}

/// Fails, naming the setting and its value, unless it `holds`.
pub(super) fn require(
    holds: bool,
    key: &'static str,
    value: impl Debug,
    expected: &'static str,
) -> Result<(), FeatureError> {
    if holds {
        Ok(())
    } else {
        Err(FeatureError::Setting { key, value: format!("{value:?}"), expected })
    }
}

/// Fails unless the setting is a positive number that arithmetic cannot overflow with.
pub(super) fn require_positive(key: &'static str, value: f64) -> Result<(), FeatureError> {
    require((1e-9..=1e9).contains(&value), key, value, "a number from 1e-9 to 1e9")
}
