//! Runs a graph's steps on its layers.

use burn::backend::DispatchTensor;
use burn::tensor::Tensor;

use super::parts::Parts;
use super::{Graph, Layer, Op, Value};
use crate::layers::{self, ConvBlock, Dense, Resampling};

/// A tensor whose rank the graph knows and the compiler does not.
#[derive(Clone)]
pub(crate) struct Flow(DispatchTensor);

impl<const D: usize> From<Tensor<D>> for Flow {
    fn from(tensor: Tensor<D>) -> Self {
        Self(tensor.into_dispatch())
    }
}

impl Flow {
    /// The tensor, which must have rank `D`.
    pub fn ranked<const D: usize>(self) -> Tensor<D> {
        Tensor::from_dispatch(self.0)
    }
}

/// Computes the last of the values whose `shapes` are given, from `x` as the value `from`.
pub(crate) fn run(
    graph: &Graph,
    layers: &[Option<Layer>],
    shapes: &[Vec<usize>],
    from: Value,
    x: Flow,
) -> Flow {
    if let Some(Parts { count, until }) = Parts::choose(graph, shapes, from) {
        let early = |x| run_steps(graph, layers, &shapes[..=until.0], from, Flow(x)).0;
        if let Some(y) = bactolens_kernels::by_samples(&x.0, count, &early) {
            drop(x);
            return run_steps(graph, layers, shapes, until, Flow(y));
        }
    }
    run_steps(graph, layers, shapes, from, x)
}

/// The same for a batch of any size, all at once.
fn run_steps(
    graph: &Graph,
    layers: &[Option<Layer>],
    shapes: &[Vec<usize>],
    from: Value,
    x: Flow,
) -> Flow {
    let range = from.0..shapes.len() - 1;
    let mut uses = vec![0_usize; shapes.len()];
    for input in graph.steps[range.clone()].iter().flat_map(|step| &step.inputs) {
        uses[input.0] += 1;
    }
    let mut values = vec![None; from.0];
    values.push(Some(x));
    for at in range {
        let step = &graph.steps[at];
        // A value is given up at its last use, which frees it or lets the step work in place.
        let fetch = |&Value(input)| {
            uses[input] -= 1;
            if uses[input] == 0 { values[input].take() } else { values[input].clone() }
        };
        let inputs = Inputs(step.inputs.iter().filter_map(fetch).collect::<Vec<_>>().into_iter());
        let rank = step.inputs.first().map_or(0, |input| shapes[input.0].len());
        let (op, layer, shape) = (&step.op, layers[at].as_ref(), &shapes[at + 1]);
        values.push(Some(match rank {
            2 => apply::<2>(op, layer, inputs, shape),
            3 => apply::<3>(op, layer, inputs, shape),
            4 => apply::<4>(op, layer, inputs, shape),
            _ => apply::<5>(op, layer, inputs, shape),
        }));
    }
    values.pop().flatten().expect("no step has used the last value")
}

/// A step's inputs, taken in order.
struct Inputs(std::vec::IntoIter<Flow>);

impl Inputs {
    fn next<const D: usize>(&mut self) -> Tensor<D> {
        self.optional().expect("the builder gives each operation its inputs")
    }

    fn optional<const D: usize>(&mut self) -> Option<Tensor<D>> {
        self.0.next().map(Flow::ranked)
    }
}

/// Runs one step whose first input has rank `D` and whose result has `shape`.
fn apply<const D: usize>(op: &Op, layer: Option<&Layer>, mut x: Inputs, shape: &[usize]) -> Flow {
    match layer {
        Some(Layer::Conv1(block)) => convolve(block, x),
        Some(Layer::Conv2(block)) => convolve(block, x),
        Some(Layer::Conv3(block)) => convolve(block, x),
        Some(Layer::Dense(dense)) => multiply::<D>(dense, x),
        Some(Layer::BatchNorm(norm)) => norm.forward::<D>(x.next()).into(),
        Some(Layer::LayerNorm(norm)) => norm.forward::<D>(x.next()).into(),
        Some(Layer::Dropout(dropout)) => dropout.forward::<D>(x.next()).into(),
        Some(Layer::Vector(vector)) => vector.val().into(),
        Some(Layer::Tokens(tokens)) => tokens.val().into(),
        None => compute::<D>(op, x, shape),
    }
}

fn convolve<const D: usize>(block: &ConvBlock<D>, mut inputs: Inputs) -> Flow {
    match (inputs.next(), inputs.optional(), inputs.optional()) {
        (x, Some(residual), Some(scale)) => block.forward_scaled(x, scale, residual),
        (x, Some(residual), None) => block.forward_residual(x, residual),
        (x, None, _) => block.forward(x),
    }
    .into()
}

fn multiply<const D: usize>(dense: &Dense, mut inputs: Inputs) -> Flow {
    match (inputs.next::<D>(), inputs.optional(), inputs.optional()) {
        (x, Some(residual), Some(scale)) => dense.forward_scaled(x, scale, residual),
        (x, Some(residual), None) => dense.forward_residual(x, residual),
        (x, None, _) => dense.forward(x),
    }
    .into()
}

/// Runs a step that has no layer.
fn compute<const D: usize>(op: &Op, mut x: Inputs, shape: &[usize]) -> Flow {
    let size = || [shape[2], shape[3]];
    match op {
        Op::Activate(function) => layers::activate::<D>(x.next(), *function).into(),
        Op::Prelu => layers::prelu::<D>(x.next(), x.next()).into(),
        Op::MaxPool(window) if D == 3 => {
            let [kernel, stride, padding] = window.arrays();
            layers::max_pool::<3, 1>(x.next(), kernel, stride, padding).into()
        }
        Op::MaxPool(window) => {
            let [kernel, stride, padding] = window.arrays();
            layers::max_pool::<4, 2>(x.next(), kernel, stride, padding).into()
        }
        Op::GlobalAvgPool => layers::global_avg_pool::<D>(x.next()).into(),
        Op::AdaptiveAvgPool(size) => layers::resize(x.next(), *size, Resampling::Area).into(),
        &Op::LocalResponseNorm { size, alpha, beta, k } => {
            layers::local_response_norm(x.next(), size, alpha, beta, k).into()
        }
        Op::ScaleChannels => layers::scale_channels::<4>(x.next(), x.next()).into(),
        Op::Concat => layers::concat_channels::<4>(x.0.map(Flow::ranked).collect()).into(),
        Op::ResizeLike => layers::resize(x.next(), size(), Resampling::Bilinear).into(),
        Op::PixelShuffle(factor) => layers::pixel_shuffle(x.next(), *factor).into(),
        Op::Flatten => layers::flatten::<D>(x.next()).into(),
        &Op::Narrow { axis, start, length } => x.next::<D>().narrow(axis, start, length).into(),
        Op::ToTokens => layers::to_tokens(x.next()).into(),
        Op::ToMap => layers::to_map(x.next(), size()).into(),
        Op::Attention { heads } => layers::attention(x.next(), x.next(), x.next(), *heads).into(),
        Op::Embed => embed(x.next(), x.next(), x.next()).into(),
        Op::Conv(_)
        | Op::Dense { .. }
        | Op::BatchNorm { .. }
        | Op::LayerNorm { .. }
        | Op::Dropout
        | Op::Parameter(_) => unreachable!("the builder gives {op:?} a layer"),
    }
}

fn embed(patches: Tensor<4>, class: Tensor<3>, positions: Tensor<3>) -> Tensor<3> {
    let [batch, width, rows, columns] = patches.dims();
    let count = positions.dims()[1] - 1;
    let class = class + positions.clone().narrow(1, 0, 1);
    let grid = layers::to_map(positions.narrow(1, 1, count), [count.isqrt(); 2]);
    let grid = layers::to_tokens(layers::resize(grid, [rows, columns], Resampling::Bicubic));
    let dtype = patches.dtype();
    let class = class.cast(dtype).expand([batch, 1, width]);
    Tensor::cat(vec![class, layers::to_tokens(patches) + grid.cast(dtype)], 1)
}
