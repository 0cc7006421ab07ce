//! Caches, threads, layouts and refusals.

use bactolens_kernels::{
    Activation, Epilogue, InstructionSet, Norm, PackedWeights, Statistics, Weights, Window,
    convolve, max_pool,
};
use burn::tensor::ops::ConvOptions;
use burn::tensor::{DType, Device, Tensor, module};

use crate::check::{Inputs, assert_close, evaluate, values};
use crate::conv::{Case, Parts};

const SAME: Window = Window { kernel: [1, 3, 3], stride: [1; 3], padding: [0, 1, 1] };

fn relu_block(x: &Tensor<4>, weight: &Tensor<4>, packed: &PackedWeights) -> Option<Tensor<4>> {
    let relu = Epilogue { activation: Activation::Relu, ..Epilogue::default() };
    Some(
        convolve(x, &Weights { weight: weight.clone(), bias: None, packed }, SAME, 1, &relu)?
            .tensor,
    )
}

fn assert_convolves(x: &Tensor<4>, weight: &Tensor<4>, packed: &PackedWeights) {
    let expected = module::conv2d(
        x.clone(),
        weight.clone(),
        None,
        ConvOptions::new([1; 2], [1; 2], [1; 2], 1),
    );
    assert_close(
        &values(&relu_block(x, weight, packed).unwrap()),
        &values(&expected.clamp_min(0.0)),
        "the block",
    );
}

#[test]
fn packed_weights_follow_every_change() {
    let (mut inputs, packed) = (Inputs::new(&Device::flex()), PackedWeights::default());
    let mut weight = inputs.fixed([32, 32, 3, 3]);
    let changes: [fn(Tensor<4>) -> Tensor<4>; 3] =
        [|w| w + 0.5, |w| w.swap_dims(0, 1), |w| w.flip([2])];
    for change in changes {
        for (set, shape) in InstructionSet::available()
            .into_iter()
            .flat_map(|set| [[4, 32, 12, 12], [1, 32, 1, 2]].map(|shape| (set, shape)))
        {
            set.scope(|| assert_convolves(&inputs.fixed(shape), &weight, &packed));
        }
        assert_convolves(&inputs.fixed([4, 32, 12, 12]), &weight, &packed);
        weight = change(weight);
        assert_convolves(&inputs.fixed([4, 32, 12, 12]), &weight, &packed);
    }
}

#[test]
fn packed_weights_follow_all_that_is_folded_into_them() {
    let (mut inputs, kept) = (Inputs::new(&Device::flex()), PackedWeights::default());
    let (x, weight) = (inputs.fixed([2, 8, 5, 5]), inputs.fixed([8, 8, 3, 3]));
    let mut vectors = [(); 6].map(|()| inputs.fixed([8]) + 2.0);
    for change in 0..9 {
        if let Some(vector) = vectors.get_mut(change) {
            *vector = vector.clone() + 1.0;
        }
        let [bias, scale, gain, shift, mean, variance] = vectors.clone();
        let (eps, statistics) =
            (if change < 6 { 0.1 } else { 0.5 }, Some(Statistics { mean, variance }));
        let norm = Some(Norm { weight: gain, bias: shift, eps, statistics }).filter(|_| change < 7);
        // At the last, one tensor moves from the place of the scale to that of the bias.
        let (bias, scale) = match change {
            7 => (None, Some(scale)),
            8 => (Some(scale), None),
            _ => (Some(bias), Some(scale)),
        };
        let epilogue = Epilogue { norm, scale, ..Epilogue::default() };
        let [found, expected] = [&kept, &PackedWeights::default()].map(|packed| {
            let weights = Weights { weight: weight.clone(), bias: bias.clone(), packed };
            values(&convolve(&x, &weights, SAME, 1, &epilogue).unwrap().tensor)
        });
        assert_eq!(found, expected, "change {change}");
    }
}

#[test]
fn any_layout_is_accepted() {
    let (mut inputs, packed) = (Inputs::new(&Device::flex()), PackedWeights::default());
    let weight = inputs.fixed([20, 20, 3, 3]);
    let own = relu_block(&inputs.fixed([3, 20, 6, 5]), &weight, &packed).unwrap();
    let views = [
        own.clone().narrow(0, 1, 2),
        own.clone().narrow(3, 1, 3),
        own.clone().flip([1, 2]),
        own.clone().swap_dims(2, 3),
        inputs.fixed([2, 6, 5, 32]).narrow(3, 12, 20).permute([0, 3, 1, 2]),
        inputs.fixed([1, 20, 1, 1]).expand([2, 20, 4, 4]),
        own,
    ];
    views.iter().for_each(|x| assert_convolves(x, &weight, &packed));
}

#[test]
fn results_do_not_depend_on_the_threads() {
    let parts =
        Parts { norm: Some(true), scale: false, residual: true, activation: Activation::Relu };
    for (channels, stride) in [([1, 48, 80], 1), ([1, 16, 16], 3), ([1, 1, 16], 2), ([40, 1, 1], 1)]
    {
        let window = Window { stride: [1, stride, stride], ..SAME };
        let case = Case { batch: 6, channels, size: [2, 29, 23], window, bias: true, parts };
        let [one, more @ ..] = [1, 2, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                evaluate(&Device::flex().autodiff(), |inputs| case.compute(inputs, true))
            })
        });
        assert!(more.iter().all(|results| *results == one), "{case:?}");
    }
}

#[test]
fn a_value_that_is_not_a_number_is_not_hidden() {
    let mut inputs = Inputs::new(&Device::flex());
    let x = inputs.fixed([1, 8, 4, 4]).slice_fill([0..1, 0..1, 0..1, 0..1], f32::NAN);
    for set in InstructionSet::available() {
        let block =
            set.scope(|| relu_block(&x, &inputs.fixed([8, 8, 3, 3]), &PackedWeights::default()));
        assert!(
            values(&block.unwrap())[0].is_nan()
                && values(&set.scope(|| max_pool(&x, SAME)).unwrap())[0].is_nan()
        );
    }
}

#[test]
fn what_does_not_fit_is_left_to_burn() {
    let (mut inputs, packed) = (Inputs::new(&Device::flex()), PackedWeights::default());
    let (x, weight) = (inputs.fixed([2, 8, 4, 4]), inputs.fixed([8, 8, 3, 3]));
    assert!(relu_block(&x.clone().cast(DType::F64), &weight, &packed).is_none());
    assert!(relu_block(&inputs.fixed([0, 8, 4, 4]), &weight, &packed).is_none());
    assert!(relu_block(&inputs.fixed([2, 7, 4, 4]), &weight, &packed).is_none());
    assert!(relu_block(&x, &inputs.fixed([8, 8, 3, 2]), &packed).is_none());
    assert!(max_pool(&x, Window::new([5, 1], [1, 1], [0, 0])).is_none());
    assert!(max_pool(&x, Window::new([1, 1], [0, 1], [0, 0])).is_none());
    assert!(Epilogue { residual: Some(weight), ..Epilogue::default() }.apply(&x).is_none());
}
