//! The fully connected layer.

use burn::module::{Module, Param};
use burn::tensor::{Tensor, module};

use super::{Activation, Init, activate};

/// A fully connected layer on the last axis, with an optional residual and an activation.
#[derive(Module, Debug)]
pub struct Dense {
    /// The weights: (output, input).
    pub weight: Param<Tensor<2>>,
    /// One value per output.
    pub bias: Option<Param<Tensor<1>>>,
    #[module(skip)]
    activation: Activation,
}

impl Dense {
    /// A layer with a bias, drawn evenly within ±1/√inputs as in PyTorch.
    pub fn new(inputs: usize, outputs: usize, activation: Activation, init: &mut Init) -> Self {
        let bound = (inputs as f32).sqrt().recip();
        let weight = init.uniform([outputs, inputs], bound);
        Self { weight, bias: Some(init.uniform([outputs], bound)), activation }
    }

    /// The same layer with no bias.
    pub fn without_bias(self) -> Self {
        Self { bias: None, ..self }
    }

    /// `activation(dense(x))`.
    pub fn forward<const D: usize>(&self, x: Tensor<D>) -> Tensor<D> {
        activate(self.product(x), self.activation)
    }

    /// `activation(dense(x) + residual)`.
    pub fn forward_residual<const D: usize>(&self, x: Tensor<D>, residual: Tensor<D>) -> Tensor<D> {
        activate(self.product(x) + residual, self.activation)
    }

    /// `activation(scale · dense(x) + residual)`, with one scale per output.
    pub fn forward_scaled<const D: usize>(
        &self,
        x: Tensor<D>,
        scale: Tensor<1>,
        residual: Tensor<D>,
    ) -> Tensor<D> {
        activate(self.product(x) * scale.unsqueeze() + residual, self.activation)
    }

    fn product<const D: usize>(&self, x: Tensor<D>) -> Tensor<D> {
        module::linear(x, self.weight.val().transpose(), self.bias.as_ref().map(Param::val))
    }
}
