//! 95% confidence intervals for scores between 0 and 1.
//!
//! Every interval is Wilson's, at an effective number of trials (Korn and Graubard 1998): the
//! number at which a binomial share would vary as much as the score does over bootstrap draws. That
//! number is capped at what independent samples would give, so a perfect score, which no draw
//! changes, still has a width.

use std::fmt;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::Serialize;
use statrs::statistics::Statistics;

use crate::statistics::{Z_95, distinct, ratio, widening};

/// With fewer groups, the variation between them cannot be estimated to any use.
pub(super) const ENOUGH_GROUPS: usize = 5;

/// A score between 0 and 1, with its 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The score.
    pub value: f64,
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end of the interval.
    pub high: f64,
}

impl Estimate {
    fn wilson(value: f64, trials: f64) -> Self {
        let pull = Z_95 * Z_95 / trials;
        let centre = (value + pull / 2.0) / (1.0 + pull);
        let reach = (pull * value * (1.0 - value) + pull * pull / 4.0).sqrt() / (1.0 + pull);
        Self {
            value,
            low: (centre - reach).clamp(0.0, value),
            high: (centre + reach).clamp(value, 1.0),
        }
    }
}

/// Prints as `0.934 (0.901–0.957)`, to three decimals unless a precision is given.
impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { value, low, high }, digits) = (self, f.precision().unwrap_or(3));
        write!(f, "{value:.digits$} ({low:.digits$}–{high:.digits$})")
    }
}

/// What the intervals take to be independent. It prints as a phrase that names the method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum IntervalMethod {
    /// Whole groups, of which there are at least five.
    ClusterBootstrap,
    /// Single samples.
    IndependentSamples,
}

impl fmt::Display for IntervalMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ClusterBootstrap => "Wilson intervals, widened by a bootstrap of whole groups",
            Self::IndependentSamples => "Wilson intervals that take the samples as independent",
        })
    }
}

/// How many times each unit, a group or a sample, is in one draw.
pub(super) type Weights = [u8];

/// Bootstrap draws of the test set. They are seeded, so the same answers give the same intervals.
pub(super) struct Bootstrap {
    pub(super) method: IntervalMethod,
    /// Each sample's unit.
    pub(super) units: Vec<usize>,
    /// The test set as it is.
    pub(super) original: Vec<u8>,
    draws: Vec<Vec<u8>>,
    /// Corrects a variance that was estimated from few units.
    inflation: f64,
}

impl Bootstrap {
    pub(super) fn new(groups: &[usize]) -> Self {
        let samples = groups.len();
        let (method, units) = if (ENOUGH_GROUPS..samples).contains(&distinct(groups.to_vec())) {
            let mut numbers = groups.to_vec();
            numbers.sort_unstable();
            numbers.dedup();
            let units = groups.iter().map(|group| numbers.partition_point(|other| other < group));
            (IntervalMethod::ClusterBootstrap, units.collect())
        } else {
            (IntervalMethod::IndependentSamples, (0..samples).collect::<Vec<_>>())
        };
        let count = units.iter().max().map_or(0, |last| last + 1);
        let draw = |seed| {
            let (mut rng, mut weights) = (ChaCha8Rng::seed_from_u64(seed), vec![0u8; count]);
            (0..count).for_each(|_| weights[rng.random_range(0..count)] += 1);
            weights
        };
        // Only a variance is needed: 200 draws give an interval's width to about 5%.
        let draws = (2_000_000 / samples.max(1) as u64).clamp(200, 1000);
        Self {
            method,
            units,
            original: vec![1; count],
            draws: (0..draws).into_par_iter().map(draw).collect(),
            inflation: widening(count).powi(2) * count as f64 / (count as f64 - 1.0),
        }
    }

    /// The `score` of the test set, if it has one, taken as no surer than a share of `trials`.
    pub(super) fn estimate(
        &self,
        trials: impl FnOnce(f64) -> f64,
        score: impl Fn(&Weights) -> Option<f64> + Sync,
    ) -> Option<Estimate> {
        let value = score(&self.original)?.clamp(0.0, 1.0);
        let drawn: Vec<f64> = self.draws.par_iter().filter_map(|weights| score(weights)).collect();
        let effective = ratio(value * (1.0 - value), drawn.variance() * self.inflation);
        let effective = effective.filter(|&trials| trials > 0.0).unwrap_or(f64::INFINITY);
        Some(Estimate::wilson(value, trials(value).min(effective)))
    }

    /// The share of the trials that are hits, if there are any trials.
    pub(super) fn share(&self, tally: &Tally) -> Option<Estimate> {
        let trials = tally.len() as f64;
        match self.method {
            IntervalMethod::ClusterBootstrap => self.estimate(|_| trials, |w| tally.share(w)),
            IntervalMethod::IndependentSamples => {
                Some(Estimate::wilson(tally.share(&self.original)?, trials))
            }
        }
    }
}

/// Trials that each hit or miss, as the units that they belong to.
#[derive(Clone, Default)]
pub(super) struct Tally {
    pub(super) hits: Vec<usize>,
    pub(super) misses: Vec<usize>,
}

impl Tally {
    pub(super) fn add(&mut self, unit: usize, hit: bool) {
        if hit { &mut self.hits } else { &mut self.misses }.push(unit);
    }

    pub(super) fn len(&self) -> usize {
        self.hits.len() + self.misses.len()
    }

    pub(super) fn share(&self, weights: &Weights) -> Option<f64> {
        let weigh = |units: &[usize]| units.iter().map(|&u| u64::from(weights[u])).sum::<u64>();
        let hits = weigh(&self.hits);
        ratio(hits as f64, (hits + weigh(&self.misses)) as f64)
    }
}
