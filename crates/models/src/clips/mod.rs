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
mod input;
mod learner;
mod reader;
mod recipe;
mod sampling;
mod scale;
mod stream;

pub use classifier::ClipClassifier;
pub use error::{ClipError, TrapProblem};
pub use input::Input;
pub use learner::ClipLearner;
pub use recipe::{ClipRecipe, Clips, Combine};
pub use scale::Resampling;
pub use stream::TrapStream;
