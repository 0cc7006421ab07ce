//! One two-class problem, by sequential minimal optimisation with second-order choice of the pair
//! (Fan, Chen and Lin 2005).

use super::kernel::{Rows, vectorised};

/// The violation of optimality at which to stop; LIBSVM's.
const TOLERANCE: f64 = 1e-3;
/// Solving gives up after this many steps per sample.
const PATIENCE: usize = 2000;

/// The dual problem, in coefficients that carry their sample's sign and sum to zero.
pub(super) struct Solver<'a> {
    /// +1 or −1 for each sample.
    signs: &'a [f64],
    pub(super) coefficients: Vec<f64>,
    /// Each sample's sign less the machine's output without its bias.
    residuals: Vec<f64>,
    /// The least and the greatest value of each coefficient.
    bounds: Vec<(f64, f64)>,
    /// 0 where a coefficient can rise, else −∞; sums with these vectorise where tests would not.
    can_rise: Vec<f32>,
    /// Likewise where it can fall.
    can_fall: Vec<f32>,
}

impl<'a> Solver<'a> {
    pub(super) fn new(signs: &'a [f64]) -> Self {
        let count = signs.len();
        Self {
            signs,
            coefficients: vec![0.0; count],
            residuals: signs.to_vec(),
            bounds: vec![(0.0, 0.0); count],
            can_rise: vec![0.0; count],
            can_fall: vec![0.0; count],
        }
    }

    /// Solves for the penalty `c`, going on from the solution for a smaller one, and tells whether
    /// it converged. Samples that are not `trained` on have no say, but get their output.
    pub(super) fn solve(
        &mut self,
        rows: &mut Rows<'_>,
        c: f64,
        trained: impl Fn(usize) -> bool,
    ) -> bool {
        for index in 0..self.signs.len() {
            let limit = if trained(index) { c * self.signs[index] } else { 0.0 };
            self.bounds[index] = (limit.min(0.0), limit.max(0.0));
            self.set(index, self.coefficients[index]);
        }
        vectorised(
            #[inline(always)]
            || {
                for _ in 0..PATIENCE * self.signs.len() {
                    if !self.step(rows) {
                        return true;
                    }
                }
                false
            },
        )
    }

    /// Moves the most useful pair of coefficients, or returns false at the optimum.
    #[inline(always)]
    fn step(&mut self, rows: &mut Rows<'_>) -> bool {
        let count = self.signs.len();
        let (residuals, can_rise, can_fall) =
            (&self.residuals[..count], &self.can_rise[..count], &self.can_fall[..count]);
        let (mut highest, mut lowest) = (i64::MIN, i64::MIN);
        for index in 0..count {
            let residual = residuals[index] as f32;
            highest = highest.max(key(can_rise[index] + residual, index));
            lowest = lowest.max(key(can_fall[index] - residual, index));
        }
        let (rising, lowest) = (place(highest), place(lowest));
        let violation = residuals[rising] - residuals[lowest];
        if !(violation > TOLERANCE && can_rise[rising] == 0.0 && can_fall[lowest] == 0.0) {
            return false;
        }

        let (first, diagonal) = (rows.get(rising), rows.diagonal());
        let first = &first.as_flattened()[..count];
        let curvature = |kernel: f32| {
            let curvature = 2.0 * (diagonal - kernel);
            if curvature > 1e-12 { curvature } else { 1e-12 }
        };
        let mut best = i64::MIN;
        for index in 0..count {
            let slope = (residuals[rising] - residuals[index]) as f32;
            let gain = slope * slope.abs() / curvature(first[index]);
            best = best.max(key(can_fall[index] + gain, index));
        }
        let falling = place(best);
        let second = rows.get(falling);

        let free = (residuals[rising] - residuals[falling]) / f64::from(curvature(first[falling]));
        let (top, bottom) = (self.bounds[rising].1, self.bounds[falling].0);
        let (high, low) = (self.coefficients[rising], self.coefficients[falling]);
        let step = free.min(top - high).min(low - bottom);
        // A bound must be met exactly, or the coefficient would be chosen again.
        self.set(rising, if step == top - high { top } else { high + step });
        self.set(falling, if step == low - bottom { bottom } else { low - step });
        for ((residual, a), b) in self.residuals.iter_mut().zip(first).zip(second.as_flattened()) {
            *residual -= step * f64::from(a - b);
        }
        true
    }

    fn set(&mut self, index: usize, coefficient: f64) {
        let allowed = |open: bool| if open { 0.0 } else { f32::NEG_INFINITY };
        self.coefficients[index] = coefficient;
        self.can_rise[index] = allowed(coefficient < self.bounds[index].1);
        self.can_fall[index] = allowed(coefficient > self.bounds[index].0);
    }

    /// The constant of the machine: what puts the samples that are within bounds on the margin.
    pub(super) fn bias(&self) -> f64 {
        let (mut sum, mut free) = (0.0, 0u32);
        let (mut least, mut most) = (None::<f64>, None::<f64>);
        for (index, &residual) in self.residuals.iter().enumerate() {
            match (self.can_rise[index] == 0.0, self.can_fall[index] == 0.0) {
                (true, true) => (sum, free) = (sum + residual, free + 1),
                (true, false) => least = Some(least.map_or(residual, |v| v.max(residual))),
                (false, true) => most = Some(most.map_or(residual, |v| v.min(residual))),
                (false, false) => {}
            }
        }
        match (least, most) {
            _ if free > 0 => sum / f64::from(free),
            (Some(least), Some(most)) => (least + most) / 2.0,
            _ => least.or(most).unwrap_or(0.0),
        }
    }

    /// How far one sample lies on its own side; 1 on the margin.
    pub(super) fn margin(&self, index: usize, bias: f64) -> f64 {
        self.signs[index] * (self.signs[index] - self.residuals[index] + bias)
    }
}

/// An integer that sorts as `value` does and holds `index`, so that a plain maximum finds both.
#[inline(always)]
fn key(value: f32, index: usize) -> i64 {
    let bits = value.to_bits() as i32;
    let ordered = bits ^ ((bits >> 31) & i32::MAX);
    i64::from(ordered) << 32 | index as i64
}

fn place(key: i64) -> usize {
    key as u32 as usize
}
