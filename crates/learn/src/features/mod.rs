//! Learners of features: spectra, colony measurements, or any other rows of numbers.

mod axes;
mod classifier;
mod committee;
mod error;
mod forest;
mod gaussians;
mod labelled;
mod lbfgs;
mod linear;
mod logistic;
mod model;
mod normalise;
mod preparation;
mod search;
mod step;
mod svm;
mod tensors;

pub use classifier::FeatureClassifier;
pub use committee::{Committee, Member, Pipeline};
pub use error::FeatureError;
pub use forest::Forest;
pub use gaussians::{Discriminant, Familiarity};
pub use labelled::stack;
pub use logistic::Logistic;
pub use model::Model;
pub use preparation::{Preparation, Transform};
pub use search::Search;
pub use step::Step;
pub use svm::{Kernel, Scheme, Svm};
