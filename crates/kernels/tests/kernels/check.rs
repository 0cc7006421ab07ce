//! Seeded inputs, and the comparison of two ways to compute the same thing.

use bactolens_kernels::InstructionSet;
use burn::tensor::{Device, Tensor, TensorData};
use proptest::test_runner::{Config, RngSeed};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub fn cases(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..Config::default()
    }
}

/// Makes the same inputs for each way, and keeps them to read their gradients.
pub struct Inputs {
    rng: ChaCha8Rng,
    device: Device,
    leaves: Vec<Tensor<1>>,
}

impl Inputs {
    pub fn new(device: &Device) -> Self {
        Self { rng: ChaCha8Rng::seed_from_u64(7), device: device.clone(), leaves: Vec::new() }
    }

    /// Values between −1 and 1 that get no gradient.
    pub fn fixed<const D: usize>(&mut self, shape: [usize; D]) -> Tensor<D> {
        let values: Vec<f32> =
            (0..shape.iter().product()).map(|_: usize| self.rng.random_range(-1.0..1.0)).collect();
        Tensor::from_data(TensorData::new(values, shape), &self.device)
    }

    /// Values between −1 and 1 whose gradient is compared.
    pub fn learned<const D: usize>(&mut self, shape: [usize; D]) -> Tensor<D> {
        let leaf = self.fixed([shape.iter().product()]).set_require_grad(self.device.is_autodiff());
        self.leaves.push(leaf.clone());
        leaf.reshape(shape)
    }
}

pub fn values<const D: usize>(tensor: &Tensor<D>) -> Vec<f32> {
    tensor.to_data().iter().collect()
}

/// The result's shape, then its values and the gradient of each input.
pub fn evaluate<const D: usize>(
    device: &Device,
    compute: impl Fn(&mut Inputs) -> Tensor<D>,
) -> ([usize; D], Vec<Vec<f32>>) {
    let mut inputs = Inputs::new(device);
    let output = compute(&mut inputs);
    let mut results = vec![values(&output)];
    if device.is_autodiff() {
        let gradients = (output.clone() * inputs.fixed(output.dims())).sum().backward();
        results.extend(
            inputs
                .leaves
                .iter()
                .map(|leaf| values(&leaf.grad(&gradients).expect("every input counts"))),
        );
    }
    (output.dims(), results)
}

/// Within 2e-4 of the largest expected value, or of one.
pub fn assert_close(found: &[f32], expected: &[f32], what: &str) {
    let tolerance = 2e-4 * expected.iter().fold(1.0_f32, |most, value| most.max(value.abs()));
    assert_eq!(found.len(), expected.len(), "{what}");
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance,
            "{what}: {found} at {index}, expected {expected}"
        );
    }
}

/// `compute(inputs, true)` uses the kernels, and `compute(inputs, false)` Burn's operations.
pub fn assert_agree_on<const D: usize>(
    device: &Device,
    compute: impl Fn(&mut Inputs, bool) -> Tensor<D>,
) {
    let (shape, expected) = evaluate(device, |inputs| compute(inputs, false));
    for set in InstructionSet::available() {
        let found = set.scope(|| evaluate(device, |inputs| compute(inputs, true)));
        assert_eq!((found.0, found.1.len()), (shape, expected.len()));
        for (index, (found, expected)) in found.1.iter().zip(&expected).enumerate() {
            assert_close(
                found,
                expected,
                &format!("result {index} with {} on {device:?}", set.name()),
            );
        }
    }
}

/// The same in inference and in training.
pub fn assert_agree<const D: usize>(compute: impl Fn(&mut Inputs, bool) -> Tensor<D>) {
    assert_agree_on(&Device::flex(), &compute);
    assert_agree_on(&Device::flex().autodiff(), &compute);
}
