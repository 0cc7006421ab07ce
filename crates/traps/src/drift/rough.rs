//! The step from one frame to the next, to within a fraction of a trap.

use bactolens_imaging::{Correlator, Peak, Shift, Spectrum, bin, gradients};
use ndarray::ArrayView2;

/// Pixels to a pitch that are enough to tell a step from one a trap longer.
const PITCH: f32 = 7.0;
/// A step beats a shorter one only if it has this many times the shorter one's evidence.
const MARGIN: f32 = 1.3;

pub(super) struct Rough {
    binning: usize,
    correlator: Correlator,
}

impl Rough {
    pub fn new((rows, cols): (usize, usize), pitch: f32) -> Self {
        let binning = ((pitch / PITCH) as usize).max(1);
        Self { binning, correlator: Correlator::new(rows / binning, cols / binning) }
    }

    /// Of the image's edges, so that uneven light, which does not move with the chip, has no say.
    pub fn spectrum(&self, image: ArrayView2<'_, f32>) -> Spectrum {
        let [down, across] = gradients(bin(image, self.binning).view());
        self.correlator.spectrum((down + across).view())
    }

    /// The likeliest steps, best first.
    ///
    /// Plain correlation peaks once for every trap that the chip may have moved. Whitened
    /// correlation, to which barcodes, dirt, empty traps and the cells' own pattern speak, picks
    /// among those peaks. Where it cannot, the shortest step wins.
    pub fn steps(&self, before: &Spectrum, after: &Spectrum) -> Vec<Shift> {
        let (plain, whitened) = rayon::join(
            || self.correlator.plain(before, after).peaks(),
            || self.correlator.whitened(before, after),
        );
        let mut peaks: Vec<Peak> = plain
            .into_iter()
            .map(|peak| Peak { height: whitened.near(peak.shift), ..peak })
            .collect();
        peaks.sort_by(|a, b| b.height.total_cmp(&a.height));
        let level = peaks.first().map_or(0.0, |best| best.height / MARGIN);
        let tied = peaks.partition_point(|peak| peak.height >= level);
        peaks[..tied].sort_by(|a, b| a.shift.length().total_cmp(&b.shift.length()));
        peaks.iter().take(4).map(|peak| peak.shift * self.binning as f64).collect()
    }
}
