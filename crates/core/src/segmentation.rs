//! Masks, label images and what makes them.

use ndarray::{Array2, ArrayView2};

use crate::Result;

/// Foreground against background (row, column), with no notion of separate objects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mask(pub Array2<bool>);

/// One integer per object (row, column); 0 is the background.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels(pub Array2<u32>);

impl From<&Labels> for Mask {
    fn from(labels: &Labels) -> Self {
        Self(labels.0.mapv(|label| label != 0))
    }
}

/// Turns an image into a [`Mask`] or into [`Labels`].
pub trait Segmenter: Send + Sync {
    /// [`Mask`] or [`Labels`].
    type Output;

    /// Segments one image (row, column); the output has its size.
    fn segment(&self, image: ArrayView2<'_, f32>) -> Result<Self::Output>;
}
