//! Seeded simulators of bacteria that return their ground truth.
//!
//! A simulated experiment is a [`Source`](bactolens_core::Source), so it stands wherever a
//! microscope file would.
//!
//! ```
//! use bactolens_core::{PlaneIndex, Source};
//! use bactolens_sim::chip::{Experiment, Settings};
//!
//! let experiment = Experiment::new(Settings { traps: 6, ..Settings::default() }, 7)?;
//! let frame = experiment.position(0)?.plane(PlaneIndex::new(35, 0))?;
//! assert_eq!(frame.dim(), (1000, 400));
//! for trap in experiment.truth(0)?.traps {
//!     println!("{} grew to {:.0} px", trap.label, trap.extent_px[35]);
//! }
//! # Ok::<(), bactolens_core::Error>(())
//! ```

mod camera;
pub mod cells;
pub mod chip;
pub mod colonies;
pub mod cube;
pub mod plate;
mod random;
