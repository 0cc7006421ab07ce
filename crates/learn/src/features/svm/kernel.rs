//! Kernel values, many at a time, and a cache of their rows.

use std::rc::Rc;

use ndarray::ArrayView2;

/// The samples that are worked on side by side.
pub(super) const LANES: usize = 64;
/// One number for each of those samples.
pub(super) type Lanes = [f32; LANES];

/// Runs `work` with the widest vector instructions of this processor. Only inlined code gains.
#[inline(always)]
pub(super) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// Some of the rows, as blocks that each hold one [`Lanes`] per feature. Spare lanes are zero.
pub(super) fn interleave(rows: ArrayView2<'_, f32>, members: &[usize]) -> Vec<Lanes> {
    let features = rows.ncols();
    let mut blocks = vec![[0.0; LANES]; members.len().div_ceil(LANES) * features];
    for (block, members) in blocks.chunks_mut(features).zip(members.chunks(LANES)) {
        for (lane, &member) in members.iter().enumerate() {
            block.iter_mut().zip(rows.row(member)).for_each(|(lanes, &value)| lanes[lane] = value);
        }
    }
    blocks
}

/// The squared distances from a block's samples to one point.
#[inline(always)]
pub(super) fn distances(block: &[Lanes], point: &[f32]) -> Lanes {
    let mut sums = [0.0; LANES];
    for (lanes, &coordinate) in block.iter().zip(point) {
        for lane in 0..LANES {
            let difference = lanes[lane] - coordinate;
            sums[lane] += difference * difference;
        }
    }
    sums
}

/// exp(−gamma × distance) to seven digits, in operations that vectorise.
#[inline(always)]
pub(super) fn radial(distances: &Lanes, gamma: f32) -> Lanes {
    /// Adding this rounds to a whole number, which then stands in the lowest bits.
    const ROUNDING: f32 = 12_582_912.0;
    /// Far enough from the smallest floats that products stay on the processor's fast path.
    const LOWEST: f32 = -60.0;
    let mut values = [0.0; LANES];
    for lane in 0..LANES {
        let exponent = -gamma * distances[lane];
        let exponent = if exponent > LOWEST { exponent } else { LOWEST };
        let rounded = exponent * std::f32::consts::LOG2_E + ROUNDING;
        let x = exponent - (rounded - ROUNDING) * std::f32::consts::LN_2;
        let tail = 1.0 / 24.0 + x * (1.0 / 120.0 + x * (1.0 / 720.0));
        let series = 1.0 + x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * tail)));
        values[lane] = series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    }
    values
}

/// The rows of the kernel matrix of some samples, made on demand and kept while they fit.
///
/// With no `gamma` the kernel is −½ of the squared distance. Since a machine's coefficients sum to
/// zero, that gives the same machine as the dot product, wherever the origin lies.
pub(super) struct Rows<'a> {
    blocks: &'a [Lanes],
    features: usize,
    gamma: Option<f32>,
    kept: Vec<Option<Rc<Vec<Lanes>>>>,
    /// When each row was last asked for.
    used: Vec<u64>,
    clock: u64,
    /// The number of further rows that fit.
    room: usize,
}

impl<'a> Rows<'a> {
    pub(super) fn new(
        blocks: &'a [Lanes],
        features: usize,
        gamma: Option<f32>,
        bytes: usize,
    ) -> Self {
        let count = blocks.len() / features * LANES;
        let room = (bytes / (count * size_of::<f32>())).max(2);
        Self {
            blocks,
            features,
            gamma,
            kept: vec![None; count],
            used: vec![0; count],
            clock: 0,
            room,
        }
    }

    /// The kernel of any sample with itself.
    pub(super) fn diagonal(&self) -> f32 {
        if self.gamma.is_some() { 1.0 } else { 0.0 }
    }

    pub(super) fn get(&mut self, index: usize) -> Rc<Vec<Lanes>> {
        self.clock += 1;
        self.used[index] = self.clock;
        if let Some(row) = &self.kept[index] {
            return Rc::clone(row);
        }
        if self.room > 0 {
            self.room -= 1;
        } else {
            let held = (0..self.kept.len()).filter(|&other| self.kept[other].is_some());
            if let Some(stalest) = held.min_by_key(|&other| self.used[other]) {
                self.kept[stalest] = None;
            }
        }
        Rc::clone(self.kept[index].insert(Rc::new(compute(
            self.blocks,
            self.features,
            self.gamma,
            index,
        ))))
    }
}

fn compute(blocks: &[Lanes], features: usize, gamma: Option<f32>, index: usize) -> Vec<Lanes> {
    let own = &blocks[index / LANES * features..][..features];
    let point: Vec<f32> = own.iter().map(|lanes| lanes[index % LANES]).collect();
    let mut row = Vec::with_capacity(blocks.len() / features);
    vectorised(
        #[inline(always)]
        || {
            for block in blocks.chunks_exact(features) {
                let distances = distances(block, &point);
                row.push(match gamma {
                    Some(gamma) => radial(&distances, gamma),
                    None => distances.map(|distance| -0.5 * distance),
                });
            }
        },
    );
    row
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exponential_matches_the_standard_librarys() {
        let distances: Lanes = std::array::from_fn(|lane| (lane as f32 * 0.11).powi(2));
        for (distance, value) in distances.iter().zip(radial(&distances, 0.9)) {
            assert!((value - (-0.9 * distance).exp()).abs() < 2e-7, "{distance}: {value}");
        }
    }
}
