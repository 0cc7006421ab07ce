//! Identify and count bacteria from images.
//!
//! This crate re-exports the others and joins them into pipelines, one for each command of the
//! `bactolens` binary. A pipeline reads files and writes tables and a report. To work on arrays,
//! use the crates themselves.
//!
//! ```
//! use bactolens::mother_machine::{Simulation, find_traps};
//! use bactolens::{Context, sim, traps};
//!
//! let folder = tempfile::tempdir()?;
//! let (raw, out, context) = (folder.path().join("raw"), folder.path().join("out"), Context::default());
//! let chip = sim::chip::Settings { traps: 6, frames: 3, ..Default::default() };
//! Simulation { chip, ..Simulation::default() }.write(&raw, &context)?;
//! let outcome = find_traps(&[raw.join("images")], &traps::Settings::default(), &out, &context)?;
//! assert!(outcome.failures.is_empty());
//! assert_eq!(std::fs::read_to_string(out.join("traps.csv"))?.lines().count(), 1 + 6);
//! # Ok::<(), bactolens::core::Error>(())
//! ```
//!
//! # Features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `traps` | yes | Mother machines: traps, labels from stains, growth rates |
//! | `spectral` | yes | Signatures from hyperspectral cubes |
//! | `morphology` | yes | The shape and complexity of colonies |
//! | `models` | yes | Those three, Burn, and all that needs it: plates, cells, training, predicting, studies |
//! | `nd2`, `czi`, `zarr` | yes | These file formats |
//! | `wgpu`, `cuda` | no | `models` on graphics cards |

// The code that pipelines share has parts that only some of them need.
#![cfg_attr(not(feature = "models"), allow(dead_code, unused_imports))]

#[cfg(feature = "models")]
pub mod cells;
#[cfg(feature = "models")]
pub mod clusters;
mod context;
mod convert;
mod error;
#[cfg(feature = "spectral")]
pub mod hyperspectral;
#[cfg(feature = "models")]
mod learning;
#[cfg(feature = "models")]
pub mod masks;
#[cfg(feature = "morphology")]
pub mod metrics;
#[cfg(feature = "traps")]
pub mod mother_machine;
#[cfg(feature = "models")]
pub mod photos;
mod picture;
#[cfg(feature = "models")]
pub mod plates;
#[cfg(feature = "models")]
mod recipe;
mod run;
#[cfg(feature = "models")]
mod study;

pub use bactolens_core as core;
pub use bactolens_imaging as imaging;
pub use bactolens_io as io;
pub use bactolens_learn as learn;
#[cfg(feature = "models")]
pub use bactolens_models as models;
#[cfg(feature = "morphology")]
pub use bactolens_morphology as morphology;
pub use bactolens_report as report;
pub use bactolens_segment as segment;
pub use bactolens_sim as sim;
#[cfg(feature = "spectral")]
pub use bactolens_spectral as spectral;
pub use bactolens_store as store;
#[cfg(feature = "traps")]
pub use bactolens_traps as traps;
pub use context::Context;
pub use convert::{ConvertOptions, convert, convert_with};
pub use error::Error;
#[cfg(feature = "models")]
pub use learning::{
    Data, Reading, SplitBy, cross_validate, evaluate, export, predict, predict_with, train,
};
#[cfg(feature = "models")]
pub use recipe::Recipe;
pub use run::{Failure, Only, Outcome};
#[cfg(feature = "models")]
pub use study::Study;
