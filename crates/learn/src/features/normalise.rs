//! Changes to one spectrum that need no training.

/// The standard normal variate: mean 0 and standard deviation 1. A flat spectrum becomes zeros.
pub(super) fn snv(values: &mut [f32]) {
    let mean = average(values, |value| value);
    let spread = average(values, |value| (value - mean).powi(2)).sqrt();
    rescale(values, mean, spread);
}

/// Scales to a mean absolute value of 1.
pub(super) fn area(values: &mut [f32]) {
    rescale(values, 0.0, average(values, f64::abs));
}

fn average(values: &[f32], of: impl Fn(f64) -> f64) -> f64 {
    values.iter().map(|&value| of(f64::from(value))).sum::<f64>() / values.len() as f64
}

fn rescale(values: &mut [f32], centre: f64, unit: f64) {
    let unit = if unit == 0.0 { 1.0 } else { unit };
    values.iter_mut().for_each(|value| *value = ((f64::from(*value) - centre) / unit) as f32);
}
