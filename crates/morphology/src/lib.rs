//! Cutting out a colony, and the shape and complexity of colonies and cells.
//!
//! The metrics are those of Rattray et al. (2023), doi:10.1371/journal.pcbi.1011699. Images are
//! (row, column), lengths are in pixels, and the centre of the first pixel is at x = 0, y = 0.
//!
//! ```
//! use bactolens_core::Plane;
//! use bactolens_morphology::{Metrics, PhotoView, cut_out};
//! use ndarray::Array2;
//!
//! let grey = |(y, x): (usize, usize)| match (x as f64 - 160.0).hypot(y as f64 - 120.0) {
//!     ..70.0 => 60u8,
//!     _ => 200,
//! };
//! let planes = [Plane::from(Array2::from_shape_fn((240, 320), grey))];
//! let photo = PhotoView::new(&planes)?;
//! let shape = Metrics::of(&photo, &cut_out(&photo)?.patch)?.shape;
//! assert!((shape.mean_caliper_diameter - 140.0).abs() < 1.0 && shape.circularity > 0.99);
//! # Ok::<(), bactolens_morphology::MorphologyError>(())
//! ```

mod complexity;
mod contour;
mod convex;
mod cut_out;
mod error;
mod label_image;
mod metrics;
mod patch;
mod photo;
mod rod;
mod shape;
mod variation;

pub use complexity::Complexity;
pub use cut_out::{Colony, cut_out, refine};
pub use error::MorphologyError;
pub use label_image::{is_label_image, objects_in};
pub use metrics::{Metrics, describe};
pub use patch::{Patch, Run, patches};
pub use photo::PhotoView;
pub use rod::Rod;
pub use shape::Shape;
pub use variation::{Variation, correlation};
