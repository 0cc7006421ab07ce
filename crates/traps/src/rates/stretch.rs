//! How much the pattern of cells along a trap stretches from one frame to another.

use std::ops::Range;

use bactolens_core::Sample;
use bactolens_imaging::profile::{argmax, at, dot, smooth, summit};
use bactolens_imaging::{bin, simd};
use ndarray::{ArrayView2, Axis, s};

/// A pattern keeps at least this many samples for a crop's width, which leaves septa distinct.
const SAMPLES_PER_WIDTH: usize = 12;
/// The logarithms of the stretches that are tried: up to a doubling in two frames.
const STRETCHES: Range<f32> = -0.04..0.36;
/// Patterns that agree less than this at their best do not show the same cells.
const LEAST_CORRELATION: f32 = 0.4;

/// The brightness along a trap's axis, less what is wider than a septum.
#[derive(Clone, Debug)]
pub(super) struct Pattern {
    values: Vec<f32>,
    /// The crop's rows for each value.
    binning: usize,
    /// The crop's width in values.
    width: f32,
}

impl Pattern {
    pub fn new<T: Sample>(crop: ArrayView2<'_, T>) -> Self {
        let cols = crop.ncols();
        let binning = (cols / SAMPLES_PER_WIDTH).max(1);
        let width = cols as f32 / binning as f32;
        let axis = bin(crop.slice(s![.., cols / 4..cols - cols / 4]), binning).sum_axis(Axis(1));
        let [fine, broad] = [width / 24.0, width / 3.0].map(|sigma| smooth(&axis.to_vec(), sigma));
        Self { values: fine.iter().zip(broad).map(|(a, b)| a - b).collect(), binning, width }
    }

    /// The distances from `rest`, in values, that hold cells and no edge of the trap.
    fn span(&self, cells: &Range<usize>, rest: f32) -> Range<f32> {
        let [start, end] = [cells.start, cells.end].map(|row| row as f32 / self.binning as f32);
        start.max(1.5 * self.width) - rest..end.min(self.values.len() as f32 - self.width) - rest
    }

    /// The pattern at distances from `rest` that rise from `first` by the factor `exp(step)`, so that
    /// a stretch becomes a shift. It is 0 outside the span, and scaled so that all rows have the
    /// same say.
    fn logarithmic(&self, span: &Range<f32>, rest: f32, first: f32, step: f32) -> Vec<f32> {
        let (factor, centre) = (step.exp(), 0.5 - 0.5 / self.binning as f32 - rest);
        let distances = std::iter::successors(Some(first), |distance| Some(distance * factor));
        let value = |distance: f32| {
            let inside = distance >= span.start;
            if inside { at(&self.values, distance - centre) * distance.sqrt() } else { 0.0 }
        };
        distances.take_while(|&distance| distance < span.end).map(value).collect()
    }
}

/// The stretch that best turns one pattern into another.
pub(super) struct Stretch {
    /// Its natural logarithm, unless it is the least or the most that was tried.
    growth: Option<f32>,
    pub correlation: f32,
}

impl Stretch {
    /// Its natural logarithm, if the patterns show the same cells.
    pub fn clear(&self) -> Option<f32> {
        self.growth.filter(|_| self.correlation >= LEAST_CORRELATION)
    }
}

/// The stretch about a place `rest` crop widths from the closed end, at most one, given the rows
/// that hold cells in each pattern. `None` if those are too few.
pub(super) fn between(
    (before, cells_before): (&Pattern, Range<usize>),
    (after, cells_after): (&Pattern, Range<usize>),
    rest: f32,
) -> Option<Stretch> {
    let rest = rest * before.width;
    let (from, to) = (before.span(&cells_before, rest), after.span(&cells_after, rest));
    if from.end.min(to.end) - from.start.max(to.start) < 2.0 * before.width {
        return None;
    }
    let step = 1.0 / to.end;
    let earlier = before.logarithmic(&from, rest, from.start, step);
    let later = after.logarithmic(&to, rest, from.start * STRETCHES.start.exp(), step);
    let [earlier_energy, later_energy] = [&earlier, &later].map(|values| {
        let running = values.iter().scan(0.0, |sum, value| {
            *sum += value * value;
            Some(*sum)
        });
        std::iter::once(0.0).chain(running).collect::<Vec<f32>>()
    });
    let shifts = (((STRETCHES.end - STRETCHES.start) / step) as usize).min(later.len());
    let mut correlations = vec![0.0; shifts];
    simd(
        #[inline(always)]
        || {
            for (shift, correlation) in correlations.iter_mut().enumerate() {
                let shared = earlier.len().min(later.len() - shift);
                let energy = later_energy[shift + shared] - later_energy[shift];
                let norm = earlier_energy[shared].sqrt() * energy.sqrt();
                *correlation = dot(&earlier, &later[shift..]) / norm.max(f32::MIN_POSITIVE);
            }
        },
    );
    let best = argmax(&correlations);
    let is_peak = (1..shifts.saturating_sub(1)).contains(&best);
    let growth = is_peak.then(|| STRETCHES.start + step * summit(&correlations));
    Some(Stretch { growth, correlation: *correlations.get(best)? })
}
