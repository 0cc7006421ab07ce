//! Plates of blood agar under a line-scanning hyperspectral camera, after Turra et al. (2017).
//!
//! A [`Plate`] is fixed by its [`Settings`] and a seed. Its scans are drawn as they are read. The
//! spectra are invented: they are as smooth, and as much alike, as those of real colonies.
//!
//! ```
//! use bactolens_core::Cube;
//! use bactolens_sim::cube::{Plate, Settings};
//!
//! let plate = Plate::new(&Settings { rows: 150, cols: 160, colonies: 9, ..Settings::default() }, 1)?;
//! assert_eq!((plate.scan().info().rows, plate.white().info().cols), (150, 160));
//! assert_eq!(plate.colonies().len(), 9);
//! # Ok::<(), bactolens_core::Error>(())
//! ```

mod plate;
mod scan;
mod spectra;

pub use plate::{ColonyTruth, Plate, Settings};
pub use scan::{DESCRIPTION, Scan};
pub use spectra::Species;
