//! Whether the best guess is right as often as its probability says.

use std::f64::consts::FRAC_2_PI;

use serde::Serialize;

use super::interval::{Bootstrap, Estimate, Tally, Weights};
use super::{Case, beside};
use crate::statistics::ratio;

const BINS: usize = 10;

/// The samples whose best guess has a probability in one tenth of the range.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ReliabilityBin {
    /// Their number.
    pub samples: usize,
    /// The mean probability of their best guesses.
    pub probability: f64,
    /// The share of those guesses that are right.
    #[serde(flatten, serialize_with = "beside::accuracy")]
    pub accuracy: Estimate,
}

/// The bins that hold samples, and the expected calibration error.
pub(super) fn reliability(
    cases: &[Case],
    bootstrap: &Bootstrap,
) -> (Vec<ReliabilityBin>, Option<Estimate>) {
    let mut tallies = vec![Tally::default(); BINS];
    let mut claimed = [0.0; BINS];
    let mut excesses = vec![Vec::new(); BINS];
    for case in cases {
        let probability = case.answer.probability();
        let bin = ((probability * BINS as f64).ceil() as usize).clamp(1, BINS) - 1;
        tallies[bin].add(case.unit, case.is_right());
        claimed[bin] += probability;
        excesses[bin].push((case.unit, probability - f64::from(case.is_right())));
    }
    let summarise = |(tally, claimed): (&Tally, f64)| {
        let (samples, accuracy) = (tally.len(), bootstrap.share(tally)?);
        Some(ReliabilityBin { samples, probability: claimed / samples as f64, accuracy })
    };
    let bins: Vec<_> = tallies.iter().zip(claimed).filter_map(summarise).collect();

    let error = |weights: &Weights| {
        let mut total = 0;
        let gaps = excesses.iter().map(|bin| {
            let weighed = bin.iter().map(|&(unit, excess)| {
                total += u64::from(weights[unit]);
                f64::from(weights[unit]) * excess
            });
            weighed.sum::<f64>().abs()
        });
        ratio(gaps.sum(), total as f64)
    };
    // Chance alone gives a perfectly calibrated model this error, so the interval reaches down by it.
    let samples = cases.len() as f64;
    let chance = bins.iter().map(|bin| {
        (FRAC_2_PI * bin.samples as f64 * bin.probability * (1.0 - bin.probability)).sqrt()
    });
    let chance = chance.sum::<f64>() / samples;
    let error = bootstrap.estimate(|_| samples, error);
    (bins, error.map(|error| Estimate { low: (error.low - chance).max(0.0), ..error }))
}
