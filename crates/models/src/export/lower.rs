//! Turns each step into ONNX nodes. No node names the size of the batch, and sizes are read from
//! the tensors wherever ONNX can.

use ndarray::{Array2, ArrayViewD, aview0};

use super::proto::{Attribute, FLOAT, INT64, Node, Tensor};
use crate::graph::{Conv, Dense, Op, Step, Window};
use crate::layers::Activation;

/// A graph's nodes and constants. Methods take and give the names of values.
#[derive(Default)]
pub(super) struct Nodes {
    pub node: Vec<Node>,
    pub initializer: Vec<Tensor>,
}

impl Nodes {
    /// Adds `step`, whose `inputs` have `shapes` for one sample of the spec's size.
    pub fn step(&mut self, step: &Step, inputs: &[&str], shapes: &[&[usize]]) -> String {
        let name = &step.name;
        let x = inputs.first().copied().unwrap_or_default();
        match &step.op {
            Op::Conv(conv) => self.conv(name, conv, inputs),
            Op::Dense { dense, .. } => self.dense(name, dense, inputs),
            &Op::BatchNorm { eps } => self.batch_norm(name, x, eps),
            &Op::LayerNorm { eps } => {
                let inputs = [x, &format!("{name}.weight"), &format!("{name}.bias")];
                self.with("LayerNormalization", &inputs, [Attribute::float("epsilon", eps as f32)])
            }
            Op::Dropout => x.to_owned(),
            Op::Parameter(_) => name.clone(),
            Op::Activate(function) => self.activate(x.to_owned(), *function),
            Op::Prelu => {
                let slopes = self.per_channel(inputs[1], shapes[0].len() - 2);
                self.plain("PRelu", &[x, &slopes])
            }
            Op::MaxPool(window) => self.with("MaxPool", &[x], attributes(window)),
            Op::GlobalAvgPool => {
                let means = self.plain("GlobalAveragePool", &[x]);
                self.plain("Flatten", &[&means])
            }
            Op::AdaptiveAvgPool(size) => self.adaptive_pool(x, shapes[0], *size),
            &Op::LocalResponseNorm { size, alpha, beta, k } => {
                let floats = [("alpha", alpha), ("beta", beta), ("bias", k)];
                let floats = floats.map(|(name, value)| Attribute::float(name, value));
                self.with("LRN", &[x], floats.into_iter().chain([Attribute::int("size", size)]))
            }
            Op::ScaleChannels => {
                let gate = self.per_channel(inputs[1], 2);
                self.plain("Mul", &[x, &gate])
            }
            Op::Concat => self.concat(inputs, 1),
            Op::ResizeLike => self.resize(x, inputs[1], "linear"),
            &Op::PixelShuffle(factor) => {
                let order = Attribute::text("mode", "CRD");
                self.with("DepthToSpace", &[x], [Attribute::int("blocksize", factor), order])
            }
            Op::Flatten => self.plain("Flatten", &[x]),
            &Op::Narrow { axis, start, length } => self.slice(x, axis, start, start + length),
            Op::ToTokens => self.tokens(x),
            Op::ToMap => {
                let (channels, kept) = (self.transpose(x, &[0, 2, 1]), self.integers(&[0, 0]));
                let shape = self.size_of(&kept, inputs[1]);
                self.plain("Reshape", &[&channels, &shape])
            }
            &Op::Attention { heads } => self.attention(inputs, heads, shapes[0][2] / heads),
            Op::Embed => self.embed(inputs, shapes[2][1] - 1),
        }
    }

    fn conv(&mut self, name: &str, conv: &Conv, inputs: &[&str]) -> String {
        let all = [inputs[0], &format!("{name}.weight"), &format!("{name}.bias")];
        let settings = attributes(&conv.window).into_iter();
        let settings = settings.chain([Attribute::int("group", conv.groups)]);
        let mut y = self.with("Conv", &all[..2 + usize::from(conv.bias)], settings);
        if let Some(norm) = &conv.norm {
            y = self.batch_norm(norm, &y, Conv::NORM_EPS);
        }
        self.finish(y, &inputs[1..], conv.window.kernel.len(), conv.activation)
    }

    fn dense(&mut self, name: &str, dense: &Dense, inputs: &[&str]) -> String {
        let weight = self.transpose(&format!("{name}.weight"), &[1, 0]);
        let mut y = self.plain("MatMul", &[inputs[0], &weight]);
        if dense.bias {
            y = self.plain("Add", &[&y, &format!("{name}.bias")]);
        }
        self.finish(y, &inputs[1..], 0, dense.activation)
    }

    /// The scale, the residual and the activation of a layer that has `axes` after its channels.
    fn finish(&mut self, mut y: String, onto: &[&str], axes: usize, then: Activation) -> String {
        if let Some(scale) = onto.get(1) {
            let scale = self.per_channel(scale, axes);
            y = self.plain("Mul", &[&y, &scale]);
        }
        if let Some(residual) = onto.first() {
            y = self.plain("Add", &[&y, residual]);
        }
        self.activate(y, then)
    }

    fn batch_norm(&mut self, name: &str, x: &str, eps: f64) -> String {
        let [a, b, c, d] = ["weight", "bias", "running_mean", "running_var"]
            .map(|field| format!("{name}.{field}"));
        let eps = Attribute::float("epsilon", eps as f32);
        self.with("BatchNormalization", &[x, &a, &b, &c, &d], [eps])
    }

    fn activate(&mut self, x: String, function: Activation) -> String {
        match function {
            Activation::Identity => x,
            Activation::Relu => self.plain("Relu", &[&x]),
            Activation::Sigmoid => self.plain("Sigmoid", &[&x]),
            Activation::Tanh => self.plain("Tanh", &[&x]),
            Activation::Relu6 => {
                let [low, high] = [0.0, 6.0].map(|limit| self.scalar(limit));
                self.plain("Clip", &[&x, &low, &high])
            }
            Activation::Silu => {
                let gate = self.plain("Sigmoid", &[&x]);
                self.plain("Mul", &[&x, &gate])
            }
            // In the order that runtimes recognise and fuse.
            Activation::Gelu => {
                let y = self.by_scalar("Div", &x, std::f32::consts::SQRT_2);
                let y = self.plain("Erf", &[&y]);
                let y = self.by_scalar("Add", &y, 1.0);
                let y = self.plain("Mul", &[&x, &y]);
                self.by_scalar("Mul", &y, 0.5)
            }
        }
    }

    /// ONNX has no adaptive pooling, so each axis is multiplied by a matrix of its windows.
    fn adaptive_pool(&mut self, x: &str, shape: &[usize], size: [usize; 2]) -> String {
        if shape[2..] == size {
            return x.to_owned();
        }
        let [rows, columns] = [0, 1].map(|axis| {
            let (from, to) = (shape[2 + axis], size[axis]);
            Array2::from_shape_fn((to, from), |(output, input)| {
                let window = output * from / to..((output + 1) * from).div_ceil(to);
                f32::from(window.contains(&input)) / window.len() as f32
            })
        });
        let [rows, columns] =
            [rows.view(), columns.t()].map(|matrix| self.floats(matrix.into_dyn()));
        let y = self.plain("MatMul", &[&rows, x]);
        self.plain("MatMul", &[&y, &columns])
    }

    fn attention(&mut self, inputs: &[&str], heads: usize, head_width: usize) -> String {
        let orders = [[0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]];
        let [query, key, value] = [0, 1, 2].map(|part| {
            let split = self.reshape(inputs[part], &[0, 0, heads as i64, head_width as i64]);
            self.transpose(&split, &orders[part])
        });
        let scores = self.plain("MatMul", &[&query, &key]);
        let scores = self.by_scalar("Div", &scores, (head_width as f32).sqrt());
        let shares = self.plain("Softmax", &[&scores]);
        let y = self.plain("MatMul", &[&shares, &value]);
        let y = self.transpose(&y, &[0, 2, 1, 3]);
        self.reshape(&y, &[0, 0, (heads * head_width) as i64])
    }

    /// `count` is the number of patches that have a learned position.
    fn embed(&mut self, inputs: &[&str], count: usize) -> String {
        let (patches, class, positions) = (inputs[0], inputs[1], inputs[2]);
        let grid = self.slice(positions, 1, 1, 1 + count);
        let grid = self.transpose(&grid, &[0, 2, 1]);
        let side = count.isqrt() as i64;
        let grid = self.reshape(&grid, &[0, 0, side, side]);
        let grid = self.resize(&grid, patches, "cubic");
        let placed = self.plain("Add", &[patches, &grid]);
        let tokens = self.tokens(&placed);

        let position = self.slice(positions, 1, 0, 1);
        let class = self.plain("Add", &[class, &position]);
        let batch = self.with("Shape", &[patches], [Attribute::int("end", 1)]);
        let ones = self.integers(&[1, 1]);
        let shape = self.concat(&[&batch, &ones], 0);
        let class = self.plain("Expand", &[&class, &shape]);
        self.concat(&[&class, &tokens], 1)
    }

    /// ONNX's defaults for the pixels' centres and the cubic's coefficient are PyTorch's.
    fn resize(&mut self, x: &str, like: &str, mode: &str) -> String {
        let kept = self.with("Shape", &[x], [Attribute::int("end", 2)]);
        let shape = self.size_of(&kept, like);
        self.with("Resize", &[x, "", "", &shape], [Attribute::text("mode", mode)])
    }

    /// The lengths `first`, followed by the spatial size of `map`.
    fn size_of(&mut self, first: &str, map: &str) -> String {
        let size = self.with("Shape", &[map], [Attribute::int("start", 2)]);
        self.concat(&[first, &size], 0)
    }

    fn tokens(&mut self, map: &str) -> String {
        let flat = self.reshape(map, &[0, 0, -1]);
        self.transpose(&flat, &[0, 2, 1])
    }

    /// Gives `x` as many more `axes` of length one, so that its last lies along a map's channels.
    fn per_channel(&mut self, x: &str, axes: usize) -> String {
        if axes == 0 {
            return x.to_owned();
        }
        let axes = self.integers(&(-(axes as i64)..0).collect::<Vec<_>>());
        self.plain("Unsqueeze", &[x, &axes])
    }

    /// In `shape`, 0 keeps a length and −1 takes what is left.
    fn reshape(&mut self, x: &str, shape: &[i64]) -> String {
        let shape = self.integers(shape);
        self.plain("Reshape", &[x, &shape])
    }

    pub fn slice(&mut self, x: &str, axis: usize, start: usize, end: usize) -> String {
        let [start, end, axis] = [start, end, axis].map(|value| self.integers(&[value as i64]));
        self.plain("Slice", &[x, &start, &end, &axis])
    }

    fn transpose(&mut self, x: &str, order: &[usize]) -> String {
        self.with("Transpose", &[x], [Attribute::ints("perm", order)])
    }

    fn concat(&mut self, parts: &[&str], axis: usize) -> String {
        self.with("Concat", parts, [Attribute::int("axis", axis)])
    }

    pub fn by_scalar(&mut self, operator: &str, x: &str, value: f32) -> String {
        let value = self.scalar(value);
        self.plain(operator, &[x, &value])
    }

    pub fn plain(&mut self, operator: &str, inputs: &[&str]) -> String {
        self.with(operator, inputs, [])
    }

    fn with(
        &mut self,
        operator: &str,
        inputs: &[&str],
        attributes: impl IntoIterator<Item = Attribute>,
    ) -> String {
        let output = format!("{operator}_{}", self.node.len());
        self.node.push(Node {
            input: inputs.iter().map(|&input| input.to_owned()).collect(),
            output: output.clone(),
            op_type: operator.to_owned(),
            attribute: attributes.into_iter().collect(),
        });
        output
    }

    /// Adds the constant `name`.
    pub fn initialise(&mut self, name: String, values: ArrayViewD<'_, f32>) -> String {
        let bytes = values.iter().flat_map(|value| value.to_le_bytes());
        self.constant(name, FLOAT, values.shape(), bytes.collect())
    }

    fn scalar(&mut self, value: f32) -> String {
        self.floats(aview0(&value).into_dyn())
    }

    fn floats(&mut self, values: ArrayViewD<'_, f32>) -> String {
        self.initialise(self.unused_name(), values)
    }

    fn integers(&mut self, values: &[i64]) -> String {
        let bytes = values.iter().flat_map(|value| value.to_le_bytes());
        self.constant(self.unused_name(), INT64, &[values.len()], bytes.collect())
    }

    fn unused_name(&self) -> String {
        format!("constant_{}", self.initializer.len())
    }

    fn constant(
        &mut self,
        name: String,
        data_type: i32,
        shape: &[usize],
        bytes: Vec<u8>,
    ) -> String {
        let dims = shape.iter().map(|&length| length as i64).collect();
        self.initializer.push(Tensor { dims, data_type, name: name.clone(), raw_data: bytes });
        name
    }
}

fn attributes(window: &Window) -> [Attribute; 3] {
    [
        Attribute::ints("kernel_shape", &window.kernel),
        Attribute::ints("strides", &window.stride),
        Attribute::ints("pads", &window.padding.repeat(2)),
    ]
}
