//! Why a mask recipe cannot be used, or an image cannot be segmented.

use bactolens_imaging::augment::AugmentationError;
use bactolens_imaging::resize::ResizeError;

use crate::training::SettingError;

/// A problem with a recipe or with the images given to it.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum MaskError {
    #[error(transparent)]
    Setting(#[from] SettingError),
    #[error(transparent)]
    Augmentation(#[from] AugmentationError),
    #[error("the {0} masks hold no object that passes the recipe's filter; expected some")]
    NoObjects(usize),
    #[error("the {0} masks have no background; expected 0 there, and any other value on objects")]
    NoBackground(usize),
    /// `name` is that of the [`MaskedImage`](super::MaskedImage).
    #[error("{name} {problem}")]
    Training { name: String, problem: ImageProblem },
    #[error("the image {0}")]
    Image(#[from] ImageProblem),
}

/// Why one image cannot be brought to a model's scale. Sizes are rows and columns.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum ImageProblem {
    #[error("has the size {image:?}, but its mask has {mask:?}")]
    MaskSize { image: (usize, usize), mask: (usize, usize) },
    #[error("holds a pixel that is not a finite number")]
    NotFinite,
    #[error("has the size {0:?}; expected one upright trap, which is longer than it is wide")]
    NotATrap((usize, usize)),
    #[error(
        "has the size {size:?} and would have to be scaled by {zoom:.3} to match the model; \
         expected a scale from 1/{most} to {most} that gives at most {pixels} pixels, so check \
         its pixel size"
    )]
    Zoom { size: (usize, usize), zoom: f64, most: f64, pixels: usize },
    #[error("cannot be resampled: {0}")]
    Resize(#[from] ResizeError),
}
