//! A run's state, and its way to and from the disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bactolens_store::{ModelFile, SampleKind, Section, StoreError};
use burn::tensor::{Device, Tensor, TensorData};
use ndarray::Array1;
use serde::{Deserialize, Serialize};

use super::optimiser::{Memories, Memory};
use super::{Epoch, TrainingError};
use crate::Tensors;

/// All that changes in a run, but for the network's own tensors.
#[derive(Default)]
pub(super) struct State {
    /// The steps taken.
    pub(super) step: usize,
    /// The sum of the losses in the unfinished epoch.
    pub(super) loss_sum: f64,
    pub(super) history: Vec<Epoch>,
    /// The network after its best epoch; empty without early stopping.
    pub(super) best: Tensors,
    pub(super) memories: Memories,
}

#[derive(Serialize, Deserialize)]
struct Header {
    run: String,
    step: usize,
    loss_sum: f64,
    history: Vec<Epoch>,
    /// By the parameter's place.
    optimiser_steps: BTreeMap<usize, i32>,
}

impl Section for Header {
    const NAME: &'static str = "checkpoint";
}

/// The one checkpoint of one run.
pub(super) struct Checkpoint {
    path: PathBuf,
    run: String,
    due: Instant,
}

impl Checkpoint {
    /// The shortest time from one checkpoint to the next.
    const INTERVAL: Duration = Duration::from_secs(5);
    /// The time spent training for each unit spent writing, which spaces out large checkpoints.
    const THRIFT: u32 = 50;

    /// The first is due at once, so that a folder that cannot be written is found out early.
    pub(super) fn new(folder: &Path, fingerprint: [u8; 32]) -> Self {
        let run: String = fingerprint.iter().map(|byte| format!("{byte:02x}")).collect();
        Self { path: folder.join(format!("{}.checkpoint", &run[..16])), run, due: Instant::now() }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn is_due(&self) -> bool {
        Instant::now() >= self.due
    }

    pub(super) fn write(&mut self, network: Tensors, state: &State) -> Result<(), StoreError> {
        let began = Instant::now();
        let mut file = ModelFile::new(SampleKind::Features);
        file.put(&Header {
            run: self.run.clone(),
            step: state.step,
            loss_sum: state.loss_sum,
            history: state.history.clone(),
            optimiser_steps: state.memories.iter().map(|(&place, m)| (place, m.steps)).collect(),
        })?;
        for (part, tensors) in [("latest", network), ("best", state.best.clone())] {
            for (name, values) in tensors {
                file.put_tensor(part, &name, values)?;
            }
        }
        for (place, memory) in &state.memories {
            for (index, moment) in memory.moments.iter().enumerate() {
                let values = Array1::from_vec(super::download(moment.clone())).into_dyn();
                file.put_tensor(&format!("moments.{place}"), &index.to_string(), values)?;
            }
        }
        file.write(&self.path)?;
        self.due = Instant::now() + Self::INTERVAL.max(began.elapsed() * Self::THRIFT);
        Ok(())
    }

    /// What was last written, if anything.
    pub(super) fn read(&self, device: &Device) -> Result<Option<(Tensors, State)>, TrainingError> {
        if !self.path.exists() {
            return Ok(None);
        }
        let file = ModelFile::open(&self.path).map_err(TrainingError::Resume)?;
        let Header { run, step, loss_sum, history, optimiser_steps } =
            file.get().map_err(TrainingError::Resume)?;
        if run != self.run {
            return Err(TrainingError::Resume(file.invalid::<Header>("it is of another run")));
        }
        let tensors = |part: &str| -> Tensors {
            file.tensors(part).map(|(name, values)| (name.to_owned(), values.to_owned())).collect()
        };
        let memory = |(place, steps)| {
            let moments = tensors(&format!("moments.{place}")).into_values().map(|values| {
                let length = values.len();
                let data = TensorData::new(values.into_raw_vec_and_offset().0, [length]);
                Tensor::from_data(data, device)
            });
            (place, Memory { steps, moments: moments.collect() })
        };
        let memories = optimiser_steps.into_iter().map(memory).collect();
        let state = State { step, loss_sum, history, best: tensors("best"), memories };
        Ok(Some((tensors("latest"), state)))
    }

    /// Deletes the file, and its folder if no other is in it. One that stays does no harm.
    pub(super) fn remove(self) {
        let _ = std::fs::remove_file(&self.path);
        let _ = self.path.parent().map(std::fs::remove_dir);
    }
}
