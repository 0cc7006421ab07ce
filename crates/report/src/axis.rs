//! The range and the labels of an axis.

use std::ops::Range;

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

pub(crate) struct Axis {
    pub(crate) range: Range<f64>,
    /// The most ticks that it may have.
    pub(crate) ticks: usize,
}

impl Axis {
    pub(crate) fn spanning(values: impl Iterator<Item = f64>) -> Self {
        let (mut low, mut high, mut whole) = (f64::INFINITY, f64::NEG_INFINITY, true);
        for value in values {
            (low, high, whole) = (low.min(value), high.max(value), whole && value.fract() == 0.0);
        }
        if low > high {
            (low, high) = (0.0, 1.0);
        }
        let size = low.abs().max(high.abs());
        if high - low <= 1e-9 * size + 1e-12 {
            let reach = (0.1 * size).max(1.0);
            (low, high) = (low - reach, high + reach);
        }
        // Frames and epochs get no ticks between them.
        let ticks = if whole { (high - low + 1.0).min(8.0) as usize } else { 8 };
        let margin = 0.025 * (high - low);
        Self { range: low - margin..high + margin, ticks }
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub(crate) fn share(&self, value: f64) -> f64 {
        (value - self.range.start) / (self.range.end - self.range.start)
    }

    /// Round values, few enough for a narrow plot.
    pub(crate) fn sparse_ticks(&self) -> Vec<f64> {
        RangedCoordf64::from(self.range.clone()).key_points(self.ticks.min(6))
    }

    /// A tick's value with as many decimals as tell it from the next.
    pub(crate) fn label(&self, value: f64) -> String {
        let step = (self.range.end - self.range.start) / (self.ticks + 1) as f64;
        // The step between ticks is longer than that, and is 1, 2 or 5 times a power of ten.
        let decimals = (-(2.0 * step).log10().floor()).max(0.0) as usize;
        match value.abs() {
            size if size < step / 100.0 => format!("{:.decimals$}", 0.0),
            size if size >= 1e9 => {
                let digits = (size / step).log10().ceil().max(1.0) as usize;
                format!("{value:.digits$e}")
            }
            _ => format!("{value:.decimals$}"),
        }
    }
}
