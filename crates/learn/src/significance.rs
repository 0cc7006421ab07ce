//! Whether sets of scores differ by more than chance: one-way ANOVA, and Tukey's HSD.

use statrs::distribution::{Continuous, ContinuousCDF, FisherSnedecor, Normal};
use statrs::statistics::Statistics;

/// The one-way analysis of variance of some sets of values, such as the accuracies of each recipe
/// over several seeds. It takes the values as independent and normal, with one variance.
#[derive(Clone, Debug, PartialEq)]
pub struct Anova {
    /// The variance between the sets over that within them.
    pub f: f64,
    /// The degrees of freedom between the sets.
    pub between: usize,
    /// The degrees of freedom within them.
    pub within: usize,
    /// The probability of so high an `f` if all sets have one mean.
    pub p: f64,
    /// The mean and the size of each set.
    sets: Vec<(f64, f64)>,
    /// The variance within the sets.
    variance: f64,
}

/// One pair of sets in Tukey's test of honestly significant differences.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contrast {
    /// The index of one set.
    pub first: usize,
    /// The index of a later one.
    pub second: usize,
    /// The first one's mean less the second's.
    pub difference: f64,
    /// The lower end of its interval. The intervals of all pairs hold together at 95%.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// The probability that any pair differs by so much if all sets have one mean.
    pub p: f64,
}

impl Anova {
    /// `None` unless there are several sets, none is empty, and the values vary within at least one.
    pub fn of(sets: &[impl AsRef<[f64]>]) -> Option<Self> {
        let all = || sets.iter().flat_map(AsRef::as_ref);
        let (between, within) =
            (sets.len().checked_sub(1)?, all().count().checked_sub(sets.len())?);
        let summary = |set: &[f64]| (set.mean(), set.len() as f64);
        let summaries: Vec<_> = sets.iter().map(|set| summary(set.as_ref())).collect();
        let inside = sets.iter().zip(&summaries).flat_map(|(set, (mean, _))| {
            set.as_ref().iter().map(move |value| (value - mean).powi(2))
        });
        let (variance, overall) = (inside.sum::<f64>() / within as f64, all().mean());
        let apart = summaries.iter().map(|(mean, size)| size * (mean - overall).powi(2));
        let f = apart.sum::<f64>() / between as f64 / variance;
        // Equal values leave a variance of rounding errors.
        if !(f.is_finite() && variance.sqrt() > 1e-12 * all().abs_max()) {
            return None;
        }
        let p = FisherSnedecor::new(between as f64, within as f64).ok()?.sf(f);
        Some(Self { f, between, within, p, sets: summaries, variance })
    }

    /// Tukey's test of every pair, in Kramer's form for sets of unequal size.
    pub fn tukey(&self) -> Vec<Contrast> {
        let range = StudentizedRange { sets: self.sets.len(), freedom: self.within as f64 };
        let critical = range.exceeded_by(0.05);
        let contrast = |(first, second): (usize, usize)| {
            let ((a, a_size), (b, b_size)) = (self.sets[first], self.sets[second]);
            let error = (self.variance / 2.0 * (1.0 / a_size + 1.0 / b_size)).sqrt();
            let (difference, reach) = (a - b, critical * error);
            let p = range.survival(difference.abs() / error);
            Contrast {
                first,
                second,
                difference,
                low: difference - reach,
                high: difference + reach,
                p,
            }
        };
        let count = self.sets.len();
        (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b))).map(contrast).collect()
    }
}

/// The range of some normal values, over an estimate of their deviation.
struct StudentizedRange {
    sets: usize,
    freedom: f64,
}

/// Both integrands are smooth and vanish at both ends, so even steps converge exponentially.
impl StudentizedRange {
    /// The probability of a range below `width`, if the deviation is known to be 1.
    fn known_deviation(&self, width: f64) -> f64 {
        const STEP: f64 = 0.125;
        let normal = Normal::standard();
        let with_highest = |z: f64| {
            normal.pdf(z) * (normal.cdf(z) - normal.cdf(z - width)).powi(self.sets as i32 - 1)
        };
        let sum: f64 = (-64..=72).map(|at| with_highest(f64::from(at) * STEP)).sum();
        sum * STEP * self.sets as f64
    }

    /// The probability of a value above `q`, as an integral over the estimate's logarithm.
    fn survival(&self, q: f64) -> f64 {
        let spread = (2.0 * self.freedom).sqrt().recip();
        let (step, first) = ((spread / 2.0).min(0.08), -30.0 / self.freedom - 8.0 * spread);
        let logs = (0..).map(|at| first + f64::from(at) * step).take_while(|&it| it < 8.0 * spread);
        let (mut below, mut whole) = (0.0, 0.0);
        for log in logs {
            let density = (self.freedom * (log - (2.0 * log).exp_m1() / 2.0)).exp();
            below += density * self.known_deviation(q * log.exp());
            whole += density;
        }
        (1.0 - below / whole).clamp(0.0, 1.0)
    }

    /// The value that this share of all values exceed.
    fn exceeded_by(&self, share: f64) -> f64 {
        let (mut low, mut high) = (0.1_f64, 1000.0);
        while high / low > 1.0 + 1e-9 {
            let middle = (low * high).sqrt();
            *(if self.survival(middle) > share { &mut low } else { &mut high }) = middle;
        }
        high
    }
}
