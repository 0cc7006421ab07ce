//! Choosing among the regions that a closed edge shelters.

use std::collections::HashSet;
use std::f64::consts::PI;

use bactolens_core::{Labels, Mask};
use bactolens_imaging::profile::quantile;
use bactolens_segment::{Connectivity, components};
use ndarray::{Array2, Axis, Slice};

use super::view::View;
use crate::{Patch, Run, patches};

/// The flood's levels; each is √2 times the one before, and the last is the steepest edge.
const LEVELS: u8 = 18;
/// Within this many pixels of an outline, the steepest slope is compared with the gentlest.
const REACH: usize = 3;
/// The logarithm of that ratio above which an edge is no more convincing; below which it is faint;
/// and below which it is only uneven light.
const CRISP: f32 = 2.5;
const FAINT: f64 = 1.7;
const NO_EDGE: f64 = 0.9;
/// The slope of a step of two grey levels in 255, which rounding and JPEG leave in a blank photo.
const ROUNDING: f32 = 0.0022;
/// Noise alone makes no slope this many times its lower quartile.
const NOISE: f32 = 5.0;
/// The smallest area in pixels, with the few around it that its edge blurs into.
const SMALLEST: usize = 30;

/// A region that the flood leaves dry. It reaches to the outer foot of its edge.
pub(super) struct Enclosure {
    pub patch: Patch,
    /// The mean over its outline of the logarithm of the steepest slope over the gentlest.
    crispness: f64,
    merit: f64,
}

impl Enclosure {
    /// The one most like the subject of the photo, over all levels and springs.
    pub fn best(view: &View) -> Option<Self> {
        if view.dim().0.min(view.dim().1) <= 2 * REACH {
            return None;
        }
        let relief = view.relief();
        let slope = |share: f32| quantile(relief.iter().copied(), share);
        let steepest = slope(1.0);
        if steepest < ROUNDING.max(NOISE * slope(0.25)) {
            return None;
        }
        let floor = (0.01 * slope(0.999)).max(0.1 * ROUNDING);
        let mut crispness = nearby(&relief, f32::max);
        crispness.zip_mut_with(&nearby(&relief, f32::min), |high, low| {
            *high = ((*high + floor) / (low + floor)).ln().min(CRISP);
        });
        let heights = relief.mapv(|slope| {
            (f32::from(LEVELS) + 2.0 * (slope.max(0.2 * ROUNDING) / steepest).log2()) as u8
        });

        let (mut best, mut seen) = (None::<Self>, HashSet::new());
        for springs in springs(view.dim()) {
            let wet_at = flood(&heights, &springs);
            let mut counts = [0; LEVELS as usize + 1];
            wet_at.iter().for_each(|&level| counts[usize::from(level)] += 1);
            let mut dry = wet_at.len();
            for level in 0..LEVELS {
                dry -= counts[usize::from(level)];
                // Most springs soon give the same flood, which the dry area tells.
                if dry < SMALLEST || dry == wet_at.len() || !seen.insert((level, dry)) {
                    continue;
                }
                let pieces = components(&Mask(wet_at.mapv(|at| at > level)), Connectivity::Four);
                for (label, patch) in patches(&pieces) {
                    let rated = Self::rate(patch, label, &pieces, &crispness);
                    let merit = best.as_ref().map_or(0.0, |best| best.merit);
                    best = rated.filter(|rated| rated.merit > merit).or(best);
                }
            }
        }
        best
    }

    pub fn is_faint(&self) -> bool {
        self.crispness < FAINT
    }

    fn rate(patch: Patch, label: u32, pieces: &Labels, crispness: &Array2<f32>) -> Option<Self> {
        let area = Some(patch.area()).filter(|&area| area >= SMALLEST)? as f64;
        let (mut free, mut framed, mut sum) = (0.0, 0.0, 0.0);
        for run in patch.runs() {
            let mut side = |col: usize, beyond: [usize; 2]| match pieces.0.get(beyond) {
                None => framed += 1.0,
                Some(&other) if other != label => {
                    free += 1.0;
                    sum += f64::from(crispness[[run.row, col]]);
                }
                Some(_) => {}
            };
            side(run.cols.start, [run.row, run.cols.start.wrapping_sub(1)]);
            side(run.cols.end - 1, [run.row, run.cols.end]);
            for col in run.cols.clone() {
                side(col, [run.row.wrapping_sub(1), col]);
                side(col, [run.row + 1, col]);
            }
        }
        let crispness = Some(sum / free).filter(|&crispness| crispness > NO_EDGE)?;
        // A disk has 8 pixel sides for each pixel of its radius.
        let roundness = (8.0 * (area / PI).sqrt() / (free + framed)).min(1.0);
        let ((rows, cols), centre) = (pieces.0.dim(), patch.centroid());
        let spread = |run: &Run| {
            let (count, x) =
                (run.cols.len() as f64, (run.cols.start + run.cols.end - 1) as f64 / 2.0);
            count
                * ((x - centre.x).powi(2)
                    + (run.row as f64 - centre.y).powi(2)
                    + count * count / 12.0)
        };
        // 1 for a disk. A streak of light that joins a colony lowers it more than the roundness.
        let compactness = area * area / (2.0 * PI * patch.runs().iter().map(spread).sum::<f64>());
        let off_centre = (centre.x / cols as f64 - 0.5).hypot(centre.y / rows as f64 - 0.5);
        // Size counts for little, so a small colony beats a wide pool of light; but for enough that
        // a colony beats the rings and marks within it.
        let merit = crispness.powi(2)
            * area.powf(0.4)
            * roundness
            * compactness
            * (free / (free + framed))
            * (-4.0 * off_centre.powi(2)).exp();
        Some(Self { patch, crispness, merit })
    }
}

/// The highest or lowest value within [`REACH`] of each pixel.
fn nearby(image: &Array2<f32>, pick: impl Fn(f32, f32) -> f32) -> Array2<f32> {
    [Axis(0), Axis(1)].into_iter().fold(image.clone(), |from, axis| {
        let mut to = from.clone();
        let count = from.len_of(axis);
        for by in 1..=REACH {
            let (early, late) = (Slice::from(..count - by), Slice::from(by..));
            for (here, there) in [(early, late), (late, early)] {
                let there = from.slice_axis(axis, there);
                to.slice_axis_mut(axis, here).zip_mut_with(&there, |a, &b| *a = pick(*a, b));
            }
        }
        to
    })
}

/// Guesses at where the background is: the whole border or, for a colony that the frame cuts,
/// four, three or two of the corners.
fn springs((rows, cols): (usize, usize)) -> Vec<Vec<[usize; 2]>> {
    let (bottom, right) = (rows - 1, cols - 1);
    let sides = (0..rows).flat_map(|row| [[row, 0], [row, right]]);
    let border = sides.chain((0..cols).flat_map(|col| [[0, col], [bottom, col]])).collect();
    let corners = [[0, 0], [0, right], [bottom, right], [bottom, 0]];
    let some = |count: usize| {
        (0..4).map(move |first| (first..first + count).map(|at| corners[at % 4]).collect())
    };
    [border, corners.to_vec()].into_iter().chain(some(3)).chain(some(2)).collect()
}

/// The level at which water that rises from the springs reaches each pixel.
fn flood(heights: &Array2<u8>, springs: &[[usize; 2]]) -> Array2<u8> {
    const DRY: u8 = u8::MAX;
    let mut wet_at = Array2::from_elem(heights.dim(), DRY);
    let mut fronts = vec![Vec::new(); usize::from(LEVELS) + 1];
    let mut reach = |at: [usize; 2], level: u8, fronts: &mut [Vec<[usize; 2]>]| {
        if let Some(wet_at) = wet_at.get_mut(at).filter(|wet_at| **wet_at == DRY) {
            *wet_at = level.max(heights[at]);
            fronts[usize::from(*wet_at)].push(at);
        }
    };
    springs.iter().for_each(|&spring| reach(spring, 0, &mut fronts));
    for level in 0..=LEVELS {
        while let Some([row, col]) = fronts[usize::from(level)].pop() {
            let (up, left) = (row.wrapping_sub(1), col.wrapping_sub(1));
            for beside in [[up, col], [row + 1, col], [row, left], [row, col + 1]] {
                reach(beside, level, &mut fronts);
            }
        }
    }
    wet_at
}
