//! How fast the cells of a trap lengthen.
//!
//! The cells rest against the closed end, so whatever lies at a distance `y` from it moves to
//! `y * exp(rate)` in a frame. While the trap fills, the end of the column shows that. Once it is
//! full, the stretching of the pattern of cells does.

mod ratio;
mod steps;
mod stretch;

use std::sync::OnceLock;

use bactolens_core::{Progress, Stack, with_samples};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

pub use self::ratio::{Ratio, ratios};
use self::steps::{Seen, resting_place};
use self::stretch::Pattern;
use crate::view::focal_plane;
use crate::{Error, Survey};

/// A step is compared with, and averaged over, this many neighbours on each side.
const NEIGHBOURS: usize = 2;
/// The errors of successive steps depend on each other, so spread is judged between runs of them.
const BATCHES: usize = 6;
/// With fewer measured steps than this, a trap has no rate.
const LEAST_STEPS: usize = 3;

/// A value and its 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Interval {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Interval {
    /// Student's interval, given at least one degree of freedom.
    fn new(value: f64, standard_error: f64, freedom: usize) -> Option<Self> {
        let student = StudentsT::new(0.0, 1.0, freedom as f64).ok()?;
        let reach = standard_error * student.inverse_cdf(0.975);
        Some(Self { value, low: value - reach, high: value + reach })
    }
}

/// What a step was measured from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Basis {
    /// The length of the column of cells, in a trap that still fills.
    Extent,
    /// The cells' speed along a full trap.
    Speed,
}

/// The growth from one frame to the next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The natural logarithm of the factor by which the cells lengthened.
    pub growth: f32,
    /// Its say in a mean, from 0 to 1.
    pub weight: f32,
    /// What it was measured from.
    pub basis: Basis,
}

/// The lengthening of one trap's cells through a movie.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Elongation {
    /// One for each frame but the last; `None` where nothing could be measured.
    pub steps: Vec<Option<Step>>,
}

/// The weighted sum of some steps' growth, and the sum of their weights.
fn sums<'a>(steps: impl IntoIterator<Item = &'a Step>) -> (f64, f64) {
    steps.into_iter().fold((0.0, 0.0), |(growth, weight), step| {
        (growth + f64::from(step.weight * step.growth), weight + f64::from(step.weight))
    })
}

impl Elongation {
    /// The mean exponential rate per frame; the doubling time is ln 2 over it. `None` unless three
    /// steps were measured.
    pub fn rate(&self) -> Option<Interval> {
        let steps: Vec<&Step> = self.steps.iter().flatten().collect();
        if steps.len() < LEAST_STEPS {
            return None;
        }
        let (growth, weight) = sums(steps.iter().copied());
        let (rate, count) = (growth / weight, BATCHES.min(steps.len()));
        let squared_error = |batch: usize| {
            let members = &steps[batch * steps.len() / count..(batch + 1) * steps.len() / count];
            let (own_growth, own_weight) = sums(members.iter().copied());
            let without = (growth - own_growth) / (weight - own_weight);
            (without - rate).powi(2)
        };
        let jackknife = (0..count).map(squared_error).sum::<f64>() * (1.0 - 1.0 / count as f64);
        Interval::new(rate, jackknife.sqrt(), count - 1)
    }

    /// The rate per frame over the five steps around one; `None` unless two were measured.
    pub fn rate_at(&self, step: usize) -> Option<f64> {
        let (growth, weight) = sums(self.near(step));
        (self.near(step).count() >= 2).then(|| growth / weight)
    }

    fn near(&self, step: usize) -> impl Iterator<Item = &Step> {
        self.steps
            .iter()
            .take(step + NEIGHBOURS + 1)
            .skip(step.saturating_sub(NEIGHBOURS))
            .flatten()
    }
}

impl Survey {
    /// Measures how the cells of each trap lengthen. `progress` advances once for each frame.
    ///
    /// The cells must rest against the closed end and lie in single file.
    pub fn elongation(
        &self,
        stack: &dyn Stack,
        progress: &dyn Progress,
    ) -> Result<Vec<Elongation>, Error> {
        let frames = 0..self.frames.len();
        let patterns = vec![vec![OnceLock::new(); frames.len()]; self.traps.len()];
        let planes: Vec<_> = frames.map(|frame| focal_plane(stack, frame, self.channel)).collect();
        let growth = self.cut_some(stack, 0..self.traps.len(), &planes, progress, |cut| {
            patterns[cut.trap][cut.index.frame]
                .get_or_init(|| with_samples!(&cut.plane, crop => Pattern::new(crop.view())));
            Ok(())
        })?;
        let seen = self.traps.iter().zip(&growth).zip(patterns).map(|((trap, growth), cells)| {
            let patterns = cells.into_iter().filter_map(OnceLock::into_inner).collect();
            Seen { trap, growth, patterns }
        });
        let seen: Vec<Seen> = seen.collect();
        let rest = resting_place(&seen);
        Ok(seen.par_iter().map(|seen| seen.elongation(rest)).collect())
    }
}
