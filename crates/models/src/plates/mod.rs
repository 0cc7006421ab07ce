//! Finding the colonies in a photo of an agar plate.
//!
//! One small network reads the dish at three scales, and marks each colony's centre, radius and
//! pixels. Weights for it are bundled, and a [`PlateRecipe`] trains them further.
//!
//! ```
//! use bactolens_models::plates::{ColonyFinder, Settings};
//!
//! // A dark dish with two pale colonies that touch.
//! let photo = ndarray::Array2::from_shape_fn((1000, 1000), |(row, col)| {
//!     let from = |x: f64, y: f64| (col as f64 - x).hypot(row as f64 - y);
//!     let colony = from(400.0, 300.0).min(from(418.0, 300.0)) < 12.0;
//!     if colony { 200_u8 } else if from(500.0, 500.0) < 470.0 { 80 } else { 20 }
//! });
//! let plate = ColonyFinder::bundled().find(&[photo.into()], &Settings::default())?;
//! assert_eq!(plate.colonies.len(), 2);
//! # Ok::<(), bactolens_core::Error>(())
//! ```

mod error;
mod finder;
mod input;
mod marked;
mod recipe;
mod scene;

pub use error::PlateError;
pub use finder::{ColonyFinder, Settings};
pub use marked::{MarkedPlate, Tile};
pub use recipe::PlateRecipe;
pub use scene::{SCALES, scale_for};
