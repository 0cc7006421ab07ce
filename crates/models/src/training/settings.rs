//! The part of a recipe that says how to train.

use std::f64::consts::PI;
use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// How a network is trained. The default is that of Hallström et al. (2025) for video.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Training {
    /// Decides the order of the examples and all that is random in them.
    pub seed: u64,
    /// The passes over the examples.
    pub epochs: usize,
    /// A small data set gets further epochs until it has had this many steps.
    pub min_steps: usize,
    /// The most examples in one step. An epoch's batches are as equal as they can be.
    pub batch_size: usize,
    /// The rate that the schedule starts from.
    pub learning_rate: f64,
    /// The share of all steps over which the rate first rises from zero.
    pub warmup: f64,
    /// Shrinks kernels and matrices, but not biases and norms: decoupled for Adam (AdamW), and
    /// added to the gradient for SGD.
    pub weight_decay: f64,
    /// The probability that the true class gives up, shared evenly by the other classes.
    pub label_smoothing: f64,
    /// How gradients become steps.
    pub optimiser: Optimiser,
    /// How the rate falls.
    pub schedule: Schedule,
    /// Whether the layers below the head learn.
    pub base: Base,
    /// Ends training when held-out examples no longer gain.
    pub early_stopping: Option<EarlyStopping>,
}

/// How gradients become steps, as in PyTorch.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Optimiser {
    /// Kingma and Ba's, with their β of 0.9 and 0.999 and ε of 1e-8.
    Adam,
    /// Stochastic gradient descent.
    Sgd {
        /// The share of the last step that is kept.
        momentum: f64,
    },
}

/// How the learning rate falls.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Schedule {
    /// It does not.
    Constant,
    /// To zero, along half a cosine.
    Cosine,
    /// In jumps.
    Step {
        /// The epochs from one jump to the next.
        epochs: usize,
        /// What each jump multiplies by.
        factor: f64,
    },
}

/// What happens to the layers below the head.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Base {
    /// They learn as the head does.
    Trained,
    /// They stay as they are, their normalisation included.
    Frozen,
    /// They are frozen at first, and then learn at a rate of their own.
    FineTuned {
        /// The epochs in which only the head learns.
        frozen_epochs: usize,
        /// Their learning rate over the head's.
        rate: f64,
    },
}

/// When to stop, keeping the weights of the epoch with the lowest validation loss.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EarlyStopping {
    /// The epochs without a new lowest loss after which training ends.
    pub patience: usize,
    /// The share of the samples that a learner holds out for validation, in whole groups.
    pub share: f64,
}

/// A setting is out of range.
#[derive(Debug, thiserror::Error)]
#[error("{key} is {value}: expected {expected}")]
pub struct SettingError {
    key: &'static str,
    value: String,
    expected: String,
}

impl SettingError {
    /// Fails unless the setting `key` is within `allowed`.
    pub(crate) fn check<T: PartialOrd + Display>(
        key: &'static str,
        value: T,
        allowed: RangeInclusive<T>,
    ) -> Result<(), Self> {
        if allowed.contains(&value) {
            return Ok(());
        }
        Err(Self::new(key, value, format!("{} to {}", allowed.start(), allowed.end())))
    }

    pub(crate) fn new(key: &'static str, value: impl Display, expected: impl Display) -> Self {
        Self { key, value: value.to_string(), expected: expected.to_string() }
    }
}

impl Default for Training {
    fn default() -> Self {
        Self {
            seed: 0,
            epochs: 150,
            min_steps: 0,
            batch_size: 32,
            learning_rate: 1e-4,
            warmup: 0.0,
            weight_decay: 0.0,
            label_smoothing: 0.15,
            optimiser: Optimiser::Adam,
            schedule: Schedule::Constant,
            base: Base::Trained,
            early_stopping: None,
        }
    }
}

impl Training {
    /// Names the first setting that is out of range.
    pub fn check(&self) -> Result<(), SettingError> {
        const MANY: usize = 1_000_000;
        let (count, number) = (SettingError::check::<usize>, SettingError::check::<f64>);
        count("training.epochs", self.epochs, 1..=MANY)?;
        count("training.min_steps", self.min_steps, 0..=MANY)?;
        count("training.batch_size", self.batch_size, 1..=MANY)?;
        if !(self.learning_rate > 0.0 && self.learning_rate.is_finite()) {
            let key = "training.learning_rate";
            return Err(SettingError::new(key, self.learning_rate, "a number above 0"));
        }
        number("training.warmup", self.warmup, 0.0..=0.9)?;
        number("training.weight_decay", self.weight_decay, 0.0..=1.0)?;
        number("training.label_smoothing", self.label_smoothing, 0.0..=0.49)?;
        if let Optimiser::Sgd { momentum } = self.optimiser {
            number("training.optimiser.sgd.momentum", momentum, 0.0..=0.999)?;
        }
        if let Schedule::Step { epochs, factor } = self.schedule {
            count("training.schedule.step.epochs", epochs, 1..=MANY)?;
            number("training.schedule.step.factor", factor, 0.0..=1.0)?;
        }
        if let Base::FineTuned { frozen_epochs, rate } = self.base {
            count("training.base.fine-tuned.frozen_epochs", frozen_epochs, 0..=self.epochs - 1)?;
            number("training.base.fine-tuned.rate", rate, 0.0..=1.0)?;
        }
        if let Some(EarlyStopping { patience, share }) = self.early_stopping {
            count("training.early_stopping.patience", patience, 1..=MANY)?;
            number("training.early_stopping.share", share, 0.01..=0.5)?;
        }
        Ok(())
    }

    /// The steps of a whole run with `per_epoch` steps in each epoch.
    pub(super) fn steps(&self, per_epoch: usize) -> usize {
        self.epochs.max(self.min_steps.div_ceil(per_epoch)) * per_epoch
    }

    /// The steps at the start of a run in which only the head learns.
    pub(super) fn frozen_steps(&self, per_epoch: usize) -> usize {
        match self.base {
            Base::Trained => 0,
            Base::Frozen => self.steps(per_epoch),
            Base::FineTuned { frozen_epochs, .. } => frozen_epochs * per_epoch,
        }
    }

    /// The head's learning rate at a step, counting from 0.
    pub(super) fn rate(&self, step: usize, per_epoch: usize) -> f64 {
        let steps = self.steps(per_epoch) as f64;
        let warmup = (self.warmup * steps).round();
        let rising = ((step + 1) as f64 / warmup).min(1.0);
        let falling = match self.schedule {
            Schedule::Constant => 1.0,
            Schedule::Cosine => {
                let done = (step as f64 - warmup).max(0.0) / (steps - warmup).max(1.0);
                (1.0 + (PI * done).cos()) / 2.0
            }
            Schedule::Step { epochs, factor } => factor.powi((step / per_epoch / epochs) as i32),
        };
        self.learning_rate * rising * falling
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn schedules_pass_through_their_known_points() {
        let plain = Training { epochs: 10, learning_rate: 1.0, ..Training::default() };
        let cosine = Training { schedule: Schedule::Cosine, warmup: 0.2, ..plain.clone() };
        let rates = [0, 9, 19, 20, 60].map(|step| cosine.rate(step, 10));
        assert_eq!(rates, [0.05, 0.5, 1.0, 1.0, 0.5]);
        assert!(cosine.rate(99, 10) < 1e-3);
        let jumps = Training { schedule: Schedule::Step { epochs: 3, factor: 0.5 }, ..plain };
        assert_eq!([0, 29, 30, 99].map(|step| jumps.rate(step, 10)), [1.0, 1.0, 0.5, 0.125]);
    }

    #[test]
    fn small_data_sets_get_whole_extra_epochs() {
        let training = Training { epochs: 10, min_steps: 100, ..Training::default() };
        assert_eq!([3, 50].map(|per_epoch| training.steps(per_epoch)), [102, 500]);
    }
}
