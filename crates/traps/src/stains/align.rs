//! Where the stain images lie against the last frame.
//!
//! Stains show no chip, only cells. They are therefore laid over a drawing of where the last frame
//! has cells, whose empty traps, gaps and unequal columns tell one trap from the next.

use std::ops::Range;

use bactolens_core::{Plane, with_samples};
use bactolens_imaging::profile::{quantile, vertex};
use bactolens_imaging::{Point, Shift, bin, gaussian_blur};
use ndarray::{Array2, Zip, s};

use super::signal::noise;
use crate::Survey;

/// Images are binned until the pitch is less than twice this.
const LEAST_PITCH: f64 = 11.0;
/// How many pitches the stains may lie from the last frame, and one dye from the others.
const REACH: f64 = 3.0;
const DYE_REACH: f64 = 0.3;
/// The share of its agreement that an offset loses for each pitch, so that the least of equals wins.
const COST_PER_PITCH: f64 = 0.01;

/// Points on the traps' axes in the binned image, each with the worth of a stain there.
pub(super) struct Drawing {
    points: Vec<(Point, f32)>,
    binning: usize,
    pitch: f64,
}

impl Drawing {
    /// `cells` holds the rows of each trap that have cells in this frame.
    pub fn new(survey: &Survey, frame: usize, cells: &[Range<usize>]) -> Self {
        let binning = ((survey.pitch / LEAST_PITCH) as usize).max(1);
        let centre = (binning - 1) as f64 / 2.0;
        let mut points = Vec::new();
        for (trap, cells) in survey.traps.iter().zip(cells) {
            for row in (-survey.pitch as isize..trap.crop_rows as isize).step_by(binning) {
                let Point { x, y } = survey.on_axis(trap, frame, row as f64);
                let [x, y] = [x, y].map(|raw| (raw - centre) / binning as f64);
                // Fixed cells shrink towards the closed end, which is therefore the surer end.
                let worth = match usize::try_from(row) {
                    Ok(row) if cells.contains(&row) => 1.5 - row as f32 / cells.end as f32,
                    _ => -1.0,
                };
                points.push((Point { x, y }, worth));
            }
        }
        Self { points, binning, pitch: survey.pitch / binning as f64 }
    }

    /// A binned image that is 1 on stained cells and 0 elsewhere; `None` if it is not finite.
    pub fn lit(&self, image: &Plane) -> Option<Array2<f32>> {
        let mut lit = with_samples!(image, samples => bin(samples.view(), self.binning));
        lit -= &gaussian_blur(lit.view(), self.pitch as f32 / 2.0);
        let floor = 4.0 * noise(lit.iter().copied().step_by(7));
        let bright = quantile(lit.iter().copied().step_by(7), 0.998);
        let range = (bright / 2.0).max(floor).max(f32::MIN_POSITIVE);
        let is_finite = lit.sum().is_finite();
        is_finite.then(|| lit.mapv_into(|value| ((value - floor) / range).clamp(0.0, 1.0)))
    }

    /// The offset in raw pixels of each dye's [`lit`](Self::lit) image.
    pub fn offsets(&self, dyes: &[Array2<f32>]) -> Vec<Shift> {
        let brightest = |mut all: Array2<f32>, dye: Array2<f32>| {
            Zip::from(&mut all).and(&dye).for_each(|all, &dye| *all = all.max(dye));
            all
        };
        let all = dyes.iter().cloned().reduce(brightest).unwrap_or_default();
        let shared = self.best(&all, Shift::default(), REACH).unwrap_or_default();
        let own = |dye| self.best(dye, shared, DYE_REACH).unwrap_or(shared) * self.binning as f64;
        dyes.iter().map(own).collect()
    }

    /// The offset near a guess at which an image agrees best, unless it shows less than a cell.
    fn best(&self, lit: &Array2<f32>, guess: Shift, pitches: f64) -> Option<Shift> {
        let reach = (pitches * self.pitch).ceil() as isize;
        let first = [guess.rows, guess.cols].map(|guess| guess.round() as isize - reach);
        let side = 2 * reach + 1;
        let mut agreement = Array2::<f32>::zeros((side as usize, side as usize));
        for &(point, worth) in &self.points {
            let (top, left) =
                (point.y.round() as isize + first[0], point.x.round() as isize + first[1]);
            let seen =
                |start: isize, length: usize| (-start).max(0)..side.min(length as isize - start);
            let (rows, cols) = (seen(top, lit.nrows()), seen(left, lit.ncols()));
            if !rows.is_empty() && !cols.is_empty() {
                let part = s![top + rows.start..top + rows.end, left + cols.start..left + cols.end];
                agreement.slice_mut(s![rows, cols]).scaled_add(worth, &lit.slice(part));
            }
        }
        let offset =
            |row: f64, col: f64| Shift { rows: first[0] as f64 + row, cols: first[1] as f64 + col };
        let net = |&((row, col), &value): &((usize, usize), &f32)| {
            let distance = (offset(row as f64, col as f64) - guess).length() / self.pitch;
            f64::from(value) * (1.0 - COST_PER_PITCH * distance)
        };
        let inner = agreement.slice(s![1..side - 1, 1..side - 1]);
        let inner = inner.indexed_iter().map(|((row, col), value)| ((row + 1, col + 1), value));
        let ((row, col), &peak) = inner.max_by(|a, b| net(a).total_cmp(&net(b)))?;
        let down = vertex(agreement[[row - 1, col]], peak, agreement[[row + 1, col]]);
        let along = vertex(agreement[[row, col - 1]], peak, agreement[[row, col + 1]]);
        (f64::from(peak) > self.pitch)
            .then(|| offset(row as f64 + f64::from(down), col as f64 + f64::from(along)))
    }
}
