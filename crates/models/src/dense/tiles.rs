//! Training examples that are drawn afresh at each use.

use std::fmt::Debug;

use bactolens_core::Result;
use rand_chacha::ChaCha8Rng;

use crate::training::{Example, Examples, Fingerprint};

/// Examples that a function makes from their number and a generator, on any thread.
pub struct Tiles<F> {
    count: usize,
    digest: [u8; 32],
    draw: F,
}

impl<F: Fn(usize, &mut ChaCha8Rng) -> Result<Example> + Sync> Tiles<F> {
    /// An epoch of `count` tiles. A run knows its own checkpoint by `identity`, whose `Debug` form
    /// must differ whenever the tiles do.
    pub fn new(count: usize, identity: &impl Debug, draw: F) -> Self {
        let mut digest = Fingerprint::default();
        digest.value(&(count, identity));
        Self { count, digest: digest.finish(), draw }
    }
}

impl<F: Fn(usize, &mut ChaCha8Rng) -> Result<Example> + Sync> Examples for Tiles<F> {
    fn count(&self) -> usize {
        self.count
    }

    fn example(&self, index: usize, rng: &mut ChaCha8Rng) -> Result<Example> {
        (self.draw)(index, rng)
    }

    fn vary(&self) -> bool {
        true
    }

    fn fingerprint(&self) -> [u8; 32] {
        self.digest
    }
}
