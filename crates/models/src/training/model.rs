//! What is trained, and a batch's way through it whatever its rank.

use std::collections::BTreeSet;

use burn::module::{Module, ModuleVisitor, Param, ParamId};
use burn::tensor::Tensor;
use burn::tensor::activation::{log_sigmoid, log_softmax};
use ndarray::ArrayD;

use super::autoencoder::Encoder;
use super::loader::{Batch, Shaped};
use super::{Target, TrainingError, download};
use crate::graph::Value;
use crate::layers::Dense;
use crate::{Network, Tensors};

/// Runs one generic expression on inputs with one, two or three spatial axes. The network refuses
/// a rank that is not its own.
macro_rules! with_inputs {
    ($inputs:expr, $x:ident => $body:expr) => {
        with_inputs!($inputs, $x => $body, 3 4 5)
    };
    ($inputs:expr, $x:ident => $body:expr, $($rank:literal)*) => {
        match $inputs.shape.len() {
            $($rank => {
                let $x = $inputs.tensor::<$rank>();
                $body.map_err(TrainingError::Model)
            })*
            rank => Err(TrainingError::Axes(rank - 1)),
        }
    };
}

/// What the base makes of the inputs: (example, feature).
pub(crate) fn features(network: &Network, inputs: &Shaped) -> Result<Tensor<2>, TrainingError> {
    with_inputs!(inputs, x => network.features(x))
}

/// The name of the decoder's matrix among a [`Model`]'s tensors. No network has it.
const DECODER: &str = "(decoder)";

/// A network, and what it needs only while it trains.
#[derive(Module, Debug)]
pub(super) struct Model {
    pub(super) network: Network,
    /// The one layer that is being trained as an autoencoder, if any.
    #[module(skip)]
    encoder: Option<Encoder>,
    /// From that layer's units and a constant 1 back to its input.
    decoder: Option<Dense>,
}

impl Model {
    pub(super) fn new(network: Network, encoder: Option<Encoder>, seed: u64) -> Self {
        let decoder = encoder.map(|encoder| encoder.decoder(&network, seed));
        Self { network, encoder, decoder }
    }

    pub(super) fn freeze_base(self) -> Self {
        Self { network: self.network.freeze_base(), ..self }
    }

    /// The parameters above the base, of a model that is set to train.
    pub(super) fn head(&self) -> BTreeSet<ParamId> {
        struct Learning(BTreeSet<ParamId>);
        impl ModuleVisitor for Learning {
            fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
                self.0.extend(param.is_require_grad().then_some(param.id));
            }
        }
        let mut learning = Learning(BTreeSet::new());
        self.clone().freeze_base().visit(&mut learning);
        learning.0
    }

    pub(super) fn tensors(&self) -> Tensors {
        let mut tensors = self.network.tensors();
        if let Some(decoder) = &self.decoder {
            let values = ndarray::Array1::from_vec(download(decoder.weight.val()));
            tensors.insert(DECODER.to_owned(), values.into_dyn());
        }
        tensors
    }

    /// Takes back what [`tensors`](Self::tensors) gave.
    pub(super) fn with_tensors(mut self, mut tensors: Tensors) -> Result<Self, TrainingError> {
        if let Some((decoder, values)) = self.decoder.as_mut().zip(tensors.remove(DECODER)) {
            let ([outputs, inputs], device) = (decoder.weight.dims(), decoder.weight.device());
            let (values, _) = ArrayD::into_raw_vec_and_offset(values);
            let matrix = Shaped::upload(values, outputs, &[inputs], &device).tensor();
            decoder.weight = decoder.weight.clone().map(|_| matrix);
        }
        Ok(Self { network: self.network.with_tensors(tensors)?, ..self })
    }

    /// The batch's mean loss. With `head_only`, its inputs are [`features`].
    pub(super) fn loss(&self, batch: Batch, head_only: bool) -> Result<Tensor<1>, TrainingError> {
        let (network, Batch { mut inputs, wanted, targets }) = (&self.network, batch);
        if network.device().is_autodiff() {
            inputs.values = inputs.values.autodiff();
        }
        if let Some((encoder, decoder)) = self.encoder.zip(self.decoder.as_ref()) {
            let seen = with_inputs!(inputs, x => network.compute(Value::INPUT, encoder.from, x))?;
            Ok(encoder.loss(network, decoder, seen)?)
        } else if head_only {
            cross_entropy::<2>(network.head(inputs.tensor())?, &wanted)
        } else if let Some(Target::Maps(maps)) = targets.first() {
            map_loss(with_inputs!(inputs, x => network.forward(x))?, &wanted, maps.logistic)
        } else if wanted.shape.len() == 2 {
            cross_entropy::<2>(with_inputs!(inputs, x => network.forward(x))?, &wanted)
        } else {
            cross_entropy::<4>(with_inputs!(inputs, x => network.forward(x))?, &wanted)
        }
    }
}

/// The loss of [`Maps`](super::Maps), for outputs (example, map, row, column).
fn map_loss(maps: Tensor<4>, wanted: &Shaped, logistic: usize) -> Result<Tensor<1>, TrainingError> {
    let (output, target) = (maps.dims(), [&wanted.shape[..1], &wanted.shape[2..]].concat());
    if output[..] != target {
        return Err(TrainingError::Output { output: output.into(), target });
    }
    let both: Tensor<5> = wanted.tensor();
    let [values, weights] = [0, 1].map(|part| {
        let part = both.clone().narrow(1, part, 1).reshape(output);
        if maps.is_autodiff() { part.autodiff() } else { part }
    });
    let [examples, count, rows, cols] = output;
    let kinds = [(0, logistic, true), (logistic, count - logistic, false)];
    let sums = kinds.into_iter().filter(|kind| kind.1 > 0).map(|(first, count, logistic)| {
        let [x, y, weights] =
            [&maps, &values, &weights].map(|all| all.clone().narrow(1, first, count));
        let errors = if logistic {
            x.clone() * (y.neg() + 1.0) - log_sigmoid(x)
        } else {
            let difference = x - y;
            difference.clone() * difference
        };
        (errors * weights).sum()
    });
    let sum = sums.reduce(|sum, other| sum + other).expect("a network has at least one map");
    Ok(sum / (examples * rows * cols) as f32)
}

/// The mean over examples and pixels, for logits (example, class, space…).
fn cross_entropy<const D: usize>(
    logits: Tensor<D>,
    wanted: &Shaped,
) -> Result<Tensor<1>, TrainingError> {
    let output = logits.dims();
    if output[..] != wanted.shape {
        return Err(TrainingError::Output { output: output.into(), target: wanted.shape.clone() });
    }
    let wanted = if logits.is_autodiff() { wanted.tensor().autodiff() } else { wanted.tensor() };
    Ok((log_softmax(logits, 1) * wanted).mean() * -(output[1] as f32))
}
