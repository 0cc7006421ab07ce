//! Small pieces of statistics that calibration and the intervals share.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The number of standard deviations that hold 95% of a normal distribution.
pub(crate) const Z_95: f64 = 1.959_963_984_540_054;

/// How much wider a 95% interval must be when its spread is estimated from only `count` values:
/// Student's quantile over the normal one. Infinite for fewer than two.
pub(crate) fn widening(count: usize) -> f64 {
    StudentsT::new(0.0, 1.0, count as f64 - 1.0)
        .map_or(f64::INFINITY, |student| student.inverse_cdf(0.975) / Z_95)
}

/// `part / whole`, unless there is no whole.
pub(crate) fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

/// The mean, unless there are no values.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, n), v| (sum + v, n + 1.0));
    ratio(sum, count)
}

/// The number of different values.
pub(crate) fn distinct(values: impl IntoIterator<Item = usize>) -> usize {
    values.into_iter().collect::<std::collections::BTreeSet<_>>().len()
}
