//! Reflectance and the spectral signatures of colonies, after Turra, Arrigoni and Signoroni (2017).
//!
//! A cube is never copied: it is read a row at a time, and only a few numbers per pixel are kept.
//!
//! ```
//! use bactolens_core::MemoryCube;
//! use bactolens_spectral::{Plate, Reflectance, Settings, White};
//! use ndarray::Array3;
//!
//! let nm: Vec<f64> = (0..36).map(|band| 430.0 + 10.0 * f64::from(band)).collect();
//! let scan = |rows, count: &dyn Fn((usize, usize, usize)) -> u16| {
//!     MemoryCube::new(Array3::from_shape_fn((rows, 36, 40), count), Some(nm.clone()))
//! };
//! let is_colony = |row: usize, col: usize| row.abs_diff(15).pow(2) + col.abs_diff(22).pow(2) < 36;
//! let cube = scan(30, &|(row, band, col)| if is_colony(row, col) { 1100 } else { 200 + 9 * band as u16 });
//! let (white, dark) = (scan(1, &|_| 2100), scan(1, &|_| 100));
//! let reflectance = Reflectance::new(&cube, White::Scan(&white), Some(&dark))?;
//! let plate = Plate::new(&reflectance, &Settings::default())?;
//! assert!((plate.colonies[0].signature.values[9] - 0.5).abs() < 1e-4);
//! # Ok::<(), bactolens_spectral::SpectralError>(())
//! ```

mod colonies;
mod dish;
mod error;
mod foreground;
mod hull;
mod necks;
mod overview;
mod plate;
mod reader;
mod reflectance;
mod settings;
mod signatures;
mod tint;

pub use error::SpectralError;
pub use plate::{Colony, Plate};
pub use reflectance::{Reflectance, White};
pub use settings::Settings;

/// At most `count` of the numbers below `length`, evenly spread.
fn spread(length: usize, count: usize) -> impl Iterator<Item = usize> + Clone {
    let count = count.min(length);
    (0..count).map(move |place| (2 * place + 1) * length / (2 * count))
}
