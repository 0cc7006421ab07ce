//! Multinomial logistic regression.

use ndarray::{Array1, Array2, Axis, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::FeatureError;
use super::axes::moments;
use super::error::require_positive;
use super::labelled::Labelled;
use super::lbfgs::{cross_entropy, minimise};
use super::linear::Linear;

/// The samples that one thread takes at a time.
const BATCH: usize = 512;

/// Logistic regression with a penalty on the squared weights, as scikit-learn's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Logistic {
    /// The weight of each sample's loss against the penalty; 1 suits scaled features.
    pub c: f64,
}

impl Default for Logistic {
    fn default() -> Self {
        Self { c: 1.0 }
    }
}

impl Logistic {
    pub(super) fn check(&self) -> Result<(), FeatureError> {
        require_positive("logistic.c", self.c)
    }

    pub(super) fn solve(&self, data: &Labelled<'_>) -> Linear {
        let ((samples, features), classes) = (data.rows.dim(), data.classes.len());
        // Two classes are usually given one vector of weights, and here each has half of it.
        let penalty = if classes == 2 { 2.0 } else { 1.0 } / (self.c * samples as f64);
        // Solving in units of each feature's curvature moves no optimum, and finds it sooner.
        let (centre, spread) = moments(data.rows.view());
        let unit = (spread.pow2() + 4.0 * penalty).sqrt();
        let mut rows = Array2::ones((samples, features + 1));
        rows.slice_mut(s![.., ..features]).assign(&((data.rows.mapv(f64::from) - &centre) / &unit));
        let penalties = unit.iter().map(|unit| penalty / (unit * unit)).chain([0.0]);
        let penalties = Array1::from_iter(penalties);

        let shape = (classes, features + 1);
        let shaped = |point: &Array1<f64>| {
            Array2::from_shape_vec(shape, point.to_vec()).expect("one weight per class and feature")
        };
        let solution = minimise(Array1::zeros(classes * (features + 1)), |point| {
            let weights = shaped(point);
            let batches = rows.axis_chunks_iter(Axis(0), BATCH).into_par_iter();
            let parts = batches.zip(data.labels.par_chunks(BATCH)).map(|(rows, labels)| {
                let mut logits = rows.dot(&weights.t());
                let losses = logits.rows_mut().into_iter().zip(labels);
                let loss: f64 = losses.map(|(logits, &truth)| cross_entropy(logits, truth)).sum();
                (loss, logits.t().dot(&rows))
            });
            let mut gradient = &weights * &penalties;
            let mut value = (&gradient * &weights).sum() / 2.0;
            // Summed in order, so that the threads do not change the result.
            for (loss, slopes) in parts.collect::<Vec<_>>() {
                value += loss / samples as f64;
                gradient.scaled_add(1.0 / samples as f64, &slopes);
            }
            (value, gradient.iter().copied().collect())
        });
        let solution = shaped(&solution);
        let weights = &solution.slice(s![.., ..features]) / &unit;
        Linear::new(&centre, weights.t(), &solution.column(features).to_owned())
    }
}
