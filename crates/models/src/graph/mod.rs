//! A network's definition as data: a list of steps, each a layer applied to earlier results.
//!
//! An architecture is a function that adds its steps to a [`Builder`]. That one list is then run on
//! any device, checked against an input's shape, named as PyTorch names it, and written as ONNX.

mod builder;
mod layer;
mod op;
mod parts;
mod run;

pub(crate) use builder::{Builder, Built};
pub(crate) use layer::{Layer, Parameter, to_array};
pub(crate) use op::{Conv, Dense, Op, Window};
pub(crate) use run::{Flow, run};

/// A tensor in a graph: 0 is the input, and `n` is the result of step `n - 1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Value(pub usize);

impl Value {
    pub const INPUT: Self = Self(0);
}

/// One operation on earlier values.
#[derive(Debug)]
pub(crate) struct Step {
    /// PyTorch's name for the step's layer; empty for a step without parameters.
    pub name: String,
    pub op: Op,
    pub inputs: Vec<Value>,
}

/// The steps of a network, in an order in which they can run.
#[derive(Debug)]
pub(crate) struct Graph {
    pub steps: Vec<Step>,
    /// The end of the base, and the head's only input.
    pub features: Value,
    /// The end of the head.
    pub scores: Value,
}

impl Graph {
    /// The scores, which a segmenter has brought to the size of its input.
    pub fn output(&self) -> Value {
        Value(self.steps.len())
    }

    /// The value nearest to this share of the base's steps that is all that later steps need.
    pub fn waist_near(&self, depth: f64) -> Value {
        let mut earliest_needed = self.features.0;
        let mut waists = vec![self.features.0];
        for (value, step) in self.steps[..self.features.0].iter().enumerate().rev() {
            earliest_needed = step.inputs.iter().map(|it| it.0).fold(earliest_needed, usize::min);
            if earliest_needed == value && !step.inputs.is_empty() {
                waists.push(value);
            }
        }
        let wanted = (depth * self.features.0 as f64).round() as usize;
        Value(waists.into_iter().min_by_key(|value| value.abs_diff(wanted)).unwrap_or_default())
    }

    /// The shape of each value up to `to` when `from` has `shape`, or `None` if a step cannot take
    /// what it would be given. Values before `from` get no axes.
    pub fn shapes(&self, from: Value, to: Value, shape: &[usize]) -> Option<Vec<Vec<usize>>> {
        let mut shapes = vec![Vec::new(); from.0];
        shapes.push(shape.to_vec());
        for step in &self.steps[from.0..to.0] {
            let inputs: Vec<_> = step.inputs.iter().map(|input| &shapes[input.0][..]).collect();
            let output = step.op.output_shape(&inputs);
            if !step.op.accepts(&inputs) || output.contains(&0) {
                return None;
            }
            shapes.push(output);
        }
        Some(shapes)
    }
}
