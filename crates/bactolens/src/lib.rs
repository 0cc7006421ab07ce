//! Identify and count bacteria from images.

pub use bactolens_core as core;
pub use bactolens_sim as sim;
