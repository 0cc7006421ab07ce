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

pub mod cells;
pub mod clusters;
mod context;
mod convert;
mod error;
pub mod hyperspectral;
mod learning;
pub mod masks;
pub mod metrics;
pub mod mother_machine;
pub mod photos;
pub mod plates;
mod recipe;
mod run;
mod study;

pub use bactolens_core as core;
pub use bactolens_imaging as imaging;
pub use bactolens_io as io;
pub use bactolens_learn as learn;
pub use bactolens_models as models;
pub use bactolens_morphology as morphology;
pub use bactolens_report as report;
pub use bactolens_segment as segment;
pub use bactolens_sim as sim;
pub use bactolens_spectral as spectral;
pub use bactolens_store as store;
pub use bactolens_traps as traps;
pub use context::Context;
pub use convert::{ConvertOptions, convert, convert_with};
pub use error::Error;
pub use learning::{
    Data, Reading, SplitBy, cross_validate, evaluate, export, predict, predict_with, train,
};
pub use recipe::Recipe;
pub use run::{Failure, Only, Outcome};
pub use study::Study;
