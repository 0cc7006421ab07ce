//! Classifiers of still images, such as photos of colonies: a classical learner on a frozen
//! network's features or on measurements, or a network that is trained.
//!
//! ```
//! use bactolens_core::{Dataset, Learner, Photo, Silent};
//! use bactolens_models::DeviceChoice;
//! use bactolens_models::photos::{PhotoLearner, PhotoRecipe};
//!
//! let disk = |shade: f32| Photo::new(ndarray::Array3::from_shape_fn((1, 64, 64), |(_, y, x)| {
//!     if (y as f32 - 32.0).hypot(x as f32 - 32.0) < 20.0 { shade } else { 0.9 }
//! }));
//! let photos = [0.1, 0.5, 0.15, 0.55].map(disk).to_vec();
//! let data = Dataset::new(photos, &["dark", "pale", "dark", "pale"], &["May", "May", "June", "June"])?;
//! let recipe = PhotoRecipe::builtin("photos-texture").expect("a built-in recipe");
//! let model = PhotoLearner::new(recipe, &DeviceChoice::Cpu.open()?)?.fit(&data, &Silent)?;
//! assert_eq!(model.answer(&vec![disk(0.52)])?[0].best, 1);
//! # Ok::<(), bactolens_core::Error>(())
//! ```

mod builtin;
mod classifier;
mod examples;
mod eye;
mod jitter;
mod learner;
mod measures;
mod network;
mod reading;
mod recipe;
mod rings;
mod setting;
mod view;

pub use classifier::PhotoClassifier;
pub use jitter::Jitter;
pub use learner::PhotoLearner;
pub use recipe::{FeatureMethod, Measure, Method, NetworkMethod, PhotoRecipe, Pretraining};
pub use setting::Doubt;
pub use view::{Frame, View, find_colony};
