//! Telling one run from another.

use std::fmt::Debug;

use ndarray::{ArrayView, Dimension};
use sha2::{Digest, Sha256};

/// The SHA-256 of a sequence of settings and arrays.
#[derive(Default)]
pub(crate) struct Fingerprint(Sha256);

impl Fingerprint {
    /// Adds a small value, whose `Debug` form must show all of it.
    pub(crate) fn value(&mut self, value: &impl Debug) {
        self.0.update(format!("{value:?};"));
    }

    pub(crate) fn array<T: bytemuck::NoUninit, D: Dimension>(&mut self, array: ArrayView<T, D>) {
        self.value(&array.shape());
        let array = array.as_standard_layout();
        self.0.update(bytemuck::cast_slice::<T, u8>(array.as_slice().expect("standard layout")));
    }

    pub(crate) fn finish(self) -> [u8; 32] {
        self.0.finalize().into()
    }
}
