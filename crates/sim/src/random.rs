//! Independent streams of random numbers from one seed.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// A seed from which others branch, so that no draw depends on what was drawn elsewhere.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seed(pub u64);

impl Seed {
    /// The seed of one numbered part, mixed as in SplitMix64.
    pub fn branch(self, index: usize) -> Self {
        let mix = |z: u64| {
            let z = z.wrapping_add(0x9e37_79b9_7f4a_7c15);
            let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
            z ^ (z >> 31)
        };
        Self(mix(mix(self.0) ^ index as u64))
    }

    /// The seed of one named part.
    pub fn named(self, name: &str) -> Self {
        name.bytes().fold(self, |seed, byte| seed.branch(byte.into()))
    }

    pub fn stream(self) -> ChaCha8Rng {
        ChaCha8Rng::seed_from_u64(self.0)
    }
}

/// The distributions that the simulators draw from.
pub(crate) trait Draw: RngExt {
    /// Normal about 0, cut at three standard deviations so that nothing absurd is ever drawn.
    fn normal(&mut self, deviation: f32) -> f32 {
        deviation * self.sample::<f32, _>(StandardNormal).clamp(-3.0, 3.0)
    }

    /// Log-normal about 1, with roughly this coefficient of variation.
    fn factor(&mut self, variation: f32) -> f32 {
        self.normal(variation).exp()
    }

    /// Uniform between `-limit` and `limit`.
    fn within(&mut self, limit: f32) -> f32 {
        limit * self.random_range(-1.0..1.0)
    }

    /// From `low` to `high`, evenly on a logarithmic scale.
    fn scale(&mut self, low: f32, high: f32) -> f32 {
        low * (high / low).powf(self.random())
    }

    /// One of some choices, each as often as its weight says.
    fn weighted<T: Copy>(&mut self, choices: &[(T, usize)]) -> T {
        let all = choices.iter().flat_map(|&(choice, weight)| std::iter::repeat_n(choice, weight));
        let all: Vec<T> = all.collect();
        all[self.random_range(0..all.len())]
    }

    /// Uniform from `low` to `high`.
    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.random::<f32>()
    }

    /// `value` with this probability, and otherwise 0.
    fn sometimes(&mut self, probability: f64, value: impl FnOnce(&mut Self) -> f32) -> f32 {
        if self.random_bool(probability) { value(self) } else { 0.0 }
    }
}

impl Draw for ChaCha8Rng {}
