//! Outlining each cell of an image, whatever its scale and however the cells touch.
//!
//! A network marks the pixels of cells, and how deep in its cell each lies. The deep parts are the
//! cells' cores, and every other pixel of a cell climbs the depth to its core, as in Omnipose
//! (Cutler et al. 2022). A core runs the whole length of its cell, so long cells stay whole.
//!
//! A [`CellRecipe`] makes a [`CellLearner`], which fits a [`CellSegmenter`]. One is bundled.
//!
//! ```
//! use bactolens_models::cells::CellSegmenter;
//! use bactolens_sim::cells::{Field, Settings};
//!
//! let field = Field::new(&Settings { cells: 40, ..Settings::default() }, 1)?;
//! let cells = CellSegmenter::bundled().find(field.image.mapv(f32::from).view(), None)?;
//! assert!(cells.count.abs_diff(field.cells.len()) <= 4);
//! # Ok::<(), bactolens_core::Error>(())
//! ```

mod debris;
mod depth;
mod error;
mod input;
mod labels;
mod learner;
mod lesson;
mod recipe;
mod scale;
mod segmenter;
mod waists;

pub use error::CellError;
pub use learner::{CellLearner, LabelledImage};
pub use recipe::{CellRecipe, Start};
pub use scale::Scale;
pub use segmenter::{CellSegmenter, Cells};

/// The width of a cell in the network's pixels. Images are resampled to it.
const WIDTH: f32 = 9.0;

/// The network's maps. All but the last are log odds.
const MAPS: [&str; 4] = ["inside", "depth", "fit", "size"];
/// Whether a pixel is in a cell.
const INSIDE: usize = 0;
/// From 0 at a cell's wall to 1 near its middle line.
const DEPTH: usize = 1;
/// Whether it is in a cell that is about [`WIDTH`] wide.
const FIT: usize = 2;
/// The logarithm of the cells' width over [`WIDTH`].
const SIZE: usize = 3;
