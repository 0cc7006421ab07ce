//! The choice of a scheme for each axis, by a model of the time that each would take.

use super::scheme::{SCHEMES, Scheme};
use crate::conv::filter::Filter;
use crate::map::Form;
use crate::window::Window;

/// The most floats that one layer's transformed weights may take: 64 MiB.
const MAX_PACKED_LEN: usize = 1 << 24;

/// Whether packed weights serve many calls, or their packing counts towards this one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reuse {
    Kept,
    Once,
}

/// The index of each axis's scheme.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Plan([usize; 3]);

impl Plan {
    /// The fastest plan, if any beats the direct sum. It depends on the shapes alone, not on the threads.
    pub fn choose(
        filter: &Filter,
        window: &Window,
        [input, output]: [Form; 2],
        reuse: Reuse,
    ) -> Option<Self> {
        if filter.taps == 1 {
            return None;
        }
        let candidates = |axis: usize| {
            let (taps, stride) = (window.kernel[axis], window.stride[axis]);
            (0..SCHEMES.len()).filter(move |&index| {
                let scheme = &SCHEMES[index];
                let whole = input.size[axis] == scheme.outputs && window.padding[axis] == 1;
                scheme.taps == taps
                    && (taps == 1 || scheme.stride == stride)
                    && (whole || !scheme.whole)
            })
        };
        let model = Model { filter, input, output, reuse };
        // No plan may round worse than the usual F(6×6, 3×3), which is good to about 1e-5.
        let noisiest = SCHEMES
            .iter()
            .filter(|scheme| scheme.outputs == 6)
            .map(|scheme| scheme.noise.powi(2))
            .sum::<f64>();
        let (mut best, mut least) = (None, model.direct(window));
        for depth in candidates(0) {
            for rows in candidates(1) {
                for plan in candidates(2).map(|columns| Self([depth, rows, columns])) {
                    let noise: f64 = plan.schemes().iter().map(|scheme| scheme.noise).product();
                    let cycles = model.transformed(&plan);
                    if cycles < least
                        && noise <= noisiest
                        && filter.packed_len(plan.points()) <= MAX_PACKED_LEN
                    {
                        (best, least) = (Some(plan), cycles);
                    }
                }
            }
        }
        best
    }

    pub(super) fn schemes(&self) -> [&'static Scheme; 3] {
        self.0.map(|index| &SCHEMES[index])
    }

    /// The multiplications for each tile and pair of channels.
    pub(super) fn points(&self) -> usize {
        self.schemes().iter().map(|scheme| scheme.points).product()
    }

    /// The tiles along each axis of `output`.
    pub(super) fn tiles(&self, output: &Form) -> [usize; 3] {
        [0, 1, 2].map(|axis| output.size[axis].div_ceil(self.schemes()[axis].outputs))
    }
}

/// Estimates in cycles of one core, which does two vector multiply-adds in each.
struct Model<'a> {
    filter: &'a Filter,
    input: Form,
    output: Form,
    reuse: Reuse,
}

impl Model<'_> {
    fn direct(&self, window: &Window) -> f64 {
        let terms = |axis: usize| {
            let reach =
                |tap| window.reach(axis, tap, self.input.size[axis], self.output.size[axis]).len();
            (0..window.kernel[axis]).map(reach).sum::<usize>()
        };
        self.products(self.output.batch * terms(0) * terms(1) * terms(2), self.filter.taps)
    }

    fn transformed(&self, plan: &Plan) -> f64 {
        let tiles = self.output.batch * plan.tiles(&self.output).iter().product::<usize>();
        let passes = plan.schemes().iter().filter(|scheme| scheme.taps > 1).count() as f64;
        let vectors = ((self.input.pitch + self.output.pitch) / self.input.isa.lanes) as f64;
        let by_vector = 1.5 + 1.2 * passes;
        let transforms = plan.points() as f64 * vectors * by_vector + 120.0 * passes;
        self.products(tiles * plan.points(), plan.points()) + tiles as f64 * transforms
    }

    /// The time for `rows` products with one of `points` matrices of weights, which come from memory.
    fn products(&self, rows: usize, points: usize) -> f64 {
        let arithmetic =
            rows as f64 * (self.filter.packed_len(1) / self.input.isa.lanes) as f64 / 2.0;
        let traffic = self.filter.packed_len(points) as f64 * 0.4;
        let packing = if self.reuse == Reuse::Once { traffic } else { 0.0 };
        arithmetic.hypot(traffic) + packing
    }
}
