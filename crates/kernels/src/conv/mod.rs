//! The convolution block and the dense layer, which is its special case.

mod cache;
mod depthwise;
mod direct;
pub(crate) mod filter;
mod method;

use burn::tensor::Tensor;

pub use cache::PackedWeights;
use method::Problem;

use crate::epilogue::{Affine, Epilogue, Output, Stages};
use crate::graph::{Operand, record};
use crate::maps::repeat_channels;
use crate::normalise::channel_sums;
use crate::window::Window;

/// The parameters of a convolution or a dense layer.
#[derive(Debug)]
pub struct Weights<'a, const D: usize> {
    /// (output, input of its group, space…).
    pub weight: Tensor<D>,
    /// One value per output.
    pub bias: Option<Tensor<1>>,
    /// The layer's own cache.
    pub packed: &'a PackedWeights,
}

/// Convolves `x` (batch, channel, space…) in `groups`, and applies the epilogue.
pub fn convolve<const D: usize>(
    x: &Tensor<D>,
    weights: &Weights<'_, D>,
    window: Window,
    groups: usize,
    epilogue: &Epilogue<D>,
) -> Option<Output<Tensor<D>>> {
    let layer = Layer::new(weights, window, groups)?;
    layer.apply(Operand::new(x)?, 1, epilogue.stages()?).map(Output::into_tensor)
}

/// Multiplies the last axis of `x` by the transposed weights (output, input), and applies the epilogue.
pub fn dense<const D: usize>(
    x: &Tensor<D>,
    weights: &Weights<'_, 2>,
    epilogue: &Epilogue<D>,
) -> Option<Output<Tensor<D>>> {
    let layer = Layer::new(weights, Window::POINT, 1)?;
    layer.apply(Operand::new(x)?, D - 1, epilogue.stages()?).map(Output::into_tensor)
}

struct Layer<'a> {
    weight: Operand,
    bias: Option<Operand>,
    packed: &'a PackedWeights,
    window: Window,
    groups: usize,
}

impl<'a> Layer<'a> {
    fn new<const D: usize>(
        weights: &Weights<'a, D>,
        window: Window,
        groups: usize,
    ) -> Option<Self> {
        let weight = Operand::new(&weights.weight)?;
        let bias = Operand::optional(weights.bias.as_ref(), &weight.shape()[..1])?;
        Some(Self { weight, bias, packed: weights.packed, window, groups })
    }

    fn apply(
        mut self,
        mut x: Operand,
        channel_axis: usize,
        stages: Stages,
    ) -> Option<Output<Operand>> {
        let (channels, outputs) = (x.form(channel_axis)?.channels, self.weight.shape()[0]);
        if self.groups > 1
            && self.groups == channels
            && outputs > channels
            && outputs.is_multiple_of(channels)
        {
            // Several kernels for each channel are a depthwise layer on copies of it.
            (x, self.groups) = (repeat_channels(&x, outputs / channels)?, outputs);
        }
        let problem = Problem::new(x.form(channel_axis)?, &self.weight, self.window, self.groups)?;
        stages.fit(&problem.output)?;
        let input = problem.import(&x.value);
        let cache = (!self.weight.is_tracked()).then_some(self.packed);
        let operands = [Some(&x), Some(&self.weight), self.bias.as_ref()];
        let mut affine = Affine::new(&problem.output, self.bias.as_ref());
        if !operands.iter().flatten().any(|operand| operand.is_tracked()) && stages.is_fixed() {
            stages.fold_into(&mut affine);
            let residual = stages.residual(problem.output);
            // SAFETY: both were made for the output's form, and outlive the call.
            let output = unsafe {
                problem.forward(
                    &input,
                    Some(affine.finish(residual.as_ref(), stages.activation)),
                    cache,
                )
            };
            return Some(Output { tensor: x.constant(output.tensor), statistics: None });
        }
        let finish = self.bias.as_ref().map(|_| affine.finish(None, Default::default()));
        // SAFETY: the finish was made for the output's form, and outlives the call.
        let output = unsafe { problem.forward(&input, finish, cache) };
        let form = output.form;
        let sums = record(&operands, output, move |gradient, [x, weight, bias, _]| {
            let weight = weight.then(|| problem.weight_gradient(&input, &gradient));
            vec![
                x.then(|| problem.input_gradient(&gradient).tensor),
                weight,
                bias.then(|| channel_sums(&gradient)),
            ]
        });
        Some(stages.apply(sums, form))
    }
}
