//! What an analysis of a simulated chip should find.

use std::fmt;

use bactolens_imaging::{Point, Shift};

use super::Species;

/// The ground truth of one position.
#[derive(Clone, Debug, PartialEq)]
pub struct PositionTruth {
    /// Degrees; positive when a trap's lower end lies right of its upper end.
    pub tilt_deg: f64,
    /// For each frame, how far the chip has moved in the raw image since frame 0, in pixels.
    pub drift: Vec<Shift>,
    /// For each of the [`DYES`](super::DYES), how far its image lies from the last frame, in pixels.
    pub stain_offsets: [Shift; 4],
    /// The traps from left to right, without the barcodes. They open downwards.
    pub traps: Vec<TrapTruth>,
}

/// The ground truth of one trap.
#[derive(Clone, Debug, PartialEq)]
pub struct TrapTruth {
    /// Where cells rest against the stop, on the trap's centre line, in the first raw frame.
    pub closed_end: Point,
    /// What was loaded.
    pub label: Label,
    /// For each frame, the pixels along the trap from the closed end to the far tip of the last
    /// cell, or to the mouth if that is nearer. Cells cover all these rows; 0 in an empty trap.
    pub extent_px: Vec<f64>,
    /// From each frame to the next, the exponential rate per hour at which the summed length of the
    /// trap's cells grew; 0 in an empty trap.
    pub rates_per_h: Vec<f64>,
}

impl TrapTruth {
    /// The mean of the [rates](Self::rates_per_h), unless the trap is empty or has only one frame.
    pub fn rate_per_h(&self) -> Option<f64> {
        let steps = self.rates_per_h.len();
        (self.label != Label::Empty && steps > 0)
            .then(|| self.rates_per_h.iter().sum::<f64>() / steps as f64)
    }
}

/// What a trap was loaded with. It prints as its [name](Self::name).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// Cells of one species.
    Species(Species),
    /// Cells of two species, of which one may be pushed out later.
    Mixed,
    /// No cells.
    Empty,
}

impl Label {
    /// The species' name, `mixed` or `empty`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Species(species) => species.name(),
            Self::Mixed => "mixed",
            Self::Empty => "empty",
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
