//! Turning a classifier's raw predictions into probabilities and `unknown`.

use bactolens_core::Prediction;
use bactolens_store::Section;
use serde::{Deserialize, Serialize};
use statrs::statistics::{Data, OrderStatistics};

use crate::statistics::{mean, widening};
use crate::{Answer, LearnError};

/// The temperature and the limit of unfamiliarity that held-out samples gave for one classifier.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibrator {
    /// What the scores are divided by before the softmax.
    pub temperature: f64,
    /// The unfamiliarity above which a sample is unknown; `None` if too few samples were held out.
    pub limit: Option<f64>,
    /// The number of samples that it was fitted to.
    pub samples: usize,
    /// Sentences for the user about where the calibration is weaker than it should be.
    pub notes: Vec<String>,
}

impl Section for Calibrator {
    const NAME: &'static str = "calibration";
}

impl Calibrator {
    /// Fits to predictions for held-out samples, each with the index of its true class.
    pub(crate) fn fit(held_out: &[(&Prediction, usize)]) -> Result<Self, LearnError> {
        // A classifier that abstains by an infinite unfamiliarity still has scores to calibrate.
        let usable: Vec<_> = held_out.iter().copied().filter(|(p, _)| has_scores(p)).collect();
        let distances = usable.iter().map(|(p, _)| f64::from(p.unfamiliarity));
        if usable.is_empty() {
            return Err(LearnError::NotFinite);
        }
        Ok(Self {
            temperature: temperature(&usable),
            limit: limit(distances.filter(|distance| distance.is_finite()).collect()),
            samples: usable.len(),
            notes: Vec::new(),
        })
    }

    /// The answer for one prediction. One that holds a number that is not finite is unknown.
    pub fn answer(&self, prediction: &Prediction) -> Answer {
        let mut probabilities = softmax(&prediction.scores, self.temperature);
        if probabilities.iter().any(|p| p.is_nan()) {
            probabilities.fill(1.0 / prediction.scores.len() as f64);
        }
        let far = self.limit.is_some_and(|limit| f64::from(prediction.unfamiliarity) > limit);
        Answer::new(probabilities, far || !is_finite(prediction))
    }
}

fn is_finite(prediction: &Prediction) -> bool {
    prediction.unfamiliarity.is_finite() && has_scores(prediction)
}

fn has_scores(prediction: &Prediction) -> bool {
    prediction.scores.iter().all(|score| score.is_finite())
}

/// How far each score lies below the highest.
fn gaps(scores: &[f32]) -> impl Iterator<Item = f64> {
    let top = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    scores.iter().map(move |&score| f64::from(top) - f64::from(score))
}

fn softmax(scores: &[f32], temperature: f64) -> Vec<f64> {
    let mut odds: Vec<f64> = gaps(scores).map(|gap| (-gap / temperature).exp()).collect();
    let total: f64 = odds.iter().sum();
    odds.iter_mut().for_each(|odds| *odds /= total);
    odds
}

/// The temperature of the greatest likelihood (Guo et al. 2017), with Platt's targets: the true
/// class gets (n + 1) / (n + 2) and not 1, so n right answers never justify certainty.
///
/// At the optimum the expected gap below the top score equals the targets' gap. The first rises
/// with the temperature, so bisection finds it, over a range that follows the scores' own scale.
fn temperature(held_out: &[(&Prediction, usize)]) -> f64 {
    let scale = mean(held_out.iter().flat_map(|(p, _)| gaps(&p.scores)));
    let Some(scale) = scale.filter(|&scale| scale > 0.0) else { return 1.0 };
    let doubt = 1.0 / (held_out.len() as f64 + 2.0);
    let mut target = 0.0;
    for (prediction, truth) in held_out {
        let other = doubt / (prediction.scores.len() - 1) as f64;
        let weight = |class| if class == *truth { 1.0 - doubt } else { other };
        target += gaps(&prediction.scores).enumerate().map(|(c, gap)| weight(c) * gap).sum::<f64>();
    }
    let expected = |temperature: f64| -> f64 {
        let of_one = |scores: &[f32]| -> f64 {
            gaps(scores).zip(softmax(scores, temperature)).map(|(gap, p)| gap * p).sum()
        };
        held_out.iter().map(|(prediction, _)| of_one(&prediction.scores)).sum()
    };
    let (mut cold, mut hot) = (scale * 1e-4, scale * 1e2);
    while hot / cold > 1.0 + 1e-6 {
        let middle = (cold * hot).sqrt();
        *(if expected(middle) < target { &mut cold } else { &mut hot }) = middle;
    }
    hot
}

/// The unfamiliarity that one in 200 familiar samples would exceed if the tail were exponential.
///
/// The tail is drawn through the median and the 90th percentile, which a few odd samples do not
/// move. Distances mostly have a lighter tail, and the difference is the margin for the next
/// experiment: normal values get 3.7 standard deviations, so a shift of 1.5 of them costs under
/// 2% false `unknown`. Few samples widen the limit as they do a prediction interval.
fn limit(values: Vec<f64>) -> Option<f64> {
    const EXCEEDING: f64 = 0.005;
    let count = values.len();
    let mut values = Data::new(values);
    let [median, high, top] = [0.5, 0.9, 0.97].map(|share| values.quantile(share));
    let reach = (0.5 / EXCEEDING).ln() / (0.5f64 / 0.1).ln();
    let uncertainty = widening(count) * (1.0 + 1.0 / count as f64).sqrt();
    // `top` is for values with a second mode. Distances in many dimensions crowd around their
    // median, so that their spread hides how far a new experiment moves them all.
    let floor = top.max(1.5 * median);
    (count > 1).then(|| floor.max(median + (high - median) * reach * uncertainty))
}
