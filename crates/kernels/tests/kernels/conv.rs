//! Convolutions, dense layers and their epilogues.

use std::ops::Range;

use bactolens_kernels::{
    Activation, Epilogue, Norm, PackedWeights, Statistics, Weights, Window, convolve, dense,
};
use burn::tensor::ops::ConvOptions;
use burn::tensor::{Device, Tensor, activation, module};
use proptest::array::uniform3;
use proptest::prelude::*;
use proptest::sample::select;

use crate::check::{Inputs, assert_agree, assert_agree_on, assert_close, cases, values};

const SMOOTH: [Activation; 5] = [
    Activation::Identity,
    Activation::Silu,
    Activation::Gelu,
    Activation::Sigmoid,
    Activation::Tanh,
];
/// Their gradients jump where a sum is zero, so they are compared only where both ways round alike.
const CLAMPS: [Activation; 2] = [Activation::Relu, Activation::Relu6];

/// Which parts an epilogue has.
#[derive(Clone, Copy, Debug)]
pub struct Parts {
    /// Whether a normalisation takes its statistics from the batch.
    pub norm: Option<bool>,
    pub scale: bool,
    pub residual: bool,
    pub activation: Activation,
}

fn parts(activations: &'static [Activation]) -> impl Strategy<Value = Parts> {
    (any::<(Option<bool>, bool, bool)>(), select(activations)).prop_map(
        |((norm, scale, residual), activation)| Parts { norm, scale, residual, activation },
    )
}

impl Parts {
    fn epilogue<const D: usize>(
        self,
        inputs: &mut Inputs,
        shape: [usize; D],
        axis: usize,
    ) -> Epilogue<D> {
        let channels = [shape[axis]];
        // The statistics of a few samples would magnify rounding.
        let plenty = shape.iter().product::<usize>() >= 8 * channels[0];
        let norm = self.norm.map(|from_batch| Norm {
            weight: inputs.learned(channels),
            bias: inputs.learned(channels),
            eps: 0.1,
            statistics: (!(from_batch && plenty)).then(|| Statistics {
                mean: inputs.fixed(channels),
                variance: inputs.fixed(channels) + 1.5,
            }),
        });
        let scale = self.scale.then(|| inputs.learned(channels));
        Epilogue {
            norm,
            scale,
            residual: self.residual.then(|| inputs.learned(shape)),
            activation: self.activation,
        }
    }
}

fn plain<const D: usize>(mut x: Tensor<D>, epilogue: Epilogue<D>, axis: usize) -> Tensor<D> {
    if let Some(Norm { weight, bias, eps, statistics }) = epilogue.norm {
        x = match statistics {
            Some(fixed) => module::batch_norm(x, weight, bias, fixed.mean, fixed.variance, eps),
            None => module::batch_norm_train(x, weight, bias, eps).output,
        };
    }
    let along: [usize; D] =
        std::array::from_fn(|index| if index == axis { x.dims()[axis] } else { 1 });
    x = epilogue.scale.into_iter().fold(x, |x, scale| x * scale.reshape(along));
    x = epilogue.residual.into_iter().fold(x, |x, residual| x + residual);
    match epilogue.activation {
        Activation::Identity => x,
        Activation::Relu => activation::relu(x),
        Activation::Relu6 => x.clamp(0.0, 6.0),
        Activation::Silu => activation::silu(x),
        Activation::Gelu => activation::gelu(x),
        Activation::Sigmoid => activation::sigmoid(x),
        Activation::Tanh => x.tanh(),
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub batch: usize,
    /// The number of groups, and the inputs and outputs of each.
    pub channels: [usize; 3],
    pub size: [usize; 3],
    pub window: Window,
    pub bias: bool,
    pub parts: Parts,
}

impl Case {
    pub fn compute(&self, inputs: &mut Inputs, fast: bool) -> Tensor<5> {
        let ([groups, fan_in, fan_out], Window { kernel, stride, padding }) =
            (self.channels, self.window);
        let size = [0, 1, 2]
            .map(|axis| self.size[axis].max(kernel[axis].saturating_sub(2 * padding[axis])));
        let [depth, rows, columns] = [0, 1, 2]
            .map(|axis| (size[axis] + 2 * padding[axis] - kernel[axis]) / stride[axis] + 1);
        let x = inputs.learned([self.batch, groups * fan_in, size[0], size[1], size[2]]);
        let gain = 3.0 / ((fan_in * kernel.iter().product::<usize>()) as f32).sqrt();
        let weight =
            inputs.learned([groups * fan_out, fan_in, kernel[0], kernel[1], kernel[2]]) * gain;
        let bias = self.bias.then(|| inputs.learned([groups * fan_out]));
        let epilogue =
            self.parts.epilogue(inputs, [self.batch, groups * fan_out, depth, rows, columns], 1);
        if fast {
            let weights = Weights { weight, bias, packed: &PackedWeights::default() };
            return convolve(&x, &weights, self.window, groups, &epilogue).unwrap().tensor;
        }
        plain(
            module::conv3d(x, weight, bias, ConvOptions::new(stride, padding, [1; 3], groups)),
            epilogue,
            1,
        )
    }
}

fn case(
    channels: [Range<usize>; 3],
    size: [Range<usize>; 3],
    window: impl Strategy<Value = Window>,
    activations: &'static [Activation],
) -> impl Strategy<Value = Case> {
    (1..4_usize, channels, size, window, any::<bool>(), parts(activations)).prop_map(
        |(batch, channels, size, window, bias, parts)| Case {
            batch,
            channels,
            size,
            window,
            bias,
            parts,
        },
    )
}

fn any_window() -> impl Strategy<Value = Window> {
    ([1..4_usize, 1..5, 1..8], uniform3(1..4_usize), [0..2_usize, 0..3, 0..4])
        .prop_map(|(kernel, stride, padding)| Window { kernel, stride, padding })
}

fn square_window() -> impl Strategy<Value = Window> {
    (select(&[3, 5, 7]), 1..3_usize, 0..5_usize)
        .prop_map(|(size, stride, padding)| Window::new([size; 2], [stride; 2], [padding; 2]))
}

/// The windows for which there are transforms.
fn usual_window() -> impl Strategy<Value = Window> {
    let kernels = select(&[[1, 3, 3], [3, 3, 3], [3, 1, 1], [1, 1, 3], [1, 5, 5]]);
    (kernels, select(&[[1; 3], [1; 3], [1, 2, 2], [2; 3]]), select(&[0, 1, 1, 1])).prop_map(
        |(kernel, stride, padded)| Window {
            kernel,
            stride,
            padding: kernel.map(|size| size / 2 * padded),
        },
    )
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn any_convolution(
        case in case([1..4, 1..20, 1..40], [1..5, 1..9, 1..14], any_window(), &SMOOTH)
    ) {
        assert_agree(|inputs, fast| case.compute(inputs, fast));
    }

    #[test]
    fn stems(case in case([1..2, 1..5, 1..70], [1..5, 1..20, 1..20], any_window(), &SMOOTH)) {
        assert_agree(|inputs, fast| case.compute(inputs, fast));
    }

    #[test]
    fn depthwise(case in case([2..70, 1..2, 1..4], [1..3, 1..12, 1..20], any_window(), &SMOOTH)) {
        assert_agree(|inputs, fast| case.compute(inputs, fast));
    }

    #[test]
    fn usual_depthwise(
        case in case([2..70, 1..2, 1..2], [1..3, 1..12, 1..26], square_window(), &SMOOTH)
    ) {
        assert_agree(|inputs, fast| case.compute(inputs, fast));
    }

    #[test]
    fn one_long_row(
        case in case([1..2, 256..3000, 1..33], [1..2, 1..2, 1..2], Just(Window::new([1], [1], [0])), &SMOOTH)
    ) {
        assert_agree(|inputs, fast| Case { batch: 1, ..case }.compute(inputs, fast));
    }

    #[test]
    fn fused_clamps(
        case in case([1..3, 1..40, 1..40], [1..6, 1..14, 1..14], usual_window(), &CLAMPS)
    ) {
        assert_agree_on(&Device::flex(), |inputs, fast| case.compute(inputs, fast));
    }

    #[test]
    fn dense_layers(
        [batch, rows, fan_in, fan_out] in [1..4_usize, 1..40, 1..1400, 1..150],
        parts in parts(&SMOOTH)
    ) {
        assert_agree(|inputs, fast| {
            let x = inputs.learned([batch, rows, fan_in]);
            let (weight, bias) =
                (inputs.learned([fan_out, fan_in]) * 0.1, Some(inputs.learned([fan_out])));
            let epilogue =
                Parts { norm: None, ..parts }.epilogue(inputs, [batch, rows, fan_out], 2);
            if fast {
                dense(&x, &Weights { weight, bias, packed: &PackedWeights::default() }, &epilogue)
                    .unwrap()
                    .tensor
            } else {
                plain(module::linear(x, weight.transpose(), bias), epilogue, 2)
            }
        });
    }

    #[test]
    fn epilogues_alone(
        shape in [1..5_usize, 1..80, 1..30, 1..30],
        parts in prop_oneof![parts(&SMOOTH), parts(&CLAMPS)]
    ) {
        assert_agree(|inputs, fast| {
            let (x, epilogue) = (inputs.learned(shape) * 8.0, parts.epilogue(inputs, shape, 1));
            if fast { epilogue.apply(&x).unwrap().tensor } else { plain(x, epilogue, 1) }
        });
    }
}

proptest! {
    #![proptest_config(cases(16))]

    #[test]
    fn wide_convolutions(
        case in case([1..3, 20..70, 20..90], [1..8, 1..24, 1..16], usual_window(), &SMOOTH)
    ) {
        assert_agree(|inputs, fast| case.compute(inputs, fast));
    }

    #[test]
    fn deep_convolutions_of_tiny_maps(
        case in case([1..2, 120..200, 70..150], [1..3, 1..5, 1..5], usual_window(), &SMOOTH)
    ) {
        assert_agree(|inputs, fast| Case { batch: 5 * case.batch, ..case }.compute(inputs, fast));
    }
}

#[test]
fn a_map_with_several_uses_gets_all_their_gradients() {
    assert_agree(|inputs, fast| {
        let apply = |x: Tensor<4>, residual| {
            let epilogue =
                Epilogue { residual, activation: Activation::Tanh, ..Epilogue::default() };
            if fast { epilogue.apply(&x).unwrap().tensor } else { plain(x, epilogue, 1) }
        };
        let shared = apply(inputs.learned([2, 5, 4, 3]), None);
        let twice = apply(shared.clone(), Some(shared.clone()));
        apply(apply(twice * shared.clone(), Some(shared.clone())), Some(shared))
    });
}

#[test]
fn batch_statistics_survive_a_large_mean() {
    let device = Device::flex();
    let mut inputs = Inputs::new(&device);
    let noise = inputs.fixed([8, 3, 5000]);
    let norm =
        Norm { weight: inputs.fixed([3]), bias: inputs.fixed([3]), eps: 1e-5, statistics: None };
    let expected =
        module::batch_norm_train(noise.clone(), norm.weight.clone(), norm.bias.clone(), 1e-5);
    let found = Epilogue { norm: Some(norm), ..Epilogue::default() }
        .apply(&(noise + 1000.0))
        .unwrap()
        .statistics
        .unwrap();
    assert_close(&values(&(found.mean - 1000.0)), &values(&expected.mean), "mean");
    assert_close(&values(&found.variance), &values(&expected.variance), "variance");
}
