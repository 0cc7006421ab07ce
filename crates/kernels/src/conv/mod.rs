//! The convolution block and the dense layer, which is its special case.

mod cache;
mod depthwise;
mod direct;
mod direct_gradient;
mod dots;
pub(crate) mod filter;
mod method;
mod sliding;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use burn::tensor::Tensor;

use cache::Key;
pub use cache::PackedWeights;
use method::{Packed, Problem};

use crate::activation::Activation;
use crate::epilogue::{Affine, Epilogue, Output, Stages};
use crate::finish::Finish;
use crate::graph::{Operand, record};
use crate::maps::repeat_channels;
use crate::normalise::channel_sums;
use crate::window::Window;
use crate::winograd::Reuse;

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

/// Multiplies the last axis of `x` by the transposed weights (output, input), and applies the
/// epilogue.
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
        let operands = [Some(&x), Some(&self.weight), self.bias.as_ref()];
        if !operands.iter().flatten().any(|operand| operand.is_tracked()) && stages.is_fixed() {
            let (packed, residual) =
                (self.pack(&problem, &stages), stages.residual(problem.output));
            let finish = Finish::new(&packed.shift, residual.as_ref(), stages.activation);
            // SAFETY: all was made for this problem, and outlives the call.
            let output = unsafe { problem.forward(&input, &packed, Some(finish)) };
            return Some(Output { tensor: x.constant(output.tensor), statistics: None });
        }
        let packed = self.pack(&problem, &Stages::default());
        let finish =
            self.bias.as_ref().map(|_| Finish::new(&packed.shift, None, Activation::Identity));
        // SAFETY: all was made for this problem, and outlives the call.
        let output = unsafe { problem.forward(&input, &packed, finish) };
        drop(packed);
        let form = output.form;
        let sums = record(&operands, output, move |gradient, [x, weight, bias, _]| {
            let method = problem.method(Reuse::Once);
            // SAFETY: the problem's own method.
            let weight =
                weight.then(|| unsafe { problem.weight_gradient(method, &input, &gradient) });
            vec![
                x.then(|| problem.input_gradient(&gradient).tensor),
                weight,
                bias.then(|| channel_sums(&gradient)),
            ]
        });
        Some(stages.apply(sums, form))
    }

    /// The weights with the bias and the fixed `stages` folded in: from the cache, unless they
    /// learn.
    fn pack(&self, problem: &Problem, stages: &Stages) -> Arc<Packed> {
        let pack = |method| {
            let mut affine = Affine::new(&problem.output, self.bias.as_ref());
            stages.fold_into(&mut affine);
            problem.pack(method, affine)
        };
        if self.weight.is_tracked() {
            return Arc::new(pack(problem.method(Reuse::Once)));
        }
        let (method, (eps, [a, b, c, d, e])) = (problem.method(Reuse::Kept), stages.constants());
        let key = Key { method, groups: self.groups, lanes: problem.input.isa.lanes, eps };
        let sources = [Some(&self.weight), self.bias.as_ref(), a, b, c, d, e];
        self.packed.get(&sources, key, || pack(method))
    }
}
