//! Training dense layers one after another as sparse autoencoders, as Huang and Wu (2018) do.

use bactolens_core::Progress;
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use super::{Base, Examples, Part, SettingError, Trained, Trainer, Training, TrainingError};
use crate::graph::{Op, Value};
use crate::layers::{Activation, Dense, Init};
use crate::{ModelError, Network};

/// How seldom an autoencoder's units should be active.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sparsity {
    /// The mean output that is wanted of each unit; the paper's 0.15.
    pub proportion: f64,
    /// The factor on the units' summed Kullback-Leibler divergence from that; 1.
    pub weight: f64,
}

impl Default for Sparsity {
    fn default() -> Self {
        Self { proportion: 0.15, weight: 1.0 }
    }
}

impl Trainer {
    /// Teaches each dense sigmoid layer of the base in turn to rebuild its own input, through a
    /// linear decoder that is then dropped. The examples' targets are not used.
    ///
    /// Every layer gets the whole schedule, and the history lists one layer's epochs after another's.
    /// [`fit`](Self::fit) then trains the head, and may fine-tune the stack.
    pub fn pretrain(
        &self,
        network: Network,
        sparsity: Sparsity,
        examples: &dyn Examples,
        progress: &dyn Progress,
    ) -> Result<Trained, TrainingError> {
        SettingError::check("sparsity.proportion", sparsity.proportion, 0.001..=0.999)?;
        SettingError::check("sparsity.weight", sparsity.weight, 0.0..=1e6)?;
        let encoders = Encoder::all(&network, sparsity);
        if encoders.is_empty() {
            return Err(TrainingError::NoEncoders(network.spec().architecture));
        }
        let training =
            Training { base: Base::Trained, early_stopping: None, ..self.training.clone() };
        let trainer = Self { training, ..self.clone() };
        let (mut network, mut history) = (network, Vec::new());
        for encoder in encoders {
            let layer = trainer.run(network, Part::Encoder(encoder), examples, None, progress)?;
            network = layer.network;
            history.extend(layer.history);
        }
        Ok(Trained { network, history })
    }
}

/// One dense layer, between two values of a network's graph.
#[derive(Clone, Copy, Debug)]
pub(super) struct Encoder {
    pub(super) from: Value,
    to: Value,
    sparsity: Sparsity,
}

impl Encoder {
    /// The sigmoid layers that lead straight to the features, from the first to the last.
    fn all(network: &Network, sparsity: Sparsity) -> Vec<Self> {
        let (mut encoders, mut to) = (Vec::new(), network.graph.features);
        while let Some(step) = to.0.checked_sub(1).map(|at| &network.graph.steps[at])
            && matches!(step.op, Op::Dense { dense, .. } if dense.activation == Activation::Sigmoid)
        {
            encoders.insert(0, Self { from: step.inputs[0], to, sparsity });
            to = step.inputs[0];
        }
        encoders
    }

    pub(super) fn decoder(self, network: &Network, seed: u64) -> Dense {
        let [inputs, units] = [self.from, self.to].map(|value| network.usual_shapes[value.0][1]);
        let mut init = Init::new(seed, &network.device());
        Dense::new(units + 1, inputs, Activation::Identity, &mut init).without_bias()
    }

    /// The squared error summed over an example of `seen` (example, input), plus the penalty.
    pub(super) fn loss(
        self,
        network: &Network,
        decoder: &Dense,
        seen: Tensor<2>,
    ) -> Result<Tensor<1>, ModelError> {
        // The layers below are done, and get no gradients.
        let seen = seen.detach();
        let batch = seen.dims()[0];
        let units: Tensor<2> = network.compute(self.from, self.to, seen.clone())?;
        let ones = Tensor::ones([batch, 1], &units.device());
        let copy = decoder.forward(Tensor::cat(vec![units.clone(), ones], 1));
        let error = (copy - seen).square().sum() / batch as f64;

        let Sparsity { proportion: wanted, weight } = self.sparsity;
        let active = units.mean_dim(0).clamp(1e-6, 1.0 - 1e-6);
        let part = |share: f64, found: Tensor<2>| (found / share).log() * -share;
        let divergence = part(wanted, active.clone()) + part(1.0 - wanted, -active + 1.0);
        Ok(error + divergence.sum() * weight)
    }
}
