//! The one-file Bactolens model: safetensors with a versioned JSON header and a checksum.
//!
//! A [`ModelFile`] holds typed [sections](Section) and named tensors. Each part of a model adds
//! its own through [`Stored`], so a wrapper saves what it wraps and then itself.
//!
//! ```
//! use bactolens_store::{Classes, ModelFile, SampleKind};
//!
//! let mut file = ModelFile::new(SampleKind::Features);
//! file.put(&Classes(vec!["rod".into(), "coccus".into()]))?;
//! file.put_tensor("head", "bias", ndarray::array![0.5, -0.5].into_dyn())?;
//! let folder = tempfile::tempdir()?;
//! file.write(folder.path().join("shapes.safetensors"))?;
//!
//! let file = ModelFile::open(folder.path().join("shapes.safetensors"))?;
//! assert_eq!(file.get::<Classes>()?.0, ["rod", "coccus"]);
//! assert_eq!(file.tensor("head", "bias", &[2])?[[1]], -0.5);
//! # Ok::<(), bactolens_core::Error>(())
//! ```

mod encoding;
mod error;
mod file;
mod sections;

pub use encoding::FORMAT;
pub use error::{Cause, StoreError};
pub use file::{ModelFile, Stored};
pub use sections::{Classes, Provenance, SampleKind, Section};
