//! Why a photo gives no count.

/// A photo cannot be read as a plate.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum PlateError {
    #[error(
        "no dish was found; expected a round dish that spans a fifth of the photo or more, with \
         two thirds of its wall in view"
    )]
    NoDish,
    #[error("the dish is {0:.0} pixels across; expected at least {SMALLEST_DISH}")]
    TooSmall(f64),
    #[error("the image has {0} channels; expected 1 for grey or 3 for colour, of one size")]
    Channels(usize),
    #[error("the image holds a value that is not a finite number")]
    NotFinite,
    #[error("the image is {image:?} (rows, columns), but its mask is {mask:?}")]
    MaskSize { image: (usize, usize), mask: (usize, usize) },
}

/// In pixels. On a smaller dish a colony of 1 mm is under two pixels across.
pub(super) const SMALLEST_DISH: f64 = 150.0;
