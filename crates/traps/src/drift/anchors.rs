//! Exact registration on the parts of the chip that cells do not change: the ends of the traps.

use std::ops::{Add, Range};

use bactolens_imaging::profile::{argmax, dot, mean, median, quantile};
use bactolens_imaging::{Point, Shift, Window, gradients, simd};
use ndarray::{Array2, ArrayView2, s};

use super::Placement;
use crate::Contrast;
use crate::layout::{Layout, Row};

/// Anchors that correlate less than this with the reference do not show the chip.
const LEAST_LIKENESS: f32 = 0.4;
/// The search along the traps needs no more anchors than this.
const SEARCHED: usize = 16;

pub(super) struct Anchors {
    anchors: Vec<Anchor>,
    /// The traps of each row.
    rows: Vec<Range<usize>>,
    /// How many rows the rough step may be off, since growing cells pull it along the traps.
    reach: usize,
    contrast: Contrast,
}

/// A patch of the reference frame. Its arrays are zero where cells can be.
struct Anchor {
    trap: usize,
    window: Window,
    mask: Vec<f32>,
    pixels: Vec<f32>,
    /// Down the rows, then along the columns.
    slopes: [Vec<f32>; 2],
}

/// The normal equations of a least-squares step (rows, columns).
#[derive(Clone, Copy, Default)]
struct Equations {
    /// The entries rows², rows·columns and columns².
    matrix: [f64; 3],
    pull: [f64; 2],
}

impl Add for Equations {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            matrix: std::array::from_fn(|i| self.matrix[i] + other.matrix[i]),
            pull: std::array::from_fn(|i| self.pull[i] + other.pull[i]),
        }
    }
}

impl Equations {
    /// The step, held back along a direction that has less than `damping` of the information.
    fn solve(self, damping: f64) -> Shift {
        let [rr, rc, cc] = self.matrix;
        let ridge = damping * (rr + cc);
        let (rr, cc) = (rr + ridge, cc + ridge);
        let determinant = rr * cc - rc * rc;
        if determinant <= 0.0 {
            return Shift::default();
        }
        let [r, c] = self.pull;
        Shift { rows: cc * r - rc * c, cols: rr * c - rc * r } * determinant.recip()
    }
}

impl Anchor {
    /// The patch around the place `distance` along a trap, unless the frame cuts that place off.
    fn new(
        image: ArrayView2<'_, f32>,
        layout: &Layout,
        row: &Row,
        closed_end: Point,
        distance: f32,
        trap: usize,
    ) -> Option<Self> {
        let centre = row.along(closed_end, distance, layout.lean_deg);
        let (pitch, width) = (f64::from(layout.pitch), f64::from(row.width));
        if centre.y < width / 2.0 || centre.y > image.nrows() as f64 - width / 2.0 {
            return None;
        }
        let span = |middle: f64, reach: f64, length: usize| {
            ((middle - reach) as usize).max(2)
                ..((middle + reach) as usize).min(length.saturating_sub(2))
        };
        let (rows, cols) =
            (span(centre.y, pitch, image.nrows()), span(centre.x, pitch / 2.0, image.ncols()));
        if rows.len() < 3 || cols.len() < 3 {
            return None;
        }

        let mask = Array2::from_shape_fn((rows.len(), cols.len()), |(y, x)| {
            let down = (rows.start + y) as f64 - closed_end.y;
            let along = if row.opens_upwards { -down } else { down };
            let across =
                (cols.start + x) as f64 - row.along(closed_end, along as f32, layout.lean_deg).x;
            let changes = match layout.contrast {
                Contrast::Phase => along > 0.4 * width && across.abs() < 0.75 * width,
                // Only the pole of the cell at the closed end stays where it is.
                Contrast::Fluorescence => along > 1.3 * width,
            };
            if changes { 0.0 } else { 1.0 }
        });
        let padded = image.slice(s![rows.start - 1..rows.end + 1, cols.start - 1..cols.end + 1]);
        let masked = |values: ArrayView2<'_, f32>| {
            (&values.slice(s![1..=mask.nrows(), 1..=mask.ncols()]) * &mask).into_iter().collect()
        };
        let level = padded.mean()?;
        Some(Self {
            trap,
            window: Window::upright(
                Point { x: cols.start as f64, y: rows.start as f64 },
                rows.len(),
                cols.len(),
            ),
            pixels: masked((&padded - level).view()),
            slopes: gradients(padded).map(|slope| masked(slope.view())),
            mask: mask.into_iter().collect(),
        })
    }

    /// How well the image matches at this shift, from -1 to 1, and the step to a better match
    /// (Lucas-Kanade, with a gain and an offset of the patch's own). `None` out of view.
    fn compare(&self, image: ArrayView2<'_, f32>, shift: Shift) -> Option<(f32, Equations)> {
        let Window { origin, rows, cols, .. } = self.window;
        let origin = origin + shift;
        let first = (2.0 - origin.y).ceil() as usize;
        let end = ((image.nrows() as f64 - 2.0 - origin.y) as usize).min(rows);
        if origin.x < 0.0
            || origin.x + cols as f64 > image.ncols() as f64
            || 2 * end.saturating_sub(first) < rows
        {
            return None;
        }
        let top = Point { y: origin.y + first as f64, ..origin };
        let seen: Array2<f32> = Window::upright(top, end - first, cols).sample(image);
        let level = seen.mean()?;
        let (mut seen, _) = seen.into_raw_vec_and_offset();

        let part = first * cols..end * cols;
        let mask = &self.mask[part.clone()];
        let mut covariance = [[0.0f64; 4]; 4];
        let count = simd(
            #[inline(always)]
            || {
                seen.iter_mut()
                    .zip(mask)
                    .for_each(|(value, mask)| *value = (*value - level) * mask);
                let series = [
                    &self.slopes[0][part.clone()],
                    &self.slopes[1][part.clone()],
                    &self.pixels[part],
                    &seen,
                ];
                let count = f64::from(dot(mask, mask)).max(1.0);
                let mut sums = [0.0; 4];
                for i in 0..4 {
                    sums[i] = f64::from(dot(series[i], mask));
                    for j in 0..=i {
                        covariance[i][j] =
                            f64::from(dot(series[i], series[j])) - sums[i] * sums[j] / count;
                    }
                }
                count
            },
        );
        let [_, _, [with_rows, with_cols, own, _], [seen_rows, seen_cols, shared, seen_own]] =
            covariance;
        if own <= 0.0 || seen_own <= 0.0 || shared <= 0.0 {
            return Some((0.0, Equations::default()));
        }

        // A patch counts by how little it has changed, which shuts out stray cells and dirt.
        let gain = shared / own;
        let weight = count / (seen_own / (gain * gain) - own + 0.01 * own);
        let matrix = [
            covariance[0][0] - with_rows * with_rows / own,
            covariance[1][0] - with_rows * with_cols / own,
            covariance[1][1] - with_cols * with_cols / own,
        ];
        let pull = [with_rows - seen_rows / gain, with_cols - seen_cols / gain];
        let equations =
            Equations { matrix: matrix.map(|v| v * weight), pull: pull.map(|v| v * weight) };
        Some(((shared / (own * seen_own).sqrt()) as f32, equations))
    }
}

impl Anchors {
    pub fn new(image: ArrayView2<'_, f32>, layout: &Layout) -> Self {
        let (mut anchors, mut rows) = (Vec::new(), Vec::<Range<usize>>::new());
        for row in &layout.rows {
            let first = rows.last().map_or(0, |traps| traps.end);
            rows.push(first..first + row.closed_ends.len());
            let ends =
                if layout.contrast == Contrast::Phase { &[0.0, row.length][..] } else { &[0.0] };
            for &distance in ends {
                let anchor = |(trap, &end)| Anchor::new(image, layout, row, end, distance, trap);
                anchors.extend((first..).zip(&row.closed_ends).filter_map(anchor));
            }
        }
        let reach = layout.pitch / if layout.contrast == Contrast::Phase { 6.0 } else { 2.0 };
        Self { anchors, rows, reach: reach.ceil() as usize, contrast: layout.contrast }
    }

    /// The chip's exact place near `guess`; `None` if the image does not show it there.
    ///
    /// Where the frame cuts off both ends of every trap, the guess is all that there is.
    pub fn place(&self, image: ArrayView2<'_, f32>, guess: Shift) -> Option<Placement> {
        let count = self.rows.last().map_or(0, |traps| traps.end);
        if self.anchors.is_empty() {
            return Some(Placement { chip: guess, traps: vec![Shift::default(); count] });
        }
        let nudged =
            |step: usize| guess + Shift { rows: 2.0 * step as f64 - self.reach as f64, cols: 0.0 };
        let likeness = |step| {
            let some = self.anchors.iter().step_by(self.anchors.len().div_ceil(SEARCHED));
            mean(some.filter_map(|anchor| Some(anchor.compare(image, nudged(step))?.0)))
        };
        let mut chip = nudged(argmax(&(0..=self.reach).map(likeness).collect::<Vec<_>>()));

        let mut matches = Vec::new();
        for _ in 0..20 {
            matches = self
                .anchors
                .iter()
                .filter_map(|a| Some((a.trap, a.compare(image, chip)?)))
                .collect();
            let total = matches.iter().fold(Equations::default(), |sum, (_, (_, one))| sum + *one);
            let step = total.solve(1e-3);
            chip = chip + step * step.length().max(1.0).recip();
            if step.length() < 0.005 {
                break;
            }
        }
        // Unlit traps match nothing, so the better ones decide.
        let likeness = quantile(matches.iter().map(|(_, (likeness, _))| *likeness), 0.75);
        if likeness < LEAST_LIKENESS {
            return None;
        }

        let mut own = vec![Equations::default(); count];
        // One cell's pole wanders further than its trap does.
        for (trap, (_, equations)) in
            matches.into_iter().filter(|_| self.contrast == Contrast::Phase)
        {
            own[trap] = own[trap] + equations;
        }
        let own: Vec<Shift> = own.into_iter().map(|equations| equations.solve(0.02)).collect();
        let traps = self.rows.iter().flat_map(|row| smooth_along_row(&own[row.clone()])).collect();
        Some(Placement { chip, traps })
    }
}

/// A chip bends and turns smoothly, so what one trap does alone is noise.
fn smooth_along_row(shifts: &[Shift]) -> impl Iterator<Item = Shift> {
    (0..shifts.len()).map(|trap| {
        let near = &shifts[trap.saturating_sub(2)..(trap + 3).min(shifts.len())];
        let middle =
            |part: fn(&Shift) -> f64| f64::from(median(near.iter().map(|s| part(s) as f32)));
        Shift { rows: middle(|shift| shift.rows), cols: middle(|shift| shift.cols) }
    })
}
