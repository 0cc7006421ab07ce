//! The vocabulary in which architectures are written.

use std::fmt::Display;

use burn::module::Param;
use burn::tensor::{Device, Tensor};

use super::{Conv, Dense, Graph, Layer, Op, Step, Value, Window};
use crate::Head;
use crate::layers::{self, Activation, BatchNorm, ConvConfig, Dropout, Init, LayerNorm};

/// Collects a network's steps and makes their layers.
pub(crate) struct Builder {
    steps: Vec<Step>,
    layers: Vec<Option<Layer>>,
    /// The shape of each value for the sample that the network is made for.
    shapes: Vec<Vec<usize>>,
    prefix: String,
    classes: usize,
    head: Head,
    init: Init,
}

/// A finished graph, and the layer of each step that has one.
pub(crate) type Built = (Graph, Vec<Option<Layer>>);

impl Builder {
    /// Starts a network for batches of shape `input`.
    pub fn new(input: Vec<usize>, classes: usize, seed: u64, device: &Device) -> Self {
        let (steps, layers, prefix) = Default::default();
        let (head, init) = (Head::Own, Init::new(seed, device));
        Self { steps, layers, shapes: vec![input], prefix, classes, head, init }
    }

    /// Has [`classify`](Self::classify) put this head in place of the architecture's own.
    pub fn with_head(self, head: Head) -> Self {
        Self { head, ..self }
    }

    /// The number of channels of a map.
    pub fn channels(&self, map: Value) -> usize {
        self.shapes[map.0][1]
    }

    /// The length of the last axis of tokens or features.
    pub fn width(&self, x: Value) -> usize {
        self.shapes[x.0][self.shapes[x.0].len() - 1]
    }

    /// Puts `name` and a dot before the names of the layers that `define` adds.
    pub fn scope(&mut self, name: impl Display, define: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer = self.prefix.len();
        self.prefix = format!("{}{name}.", self.prefix);
        let value = define(self);
        self.prefix.truncate(outer);
        value
    }

    /// An operation without parameters.
    pub fn apply(&mut self, op: Op, inputs: &[Value]) -> Value {
        self.push("", op, None, inputs)
    }

    pub fn conv(&mut self, name: &str, x: Value, conv: Conv) -> Value {
        self.conv_onto(name, x, conv, &[])
    }

    /// A block that takes `onto` before its activation: nothing, a residual, or a residual and the
    /// scale of what is added to it.
    pub fn conv_onto(&mut self, name: &str, x: Value, mut conv: Conv, onto: &[Value]) -> Value {
        let inputs = self.channels(x);
        let layer = match conv.window.kernel.len() {
            1 => Layer::Conv1(config::<1>(inputs, &conv).init(&mut self.init)),
            2 => Layer::Conv2(config::<2>(inputs, &conv).init(&mut self.init)),
            _ => Layer::Conv3(config::<3>(inputs, &conv).init(&mut self.init)),
        };
        conv.norm = conv.norm.map(|norm| self.prefix.clone() + &norm);
        self.push(name, Op::Conv(conv), Some(layer), &[&[x], onto].concat())
    }

    pub fn dense(&mut self, name: &str, x: Value, dense: Dense) -> Value {
        self.dense_onto(name, x, dense, &[])
    }

    /// A dense layer that takes `onto` as [`conv_onto`](Self::conv_onto) does.
    pub fn dense_onto(&mut self, name: &str, x: Value, dense: Dense, onto: &[Value]) -> Value {
        let inputs = self.width(x);
        let layer = layers::Dense::new(inputs, dense.outputs, dense.activation, &mut self.init);
        let layer = Layer::Dense(if dense.bias { layer } else { layer.without_bias() });
        self.push(name, Op::Dense { inputs, dense }, Some(layer), &[&[x], onto].concat())
    }

    pub fn batch_norm(&mut self, name: &str, x: Value) -> Value {
        let eps = Conv::NORM_EPS;
        let layer = Layer::BatchNorm(BatchNorm::new(self.channels(x), eps, &mut self.init));
        self.push(name, Op::BatchNorm { eps }, Some(layer), &[x])
    }

    pub fn layer_norm(&mut self, name: &str, x: Value, eps: f64) -> Value {
        let layer = Layer::LayerNorm(LayerNorm::new(self.width(x), eps, &mut self.init));
        self.push(name, Op::LayerNorm { eps }, Some(layer), &[x])
    }

    pub fn dropout(&mut self, x: Value, probability: f64) -> Value {
        if probability == 0.0 {
            return x;
        }
        let layer = Layer::Dropout(Dropout::new(probability, &mut self.init));
        self.push("", Op::Dropout, Some(layer), &[x])
    }

    /// A learned vector that starts as `value` everywhere.
    pub fn vector(&mut self, name: &str, length: usize, value: f32) -> Value {
        let layer = Layer::Vector(self.init.constant([length], value));
        self.push(name, Op::Parameter(vec![length]), Some(layer), &[])
    }

    /// Learned tokens (1, count, width) that start as small noise.
    pub fn tokens(&mut self, name: &str, count: usize, width: usize) -> Value {
        let tokens: Param<Tensor<3>> = self.init.normal([1, count, width], 0.02);
        self.push(name, Op::Parameter(vec![1, count, width]), Some(Layer::Tokens(tokens)), &[])
    }

    pub fn max_pool(&mut self, x: Value, kernel: usize, stride: usize, padding: usize) -> Value {
        let window = Window::even(self.shapes[x.0].len() - 2, kernel, stride, padding);
        self.apply(Op::MaxPool(window), &[x])
    }

    /// Squeeze and excitation: scales each channel by a gate that two dense layers, `names`, compute
    /// from the channels' means through `width` units.
    pub fn excite(&mut self, names: [&str; 2], x: Value, width: usize, by: Activation) -> Value {
        let means = self.apply(Op::GlobalAvgPool, &[x]);
        let hidden = self.dense(names[0], means, Dense::new(width).then(by));
        let gate = Dense::new(self.channels(x)).then(Activation::Sigmoid);
        let gate = self.dense(names[1], hidden, gate);
        self.apply(Op::ScaleChannels, &[x, gate])
    }

    /// Ends the network with a head that gives each sample's class scores from its `features`.
    pub fn classify(mut self, name: &str, features: Value, dropout: f64) -> Built {
        let (name, features, x) = match self.head {
            Head::Own => (name, features, self.dropout(features, dropout)),
            Head::Dense => {
                let features = self.cut_back(features, Op::Flatten);
                let hidden =
                    [512, 256].into_iter().zip(1..).fold(features, |x, (width, number)| {
                        let x =
                            self.dense(&format!("top.dense{number}"), x, Dense::new(width).relu());
                        self.dropout(x, 0.5)
                    });
                ("top.scores", features, hidden)
            }
            Head::Pooled => {
                let features = self.cut_back(features, Op::GlobalAvgPool);
                let x = self.batch_norm("top.norm", features);
                ("top.scores", features, self.dropout(x, 0.3))
            }
        };
        let scores = self.dense(name, x, Dense::new(self.classes));
        (Graph { steps: self.steps, features, scores }, self.layers)
    }

    /// Takes away the layers between the last map and `features`, and applies `op` to that map. A
    /// network whose features come from tokens keeps them.
    fn cut_back(&mut self, features: Value, op: Op) -> Value {
        let is_top = |step: &&Step| {
            matches!(step.op, Op::Dense { .. } | Op::Dropout | Op::Flatten | Op::GlobalAvgPool)
        };
        let map = features.0 - self.steps[..features.0].iter().rev().take_while(is_top).count();
        if map == features.0 {
            return features;
        }
        self.steps.truncate(map);
        self.layers.truncate(map);
        self.shapes.truncate(map + 1);
        self.apply(op, &[Value(map)])
    }

    /// The same, with the mean of each channel of `map` as the features.
    pub fn pool_and_classify(mut self, name: &str, map: Value) -> Built {
        let features = self.apply(Op::GlobalAvgPool, &[map]);
        self.classify(name, features, 0.0)
    }

    /// Ends the network with a head that gives each pixel's class scores from a map of `features`.
    pub fn segment(mut self, name: &str, features: Value, dropout: f64) -> Built {
        let x = self.dropout(features, dropout);
        let scores = self.conv(name, x, Conv::square(self.classes, 1).bias());
        self.apply(Op::ResizeLike, &[scores, Value::INPUT]);
        (Graph { steps: self.steps, features, scores }, self.layers)
    }

    /// Ends the network with a head that gives scores for each cell of a map of `features`.
    pub fn detect(mut self, name: &str, features: Value) -> Built {
        let scores = self.conv(name, features, Conv::square(self.classes, 1).bias());
        (Graph { steps: self.steps, features, scores }, self.layers)
    }

    fn push(&mut self, name: &str, op: Op, layer: Option<Layer>, inputs: &[Value]) -> Value {
        let shapes: Vec<_> = inputs.iter().map(|input| &self.shapes[input.0][..]).collect();
        self.shapes.push(op.output_shape(&shapes));
        let name = if name.is_empty() { String::new() } else { self.prefix.clone() + name };
        self.steps.push(Step { name, op, inputs: inputs.to_vec() });
        self.layers.push(layer);
        Value(self.steps.len())
    }
}

fn config<const N: usize>(inputs: usize, conv: &Conv) -> ConvConfig<N> {
    let [kernel, stride, padding] = conv.window.arrays();
    let config = ConvConfig::new(inputs, conv.outputs, kernel).stride(stride).padding(padding);
    let config = config.groups(conv.groups).activation(conv.activation);
    let config = if conv.bias { config.bias() } else { config };
    if conv.norm.is_some() { config.norm_eps(Conv::NORM_EPS) } else { config }
}
