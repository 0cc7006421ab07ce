//! Dropout that a seed reproduces.

use burn::module::{Flag, Module, Param};
use burn::tensor::{Device, Distribution, Tensor, TensorData};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Init;

/// Zeroes a random share of its input in training, and scales the rest to keep the mean.
///
/// On the CPU the mask is drawn from the layer's seed and a checksum of the batch. The layer thus
/// has no state, and a run gives the same result on any thread and after it resumes from a
/// checkpoint.
#[derive(Module, Debug)]
pub struct Dropout {
    probability: f64,
    seed: u64,
    training: Param<Flag>,
}

impl Dropout {
    /// Drops each value with `probability`, which lies in `0..1`.
    pub fn new(probability: f64, init: &mut Init) -> Self {
        Self { probability, seed: init.seed(), training: Param::from_bool(true) }
    }

    /// Returns `x` itself outside training and when the layer is frozen.
    pub fn forward<const D: usize>(&self, x: Tensor<D>) -> Tensor<D> {
        let device = x.device();
        if !device.is_autodiff() || !self.training.is_enabled() || self.probability == 0.0 {
            return x;
        }
        let kept = 1.0 - self.probability;
        let mask = if device.clone().without_autodiff() == Device::flex() {
            let checksum = x.to_data().iter::<f32>().fold(self.seed, |sum, value| {
                (sum ^ u64::from(value.to_bits())).wrapping_mul(0x0100_0000_01b3)
            });
            let mut rng = ChaCha8Rng::seed_from_u64(checksum);
            let mask: Vec<f32> =
                (0..x.shape().num_elements()).map(|_| f32::from(rng.random_bool(kept))).collect();
            Tensor::from_data(TensorData::new(mask, x.shape()), &device)
        } else {
            x.random_like(Distribution::Bernoulli(kept))
        };
        let factors = (mask / kept).cast(x.dtype());
        x * factors
    }
}
