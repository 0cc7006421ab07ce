//! Classifiers of spectra, and of any other rows of features: a search among the classical learners,
//! or a network.
//!
//! ```
//! use std::sync::Arc;
//!
//! use bactolens_core::{Bands, Dataset, Learner, Silent, Spectrum};
//! use bactolens_models::DeviceChoice;
//! use bactolens_models::spectra::{SpectrumLearner, SpectrumRecipe};
//!
//! let bands = Arc::new(Bands::At(vec![450.0, 650.0]));
//! let spectrum = |red: f32| Spectrum { values: ndarray::array![0.2, red], bands: bands.clone() };
//! let spectra = [0.21, 0.6, 0.25, 0.64].map(spectrum).to_vec();
//! let data = Dataset::new(spectra, &["grey", "red", "grey", "red"], &["May", "May", "June", "June"])?;
//! let learner = SpectrumLearner::new(SpectrumRecipe::default(), &DeviceChoice::Cpu.open()?)?;
//! assert_eq!(learner.fit(&data, &Silent)?.answer(&vec![spectrum(0.62)])?[0].best, 1);
//! # Ok::<(), bactolens_core::Error>(())
//! ```

mod classifier;
mod learner;
mod network;
mod recipe;

pub use classifier::SpectrumClassifier;
pub use learner::SpectrumLearner;
pub use recipe::{Method, NetworkRecipe, SpectrumRecipe};
