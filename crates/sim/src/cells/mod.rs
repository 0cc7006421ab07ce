//! Cells on a slide, alone, in clusters and in monolayers, under six kinds of microscopy.
//!
//! The [`Settings`] say what a user would know. The seed draws all else from wide ranges: the cells'
//! length and packing, how they stain, the optics and the dirt.
//!
//! ```
//! use bactolens_sim::cells::{Field, Imaging, Settings};
//!
//! let field = Field::new(&Settings { imaging: Imaging::Phase, ..Settings::default() }, 7)?;
//! assert_eq!(field.labels.0.iter().max(), Some(&(field.cells.len() as u32)));
//! # Ok::<(), bactolens_sim::chip::SettingsError>(())
//! ```

mod debris;
mod field;
mod fluorescence;
mod layout;
mod raster;
mod settings;
mod texture;
mod transmitted;

pub use field::{Cell, Field};
pub use settings::{Imaging, Settings, Shape};
