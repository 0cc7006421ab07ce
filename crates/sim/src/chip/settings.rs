//! What to simulate.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::Species;

/// The design of an experiment. The defaults are the paper's, with pixels twice as large.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Stage positions, 1 to 1000. One by default.
    pub positions: usize,
    /// Traps at each position, 1 to 64; the frame widens with them. The paper has 42.
    pub traps: usize,
    /// From the stop to the mouth, 15 to 60 µm; the frame is 19 µm taller. The paper's are near 50.
    pub trap_length_um: f64,
    /// Time points, 1 to 1000. The paper has up to 36.
    pub frames: usize,
    /// The time between frames, 1 to 1200 s. The paper's is 120.
    pub frame_interval_s: f64,
    /// The side of a pixel, 0.03 to 0.3 µm. The default, 0.069, gives frames of 1000 rows by 2000
    /// columns; 0.0345 gives the paper's 2000 by 4000.
    pub pixel_size_um: f64,
    /// Each position is tilted by up to this either way, 0 to 3°. The paper meets up to 3.
    pub max_tilt_deg: f64,
    /// The most that the chip moves along each axis, 0 to 20 µm. The default, 3.5, is more than
    /// one pitch; beyond it the frame grows to keep every trap in view.
    pub max_drift_um: f64,
    /// The species loaded, in equal numbers of traps. All seven by default.
    pub species: Vec<Species>,
    /// The share of traps without cells; 0.1 by default.
    pub empty_share: f64,
    /// The share of traps with two species; 0.05 by default. With one species, no trap is mixed.
    pub mixed_share: f64,
    /// Whether a channel `fluorescence`, in which all cytoplasm glows, follows `phase`.
    pub fluorescence: bool,
    /// The positions that get a drug from the first frame on. None by default.
    pub treated: Vec<usize>,
    /// The share of their growth that treated cells lose in the end, 0 to 1; 0.6 by default.
    pub inhibition: f64,
    /// The species that the drug does not slow. None by default.
    pub resistant: Vec<Species>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            positions: 1,
            traps: 42,
            trap_length_um: 50.0,
            frames: 36,
            frame_interval_s: 120.0,
            pixel_size_um: 0.069,
            max_tilt_deg: 3.0,
            max_drift_um: 3.5,
            species: Species::ALL.to_vec(),
            empty_share: 0.1,
            mixed_share: 0.05,
            fluorescence: false,
            treated: Vec::new(),
            inhibition: 0.6,
            resistant: Vec::new(),
        }
    }
}

/// Why settings cannot be simulated.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum SettingsError {
    #[error("{setting} is {value}, but must be from {} to {}", allowed.start(), allowed.end())]
    OutOfRange { setting: &'static str, value: f64, allowed: RangeInclusive<f64> },
    #[error("species is empty, but must name at least one")]
    NoSpecies,
    #[error("species names {0} twice, but must name each at most once")]
    RepeatedSpecies(Species),
}

impl SettingsError {
    /// Fails at the first setting whose value is not allowed.
    pub(crate) fn check_ranges(
        limits: impl IntoIterator<Item = (&'static str, f64, RangeInclusive<f64>)>,
    ) -> Result<(), Self> {
        let outside = limits.into_iter().find(|(_, value, allowed)| !allowed.contains(value));
        outside.map_or(Ok(()), |(setting, value, allowed)| {
            Err(Self::OutOfRange { setting, value, allowed })
        })
    }
}

impl Settings {
    pub(super) fn check(&self) -> Result<(), SettingsError> {
        let last_treated = self.treated.iter().copied().max().unwrap_or(0);
        let limits = [
            ("positions", self.positions as f64, 1.0..=1000.0),
            ("traps", self.traps as f64, 1.0..=64.0),
            ("trap_length_um", self.trap_length_um, 15.0..=60.0),
            ("frames", self.frames as f64, 1.0..=1000.0),
            ("frame_interval_s", self.frame_interval_s, 1.0..=1200.0),
            ("pixel_size_um", self.pixel_size_um, 0.03..=0.3),
            ("max_tilt_deg", self.max_tilt_deg, 0.0..=3.0),
            ("max_drift_um", self.max_drift_um, 0.0..=20.0),
            ("empty_share", self.empty_share, 0.0..=1.0),
            ("mixed_share", self.mixed_share, 0.0..=1.0),
            ("empty_share plus mixed_share", self.empty_share + self.mixed_share, 0.0..=1.0),
            ("inhibition", self.inhibition, 0.0..=1.0),
            ("a treated position", last_treated as f64, 0.0..=self.positions as f64 - 1.0),
        ];
        SettingsError::check_ranges(limits)?;
        for (index, species) in self.species.iter().enumerate() {
            if self.species[..index].contains(species) {
                return Err(SettingsError::RepeatedSpecies(*species));
            }
        }
        if self.species.is_empty() { Err(SettingsError::NoSpecies) } else { Ok(()) }
    }
}
