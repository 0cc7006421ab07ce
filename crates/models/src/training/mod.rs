//! Training, written once for every network of the zoo.
//!
//! ```
//! use bactolens_core::Silent;
//! use bactolens_models::training::{Example, Target, Trainer, Training};
//! use bactolens_models::{DeviceChoice, Network, NetworkSpec};
//!
//! let example = |class: usize| Example {
//!     input: ndarray::Array4::from_elem((1, 4, 16, 8), class as f32).into_dyn(),
//!     target: Target::Class(class),
//! };
//! let spec = NetworkSpec::new("r2plus1d-small".parse()?, 1, 2);
//! let network = Network::new(&spec, 0, &DeviceChoice::Cpu.open()?)?;
//! let trainer = Trainer::new(Training { epochs: 10, ..Training::default() });
//! let trained = trainer.fit(network, &vec![example(0), example(1)], None, &Silent)?;
//! assert!(trained.history[9].loss < trained.history[0].loss);
//! # Ok::<(), bactolens_core::Error>(())
//! ```

mod autoencoder;
mod checkpoint;
mod error;
mod examples;
mod fingerprint;
mod loader;
mod model;
mod optimiser;
mod run;
mod settings;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use bactolens_core::Progress;
use burn::module::Module;
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

pub use autoencoder::Sparsity;
pub use error::TrainingError;
pub use examples::{Example, Examples, Maps, Target};
pub(crate) use fingerprint::Fingerprint;
pub(crate) use loader::Shaped;
pub(crate) use model::features;
pub use settings::{Base, EarlyStopping, Optimiser, Schedule, SettingError, Training};

use self::autoencoder::Encoder;
use self::checkpoint::{Checkpoint, State};
use self::loader::Loader;
use self::model::Model;
use self::run::{Data, Run};
use crate::Network;

/// Trains networks. Only [`training`](Self::training) has a bearing on the result.
#[derive(Clone, Debug)]
pub struct Trainer {
    /// How to train.
    pub training: Training,
    /// The folder for checkpoints, which runs may share. A run resumes from its own if one is
    /// there. Its last one holds the result, for the caller to remove once that is saved.
    pub checkpoints: Option<PathBuf>,
    /// The threads that make batches. Each stays at most two batches ahead.
    pub loaders: NonZeroUsize,
}

/// The mean losses of one epoch.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// On the training batches, each as it was met.
    pub loss: f64,
    /// On the validation examples, at the epoch's end.
    pub validation_loss: Option<f64>,
}

/// The result of training.
#[derive(Clone, Debug)]
pub struct Trained {
    /// Ready for inference, on the device that it was trained on.
    pub network: Network,
    /// One entry per epoch that was run.
    pub history: Vec<Epoch>,
}

/// What a run trains.
#[derive(Clone, Copy)]
enum Part {
    /// The network, on its inputs.
    Whole,
    /// The head, on features.
    Head,
    /// One layer, to rebuild its own input.
    Encoder(Encoder),
}

impl Trainer {
    /// No checkpoints, and a loader for each core up to 16.
    pub fn new(training: Training) -> Self {
        let loaders = NonZeroUsize::new(rayon::current_num_threads().min(16));
        Self { training, checkpoints: None, loaders: loaders.unwrap_or(NonZeroUsize::MIN) }
    }

    /// Trains `network` on its own device. Early stopping needs `validation` examples.
    pub fn fit(
        &self,
        network: Network,
        examples: &dyn Examples,
        validation: Option<&dyn Examples>,
        progress: &dyn Progress,
    ) -> Result<Trained, TrainingError> {
        self.run(network, Part::Whole, examples, validation, progress)
    }

    /// Trains the head alone, on examples whose inputs are the base's [features](Network::features).
    pub fn fit_head(
        &self,
        network: Network,
        examples: &dyn Examples,
        validation: Option<&dyn Examples>,
        progress: &dyn Progress,
    ) -> Result<Trained, TrainingError> {
        let training = Training { base: Base::Frozen, ..self.training.clone() };
        Self { training, ..self.clone() }.run(network, Part::Head, examples, validation, progress)
    }

    fn run(
        &self,
        network: Network,
        part: Part,
        examples: &dyn Examples,
        validation: Option<&dyn Examples>,
        progress: &dyn Progress,
    ) -> Result<Trained, TrainingError> {
        let encoder = if let Part::Encoder(encoder) = part { Some(encoder) } else { None };
        let training = &self.training;
        training.check()?;
        if examples.count() == 0 {
            return Err(TrainingError::NoExamples("training"));
        }
        if validation.map_or(training.early_stopping.is_some(), |held| held.count() == 0) {
            return Err(TrainingError::NoExamples("validation"));
        }

        // Through `valid`, so as to share no running statistics with the caller's clones.
        let network = network.valid();
        let device = network.device();
        let checkpoint = self.checkpoints.as_ref().map(|folder| {
            Checkpoint::new(folder, self.fingerprint(&network, encoder, examples, validation))
        });
        let mut model = Model::new(network, encoder, training.seed);
        let mut state = State::default();
        if let Some(checkpoint) = &checkpoint
            && let Some((tensors, saved)) = checkpoint.read(&device)?
        {
            (model, state) = (model.with_tensors(tensors)?, saved);
            let path = checkpoint.path().display();
            progress.note(&format!("Resuming from step {} of {path}.", state.step));
        }
        let model = model.train().unfreeze();

        let (classes, threads) = (model.network.spec().classes, self.loaders.get());
        let train = Loader { examples, training, classes, threads, device: &device };
        let validation = validation.map(|examples| Loader { examples, ..train });
        let mut run = Run {
            training,
            per_epoch: train.steps_per_epoch(),
            head: model.head(),
            model,
            state,
            unread: Vec::new(),
            checkpoint,
            progress,
        };
        let result = run.finish(Data { train, validation, head_only: matches!(part, Part::Head) });
        let result = result.and_then(|()| {
            // No step is left to need the optimiser's memory.
            run.state.memories.clear();
            run.save()?;
            run.tensors()
        });
        // Resuming a run that diverged would only repeat that.
        if let (Err(TrainingError::Diverged { .. }), Some(spoilt)) = (&result, run.checkpoint) {
            spoilt.remove();
        }
        let (last, State { best, history, .. }) = (result?, run.state);
        let model = run.model.valid().with_tensors(if best.is_empty() { last } else { best })?;
        Ok(Trained { network: model.network, history })
    }

    /// A digest of all that decides the result of a run.
    fn fingerprint(
        &self,
        network: &Network,
        encoder: Option<Encoder>,
        examples: &dyn Examples,
        validation: Option<&dyn Examples>,
    ) -> [u8; 32] {
        let mut digest = Fingerprint::default();
        digest.value(&(env!("CARGO_PKG_VERSION"), &self.training, network.spec(), encoder));
        digest.value(&(examples.fingerprint(), validation.map(Examples::fingerprint)));
        network.tensors().values().for_each(|values| digest.array(values.view()));
        digest.finish()
    }
}

/// A tensor's values in row-major order.
pub(crate) fn download<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().convert::<f32>().try_into_vec().expect("converted to 32-bit floats")
}
