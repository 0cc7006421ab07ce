//! Why training stopped.

use bactolens_store::StoreError;

use super::SettingError;
use crate::{Architecture, ModelError};

/// Why training could not start or go on. Steps, epochs and examples count from 0.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum TrainingError {
    #[error(transparent)]
    Setting(#[from] SettingError),
    #[error(transparent)]
    Model(#[from] ModelError),
    /// The examples' own error.
    #[error(transparent)]
    Load(bactolens_core::Error),
    #[error("there are no {0} examples")]
    NoExamples(&'static str),
    #[error("example {index} {problem}")]
    Example { index: usize, problem: String },
    #[error("the inputs have {0} axes; expected one for the channel and 1 to 3 more")]
    Axes(usize),
    #[error("{0} has no dense layers with a sigmoid, so it is no stack of autoencoders")]
    NoEncoders(Architecture),
    #[error("the network gives an output of shape {output:?} where the targets have {target:?}")]
    Output { output: Vec<usize>, target: Vec<usize> },
    #[error(
        "the loss of the first batch is {0} although its examples are finite: the starting \
         weights are damaged, or the inputs are far too large"
    )]
    NotFiniteAtStart(f32),
    #[error(
        "training diverged: {what} by step {step} (epoch {epoch}), on finite examples and at a \
         learning rate of {rate:e}; lower training.learning_rate"
    )]
    Diverged { what: String, step: usize, epoch: usize, rate: f64 },
    #[error("cannot resume from {0}; delete that checkpoint to start again")]
    Resume(StoreError),
    #[error("cannot keep a checkpoint: {0}")]
    Checkpoint(#[from] StoreError),
}
