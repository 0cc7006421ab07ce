//! The operations that a step can be, and the shapes of their results.

use crate::layers::Activation;

/// What a step does. Its inputs are named in order; `x` alone is left unsaid.
#[derive(Clone, Debug)]
pub(crate) enum Op {
    /// `x`, then optionally a residual, then optionally a scale for each channel.
    Conv(Conv),
    /// With the inputs of `Conv`; `inputs` is the width that the layer was made for.
    Dense {
        inputs: usize,
        dense: Dense,
    },
    BatchNorm {
        eps: f64,
    },
    LayerNorm {
        eps: f64,
    },
    Dropout,
    /// No input: a learned tensor of this shape.
    Parameter(Vec<usize>),
    Activate(Activation),
    /// `x`, and a slope for each channel.
    Prelu,
    MaxPool(Window),
    GlobalAvgPool,
    AdaptiveAvgPool([usize; 2]),
    LocalResponseNorm {
        size: usize,
        alpha: f32,
        beta: f32,
        k: f32,
    },
    /// `x`, and a gate (batch, channel).
    ScaleChannels,
    /// Any number of maps, joined along their channels.
    Concat,
    /// `x`, and a map whose size it takes by bilinear interpolation.
    ResizeLike,
    PixelShuffle(usize),
    Flatten,
    Narrow {
        axis: usize,
        start: usize,
        length: usize,
    },
    ToTokens,
    /// Tokens, and a map whose size they take.
    ToMap,
    /// Queries, keys and values.
    Attention {
        heads: usize,
    },
    /// A map of patches, a class token, and the learned positions of that token and of a square grid
    /// of patches, which is resized to the map. Gives the class token and the patches' tokens.
    Embed,
}

impl Op {
    /// Whether the layer was made for such inputs. Only a dense layer is tied to their size.
    pub fn accepts(&self, shapes: &[&[usize]]) -> bool {
        match self {
            Self::Dense { inputs, .. } => shapes[0].last() == Some(inputs),
            _ => true,
        }
    }

    /// The shape of the result, with a zero for an axis that is too short for a window.
    pub fn output_shape(&self, inputs: &[&[usize]]) -> Vec<usize> {
        let x = inputs.first().copied().unwrap_or_default();
        let map = |channels, size: &[usize]| [&[x[0], channels], size].concat();
        let with = |axis: usize, length| [&x[..axis], &[length], &x[axis + 1..]].concat();
        match self {
            Self::Conv(conv) => map(conv.outputs, &conv.window.positions(&x[2..])),
            Self::Dense { dense, .. } => with(x.len() - 1, dense.outputs),
            Self::Parameter(shape) => shape.clone(),
            Self::MaxPool(window) => map(x[1], &window.positions(&x[2..])),
            Self::GlobalAvgPool => map(x[1], &[]),
            Self::AdaptiveAvgPool(size) => map(x[1], size),
            Self::Concat => with(1, inputs.iter().map(|shape| shape[1]).sum()),
            Self::ResizeLike => map(x[1], &inputs[1][2..]),
            Self::PixelShuffle(by) => map(x[1] / (by * by), &[x[2] * by, x[3] * by]),
            Self::Flatten => map(x[1..].iter().product(), &[]),
            Self::Narrow { axis, length, .. } => with(*axis, *length),
            Self::ToTokens => vec![x[0], x[2] * x[3], x[1]],
            Self::ToMap => map(x[2], &inputs[1][2..]),
            Self::Embed => vec![x[0], 1 + x[2] * x[3], x[1]],
            Self::BatchNorm { .. }
            | Self::LayerNorm { .. }
            | Self::Dropout
            | Self::Activate(_)
            | Self::Prelu
            | Self::LocalResponseNorm { .. }
            | Self::ScaleChannels
            | Self::Attention { .. } => x.to_vec(),
        }
    }
}

/// A sliding window, with one entry for each spatial axis in each field.
#[derive(Clone, Debug)]
pub(crate) struct Window {
    pub kernel: Vec<usize>,
    pub stride: Vec<usize>,
    pub padding: Vec<usize>,
}

impl Window {
    /// The same window along each of `axes`.
    pub fn even(axes: usize, kernel: usize, stride: usize, padding: usize) -> Self {
        let [kernel, stride, padding] = [kernel, stride, padding].map(|value| vec![value; axes]);
        Self { kernel, stride, padding }
    }

    /// The kernel, the stride and the padding of a window with `N` axes.
    pub fn arrays<const N: usize>(&self) -> [[usize; N]; 3] {
        [&self.kernel, &self.stride, &self.padding].map(|axes| std::array::from_fn(|at| axes[at]))
    }

    /// The number of whole windows along each axis of `size`.
    fn positions(&self, size: &[usize]) -> Vec<usize> {
        let along = |(axis, length): (usize, &usize)| {
            let room = (length + 2 * self.padding[axis]).checked_sub(self.kernel[axis]);
            room.map_or(0, |room| room / self.stride[axis] + 1)
        };
        size.iter().enumerate().map(along).collect()
    }
}

/// A convolution block of any rank, whose number of inputs follows from what it is applied to.
#[derive(Clone, Debug)]
pub(crate) struct Conv {
    pub outputs: usize,
    pub window: Window,
    pub groups: usize,
    pub bias: bool,
    /// PyTorch's name for the batch normalisation, if there is one.
    pub norm: Option<String>,
    pub activation: Activation,
}

impl Conv {
    /// The epsilon of every batch normalisation, which is PyTorch's default.
    pub const NORM_EPS: f64 = 1e-5;

    /// A bare convolution with stride 1, padded by half its kernel.
    pub fn new(outputs: usize, kernel: &[usize]) -> Self {
        let padding = kernel.iter().map(|length| length / 2).collect();
        let window = Window { kernel: kernel.to_vec(), stride: vec![1; kernel.len()], padding };
        Self {
            outputs,
            window,
            groups: 1,
            bias: false,
            norm: None,
            activation: Activation::Identity,
        }
    }

    /// The same on images, with a square kernel.
    pub fn square(outputs: usize, kernel: usize) -> Self {
        Self::new(outputs, &[kernel; 2])
    }

    pub fn stride(mut self, stride: usize) -> Self {
        self.window.stride.fill(stride);
        self
    }

    pub fn strides(mut self, strides: [usize; 3]) -> Self {
        self.window.stride = strides.to_vec();
        self
    }

    pub fn padding(mut self, padding: usize) -> Self {
        self.window.padding.fill(padding);
        self
    }

    pub fn groups(self, groups: usize) -> Self {
        Self { groups, ..self }
    }

    pub fn bias(self) -> Self {
        Self { bias: true, ..self }
    }

    pub fn norm(self, name: &str) -> Self {
        Self { norm: Some(name.to_owned()), ..self }
    }

    pub fn then(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    pub fn relu(self) -> Self {
        self.then(Activation::Relu)
    }
}

/// A dense layer, whose number of inputs follows from what it is applied to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dense {
    pub outputs: usize,
    pub bias: bool,
    pub activation: Activation,
}

impl Dense {
    /// A layer with a bias and no activation.
    pub fn new(outputs: usize) -> Self {
        Self { outputs, bias: true, activation: Activation::Identity }
    }

    pub fn then(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    pub fn relu(self) -> Self {
        self.then(Activation::Relu)
    }
}
