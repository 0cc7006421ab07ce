//! From the extents and patterns of a position's traps to their growth in each step.

use std::ops::Range;

use bactolens_imaging::profile::{mean, median, quantile, summit};
use rayon::prelude::*;

use super::stretch::{self, Pattern, Stretch};
use super::{BATCHES, Basis, Elongation, Step};
use crate::{Growth, Trap};

/// A trap is full once its cells come within this many crop widths of the mouth.
const FULL_WITHIN: usize = 3;
/// A column shorter than this many crop widths is measured less exactly, and counts for less.
const FULL_WEIGHT_AT: f32 = 3.0;
/// Patterns are compared across as many frames as it takes them to stretch by about this share.
const CLEAR_STRETCH: f32 = 0.04;
/// The resting place is sought from half a crop's width above the closed end to one below it.
const RESTS: [f32; 13] =
    [-0.5, -0.375, -0.25, -0.125, 0.0, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1.0];
/// It is found from at most this many pairs of frames, and from no fewer than the second number.
const PAIRS: usize = 600;
const LEAST_PAIRS: usize = 12;
/// A stretch by about this share shows the resting place best.
const TELLING_STRETCH: f32 = 0.13;

/// What was seen of one trap, with a pattern for each frame.
pub(super) struct Seen<'a> {
    pub trap: &'a Trap,
    pub growth: &'a Growth,
    pub patterns: Vec<Pattern>,
}

impl Seen<'_> {
    fn cells(&self, frame: usize) -> Option<Range<usize>> {
        self.growth.cells.get(frame)?.clone().filter(|rows| !rows.is_empty())
    }

    /// From a frame to the one `lag` later, about a place `rest` crop widths from the closed end.
    fn stretch(&self, first: usize, lag: usize, rest: f32) -> Option<Stretch> {
        let pattern = |frame: usize| Some((self.patterns.get(frame)?, self.cells(frame)?));
        stretch::between(pattern(first)?, pattern(first + lag)?, rest)
    }

    /// The trap's growth, given the [`resting_place`].
    pub fn elongation(&self, rest: f32) -> Elongation {
        let Trap { crop_rows, crop_cols, .. } = *self.trap;
        let count = self.patterns.len().saturating_sub(1);
        if !self.growth.is_occupied() {
            return Elongation { steps: vec![None; count] };
        }
        let (width, brim) = (crop_cols as f32, crop_rows.saturating_sub(FULL_WITHIN * crop_cols));
        // A full trap's extent falls back whenever a cell leaves it.
        let full = (0..=count).find(|&frame| self.cells(frame).is_some_and(|it| it.end >= brim));
        let filling = full.map_or(count, |frame| frame.saturating_sub(1));

        let length = |frame: usize| {
            let Range { start, end } = self.cells(frame)?;
            let start = if start == 0 { rest * width } else { start as f32 };
            Some(end as f32 - start).filter(|&length| length > 0.0)
        };
        let from_extent = |frame: usize| {
            let (before, after) = (length(frame)?, length(frame + 1)?);
            // By both lengths, or a step would count for less just when it starts from too short.
            let weight = (before * after / (FULL_WEIGHT_AT * width).powi(2)).min(1.0);
            Some(Step { growth: (after / before).ln(), weight, basis: Basis::Extent })
        };
        let from_speed = |frame: usize, lag: usize| {
            let first = frame.saturating_sub(lag / 2).min(count - lag);
            let growth = self.stretch(first, lag, rest)?.clear()? / lag as f32;
            Some(Step { growth, weight: 1.0, basis: Basis::Speed })
        };
        let speeds = |lag| (filling..count).map(|frame| from_speed(frame, lag)).collect::<Vec<_>>();
        let mut later = speeds(1);
        let fastest = quantile(later.iter().flatten().map(|step| step.growth), 0.9);
        let lag = ((CLEAR_STRETCH / fastest.max(0.0)) as usize).min(count / BATCHES);
        if lag > 1 {
            later = speeds(lag);
        }
        let measured = Elongation { steps: (0..filling).map(from_extent).chain(later).collect() };

        // Where the column's end strays from what the neighbouring steps foretell by half a crop's
        // width, a cell has entered or left, or was overlooked.
        let is_steady = |frame: usize, step: &Step| {
            let usual = median(measured.near(frame).map(|step| step.growth));
            let allowed = 0.5 * width / length(frame).unwrap_or(1.0) + 0.25 * usual.abs();
            (step.growth - usual).abs() <= allowed
        };
        let steps = measured.steps.iter().enumerate();
        Elongation { steps: steps.map(|(at, step)| step.filter(|it| is_steady(at, it))).collect() }
    }
}

/// How many crop widths from the closed end the cells rest: the place about which their patterns
/// stretch. A stop, a rounded tip and the glare of either put it where no edge of the image is.
/// It is 0 if the cells are too few or too still to tell.
pub(super) fn resting_place(traps: &[Seen]) -> f32 {
    let all = traps.iter().flat_map(|seen| (0..seen.patterns.len()).map(move |at| (seen, at)));
    let all: Vec<(&Seen, usize)> = all.collect();
    let stride = all.len().div_ceil(PAIRS).max(1);
    let clear = |&(seen, frame): &(&Seen, usize)| seen.stretch(frame, 1, 0.0)?.clear();
    let usual = median(all.iter().step_by(stride).filter_map(clear));
    let most = traps.first().map_or(0, |seen| seen.patterns.len() / 3).max(1);
    let lag = ((TELLING_STRETCH / usual.max(0.0)) as usize).clamp(1, most);
    let fits = |&(seen, frame): &(&Seen, usize)| -> Option<Vec<f32>> {
        let tried: Option<Vec<_>> = RESTS.iter().map(|&at| seen.stretch(frame, lag, at)).collect();
        let is_telling = |it: &Stretch| it.clear().is_some_and(|growth| growth > CLEAR_STRETCH);
        let tried = tried.filter(|tried| tried.iter().any(is_telling))?;
        Some(tried.iter().map(|it| it.correlation).collect())
    };
    let fits: Vec<Vec<f32>> = all.par_iter().step_by(stride).filter_map(fits).collect();
    if fits.len() < LEAST_PAIRS {
        return 0.0;
    }
    let means = Vec::from_iter((0..RESTS.len()).map(|at| mean(fits.iter().map(|fit| fit[at]))));
    RESTS[0] + (RESTS[1] - RESTS[0]) * summit(&means)
}
