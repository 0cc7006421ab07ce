//! Batches, made and uploaded by other threads while the network trains.

use std::ops::Range;
use std::sync::mpsc::sync_channel;

use burn::tensor::{Device, Tensor, TensorData};
use ndarray::{Array1, ArrayD, Axis};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::{Example, Examples, Maps, Target, Training, TrainingError};

/// Values on the device whose rank is known only at run time.
#[derive(Clone)]
pub(crate) struct Shaped {
    pub(super) values: Tensor<1>,
    pub(super) shape: Vec<usize>,
}

impl Shaped {
    /// `count` arrays of the shape `each`.
    pub(crate) fn upload(values: Vec<f32>, count: usize, each: &[usize], device: &Device) -> Self {
        let length = values.len();
        let values = Tensor::from_data(TensorData::new(values, [length]), device);
        Self { values, shape: [&[count], each].concat() }
    }

    /// The values in their shape, which has `D` axes.
    pub(crate) fn tensor<const D: usize>(&self) -> Tensor<D> {
        self.values.clone().reshape(std::array::from_fn::<usize, D, _>(|axis| self.shape[axis]))
    }
}

/// The examples of one step.
pub(super) struct Batch {
    /// (example, channel, space…), or (example, feature) for the head alone.
    pub(super) inputs: Shaped,
    /// The wanted probabilities (example, class, space…), or for [`Maps`] their values and weights
    /// (example, 2, map, row, column).
    pub(super) wanted: Shaped,
    pub(super) targets: Vec<Target>,
}

/// Makes the batch of any step from the seed alone, so that neither the number of threads nor a
/// restart changes it.
#[derive(Clone, Copy)]
pub(super) struct Loader<'a> {
    pub(super) examples: &'a dyn Examples,
    pub(super) training: &'a Training,
    pub(super) classes: usize,
    pub(super) threads: usize,
    pub(super) device: &'a Device,
}

impl Loader<'_> {
    pub(super) fn steps_per_epoch(&self) -> usize {
        self.examples.count().div_ceil(self.training.batch_size)
    }

    /// Gives `consume` the batches of `steps` in order. It may stop early.
    pub(super) fn stream<R>(
        &self,
        steps: Range<usize>,
        consume: impl FnOnce(&mut dyn Iterator<Item = Result<Batch, TrainingError>>) -> R,
    ) -> R {
        let threads = self.threads.min(steps.len());
        std::thread::scope(|scope| {
            let spawn = |thread| {
                let (sender, receiver) = sync_channel(1);
                let own = steps.clone().skip(thread).step_by(threads);
                scope
                    .spawn(move || self.batches(own).try_for_each(|batch| sender.send(batch).ok()));
                receiver
            };
            let queues: Vec<_> = (0..threads).map(spawn).collect();
            consume(&mut queues.iter().cycle().map_while(|queue| queue.recv().ok()))
        })
    }

    fn batches(
        &self,
        steps: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = Result<Batch, TrainingError>> {
        let (count, per_epoch) = (self.examples.count(), self.steps_per_epoch());
        let (mut shuffled_for, mut order) = (None, Vec::new());
        steps.map(move |step| {
            let (epoch, place) = (step / per_epoch, step % per_epoch);
            if shuffled_for.replace(epoch) != Some(epoch) {
                order = (0..count).collect();
                order.shuffle(&mut self.generator(2 * epoch + 1));
            }
            let members = &order[place * count / per_epoch..(place + 1) * count / per_epoch];
            self.batch(members, &mut self.generator(2 * step + 2))
        })
    }

    fn generator(&self, stream: usize) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(self.training.seed);
        rng.set_stream(stream as u64);
        rng
    }

    fn batch(&self, members: &[usize], rng: &mut ChaCha8Rng) -> Result<Batch, TrainingError> {
        let (mut inputs, mut wanted, mut targets) = (Vec::new(), Vec::new(), Vec::new());
        let mut shapes = None;
        for &index in members {
            let wrong = |problem| TrainingError::Example { index, problem };
            let Example { input, target } =
                self.examples.example(index, rng).map_err(TrainingError::Load)?;
            if !input.fold(true, |finite, value| finite & value.is_finite()) {
                return Err(wrong("holds a value that is not finite".to_owned()));
            }
            let probabilities = self.probabilities(&target).map_err(wrong)?;
            let own = (input.shape().to_vec(), probabilities.shape().to_vec());
            let first = shapes.get_or_insert_with(|| own.clone());
            if own != *first {
                let problem = format!("has input and target shapes {own:?}; expected {first:?}");
                return Err(wrong(problem));
            }
            inputs.extend_from_slice(input.as_standard_layout().as_slice().unwrap_or_default());
            wanted.extend_from_slice(probabilities.as_slice().unwrap_or_default());
            targets.push(target);
        }
        let (input_shape, wanted_shape) = shapes.unwrap_or_default();
        let upload =
            |values, each: &[usize]| Shaped::upload(values, members.len(), each, self.device);
        Ok(Batch {
            inputs: upload(inputs, &input_shape),
            wanted: upload(wanted, &wanted_shape),
            targets,
        })
    }

    /// The smoothed probabilities (class, space…) that a target asks for.
    fn probabilities(&self, target: &Target) -> Result<ArrayD<f32>, String> {
        let smoothing = self.training.label_smoothing as f32;
        let other = smoothing / (self.classes.max(2) - 1) as f32;
        let chance = |class: usize, truth| if class == truth { 1.0 - smoothing } else { other };
        let (highest, probabilities) = match target {
            Target::Class(truth) => {
                let row = Array1::from_shape_fn(self.classes, |class| chance(class, *truth));
                (*truth, row.into_dyn())
            }
            Target::Pixels(truths) => {
                let shape = (self.classes, truths.nrows(), truths.ncols());
                let maps = ndarray::Array3::from_shape_fn(shape, |(class, row, col)| {
                    chance(class, truths[[row, col]])
                });
                (truths.fold(0, |highest, &truth| truth.max(highest)), maps.into_dyn())
            }
            Target::Maps(maps) => return stacked(maps),
        };
        if highest >= self.classes {
            return Err(format!("is of class {highest}; expected one below {}", self.classes));
        }
        Ok(probabilities)
    }
}

/// The values and then the weights, in standard layout.
fn stacked(Maps { values, weights, logistic }: &Maps) -> Result<ArrayD<f32>, String> {
    let shapes = (values.dim(), weights.dim());
    let both = ndarray::stack(Axis(0), &[values.view(), weights.view()])
        .map_err(|_| format!("has values and weights of the shapes {shapes:?}; expected one"))?;
    if *logistic > values.dim().0 {
        return Err(format!("has {logistic} logistic maps; expected at most {}", values.dim().0));
    }
    if !both.fold(true, |finite, value| finite & value.is_finite()) {
        return Err("has a target that is not finite".to_owned());
    }
    Ok(both.as_standard_layout().into_owned().into_dyn())
}
