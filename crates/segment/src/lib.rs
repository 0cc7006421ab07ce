//! Connected components, exact distances, peaks and the watershed.
//!
//! Images are (row, column), in any memory order. Together these split objects that touch:
//!
//! ```
//! use bactolens_core::{Labels, Mask};
//! use bactolens_segment::{Connectivity, distance, objects, peaks, watershed};
//! use ndarray::Array2;
//!
//! let disc = |row: usize, col: usize, x| row.abs_diff(15).pow(2) + col.abs_diff(x).pow(2) < 100;
//! let mask = Mask(Array2::from_shape_fn((30, 50), |(r, c)| disc(r, c, 16) || disc(r, c, 33)));
//! let depth = distance(&mask);
//! let mut markers = Labels(Array2::zeros((30, 50)));
//! for (label, peak) in (1..).zip(peaks(depth.view(), 1.0)) {
//!     markers.0[[peak.row, peak.col]] = label;
//! }
//! let labels = watershed((-depth).view(), &markers, &mask, Connectivity::Four)?;
//! assert_eq!(objects(&labels).len(), 2);
//! # Ok::<(), bactolens_segment::SizeMismatch>(())
//! ```

pub mod cluster;
mod clusters;
mod components;
mod convex;
mod distance;
mod matching;
mod objects;
mod peaks;
pub mod plate;
mod queue;
mod sets;
mod threshold;
mod watershed;

pub use clusters::clusters;
pub use components::{Connectivity, components, fill_holes};
pub use convex::convex_chain;
pub use distance::distance;
pub use matching::Matches;
pub use objects::{Object, objects};
pub use peaks::{Peak, peaks};
pub use threshold::{isodata, otsu};
pub use watershed::{SizeMismatch, watershed};
