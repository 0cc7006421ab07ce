//! The transform of the weights, and that of their gradient back.

use super::plan::Plan;
use super::scheme::Stage;
use super::transform::{Grid, Transform};
use crate::conv::filter::Filter;
use crate::memory::{Buffer, LINE, with_scratch};
use crate::pointer::Ptr;

/// The floats of each tap that are transformed at a time.
const CHUNK: usize = 8 * LINE;

/// The transformed weights: all panels, each as (point, input, output).
pub(crate) fn pack(plan: &Plan, filter: &Filter) -> Buffer {
    let mut packed = Buffer::new(filter.packed_len(plan.points()));
    // SAFETY: the buffer was made for these weights.
    unsafe { convert(plan, filter, Stage::Filter, Ptr::writing(&mut packed)) };
    packed
}

/// Writes the gradient of the weights to `filter`, from that of their `packed` form.
///
/// # Safety
/// The filter must be one that may write, and `packed` must fit it and the plan.
pub(super) unsafe fn unpack_gradient(plan: &Plan, filter: &Filter, packed: &[f32]) {
    // SAFETY: the caller's promise.
    unsafe { convert(plan, filter, Stage::FilterGradient, Ptr::reading(packed)) };
}

/// Takes each piece of the weights from taps to points, or back, by way of scratch memory.
unsafe fn convert(plan: &Plan, filter: &Filter, stage: Stage, packed: Ptr) {
    let transform = Transform { plan: *plan, stage, isa: filter.isa };
    let taps = plan.schemes().map(|scheme| scheme.taps);
    let points = plan.schemes().map(|scheme| scheme.points);
    let axes: Vec<usize> = (0..3).filter(|&axis| taps[axis] > 1).collect();
    let between_len = plan.points() * (CHUNK | LINE);
    filter.for_each_piece(&|panel, inputs| {
        let len = inputs.len() * panel.span;
        let tap_step = len.next_multiple_of(LINE) | LINE;
        let place = filter.place(packed, plan.points(), panel, inputs.start);
        with_scratch(2 * between_len + filter.taps * tap_step, |scratch| {
            let scratch = Ptr::writing(scratch);
            let between =
                [0, between_len].map(|at| Grid::full(scratch.add(at), points, CHUNK | LINE));
            let taps = Grid::full(scratch.add(2 * between_len), taps, tap_step);
            let points = Grid::full(place, points, filter.inputs * panel.span);
            let run = |from: &Grid, to: &Grid| {
                for at in (0..len).step_by(CHUNK) {
                    let (ends, len) = ([&from.add(at), &to.add(at)], CHUNK.min(len - at));
                    // SAFETY: the grids were made for this piece, and the pieces lie apart.
                    unsafe { transform.along_each(&axes, ends, &between, len, None) };
                }
            };
            if let Stage::Filter = stage {
                // SAFETY: the scratch has room for the piece.
                unsafe { filter.gather(panel, inputs, taps.start, tap_step) };
                run(&taps, &points);
            } else {
                run(&points, &taps);
                // SAFETY: as above, and the caller gives a filter that may write.
                unsafe { filter.scatter(panel, inputs, taps.start, tap_step) };
            }
        });
    });
}
