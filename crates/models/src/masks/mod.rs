//! Telling cells from background, pixel by pixel, after section 4.9 of Hallström et al. (2025).
//!
//! A [`MaskRecipe`] makes a [`MaskLearner`], which fits a [`MaskSegmenter`] to images and their
//! masks. One for the traps of a mother machine in phase contrast is bundled.
//!
//! ```
//! use bactolens_core::Segmenter;
//! use bactolens_models::masks::MaskSegmenter;
//!
//! // A bright trap in a dark chip, with a darker cell from row 20 to row 60.
//! let crop = ndarray::Array2::from_shape_fn((120, 24), |(row, col)| match (row, col) {
//!     (20..60, 8..16) => 90.0,
//!     (_, 6..18) => 200.0,
//!     _ => 40.0,
//! });
//! let mask = MaskSegmenter::phase().segment(crop.view())?;
//! assert!(mask.0[[40, 12]] && !mask.0[[90, 12]]);
//! # Ok::<(), bactolens_core::Error>(())
//! ```

mod builtin;
mod error;
mod examples;
mod filter;
mod learner;
mod recipe;
mod scale;
mod segmenter;

pub use error::{ImageProblem, MaskError};
pub use filter::Filter;
pub use learner::{MaskLearner, MaskedImage};
pub use recipe::{MaskRecipe, Member, Subject};
pub use segmenter::MaskSegmenter;

pub use crate::dense::Lighting;
