//! Seeded initial values of parameters.

use burn::module::{Param, ParamId};
use burn::tensor::{Device, Tensor, TensorData};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// Makes the parameters of a network from one seed.
///
/// Each parameter gets a generator of its own and draws its values when first used, so they depend
/// on neither the device nor other threads, and cost nothing if weights are loaded over them.
#[derive(Debug)]
pub struct Init {
    seeds: ChaCha8Rng,
    device: Device,
}

impl Init {
    /// Parameters will live on `device`.
    pub fn new(seed: u64, device: &Device) -> Self {
        Self { seeds: ChaCha8Rng::seed_from_u64(seed), device: device.clone() }
    }

    /// The device of the parameters.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// A parameter filled with `value`.
    pub fn constant<const D: usize>(&mut self, shape: [usize; D], value: f32) -> Param<Tensor<D>> {
        self.parameter(shape, move |_| value)
    }

    /// A parameter drawn from a normal distribution with mean zero.
    pub fn normal<const D: usize>(&mut self, shape: [usize; D], std: f32) -> Param<Tensor<D>> {
        self.parameter(shape, move |rng| std * rng.sample::<f32, _>(StandardNormal))
    }

    /// A parameter drawn evenly from `-bound..bound`.
    pub fn uniform<const D: usize>(&mut self, shape: [usize; D], bound: f32) -> Param<Tensor<D>> {
        self.parameter(shape, move |rng| bound * (2.0 * rng.random::<f32>() - 1.0))
    }

    pub(super) fn seed(&mut self) -> u64 {
        self.seeds.random()
    }

    fn parameter<const D: usize>(
        &mut self,
        shape: [usize; D],
        draw: impl Fn(&mut ChaCha8Rng) -> f32 + Send + Sync + 'static,
    ) -> Param<Tensor<D>> {
        let seed = self.seed();
        let create = move |device: &Device, require_grad| {
            let mut rng = ChaCha8Rng::seed_from_u64(seed);
            let values: Vec<f32> =
                (0..shape.iter().product()).map(|_: usize| draw(&mut rng)).collect();
            Tensor::from_data(TensorData::new(values, shape), device).set_require_grad(require_grad)
        };
        Param::uninitialized(ParamId::new(), create, self.device.clone(), true, shape.into())
    }
}
