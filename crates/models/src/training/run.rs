//! The training loop.

use std::collections::BTreeSet;
use std::ops::Range;

use bactolens_core::Progress;
use burn::module::{Module, ParamId};
use burn::tensor::Tensor;
use ndarray::Array1;

use super::checkpoint::{Checkpoint, State};
use super::loader::{Batch, Loader};
use super::model::{Model, features};
use super::optimiser::Step;
use super::{Epoch, Example, Target, Training, TrainingError, download};
use crate::Tensors;

/// The steps whose losses are read back together, since each reading makes a GPU wait.
const UNREAD_STEPS: usize = 8;

/// The examples of a stretch of training.
#[derive(Clone, Copy)]
pub(super) struct Data<'a> {
    pub(super) train: Loader<'a>,
    pub(super) validation: Option<Loader<'a>>,
    /// Whether the inputs are the frozen base's features.
    pub(super) head_only: bool,
}

/// A network that is being trained.
pub(super) struct Run<'a> {
    pub(super) training: &'a Training,
    pub(super) per_epoch: usize,
    pub(super) model: Model,
    pub(super) head: BTreeSet<ParamId>,
    pub(super) state: State,
    /// The losses of the latest steps, still on the device.
    pub(super) unread: Vec<Tensor<1>>,
    pub(super) checkpoint: Option<Checkpoint>,
    pub(super) progress: &'a dyn Progress,
}

impl Run<'_> {
    /// Takes the steps that are left: first those with a frozen base, then the others.
    pub(super) fn finish(&mut self, data: Data<'_>) -> Result<(), TrainingError> {
        let steps = self.training.steps(self.per_epoch);
        let frozen = self.state.step..self.training.frozen_steps(self.per_epoch);
        if !frozen.is_empty() {
            self.model = self.model.clone().freeze_base();
            let as_given = data.head_only || data.train.examples.vary();
            let train = if as_given { None } else { self.describe(data.train)? };
            if let Some(train) = train {
                let held_out = data.validation.map(|loader| self.describe(loader)).transpose()?;
                let held_out = held_out.flatten();
                let validation =
                    held_out.as_ref().map(|examples| Loader { examples, ..data.train });
                let train = Loader { examples: &train, ..data.train };
                self.train(frozen, Data { train, validation, head_only: true })?;
            } else {
                self.train(frozen, data)?;
            }
            self.model = self.model.clone().unfreeze();
        }
        self.train(self.state.step..steps, data)
    }

    /// The examples with the base's features for inputs; `None` unless each has one class.
    fn describe(&self, loader: Loader<'_>) -> Result<Option<Vec<Example>>, TrainingError> {
        let (network, steps) = (self.model.network.valid(), loader.steps_per_epoch());
        self.progress.start("Computing features", steps as u64);
        loader.stream(0..steps, |batches| {
            let mut described = Vec::new();
            for batch in batches {
                let Batch { inputs, targets, .. } = batch?;
                if !matches!(targets[..], [Target::Class(_), ..]) {
                    return Ok(None);
                }
                let features = download(features(&network, &inputs)?);
                let rows = features.chunks(features.len() / targets.len());
                described.extend(rows.zip(targets).map(|(row, target)| Example {
                    input: Array1::from_vec(row.to_vec()).into_dyn(),
                    target,
                }));
                self.progress.advance(1);
            }
            Ok(Some(described))
        })
    }

    fn train(&mut self, steps: Range<usize>, data: Data<'_>) -> Result<(), TrainingError> {
        if steps.is_empty() || self.has_stalled() {
            return Ok(());
        }
        self.progress.start("Training", steps.len() as u64);
        data.train.stream(steps, |batches| {
            for batch in batches {
                match batch {
                    Ok(batch) => self.step(batch, data.head_only)?,
                    // The file may come back, and the work so far is sound.
                    Err(error) => return self.save().and(Err(error)),
                }
                self.progress.advance(1);
                if self.state.step.is_multiple_of(self.per_epoch) {
                    self.end_epoch(data)?;
                    if self.has_stalled() {
                        break;
                    }
                }
                if self.checkpoint.as_ref().is_some_and(Checkpoint::is_due) {
                    self.save()?;
                }
            }
            Ok(())
        })
    }

    fn step(&mut self, batch: Batch, head_only: bool) -> Result<(), TrainingError> {
        let loss = self.model.loss(batch, head_only)?;
        let step = Step {
            training: self.training,
            rate: self.training.rate(self.state.step, self.per_epoch),
            head: &self.head,
            memories: &mut self.state.memories,
            gradients: loss.backward(),
        };
        self.model = step.take(self.model.clone());
        self.state.step += 1;
        self.unread.push(loss.without_autodiff());
        if self.unread.len() < UNREAD_STEPS { Ok(()) } else { self.read_losses() }
    }

    fn read_losses(&mut self) -> Result<(), TrainingError> {
        let first = self.state.step - self.unread.len();
        for (step, loss) in (first..).zip(std::mem::take(&mut self.unread)) {
            match loss.into_scalar::<f32>() {
                loss if loss.is_finite() => self.state.loss_sum += f64::from(loss),
                loss if step == 0 => return Err(TrainingError::NotFiniteAtStart(loss)),
                loss => return Err(self.diverged(format!("the loss was {loss}"), step)),
            }
        }
        Ok(())
    }

    fn end_epoch(&mut self, data: Data<'_>) -> Result<(), TrainingError> {
        self.read_losses()?;
        let validation = data.validation.map(|loader| self.validate(loader, data.head_only));
        let validation_loss = validation.transpose()?;
        let loss = std::mem::take(&mut self.state.loss_sum) / self.per_epoch as f64;
        self.state.history.push(Epoch { loss, validation_loss });
        if self.training.early_stopping.is_some() && self.epochs_since_best() == 0 {
            self.state.best = self.tensors()?;
        }
        let held_out = validation_loss.map(|loss| format!(", validation {loss:.3}"));
        self.progress.status(&format!("loss {loss:.3}{}", held_out.unwrap_or_default()));
        Ok(())
    }

    /// The mean loss. It always takes the first epoch, so that every call sees the same examples.
    fn validate(&self, loader: Loader<'_>, head_only: bool) -> Result<f64, TrainingError> {
        let model = self.model.valid();
        let weighted = |batch: Batch| {
            let share = batch.targets.len() as f64 / loader.examples.count() as f64;
            Ok(share * f64::from(model.loss(batch, head_only)?.into_scalar::<f32>()))
        };
        let mean: Result<f64, TrainingError> = loader
            .stream(0..loader.steps_per_epoch(), |batches| batches.map(|b| weighted(b?)).sum());
        match mean? {
            mean if mean.is_finite() => Ok(mean),
            mean => Err(self.diverged(format!("the validation loss was {mean}"), self.state.step)),
        }
    }

    fn epochs_since_best(&self) -> usize {
        let losses = self.state.history.iter().filter_map(|epoch| epoch.validation_loss);
        let best = losses.enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
        best.map_or(0, |(epoch, _)| self.state.history.len() - 1 - epoch)
    }

    /// Whether early stopping ends the run. A base that is yet to be fine-tuned gets its turn.
    fn has_stalled(&self) -> bool {
        let frozen = self.training.frozen_steps(self.per_epoch);
        let since = if frozen < self.training.steps(self.per_epoch) { frozen } else { 0 };
        let tried = self.state.step.saturating_sub(since) / self.per_epoch;
        let stopping = self.training.early_stopping;
        stopping.is_some_and(|stopping| self.epochs_since_best().min(tried) >= stopping.patience)
    }

    /// The network's tensors, checked here since a ReLU can hide a bad one from the loss.
    pub(super) fn tensors(&self) -> Result<Tensors, TrainingError> {
        let tensors = self.model.tensors();
        match tensors.iter().find(|(_, values)| values.iter().any(|value| !value.is_finite())) {
            Some((name, _)) => {
                Err(self.diverged(format!("{name} was not finite"), self.state.step))
            }
            None => Ok(tensors),
        }
    }

    pub(super) fn save(&mut self) -> Result<(), TrainingError> {
        self.read_losses()?;
        let tensors = self.tensors()?;
        let written = self.checkpoint.as_mut().map(|file| file.write(tensors, &self.state));
        Ok(written.unwrap_or(Ok(()))?)
    }

    fn diverged(&self, what: String, step: usize) -> TrainingError {
        let rate = self.training.rate(step - 1, self.per_epoch);
        TrainingError::Diverged { what, step, epoch: step / self.per_epoch, rate }
    }
}
