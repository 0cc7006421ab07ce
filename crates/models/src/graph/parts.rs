//! How a batch goes through a network on the CPU.
//!
//! Early layers have large maps and few weights, so they are fastest on a few samples at a time,
//! which stay in cache. Late layers have the reverse, and are fastest if the whole batch shares
//! each weight.

use super::{Graph, Op, Value};

/// The floats that a core's second cache holds, and its share of the third.
const CACHES: [usize; 2] = [1 << 17, 1 << 20];

/// The steps up to the value `until` take the batch in `count` parts.
pub(super) struct Parts {
    pub count: usize,
    pub until: Value,
}

impl Parts {
    /// The division with the least traffic to memory, unless that is the whole batch.
    pub fn choose(graph: &Graph, shapes: &[Vec<usize>], from: Value) -> Option<Self> {
        let batch = shapes[from.0][0];
        if batch == 1 {
            return None;
        }
        let steps = &graph.steps[from.0..shapes.len() - 1];
        let floats = |value: Value| shapes[value.0].iter().product::<usize>();
        let mut last_use = vec![0; shapes.len()];
        for (at, step) in (from.0..).zip(steps) {
            step.inputs.iter().for_each(|input| last_use[input.0] = at);
        }
        let (mut best, mut least) = (None, 0.0);
        for count in (0..batch.ilog2()).map(|power| batch.div_ceil(1 << power)) {
            let (mut change, mut needed_until) = (0.0, 0);
            for (at, step) in (from.0..).zip(steps) {
                let result = Value(at + 1);
                let maps = step.inputs.iter().copied().chain([result]).map(floats).sum();
                let weights = step.inputs.first().map_or(0, |x| weights(&step.op, &shapes[x.0]));
                change += traffic(maps, weights, count) - traffic(maps, weights, 1);
                // The parts can be joined only where one value is all that later steps need.
                needed_until = needed_until.max(last_use[at]);
                let total = change + 2.0 * floats(result) as f64;
                if needed_until <= at && !step.inputs.is_empty() && total < least {
                    (best, least) = (Some(Self { count, until: result }), total);
                }
            }
        }
        best
    }
}

/// The cost of a step that takes its `maps` in `count` parts, in floats from main memory.
fn traffic(maps: usize, weights: usize, count: usize) -> f64 {
    /// What starting a step costs.
    const CALL: f64 = 20_000.0;
    /// What a float from the third cache costs.
    const THIRD_CACHE: f64 = 0.3;
    let distance = match maps / count {
        own if own <= CACHES[0] => 0.0,
        // The rest comes from main memory.
        own => 1.0 - (1.0 - THIRD_CACHE) * (CACHES[1] as f64 / own as f64).min(1.0),
    };
    maps as f64 * distance + count as f64 * (weights as f64 * THIRD_CACHE + CALL)
}

/// About the floats of the packed weights of a step whose input has this `shape`.
fn weights(op: &Op, shape: &[usize]) -> usize {
    match op {
        Op::Conv(conv) => {
            let taps: usize = conv.window.kernel.iter().product();
            // A window's transformed weights are several times as many.
            let points = if taps > 1 { 4 * taps } else { 1 };
            conv.outputs * shape[1] / conv.groups * points
        }
        Op::Dense { inputs, dense } => inputs * dense.outputs,
        _ => 0,
    }
}
