//! Filters, warps, sub-pixel registration and augmentation.
//!
//! Images are arrays (row, column). The centre of the first pixel is at x = 0, y = 0.
//!
//! ```
//! use bactolens_imaging::{Correlator, Point, Window, gaussian_blur};
//! use ndarray::Array2;
//!
//! let specks = Array2::from_shape_fn((96, 96), |(y, x)| ((x * x * 7 + y * y * 13 + x * y) % 251) as f32);
//! let image = gaussian_blur(specks.view(), 1.5);
//! let moved = Window::upright(Point { x: -5.0, y: 3.0 }, 96, 96).sample::<f32, f32>(image.view());
//!
//! let correlator = Correlator::new(96, 96);
//! let (before, after) = (correlator.spectrum(image.view()), correlator.spectrum(moved.view()));
//! let shift = correlator.whitened(&before, &after).peaks()[0].shift;
//! assert!((shift.cols - 5.0).abs() < 0.2 && (shift.rows + 3.0).abs() < 0.2);
//! ```

pub mod augment;
mod bin;
mod correlation;
mod filter;
mod geometry;
mod lean;
pub mod profile;
pub mod resize;
mod window;

pub use bin::bin;
pub use correlation::{Correlation, Correlator, Peak, Spectrum};
pub use filter::{gaussian_blur, gradients};
pub use geometry::{Point, Shift};
pub use lean::{LeanSearch, lean};
pub use window::Window;

/// Runs `work` compiled for the widest vector instructions that this processor has.
///
/// Only inlined code gains, so mark the closure and what it calls `#[inline(always)]`.
#[inline(always)]
pub fn simd<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}
