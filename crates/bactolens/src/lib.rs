//! Identify and count bacteria from images.

pub use bactolens_core as core;
pub use bactolens_models as models;
pub use bactolens_io as io;
pub use bactolens_sim as sim;
