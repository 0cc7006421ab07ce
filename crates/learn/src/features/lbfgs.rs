//! The minimum of a smooth convex function, by limited-memory BFGS (Nocedal 1980).

use std::collections::VecDeque;

use ndarray::{Array1, ArrayViewMut1};

/// The steps that the curvature is estimated from.
const MEMORY: usize = 20;
const MOST_STEPS: usize = 1000;
/// The largest slope that counts as flat, for a function that is a mean over samples.
const FLAT: f64 = 1e-6;

/// Walks downhill from `point`. `function` gives the value and the gradient.
pub(super) fn minimise(
    mut point: Array1<f64>,
    function: impl Fn(&Array1<f64>) -> (f64, Array1<f64>),
) -> Array1<f64> {
    let (mut value, mut gradient) = function(&point);
    let mut memory: VecDeque<(Array1<f64>, Array1<f64>)> = VecDeque::new();
    for _ in 0..MOST_STEPS {
        if gradient.iter().all(|slope| slope.abs() < FLAT) {
            break;
        }
        let direction = descent(&gradient, &memory);
        let slope = gradient.dot(&direction);
        let lengths = (0..40).map(|halvings| 0.5f64.powi(halvings));
        let mut trials = lengths.map(|length| {
            let step = &direction * length;
            (function(&(&point + &step)), step, length)
        });
        let enough = trials.find(|((new, _), _, length)| *new < value + 1e-4 * length * slope);
        let Some(((new_value, new_gradient), step, _)) = enough else { break };
        point += &step;
        let change = &new_gradient - &gradient;
        if step.dot(&change) > 0.0 {
            memory.push_front((step, change));
            memory.truncate(MEMORY);
        }
        (value, gradient) = (new_value, new_gradient);
    }
    point
}

/// The quasi-Newton step, from the latest steps and what each did to the gradient.
fn descent(gradient: &Array1<f64>, memory: &VecDeque<(Array1<f64>, Array1<f64>)>) -> Array1<f64> {
    let mut direction = -gradient;
    let mut shares = Vec::with_capacity(memory.len());
    for (step, change) in memory {
        let curvature = step.dot(change);
        let share = step.dot(&direction) / curvature;
        direction.scaled_add(-share, change);
        shares.push((share, curvature));
    }
    if let Some((step, change)) = memory.front() {
        direction *= step.dot(change) / change.dot(change);
    }
    for ((step, change), (share, curvature)) in memory.iter().zip(shares).rev() {
        let correction = share - change.dot(&direction) / curvature;
        direction.scaled_add(correction, step);
    }
    direction
}

/// The cross-entropy of one sample's logits, which are replaced by its gradient.
pub(super) fn cross_entropy(mut logits: ArrayViewMut1<'_, f64>, truth: usize) -> f64 {
    let top = logits.fold(f64::NEG_INFINITY, |a, &b| a.max(b));
    let gap = top - logits[truth];
    logits.mapv_inplace(|logit| (logit - top).exp());
    let total = logits.sum();
    logits /= total;
    logits[truth] -= 1.0;
    gap + total.ln()
}
