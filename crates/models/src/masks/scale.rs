//! Bringing any image to a segmenter's pixel size and intensity.

use bactolens_imaging::resize::resize;
use ndarray::{Array2, ArrayView2};

use super::{ImageProblem, MaskRecipe, Subject};
use crate::intensity::standardise;

/// The most that an image is enlarged or shrunk.
const MOST_ZOOM: f64 = 20.0;
/// The most pixels of an image at the model's scale: 1 GB of them.
const MOST_PIXELS: usize = 1 << 28;

/// How the images of one segmenter are scaled.
#[derive(Clone, Copy, Debug)]
pub(super) enum Scale {
    /// To this many columns.
    Width(usize),
    /// To this pixel size in µm, if theirs is known too.
    PixelSize(Option<f64>),
}

impl Scale {
    pub(super) fn new(recipe: &MaskRecipe, pixel_size_um: Option<f64>) -> Self {
        match recipe.subject {
            Subject::Images => Self::PixelSize(pixel_size_um),
            Subject::PhaseTraps | Subject::FluorescentTraps => Self::Width(recipe.tile.cols),
        }
    }

    /// The model's pixels for each of those of an image of `size` (rows, columns).
    pub(super) fn zoom(
        self,
        size: (usize, usize),
        pixel_size_um: Option<f64>,
    ) -> Result<f64, ImageProblem> {
        let zoom = match self {
            Self::Width(_) if size.0 < size.1 => return Err(ImageProblem::NotATrap(size)),
            Self::Width(cols) => cols as f64 / size.1 as f64,
            Self::PixelSize(model) => pixel_size_um.zip(model).map_or(1.0, |(a, b)| a / b),
        };
        let pixels = size.0 as f64 * size.1 as f64 * zoom * zoom;
        if (1.0 / MOST_ZOOM..=MOST_ZOOM).contains(&zoom) && pixels <= MOST_PIXELS as f64 {
            return Ok(zoom);
        }
        Err(ImageProblem::Zoom { size, zoom, most: MOST_ZOOM, pixels: MOST_PIXELS })
    }
}

/// The image at the model's scale, from 0 to 1.
pub(super) fn prepare(image: ArrayView2<'_, f32>, zoom: f64) -> Result<Array2<f32>, ImageProblem> {
    let mut image = zoomed(image, zoom)?;
    standardise(image.view_mut()).ok_or(ImageProblem::NotFinite)?;
    Ok(image)
}

pub(super) fn zoomed(image: ArrayView2<'_, f32>, zoom: f64) -> Result<Array2<f32>, ImageProblem> {
    let side = |length: usize| ((length as f64 * zoom).round() as usize).max(1);
    resized(image, (side(image.nrows()), side(image.ncols())))
}

pub(super) fn resized(
    image: ArrayView2<'_, f32>,
    size: (usize, usize),
) -> Result<Array2<f32>, ImageProblem> {
    Ok(if image.dim() == size { image.to_owned() } else { resize(image, size.0, size.1)? })
}
