//! Why a photo cannot be measured.

use bactolens_core::Region;

/// Why a photo cannot be measured.
#[derive(Debug, thiserror::Error)]
pub enum MorphologyError {
    /// Neither grey nor colour.
    #[error("the image has {0} channels; expected one, or red, green and blue")]
    Channels(usize),
    /// The rows and columns of each channel.
    #[error("the channels have the sizes {0:?} (rows, columns); expected one size that is not 0")]
    Sizes(Vec<(usize, usize)>),
    /// Nothing stands out from the background.
    #[error("no colony was found: no closed edge stands out from the background")]
    NoColony,
    /// A label image holds this fraction.
    #[error("the label image holds the value {0}; expected whole numbers")]
    NotLabels(f32),
    /// The pixels to measure belong to another image.
    #[error("an object covers {bounds:?}, outside the photo's {size:?} (rows, columns)")]
    Outside {
        /// The object's rectangle.
        bounds: Region,
        /// The photo's rows and columns.
        size: (usize, usize),
    },
    /// The encoder behind the compression ratio failed.
    #[error("the colony could not be compressed: {0}")]
    Compression(String),
}
