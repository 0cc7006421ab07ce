//! The one convolution block.

use bactolens_kernels::{self as kernels, PackedWeights, Weights, Window};
use burn::module::{Module, Param};
use burn::tensor::ops::ConvOptions;
use burn::tensor::{Slice, Tensor, module};

use super::tail::Tail;
use super::{Activation, BatchNorm, Init, with_rank};

/// Describes a [`ConvBlock`] with `N` spatial axes.
#[derive(Clone, Copy, Debug)]
pub struct ConvConfig<const N: usize> {
    inputs: usize,
    outputs: usize,
    kernel: [usize; N],
    stride: [usize; N],
    padding: [usize; N],
    groups: usize,
    bias: bool,
    norm_eps: Option<f64>,
    activation: Activation,
}

impl<const N: usize> ConvConfig<N> {
    /// A bare convolution: stride 1, one group, and no padding, bias, normalisation or activation.
    pub fn new(inputs: usize, outputs: usize, kernel: [usize; N]) -> Self {
        Self {
            inputs,
            outputs,
            kernel,
            stride: [1; N],
            padding: [0; N],
            groups: 1,
            bias: false,
            norm_eps: None,
            activation: Activation::Identity,
        }
    }

    /// Sets the step along each axis.
    pub fn stride(self, stride: [usize; N]) -> Self {
        Self { stride, ..self }
    }

    /// Sets the number of zeros at both ends of each axis.
    pub fn padding(self, padding: [usize; N]) -> Self {
        Self { padding, ..self }
    }

    /// Pads by half the kernel, so that an odd kernel at stride 1 keeps the size.
    pub fn same(self) -> Self {
        self.padding(self.kernel.map(|size| size / 2))
    }

    /// Splits inputs and outputs into `groups` independent convolutions.
    pub fn groups(self, groups: usize) -> Self {
        Self { groups, ..self }
    }

    /// Adds a bias to the convolution.
    pub fn bias(self) -> Self {
        Self { bias: true, ..self }
    }

    /// Adds batch normalisation with PyTorch's default epsilon, 1e-5.
    pub fn norm(self) -> Self {
        self.norm_eps(1e-5)
    }

    /// Adds batch normalisation with this epsilon.
    pub fn norm_eps(self, eps: f64) -> Self {
        Self { norm_eps: Some(eps), ..self }
    }

    /// Sets the activation that ends the block.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// Builds the block for tensors of rank `D = N + 2`, with He's normal weights and a zero bias.
    pub fn init<const D: usize>(self, init: &mut Init) -> ConvBlock<D> {
        const {
            assert!(D == N + 2 && N >= 1 && N <= 3, "the rank is the kernel's 1 to 3 axes plus two")
        };
        let mut shape = [self.outputs; D];
        shape[1] = self.inputs / self.groups;
        shape[2..].copy_from_slice(&self.kernel);
        let fan_out = self.outputs / self.groups * self.kernel.iter().product::<usize>();
        ConvBlock {
            weight: init.normal(shape, (2.0 / fan_out as f32).sqrt()),
            bias: self.bias.then(|| init.constant([self.outputs], 0.0)),
            norm: self.norm_eps.map(|eps| BatchNorm::new(self.outputs, eps, init)),
            window: Window::new(self.kernel, self.stride, self.padding),
            packed: PackedWeights::default(),
            groups: self.groups,
            activation: self.activation,
        }
    }
}

/// Convolution, optional batch normalisation, optional residual, and activation, on tensors of rank
/// `D`.
#[derive(Module, Debug)]
pub struct ConvBlock<const D: usize> {
    /// The kernels: (output, input of its group, space…).
    pub weight: Param<Tensor<D>>,
    /// One value per output channel.
    pub bias: Option<Param<Tensor<1>>>,
    /// Applied to the convolution's result.
    pub norm: Option<BatchNorm>,
    #[module(skip)]
    window: Window,
    #[module(skip)]
    packed: PackedWeights,
    groups: usize,
    #[module(skip)]
    activation: Activation,
}

impl<const D: usize> ConvBlock<D> {
    /// `activation(norm(conv(x)))`.
    pub fn forward(&self, x: Tensor<D>) -> Tensor<D> {
        self.run(x, None, None)
    }

    /// `activation(norm(conv(x)) + residual)`.
    pub fn forward_residual(&self, x: Tensor<D>, residual: Tensor<D>) -> Tensor<D> {
        self.run(x, None, Some(residual))
    }

    /// `activation(scale · norm(conv(x)) + residual)`, with one scale per output channel.
    pub fn forward_scaled(&self, x: Tensor<D>, scale: Tensor<1>, residual: Tensor<D>) -> Tensor<D> {
        self.run(x, Some(scale), Some(residual))
    }

    fn run(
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
        let tail = Tail::new(&x, self.norm.as_ref(), scale, residual, self.activation);
        if let Some(output) =
            kernels::convolve(&x, &weights, self.window, self.groups, &tail.epilogue)
        {
            return tail.accept(output);
        }
        let (weight, bias) =
            (weights.weight.cast(x.dtype()), weights.bias.map(|bias| bias.cast(x.dtype())));
        let (x, stride) = self.thinned(x);
        let sums = match D {
            3 => with_rank(module::conv1d(
                with_rank(x),
                with_rank(weight),
                bias,
                self.options::<1>(stride),
            )),
            4 => with_rank(module::conv2d(
                with_rank(x),
                with_rank(weight),
                bias,
                self.options::<2>(stride),
            )),
            _ => with_rank(module::conv3d(
                with_rank(x),
                with_rank(weight),
                bias,
                self.options::<3>(stride),
            )),
        };
        tail.plain(sums, 1)
    }

    /// Takes the steps of a kernel of one pixel beforehand, and gives the stride that is left. On a
    /// card, Burn 0.22 gives wrong gradients for a kernel that is shorter than its stride.
    fn thinned(&self, mut x: Tensor<D>) -> (Tensor<D>, [usize; 3]) {
        let (kernel, mut stride) = (self.weight.dims(), self.window.stride);
        for (axis, &length) in kernel.iter().enumerate().skip(2) {
            let place = axis + 3 - D;
            if length == 1 && stride[place] > 1 && self.window.padding[place] == 0 {
                let step = std::mem::replace(&mut stride[place], 1);
                x = x.slice_dim(axis, Slice::new(0, None, step as isize));
            }
        }
        (x, stride)
    }

    fn options<const N: usize>(&self, stride: [usize; 3]) -> ConvOptions<N> {
        let last = |axes: [usize; 3]| std::array::from_fn(|axis| axes[3 - N + axis]);
        ConvOptions::new(last(stride), last(self.window.padding), [1; N], self.groups)
    }
}
