//! The plan of the chip.

use super::Settings;

/// From one lane to the next: 42 traps and 3 barcodes fill 4000 pixels of 0.0345 µm.
pub(super) const PITCH_UM: f64 = 138.0 / 45.0;
pub(super) const TRAP_WIDTH_UM: f32 = 1.2;
/// The drift that fits in the frame beside the traps at the greatest tilt.
const SPARE_UM: f64 = 3.5;
/// The height of the frame that is not trap.
const CHANNELS_UM: f64 = 19.0;

/// A place on the chip, in micrometres.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    /// Rightwards from the middle of the row of lanes.
    pub across: f64,
    /// Towards the mouths from the closed ends.
    pub along: f64,
}

/// A row of lanes, of which the first, the middle and the last hold barcodes and the rest traps.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub traps: usize,
    pub trap_length_um: f64,
    pub pixel_size_um: f64,
    pub rows: usize,
    pub cols: usize,
}

impl Layout {
    pub fn new(settings: &Settings) -> Self {
        let &Settings { traps, trap_length_um, pixel_size_um, max_drift_um, .. } = settings;
        let margin = (max_drift_um - SPARE_UM).max(0.0);
        let pixels = |um: f64| ((um + margin) / pixel_size_um).round() as usize;
        let (rows, cols) =
            (pixels(trap_length_um + CHANNELS_UM), pixels((traps + 3) as f64 * PITCH_UM));
        Self { traps, trap_length_um, pixel_size_um, rows, cols }
    }

    fn lane_centre(&self, lane: usize) -> f64 {
        (lane as f64 - (self.traps + 2) as f64 / 2.0) * PITCH_UM
    }

    /// How far across the chip a trap's centre line lies.
    pub fn trap_centre(&self, trap: usize) -> f64 {
        self.lane_centre(trap + if trap < self.traps.div_ceil(2) { 1 } else { 2 })
    }

    pub fn barcode_centres(&self) -> [f64; 3] {
        [0, self.traps.div_ceil(2) + 1, self.traps + 2].map(|lane| self.lane_centre(lane))
    }
}
