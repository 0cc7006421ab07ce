//! How a metric varies within and between strains, and with other metrics.

use std::collections::BTreeMap;

/// The spread of one metric. A coefficient of variation is the standard deviation over the mean.
///
/// A figure is `None` where it has no meaning: too few strains or replicates, or a mean of 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variation {
    /// The coefficient of variation among a strain's replicates, averaged over the strains.
    pub within: Option<f64>,
    /// The coefficient of variation among the strains' means.
    pub between: Option<f64>,
    /// The share of the summed squares that lies between the strains (η²), from 0 to 1. Unlike the
    /// coefficients, it also suits a metric whose mean is near 0.
    pub explained: Option<f64>,
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The summed products of two series' deviations from their means.
fn products(a: &[f64], b: &[f64]) -> f64 {
    let (mean_a, mean_b) = (mean(a), mean(b));
    a.iter().zip(b).map(|(a, b)| (a - mean_a) * (b - mean_b)).sum()
}

fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

fn coefficient(values: &[f64]) -> Option<f64> {
    finite((products(values, values) / (values.len() as f64 - 1.0)).sqrt() / mean(values).abs())
}

impl Variation {
    /// From each colony's strain and value.
    pub fn of<S: Ord>(colonies: impl IntoIterator<Item = (S, f64)>) -> Self {
        let mut strains = BTreeMap::<S, Vec<f64>>::new();
        for (strain, value) in colonies {
            strains.entry(strain).or_default().push(value);
        }
        let all: Vec<f64> = strains.values().flatten().copied().collect();
        let means: Vec<f64> = strains.values().map(|values| mean(values)).collect();
        let within: Vec<f64> = strains.values().filter_map(|values| coefficient(values)).collect();
        let left: f64 = strains.values().map(|values| products(values, values)).sum();
        let is_comparable = (2..all.len()).contains(&strains.len());
        Self {
            within: finite(mean(&within)),
            between: coefficient(&means),
            explained: finite(1.0 - left / products(&all, &all)).filter(|_| is_comparable),
        }
    }
}

/// Pearson's correlation of two series; `None` if either is constant or their lengths differ.
pub fn correlation(a: &[f64], b: &[f64]) -> Option<f64> {
    let r = finite(products(a, b) / (products(a, a) * products(b, b)).sqrt());
    r.filter(|_| a.len() == b.len()).map(|r| r.clamp(-1.0, 1.0))
}
