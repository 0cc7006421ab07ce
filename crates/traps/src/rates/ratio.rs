//! The growth of treated traps beside that of reference traps.

use super::{Elongation, Interval};

/// The mean rate of the treated traps over that of the reference traps, at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ratio {
    /// 1 where the treatment makes no difference, and 0 where it stops growth. The interval takes
    /// the traps as independent, so it says nothing of how chips differ.
    pub ratio: Interval,
    /// The treated traps that have a rate at this moment.
    pub treated: usize,
    /// The reference traps that have one.
    pub reference: usize,
}

/// The mean of the traps' rates at one step.
struct Mean {
    value: f64,
    squared_error: f64,
    count: usize,
}

impl Mean {
    fn at(step: usize, traps: &[&Elongation]) -> Option<Self> {
        let rates: Vec<f64> = traps.iter().filter_map(|trap| trap.rate_at(step)).collect();
        let count = rates.len() as f64;
        let value = rates.iter().sum::<f64>() / count;
        let squares: f64 = rates.iter().map(|rate| (rate - value).powi(2)).sum();
        let squared_error = squares / (count * (count - 1.0));
        (rates.len() >= 2).then_some(Self { value, squared_error, count: rates.len() })
    }
}

/// One ratio for each step of the shortest movie, from the traps' [rates](Elongation::rate_at).
///
/// There is none where either side has fewer than two traps, or the reference does not clearly grow.
pub fn ratios(treated: &[&Elongation], reference: &[&Elongation]) -> Vec<Option<Ratio>> {
    let steps = treated.iter().chain(reference).map(|trap| trap.steps.len()).min().unwrap_or(0);
    let ratio = |step| {
        let (treated, reference) = (Mean::at(step, treated)?, Mean::at(step, reference)?);
        let growth =
            Interval::new(reference.value, reference.squared_error.sqrt(), reference.count - 1)?;
        if growth.low <= 0.0 {
            return None;
        }
        let value = treated.value / reference.value;
        let error = (treated.squared_error + value * value * reference.squared_error).sqrt();
        let freedom = treated.count.min(reference.count) - 1;
        let ratio = Interval::new(value, error / reference.value, freedom)?;
        Some(Ratio { ratio, treated: treated.count, reference: reference.count })
    };
    (0..steps).map(ratio).collect()
}
