//! Growing one tree to pure leaves, by Gini impurity.

use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::tree::{Node, Tree};

/// One sample of the bootstrap.
#[derive(Clone, Copy)]
struct Drawn {
    index: u32,
    class: u32,
    /// How often it was drawn.
    weight: u32,
}

#[derive(Clone, Copy)]
struct Cut {
    feature: usize,
    threshold: f32,
    /// The sum, over both sides, of the squared class weights over the side's weight.
    purity: f64,
}

/// The training samples, as every tree sees them.
pub(super) struct Soil<'a> {
    /// (feature, sample)
    pub(super) columns: ArrayView2<'a, f32>,
    pub(super) labels: &'a [usize],
    pub(super) classes: usize,
    /// The features to compare at each node.
    pub(super) tries: usize,
}

/// Memory that one tree's nodes reuse.
struct Scratch {
    /// The weight of each class in the node.
    totals: Vec<u64>,
    /// The same left of the cut.
    left: Vec<u64>,
    /// For each sample of the node, its value in a form that sorts, and then its place.
    keys: Vec<u64>,
}

impl Soil<'_> {
    pub(super) fn grow(&self, rng: &mut ChaCha8Rng) -> Tree {
        let mut samples = self.bootstrap(rng);
        let mut order: Vec<usize> = (0..self.columns.nrows()).collect();
        let counts = vec![0; self.classes];
        let mut scratch = Scratch { totals: counts.clone(), left: counts, keys: Vec::new() };
        let mut nodes = vec![Node::leaf(0, 0)];
        let mut open: Vec<(usize, Range<usize>)> = vec![(0, 0..samples.len())];
        while let Some((at, range)) = open.pop() {
            let samples = &mut samples[range.clone()];
            scratch.totals.fill(0);
            samples.iter().for_each(|s| scratch.totals[s.class as usize] += u64::from(s.weight));
            let mixed = scratch.totals.iter().filter(|&&total| total > 0).count() > 1;
            let cut =
                if mixed { self.best_cut(samples, &mut order, &mut scratch, rng) } else { None };
            let Some(Cut { feature, threshold, .. }) = cut else {
                let most = (0..self.classes).rev().max_by_key(|&class| scratch.totals[class]);
                nodes[at] = Node::leaf(at, most.unwrap_or(0));
                continue;
            };
            let middle = range.start + partition(samples, self.columns.row(feature), threshold);
            let left = nodes.len();
            nodes[at] = Node::branch(feature, threshold, left);
            nodes.extend([Node::leaf(0, 0); 2]);
            open.extend([(left + 1, middle..range.end), (left, range.start..middle)]);
        }
        Tree(nodes)
    }

    fn bootstrap(&self, rng: &mut ChaCha8Rng) -> Vec<Drawn> {
        let mut weights = vec![0; self.labels.len()];
        (0..self.labels.len()).for_each(|_| weights[rng.random_range(0..self.labels.len())] += 1);
        let all = (0..).zip(self.labels).zip(weights);
        let all = all.map(|((index, &class), weight)| Drawn { index, class: class as u32, weight });
        all.filter(|drawn| drawn.weight > 0).collect()
    }

    /// The best cut among features drawn at random. One that is constant here does not count.
    fn best_cut(
        &self,
        samples: &[Drawn],
        order: &mut [usize],
        scratch: &mut Scratch,
        rng: &mut ChaCha8Rng,
    ) -> Option<Cut> {
        let cuts = (0..order.len()).filter_map(|place| {
            order.swap(place, rng.random_range(place..order.len()));
            self.cut(order[place], samples, scratch)
        });
        cuts.take(self.tries).reduce(|best, cut| if cut.purity > best.purity { cut } else { best })
    }

    fn cut(&self, feature: usize, samples: &[Drawn], scratch: &mut Scratch) -> Option<Cut> {
        let (column, Scratch { totals, left, keys }) = (self.columns.row(feature), scratch);
        let value = |place: usize| column[samples[place].index as usize];
        keys.clear();
        keys.extend((0..samples.len()).map(|place| sortable(value(place)) << 32 | place as u64));
        keys.sort_unstable();

        left.fill(0);
        let (mut left_weight, mut right_weight) = (0, totals.iter().sum::<u64>());
        let (mut left_squares, mut right_squares) = (0, totals.iter().map(|t| t * t).sum::<u64>());
        let (mut purity, mut best) = (0.0, None);
        for pair in keys.windows(2) {
            let Drawn { class, weight, .. } = samples[pair[0] as u32 as usize];
            let (class, weight) = (class as usize, u64::from(weight));
            left_squares += weight * (2 * left[class] + weight);
            right_squares -= weight * (2 * (totals[class] - left[class]) - weight);
            left[class] += weight;
            (left_weight, right_weight) = (left_weight + weight, right_weight - weight);
            // Through i64, which converts in one instruction.
            let [ls, lw, rs, rw] =
                [left_squares, left_weight, right_squares, right_weight].map(|n| n as i64 as f64);
            if ls * rw + rs * lw > purity * (lw * rw) && pair[0] >> 32 != pair[1] >> 32 {
                (purity, best) = (ls / lw + rs / rw, Some(pair));
            }
        }
        let [below, above] = best.map(|pair| [0, 1].map(|at| value(pair[at] as u32 as usize)))?;
        let middle = below.midpoint(above);
        Some(Cut { feature, threshold: if middle < above { middle } else { below }, purity })
    }
}

/// An integer that sorts as the value does, with both zeros alike.
fn sortable(value: f32) -> u64 {
    let bits = (value + 0.0).to_bits();
    u64::from(bits ^ ((bits as i32 >> 31) as u32 | 1 << 31))
}

/// Moves the samples up to the threshold to the front, and counts them.
fn partition(samples: &mut [Drawn], column: ArrayView1<'_, f32>, threshold: f32) -> usize {
    let mut count = 0;
    for place in 0..samples.len() {
        let is_left = column[samples[place].index as usize] <= threshold;
        samples.swap(count, place);
        count += usize::from(is_left);
    }
    count
}
