//! The typed parts of the header, and those that every model shares.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A value with a place of its own in the header. Each crate defines the sections that it needs.
pub trait Section: Serialize + DeserializeOwned {
    /// The key in the header.
    const NAME: &'static str;
}

/// What a model takes as one sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SampleKind {
    /// A [`TrapMovie`](bactolens_core::TrapMovie).
    TrapMovie,
    /// A row of [`Features`](bactolens_core::Features).
    Features,
    /// One channel of an image, which a segmenter takes.
    Image,
    /// A [`Spectrum`](bactolens_core::Spectrum).
    Spectrum,
    /// A [`Photo`](bactolens_core::Photo).
    Photo,
}

/// The class names, in the order of the model's scores.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Classes(pub Vec<String>);

impl Section for Classes {
    const NAME: &'static str = "classes";
}

/// The pixel size and frame interval that the model was trained at.
impl Section for bactolens_core::Calibration {
    const NAME: &'static str = "scale";
}

/// The wavelengths or features that the model was trained on.
impl Section for bactolens_core::Bands {
    const NAME: &'static str = "bands";
}

/// Where a model came from. It holds no date, so that the same training gives the same bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provenance {
    /// The release of Bactolens that trained it.
    pub release: String,
    /// A description of the training data.
    pub data: String,
    /// The number of samples in the training data.
    pub samples: usize,
    /// Whether the training data were simulated.
    pub simulated: bool,
}

impl Section for Provenance {
    const NAME: &'static str = "provenance";
}
