//! Batch and layer normalisation.

use bactolens_kernels::{Norm, Statistics};
use burn::module::{Flag, Module, Param, RunningState};
use burn::tensor::{Tensor, module};

use super::tail::Tail;
use super::{Activation, Init, in_full_precision};

/// The share of a batch's statistics in the running ones, as in PyTorch.
const MOMENTUM: f64 = 0.1;

/// Batch normalisation of the channels of a feature map.
#[derive(Module, Debug)]
pub struct BatchNorm {
    /// The scale of each channel.
    pub weight: Param<Tensor<1>>,
    /// The shift of each channel.
    pub bias: Param<Tensor<1>>,
    /// The moving average of each channel's mean.
    pub running_mean: RunningState<Tensor<1>>,
    /// The moving average of each channel's unbiased variance.
    pub running_var: RunningState<Tensor<1>>,
    /// Cleared by freezing, after which the running statistics are used and kept.
    pub training: Param<Flag>,
    eps: f64,
}

impl BatchNorm {
    /// Starts as the identity; `eps` is added to the variance.
    pub fn new(channels: usize, eps: f64, init: &mut Init) -> Self {
        Self {
            weight: init.constant([channels], 1.0),
            bias: init.constant([channels], 0.0),
            running_mean: RunningState::new(Tensor::zeros([channels], init.device())),
            running_var: RunningState::new(Tensor::ones([channels], init.device())),
            training: Param::from_bool(true),
            eps,
        }
    }

    /// Normalises `x` (batch, channel, …) by its own statistics in training, else by the running
    /// ones.
    pub fn forward<const D: usize>(&self, x: Tensor<D>) -> Tensor<D> {
        Tail::new(&x, Some(self), None, None, Activation::Identity).alone(x)
    }

    /// The normalisation that `x` gets.
    pub(super) fn of<const D: usize>(&self, x: &Tensor<D>) -> Norm {
        let learning = x.device().is_autodiff() && self.training.is_enabled();
        let running =
            || Statistics { mean: self.running_mean.value(), variance: self.running_var.value() };
        Norm {
            weight: self.weight.val(),
            bias: self.bias.val(),
            eps: self.eps,
            statistics: (!learning).then(running),
        }
    }

    /// Moves the running statistics towards the mean and biased variance of `samples` values.
    pub(super) fn record(&self, Statistics { mean, variance }: Statistics, samples: usize) {
        let unbias = samples as f64 / (samples.max(2) - 1) as f64;
        for (running, batch) in [(&self.running_mean, mean), (&self.running_var, variance * unbias)]
        {
            running.update(
                (running.value_sync() * (1.0 - MOMENTUM) + batch.detach() * MOMENTUM).detach(),
            );
            // An update stays private to its thread, and out of saved weights, until it is read.
            running.value_sync();
        }
    }
}

/// Layer normalisation of the last axis.
#[derive(Module, Debug)]
pub struct LayerNorm {
    /// The scale of each feature.
    pub weight: Param<Tensor<1>>,
    /// The shift of each feature.
    pub bias: Param<Tensor<1>>,
    eps: f64,
}

impl LayerNorm {
    /// Starts with unit scale and no shift; `eps` is added to the variance.
    pub fn new(width: usize, eps: f64, init: &mut Init) -> Self {
        Self { weight: init.constant([width], 1.0), bias: init.constant([width], 0.0), eps }
    }

    /// Normalises each row of `x` (…, width).
    pub fn forward<const D: usize>(&self, x: Tensor<D>) -> Tensor<D> {
        let (weight, bias) = (self.weight.val(), self.bias.val());
        bactolens_kernels::layer_norm(&x, &weight, &bias, self.eps).unwrap_or_else(|| {
            in_full_precision(x, |x| module::layer_norm(x, weight, Some(bias), self.eps))
        })
    }
}
