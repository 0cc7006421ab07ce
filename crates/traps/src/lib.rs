//! Finds, stabilises and measures the traps of a mother machine.
//!
//! [`survey`] finds the traps of one position and follows the chip's drift. The [`Survey`] then
//! cuts each trap out of each frame, closed end up, and measures how far its cells reach.
//!
//! ```
//! use bactolens_core::{MemoryStack, Silent};
//! use bactolens_traps::{Opening, Settings, survey};
//!
//! // Bright traps, 20 px apart, that open on a main channel at row 110.
//! let chip = ndarray::Array5::from_shape_fn((1, 1, 1, 140, 160), |(_, _, _, y, x)| {
//!     let in_trap = (30..110).contains(&y) && (7..13).contains(&(x % 20));
//!     if in_trap || (110..120).contains(&y) { 200u8 } else { 40 }
//! });
//! let found = survey(&MemoryStack::new(chip), &Settings::default(), &Silent)?;
//! assert_eq!((found.traps.len(), found.traps[0].opening), (8, Opening::Bottom));
//! # Ok::<(), bactolens_traps::Error>(())
//! ```

mod cut;
mod drift;
mod error;
mod growth;
mod layout;
mod movie;
mod pitch;
mod quality;
mod rates;
mod settings;
mod stains;
mod survey;
mod tracker;
mod view;

pub use cut::Cut;
pub use error::Error;
pub use growth::{Growth, cell_rows, column};
pub use movie::trap_movie;
pub use quality::quality;
pub use rates::{Basis, Elongation, Interval, Ratio, Step, ratios};
pub use settings::{Contrast, Opening, Settings};
pub use stains::{Label, LabelledTrap, Labelling, StainError, StainTable, Stains};
pub use survey::{Frame, Survey, Trap, survey};
pub use tracker::Tracker;
