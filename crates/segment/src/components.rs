//! Connected components, found on runs of pixels.

use std::ops::Range;

use bactolens_core::{Labels, Mask};
use ndarray::{Array2, Axis, s};
use rayon::prelude::*;

use crate::sets::Sets;

/// Which pixels touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connectivity {
    /// Those that share a side.
    Four,
    /// Those that share a side or a corner.
    Eight,
}

impl Connectivity {
    /// The steps (rows, columns) to a pixel's neighbours, nearest first.
    pub(crate) fn steps(self) -> &'static [(isize, isize)] {
        const STEPS: [(isize, isize); 8] =
            [(-1, 0), (0, -1), (0, 1), (1, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)];
        match self {
            Self::Four => &STEPS[..4],
            Self::Eight => &STEPS,
        }
    }
}

/// Neighbouring foreground pixels of one row.
pub(crate) struct Run {
    pub row: usize,
    pub cols: Range<usize>,
    /// Counts from 1.
    pub component: u32,
}

/// Below this many rows, handing work to another thread costs more than it saves.
pub(crate) const ROWS_PER_TASK: usize = 128;

/// The first place from `start` that does not hold `value`, or the end.
fn skip(line: &[bool], start: usize, value: bool) -> usize {
    let (words, _) = line[start..].as_chunks::<16>();
    let start = start + 16 * words.iter().take_while(|&&word| word == [value; 16]).count();
    start + line[start..].iter().take_while(|&&pixel| pixel == value).count()
}

fn runs_of_row(row: usize, line: &[bool]) -> impl Iterator<Item = Run> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = skip(line, end, false);
        end = skip(line, start, true);
        (start < end).then_some(Run { row, cols: start..end, component: 0 })
    })
}

/// Every run in reading order, with its component.
pub(crate) fn runs(mask: &Mask, connectivity: Connectivity) -> Vec<Run> {
    let pixels = mask.0.as_standard_layout();
    let lines = pixels.as_slice().unwrap_or_default().par_chunks(pixels.ncols().max(1));
    let lines = lines.enumerate().with_min_len(ROWS_PER_TASK);
    let mut runs: Vec<Run> = lines.flat_map_iter(|(row, line)| runs_of_row(row, line)).collect();

    let reach = usize::from(connectivity == Connectivity::Eight);
    let mut sets = Sets::new(runs.len());
    let mut first = 0;
    for (index, run) in runs.iter().enumerate() {
        while (runs[first].row + 1, runs[first].cols.end + reach) <= (run.row, run.cols.start) {
            first += 1;
        }
        let touches = |above: &usize| {
            runs[*above].row < run.row && runs[*above].cols.start < run.cols.end + reach
        };
        for above in (first..index).take_while(touches) {
            sets.join(above, index);
        }
    }
    let mut count = 0;
    for index in 0..runs.len() {
        let root = sets.root(index);
        count += u32::from(root == index);
        runs[index].component = if root == index { count } else { runs[root].component };
    }
    runs
}

/// Labels each connected piece of a mask, from 1, in the reading order of their first pixels.
pub fn components(mask: &Mask, connectivity: Connectivity) -> Labels {
    let runs = runs(mask, connectivity);
    let mut labels = Array2::zeros(mask.0.dim());
    let strips = labels.axis_chunks_iter_mut(Axis(0), ROWS_PER_TASK).into_par_iter();
    strips.enumerate().for_each(|(index, mut strip)| {
        let top = index * ROWS_PER_TASK;
        let from = &runs[runs.partition_point(|run| run.row < top)..];
        for run in from.iter().take_while(|run| run.row < top + ROWS_PER_TASK) {
            strip.slice_mut(s![run.row - top, run.cols.clone()]).fill(run.component);
        }
    });
    Labels(labels)
}

/// The mask with every piece of background that does not reach the border filled in.
pub fn fill_holes(mask: &Mask) -> Mask {
    let (rows, cols) = mask.0.dim();
    let gaps = runs(&Mask(mask.0.mapv(|inside| !inside)), Connectivity::Four);
    let mut open = vec![false; gaps.len() + 1];
    for run in &gaps {
        open[run.component as usize] |=
            run.row == 0 || run.row + 1 == rows || run.cols.start == 0 || run.cols.end == cols;
    }
    let mut filled = mask.clone();
    for run in gaps.iter().filter(|run| !open[run.component as usize]) {
        filled.0.slice_mut(s![run.row, run.cols.clone()]).fill(true);
    }
    filled
}
