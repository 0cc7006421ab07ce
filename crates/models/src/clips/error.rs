//! Why a clip recipe cannot be used, or a trap cannot be read.

use bactolens_imaging::augment::AugmentationError;
use bactolens_imaging::resize::ResizeError;

use crate::training::SettingError;

/// A problem with a recipe or with the traps given to it.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum ClipError {
    #[error(transparent)]
    Setting(#[from] SettingError),
    #[error(transparent)]
    Augmentation(#[from] AugmentationError),
    #[error("none of the {0} traps holds cells, so there is nothing to learn from")]
    NoCells(usize),
    /// `index` counts the traps as they were given, from 0.
    #[error("trap {index} of the {count} given {problem}")]
    Trap { index: usize, count: usize, problem: TrapProblem },
}

/// Why one trap cannot be brought to a model's scale.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum TrapProblem {
    #[error("has {frames} frames but the extents of {extents}")]
    Extents { frames: usize, extents: usize },
    #[error("holds a pixel that is not a finite number")]
    NotFinite,
    #[error(
        "is {cols} pixels wide and would have to be scaled by {zoom:.3} to match the model's \
         traps; expected a scale of at most {most} that fills a quarter of a tile, so check its \
         pixel size"
    )]
    Zoom { cols: usize, zoom: f64, most: f64 },
    #[error(
        "has a frame every {own} s; expected at most {most} times the model's {model} s, so check \
         its frame interval"
    )]
    Interval { own: f64, model: f64, most: f64 },
    #[error("cannot be segmented: {0}")]
    Masks(bactolens_core::Error),
    #[error(transparent)]
    Resize(#[from] ResizeError),
}
