//! The choice of a scheme for each axis, by a model of the time that each would take.

use super::scheme::{SCHEMES, SIX, Scheme};
use super::tiling::Layout;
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
    /// The fastest plan, if any beats the direct sum. It depends on the shapes alone, not on the
    /// threads.
    pub fn choose(
        filter: &Filter,
        window: &Window,
        forms: [Form; 2],
        reuse: Reuse,
    ) -> Option<Self> {
        let model = Model { filter, window, forms, reuse };
        let small = |plan: &Self| filter.packed_len(plan.points()) <= MAX_PACKED_LEN;
        let plans = Self::all(window, &forms[0]).filter(small);
        let timed = plans.map(|plan| (plan, model.transformed(&plan)));
        let (plan, cycles) = timed.min_by(|a, b| a.1.total_cmp(&b.1))?;
        (cycles < model.direct()).then_some(plan)
    }

    /// Every plan for this window and input that rounds no worse than F(6×6, 3×3), which is good to
    /// about 1e-5.
    pub fn all(window: &Window, input: &Form) -> impl Iterator<Item = Self> {
        let of_axis = move |axis: usize| {
            let (taps, padding) = (window.kernel[axis], window.padding[axis]);
            (0..SCHEMES.len()).filter(move |&index| {
                let scheme = &SCHEMES[index];
                let fits =
                    if taps == 1 { padding == 0 } else { scheme.stride == window.stride[axis] };
                let whole = input.size[axis] == scheme.outputs && padding == 1;
                scheme.taps == taps && fits && (whole || !scheme.whole)
            })
        };
        let pairs = of_axis(0).flat_map(move |depth| of_axis(1).map(move |rows| [depth, rows]));
        let plans = pairs.flat_map(move |[depth, rows]| {
            of_axis(2).map(move |columns| Self([depth, rows, columns]))
        });
        let limit = Self([0, SIX, SIX]).noise();
        plans.filter(move |plan| plan.points() > 1 && plan.noise() <= limit)
    }

    fn noise(&self) -> f64 {
        self.schemes().iter().map(|scheme| scheme.noise).product()
    }

    pub(super) fn schemes(&self) -> [&'static Scheme; 3] {
        self.0.map(|index| &SCHEMES[index])
    }

    /// The multiplications for each tile and pair of channels.
    pub(super) fn points(&self) -> usize {
        self.schemes().iter().map(|scheme| scheme.points).product()
    }
}

/// Estimates in cycles of one core, which does two vector multiply-adds in each.
struct Model<'a> {
    filter: &'a Filter,
    window: &'a Window,
    forms: [Form; 2],
    reuse: Reuse,
}

impl Model<'_> {
    fn direct(&self) -> f64 {
        let (window, [input, output]) = (self.window, &self.forms);
        let terms = |axis: usize| {
            let reach = |tap| window.reach(axis, tap, input.size[axis], output.size[axis]).len();
            (0..window.kernel[axis]).map(reach).sum::<usize>()
        };
        let rows = output.batch * terms(0) * terms(1) * terms(2);
        self.products(rows, output.pixels(), self.filter.taps)
    }

    fn transformed(&self, plan: &Plan) -> f64 {
        let [input, output] = &self.forms;
        let layout = Layout::new(plan, self.window, &self.forms);
        let rows = layout.tiles * plan.points();
        let passes = plan.schemes().iter().filter(|scheme| scheme.taps > 1).count();
        let vectors = rows * (input.pitch + output.pitch) / input.isa.lanes;
        let transforms = vectors as f64 * (1.5 + 1.2 * passes as f64);
        // Setting out on a strip, and on a product.
        let starts =
            layout.strips * passes + layout.tiles.div_ceil(48) * plan.points() * self.filter.groups;
        self.products(rows, rows, plan.points()) + transforms + 200.0 * starts as f64
    }

    /// The time for `rows` products with one of `points` matrices of weights, which come from
    /// memory, and for storing this many rows of `sums`.
    fn products(&self, rows: usize, sums: usize, points: usize) -> f64 {
        let (filter, lanes) = (self.filter, self.filter.isa.lanes);
        // With a single vector of outputs, each multiply-add waits for a load of its own.
        let each = if filter.outputs <= lanes { 0.7 } else { 0.5 };
        let arithmetic = (rows * (filter.packed_len(1) / lanes)) as f64 * each;
        let stores = (sums * filter.groups * filter.outputs.div_ceil(lanes) * 2) as f64;
        let traffic = filter.packed_len(points) as f64 * 0.4;
        let packing = if self.reuse == Reuse::Once { traffic } else { 0.0 };
        (arithmetic + stores).hypot(traffic) + packing
    }
}
