//! How signatures are made.

use serde::{Deserialize, Serialize};

use crate::SpectralError;

/// How signatures are made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The first and last wavelength to keep. Beyond the paper's 430 to 780 a halogen lamp is dim.
    pub range_nm: [f64; 2],
    /// The odd number of bands in the Savitzky-Golay window; the paper's is 7, and 1 is none.
    pub window: usize,
    /// Where colonies are told from agar. Blood agar is darkest near the paper's 520.
    pub threshold_nm: f64,
    /// The least difference in reflectance from the agar, 0.015 by default. The threshold rises
    /// above it where the agar is noisy or uneven.
    pub contrast: f32,
    /// The radius in pixels of the smallest colony. Below the default, 2, dust looks the same.
    pub min_radius_px: f32,
    /// Whether a signature takes all of a colony's pixels, as the paper's does. By default it takes
    /// only the core, since the edge is mixed with agar and with neighbours.
    pub whole_colony: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            range_nm: [430.0, 780.0],
            window: 7,
            threshold_nm: 520.0,
            contrast: 0.015,
            min_radius_px: 2.0,
            whole_colony: false,
        }
    }
}

impl Settings {
    /// Names the first setting that is out of range.
    pub fn check(&self) -> Result<(), SpectralError> {
        let Self { range_nm, window, threshold_nm, contrast, min_radius_px, .. } = *self;
        let require = |holds: bool, key, value: &dyn std::fmt::Debug, expected| match holds {
            true => Ok(()),
            false => Err(SpectralError::Setting { key, value: format!("{value:?}"), expected }),
        };
        require(range_nm[0] < range_nm[1], "range_nm", &range_nm, "a lower and a higher number")?;
        require(window % 2 == 1 && window < 200, "window", &window, "an odd number below 200")?;
        require(threshold_nm > 0.0, "threshold_nm", &threshold_nm, "a number above 0")?;
        require(contrast > 0.0 && contrast < 1.0, "contrast", &contrast, "above 0 and below 1")?;
        require(min_radius_px >= 1.0, "min_radius_px", &min_radius_px, "at least 1")
    }
}
