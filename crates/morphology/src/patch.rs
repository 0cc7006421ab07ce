//! Sets of pixels, as runs along the rows.

use std::collections::BTreeMap;
use std::ops::Range;

use bactolens_core::{Labels, Mask, Region, Sample};
use bactolens_imaging::Point;
use ndarray::{Array2, ArrayView2, s};

use crate::contour::contours;

/// Neighbouring pixels of one row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// The row.
    pub row: usize,
    /// The columns.
    pub cols: Range<usize>,
}

/// The pixels of one object: at least one, in any number of pieces.
///
/// Its memory, and the time to measure its shape, grow with its outline and not with its area.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patch {
    /// In reading order; none is empty and no two of a row touch.
    runs: Vec<Run>,
}

/// Calls `visit` with each run of equal values, in reading order.
fn each_run<T: Copy + PartialEq>(image: ArrayView2<'_, T>, mut visit: impl FnMut(T, Run)) {
    let pixels = image.as_standard_layout();
    let lines = pixels.as_slice().unwrap_or_default().chunks(pixels.ncols().max(1));
    for (row, line) in lines.enumerate() {
        let mut end = 0;
        for run in line.chunk_by(|a, b| a == b) {
            end += run.len();
            visit(run[0], Run { row, cols: end - run.len()..end });
        }
    }
}

/// The pixels of every label that occurs, in rising order of the labels.
pub fn patches(labels: &Labels) -> Vec<(u32, Patch)> {
    let mut found = BTreeMap::<u32, Vec<Run>>::new();
    each_run(labels.0.view(), |label, run| {
        if label != 0 {
            found.entry(label).or_default().push(run);
        }
    });
    found.into_iter().map(|(label, runs)| (label, Patch { runs })).collect()
}

impl Patch {
    /// From runs in reading order, of which none is empty and no two of a row touch.
    pub(crate) fn of_runs(runs: Vec<Run>) -> Option<Self> {
        (!runs.is_empty()).then_some(Self { runs })
    }

    /// The foreground of a mask, if it has any.
    pub fn of_mask(mask: &Mask) -> Option<Self> {
        let mut runs = Vec::new();
        each_run(mask.0.view(), |inside, run| runs.extend(inside.then_some(run)));
        Self::of_runs(runs)
    }

    /// The runs, in reading order.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The number of pixels.
    pub fn area(&self) -> usize {
        self.runs.iter().map(|run| run.cols.len()).sum()
    }

    /// The smallest rectangle that holds it.
    pub fn bounds(&self) -> Region {
        let (top, last) = (self.runs[0].row, self.runs[self.runs.len() - 1].row);
        let widen = |(left, right): (usize, usize), run: &Run| {
            (left.min(run.cols.start), right.max(run.cols.end))
        };
        let (left, right) = self.runs.iter().fold((usize::MAX, 0), widen);
        Region { top, left, rows: last + 1 - top, cols: right - left }
    }

    /// The mean of its pixels' centres.
    pub fn centroid(&self) -> Point {
        let (mut twice_x, mut y) = (0, 0);
        for Run { row, cols } in &self.runs {
            twice_x += cols.len() * (cols.start + cols.end - 1);
            y += cols.len() * row;
        }
        let area = self.area() as f64;
        Point { x: twice_x as f64 / 2.0 / area, y: y as f64 / area }
    }

    /// Whether it reaches the border of an image of this size.
    pub fn touches_frame(&self, rows: usize, cols: usize) -> bool {
        let at = self.bounds();
        at.top == 0 || at.left == 0 || at.top + at.rows >= rows || at.left + at.cols >= cols
    }

    /// The runs, cut to an image of this size.
    fn within(&self, (rows, cols): (usize, usize)) -> impl Iterator<Item = Run> {
        let inside = self.runs.iter().filter(move |run| run.row < rows && run.cols.start < cols);
        inside.map(move |run| Run { row: run.row, cols: run.cols.start..run.cols.end.min(cols) })
    }

    /// Drawn in an image of this size.
    pub fn to_mask(&self, rows: usize, cols: usize) -> Mask {
        let mut mask = Array2::from_elem((rows, cols), false);
        for run in self.within((rows, cols)) {
            mask.slice_mut(s![run.row, run.cols]).fill(true);
        }
        Mask(mask)
    }

    /// The mean of an image (row, column) over the patch; NaN if they do not overlap.
    pub fn mean_of<T: Sample>(&self, image: ArrayView2<'_, T>) -> f64 {
        let (mut sum, mut count) = (0.0, 0);
        for run in self.within(image.dim()) {
            count += run.cols.len();
            sum = image.slice(s![run.row, run.cols]).fold(sum, |s, v| s + f64::from(v.to_f32()));
        }
        sum / count as f64
    }

    /// For each piece, the shortest polygon that parts its pixels' centres from those around it.
    pub fn outlines(&self) -> Vec<Vec<Point>> {
        contours(self).into_iter().map(|contour| contour.corners).collect()
    }
}
