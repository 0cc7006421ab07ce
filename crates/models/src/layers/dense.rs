//! The fully connected layer.

use bactolens_kernels::{self as kernels, PackedWeights, Weights};
use burn::module::{Module, Param};
use burn::tensor::{Tensor, module};

use super::tail::Tail;
use super::{Activation, Init};

/// A fully connected layer on the last axis, with an optional residual and an activation.
#[derive(Module, Debug)]
pub struct Dense {
    /// The weights: (output, input).
    pub weight: Param<Tensor<2>>,
    /// One value per output.
    pub bias: Option<Param<Tensor<1>>>,
    #[module(skip)]
    activation: Activation,
    #[module(skip)]
    packed: PackedWeights,
}

impl Dense {
    /// A layer with a bias, drawn evenly within ±1/√inputs as in PyTorch.
    pub fn new(inputs: usize, outputs: usize, activation: Activation, init: &mut Init) -> Self {
        let bound = (inputs as f32).sqrt().recip();
        let weight = init.uniform([outputs, inputs], bound);
        Self {
            weight,
            bias: Some(init.uniform([outputs], bound)),
            activation,
            packed: PackedWeights::default(),
        }
    }

    /// The same layer with no bias.
    pub fn without_bias(self) -> Self {
        Self { bias: None, ..self }
    }

    /// `activation(dense(x))`.
    pub fn forward<const D: usize>(&self, x: Tensor<D>) -> Tensor<D> {
        self.run(x, None, None)
    }

    /// `activation(dense(x) + residual)`.
    pub fn forward_residual<const D: usize>(&self, x: Tensor<D>, residual: Tensor<D>) -> Tensor<D> {
        self.run(x, None, Some(residual))
    }

    /// `activation(scale · dense(x) + residual)`, with one scale per output.
    pub fn forward_scaled<const D: usize>(
        &self,
        x: Tensor<D>,
        scale: Tensor<1>,
        residual: Tensor<D>,
    ) -> Tensor<D> {
        self.run(x, Some(scale), Some(residual))
    }

    fn run<const D: usize>(
        &self,
        x: Tensor<D>,
        scale: Option<Tensor<1>>,
        residual: Option<Tensor<D>>,
    ) -> Tensor<D> {
        let weights = Weights {
            weight: self.weight.val(),
            bias: self.bias.as_ref().map(Param::val),
            packed: &self.packed,
        };
        let tail = Tail::new(&x, None, scale, residual, self.activation);
        if let Some(output) = kernels::dense(&x, &weights, &tail.epilogue) {
            return tail.accept(output);
        }
        let (weight, bias) =
            (weights.weight.cast(x.dtype()), weights.bias.map(|bias| bias.cast(x.dtype())));
        tail.plain(module::linear(x, weight.transpose(), bias), D - 1)
    }
}
