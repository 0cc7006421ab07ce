//! From hyperspectral cubes to the signatures of colonies, and from those or from tables of spectra
//! to species.
//!
//! [`train`](crate::train), [`evaluate`](crate::evaluate) and [`predict`](crate::predict) take
//! cubes and tables alike.

#[cfg(feature = "models")]
mod dataset;
mod figures;
#[cfg(feature = "models")]
mod kind;
#[cfg(feature = "models")]
mod predict;
mod scan;
mod signatures;
mod simulate;

#[cfg(feature = "models")]
pub(crate) use dataset::holds_spectra;
#[cfg(feature = "models")]
pub use kind::read_spectra;
pub use scan::{CubeOptions, Scan};
pub use signatures::find_signatures;
pub use simulate::Simulation;
