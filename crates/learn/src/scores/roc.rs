//! ROC curves and the area under them.

use rayon::prelude::*;
use serde::Serialize;

use super::interval::{Bootstrap, Estimate, Weights};
use crate::statistics::ratio;

/// The corners of a ROC curve from (0, 0) to (1, 1). Tied probabilities give a slanting line.
///
/// Corners that crowd within 0.004 are left out; the AUC is that of the whole curve.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Roc {
    /// The share of the other samples that are accepted.
    pub false_positive_rate: Vec<f64>,
    /// The share of the class's samples that are accepted.
    pub true_positive_rate: Vec<f64>,
}

/// The probability that one sample was given for one class.
pub(super) struct Claim {
    pub(super) probability: f64,
    pub(super) unit: usize,
    pub(super) is_true: bool,
}

/// A claim in order of probability. It is small, since every bootstrap draw reads them all.
struct Ranked {
    unit: u32,
    is_true: bool,
    ends_tie: bool,
}

/// The curve and its area, unless the claims are all true or all false.
pub(super) fn roc(mut claims: Vec<Claim>, bootstrap: &Bootstrap) -> Option<(Roc, Estimate)> {
    claims.par_sort_unstable_by(|a, b| b.probability.total_cmp(&a.probability));
    let rank = |(at, claim): (usize, &Claim)| Ranked {
        unit: claim.unit as u32,
        is_true: claim.is_true,
        ends_tie: claims.get(at + 1).is_none_or(|next| next.probability != claim.probability),
    };
    let ranked: Vec<Ranked> = claims.iter().enumerate().map(rank).collect();
    let positives = ranked.iter().filter(|claim| claim.is_true).count() as f64;
    let negatives = ranked.len() as f64 - positives;
    // The variance of Hanley and McNeil (1982) in Newcombe's symmetric form (2006), as trials.
    let trials = |auc: f64| {
        let shape = (1.0 - auc) / (2.0 - auc) + auc / (1.0 + auc);
        positives * negatives / (1.0 + ((positives + negatives) / 2.0 - 1.0) * shape)
    };
    let auc = bootstrap.estimate(trials, |weights| area(&ranked, weights))?;
    Some((curve(&ranked, &bootstrap.original, negatives, positives), auc))
}

/// The weight of the false and of the true claims accepted, as the threshold passes each value.
fn steps(ranked: &[Ranked], weights: &Weights) -> impl Iterator<Item = (u64, u64)> {
    let (mut all, mut right) = (0, 0);
    ranked.iter().filter_map(move |claim| {
        let weight = u64::from(weights[claim.unit as usize]);
        all += weight;
        right += weight * u64::from(claim.is_true);
        claim.ends_tie.then_some((all - right, right))
    })
}

fn area(ranked: &[Ranked], weights: &Weights) -> Option<f64> {
    let (doubled, (x, y)) = steps(ranked, weights)
        .fold((0, (0, 0)), |(sum, (x0, y0)), (x, y)| (sum + (x - x0) * (y + y0), (x, y)));
    ratio(doubled as f64, 2.0 * x as f64 * y as f64)
}

fn curve(ranked: &[Ranked], weights: &Weights, negatives: f64, positives: f64) -> Roc {
    const SPACING: f64 = 0.004;
    let points: Vec<_> = std::iter::once((0, 0)).chain(steps(ranked, weights)).collect();
    let turns =
        |[a, b, c]: &[(u64, u64); 3]| (b.0 - a.0) * (c.1 - b.1) != (b.1 - a.1) * (c.0 - b.0);
    let corners = points.array_windows().filter(|three| turns(three)).map(|three| three[1]);
    let corners = corners.map(|(x, y)| (x as f64 / negatives, y as f64 / positives));
    let mut corners = corners.peekable();
    let (mut xs, mut ys, mut kept) = (vec![0.0], vec![0.0], 0.0);
    while let Some((x, y)) = corners.next() {
        // Both rates only rise, so their sum is the distance along the curve.
        if corners.peek().is_none_or(|next| next.0 + next.1 - kept >= SPACING) {
            xs.push(x);
            ys.push(y);
            kept = x + y;
        }
    }
    xs.push(1.0);
    ys.push(1.0);
    Roc { false_positive_rate: xs, true_positive_rate: ys }
}
