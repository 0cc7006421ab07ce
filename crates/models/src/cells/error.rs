//! Why cells cannot be learnt from some images, or found in one.

use bactolens_imaging::resize::ResizeError;

use crate::training::SettingError;

/// A problem with a recipe or an image. Sizes are rows and columns.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum CellError {
    #[error(transparent)]
    Setting(#[from] SettingError),
    #[error("the {0} masks hold no cell; expected 0 on the background and a number on each cell")]
    NoCells(usize),
    #[error("the image has the size {image:?}, but its mask has {mask:?}")]
    MaskSize { image: (usize, usize), mask: (usize, usize) },
    #[error("the image holds a pixel that is not a finite number")]
    NotFinite,
    #[error(
        "the image has the size {size:?} and cells {width_px:.1} pixels wide, so it would be \
         enlarged to more than {most} pixels; cut it into pieces"
    )]
    TooLarge { size: (usize, usize), width_px: f32, most: usize },
    #[error("the image cannot be resampled: {0}")]
    Resize(#[from] ResizeError),
}
