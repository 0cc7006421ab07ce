//! The steps that end a block: normalisation, scale, residual and activation.

use bactolens_kernels::{Activation, Epilogue, Norm, Output, Statistics};
use burn::tensor::{Tensor, activation, module};

use super::{BatchNorm, in_full_precision};

/// Applies `function` to every element.
pub fn activate<const D: usize>(x: Tensor<D>, function: Activation) -> Tensor<D> {
    Tail::new(&x, None, None, None, function).alone(x)
}

/// The sum of two maps of one shape.
pub fn add<const D: usize>(a: Tensor<D>, b: Tensor<D>) -> Tensor<D> {
    Tail::new(&a, None, None, Some(b), Activation::Identity).alone(a)
}

/// An epilogue, and the layer whose running statistics it updates.
pub(super) struct Tail<'a, const D: usize> {
    pub epilogue: Epilogue<D>,
    layer: Option<&'a BatchNorm>,
}

impl<'a, const D: usize> Tail<'a, D> {
    /// The tail of a block whose input is `x`.
    pub fn new(
        x: &Tensor<D>,
        layer: Option<&'a BatchNorm>,
        scale: Option<Tensor<1>>,
        residual: Option<Tensor<D>>,
        activation: Activation,
    ) -> Self {
        Self {
            epilogue: Epilogue {
                norm: layer.map(|layer| layer.of(x)),
                scale,
                residual,
                activation,
            },
            layer,
        }
    }

    /// Takes the result of the kernels, which applied the epilogue.
    pub fn accept(self, output: Output<Tensor<D>>) -> Tensor<D> {
        record(self.layer, output)
    }

    /// Applies the epilogue with no product before it.
    pub fn alone(self, x: Tensor<D>) -> Tensor<D> {
        match self.epilogue.apply(&x) {
            Some(output) => self.accept(output),
            None => self.plain(x, 1),
        }
    }

    /// Applies the epilogue with Burn's own operations.
    pub fn plain(self, mut x: Tensor<D>, channel_axis: usize) -> Tensor<D> {
        let Epilogue { norm, scale, residual, activation } = self.epilogue;
        if let Some(norm) = norm {
            x = in_full_precision(x, |x| record(self.layer, normalise(x, norm)));
        }
        if let Some(scale) = scale {
            let mut shape = [1; D];
            shape[channel_axis] = scale.dims()[0];
            x = scale.cast(x.dtype()).reshape(shape) * x;
        }
        if let Some(residual) = residual {
            x = x + residual;
        }
        match activation {
            Activation::Identity => x,
            Activation::Relu => activation::relu(x),
            Activation::Relu6 => x.clamp(0.0, 6.0),
            Activation::Silu => activation::silu(x),
            Activation::Gelu => activation::gelu(x),
            Activation::Sigmoid => activation::sigmoid(x),
            Activation::Tanh => x.tanh(),
        }
    }
}

fn normalise<const D: usize>(
    x: Tensor<D>,
    Norm { weight, bias, eps, statistics }: Norm,
) -> Output<Tensor<D>> {
    if let Some(Statistics { mean, variance }) = statistics {
        return Output {
            tensor: module::batch_norm(x, weight, bias, mean, variance, eps),
            statistics: None,
        };
    }
    let batch = module::batch_norm_train(x, weight, bias, eps);
    Output {
        tensor: batch.output,
        statistics: Some(Statistics { mean: batch.mean, variance: batch.variance }),
    }
}

fn record<const D: usize>(
    layer: Option<&BatchNorm>,
    Output { tensor, statistics }: Output<Tensor<D>>,
) -> Tensor<D> {
    if let (Some(layer), Some(statistics)) = (layer, statistics) {
        layer.record(statistics, tensor.shape().num_elements() / tensor.dims()[1]);
    }
    tensor
}
