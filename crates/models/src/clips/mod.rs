//! Telling species from the movie of a mother-machine trap, after Hallström et al. (2025).
//!
//! A [`ClipRecipe`] makes a [`ClipLearner`], which fits a [`ClipClassifier`].
//!
//! ```no_run
//! use bactolens_core::{Classifier, Dataset, Learner, Silent, TrapMovie};
//! use bactolens_models::DeviceChoice;
//! use bactolens_models::clips::{ClipLearner, ClipRecipe};
//!
//! # fn run(labelled: Dataset<TrapMovie>, new: Vec<TrapMovie>) -> bactolens_core::Result<()> {
//! let mut recipe = ClipRecipe::default();
//! recipe.training.seed = 7;
//! let learner = ClipLearner::new(recipe, &DeviceChoice::Auto.open()?)?;
//! let classifier = learner.fit(&labelled, &Silent)?;
//! for prediction in classifier.predict(&new)? {
//!     println!("{}", classifier.classes()[prediction.best()]);
//! }
//! # Ok(())
//! # }
//! ```

mod appearance;
mod builtin;
mod classifier;
mod error;
mod examples;
mod familiarity;
mod learner;
mod reader;
mod recipe;
mod sampling;
mod scale;
mod stream;

use ndarray::{Array3, ArrayD, Axis};

pub use classifier::ClipClassifier;
pub use error::{ClipError, TrapProblem};
pub use learner::ClipLearner;
pub use recipe::{ClipRecipe, Clips};
pub use scale::Resampling;
pub use stream::TrapStream;

use crate::Architecture;

/// A clip (time, row, column) from 0 to 1 as one input: in the units of the network's published
/// weights, and with the one frame as the channel for an image network.
fn network_input(mut clip: Array3<f32>, network: Architecture) -> ArrayD<f32> {
    let normalisation = network.normalisation(1);
    let (mean, gain) = (normalisation.mean[0], 1.0 / normalisation.std[0]);
    clip.mapv_inplace(|value| (value - mean) * gain);
    if network.axes() == 3 { clip.insert_axis(Axis(0)).into_dyn() } else { clip.into_dyn() }
}
