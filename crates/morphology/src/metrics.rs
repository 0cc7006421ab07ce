//! Shape and complexity together.

use bactolens_core::Features;
use serde::{Deserialize, Serialize};

use crate::contour::gap;
use crate::{Complexity, MorphologyError, Patch, PhotoView, Shape, cut_out};

/// All of Rattray's metrics for one colony.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    /// Those of its outline.
    pub shape: Shape,
    /// Those of its texture.
    pub complexity: Complexity,
}

impl Metrics {
    /// The names of the [`values`](Self::values): eight of shape, then seven of complexity.
    pub const NAMES: [&str; 15] = [
        "area",
        "equivalent_disk_radius",
        "perimeter",
        "mean_centroid_distance",
        "eccentricity",
        "circularity",
        "bounding_disk_offset",
        "mean_caliper_diameter",
        "compression_ratio",
        "sobel_mean",
        "sobel_median",
        "sobel_sd",
        "sobel_rms",
        "sobel_skewness",
        "sobel_kurtosis",
    ];

    /// Measures the pixels of `patch`, which must lie within the photo.
    pub fn of(photo: &PhotoView<'_>, patch: &Patch) -> Result<Self, MorphologyError> {
        Ok(Self { shape: Shape::of(patch), complexity: Complexity::of(photo, patch)? })
    }

    /// The metrics in the order of [`NAMES`](Self::NAMES).
    ///
    /// The bounding disk's centre is given as its distance from the centroid, which tells how
    /// lopsided the colony is and not where the camera was.
    pub fn values(&self) -> [f64; 15] {
        let Self { shape, complexity } = self;
        [
            shape.area,
            shape.equivalent_disk_radius,
            shape.perimeter,
            shape.mean_centroid_distance,
            shape.eccentricity,
            shape.circularity,
            gap(shape.bounding_disk_centre, shape.centroid),
            shape.mean_caliper_diameter,
            complexity.compression_ratio,
            complexity.sobel_mean,
            complexity.sobel_median,
            complexity.sobel_sd,
            complexity.sobel_rms,
            complexity.sobel_skewness,
            complexity.sobel_kurtosis,
        ]
    }

    /// The [`values`](Self::values), for a learner.
    pub fn features(&self) -> Features {
        self.values().into_iter().map(|value| value as f32).collect()
    }
}

/// Cuts out a photo's colony and gives its [`Metrics::features`].
pub fn describe(photo: &PhotoView<'_>) -> Result<Features, MorphologyError> {
    Ok(Metrics::of(photo, &cut_out(photo)?.patch)?.features())
}
