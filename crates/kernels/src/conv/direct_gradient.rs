//! The gradient of the weights as a matrix product that sums over pixels.

use super::filter::{Filter, Panel};
use crate::gemm::{Product, Row};
use crate::map::Map;
use crate::memory::Buffer;
use crate::pointer::Ptr;
use crate::threads::{self, parallel_sum, part, sum_parts};
use crate::tuning::CACHE_LEN;
use crate::window::{TapGroup, Window};

/// Writes the gradient of the weights to `filter`.
///
/// # Safety
/// The filter must be one that may write, and it and the window must fit the input and the
/// gradient.
pub(super) unsafe fn weight_gradient(
    input: &Map,
    gradient: &Map,
    window: &Window,
    filter: &Filter,
) {
    let (from, to) = (input.form, gradient.form);
    // Panels are read in whole vectors, so that of a last group may reach past the last pixel.
    let overhung = (filter.groups > 1 && !filter.outputs.is_multiple_of(to.isa.lanes)).then(|| {
        let mut longer = Buffer::new(to.len() + to.isa.lanes);
        longer[..to.len()].copy_from_slice(gradient.values());
        longer
    });
    let right = overhung.as_deref().map_or(gradient.ptr(), Ptr::reading);
    let (panels, groups) = (filter.panels(), TapGroup::all(window, &from, &to));
    let lines = to.pixels() / to.size[2];
    let block_pixels =
        (CACHE_LEN / 2 / (from.len() + to.len()).div_ceil(to.pixels())).clamp(128, 512);
    let blocks = to.pixels().div_ceil(block_pixels).min(lines);
    let len = filter.packed_len(filter.taps);
    let parts = sum_parts(len, blocks);
    let cells = groups.len() * panels.len();
    let shares = (4 * threads::count()).div_ceil(parts).min(cells);
    let total = parallel_sum(len, [parts, shares], &|part_index, share, sums| {
        let cells = part(cells, shares, share).map(|cell| {
            let (panel, group) = (&panels[cell / groups.len()], &groups[cell % groups.len()]);
            (panel, group, weight_rows(group, panel, filter.inputs))
        });
        let cells: Vec<_> = cells.collect();
        for (index, block) in part(blocks, parts, part_index).enumerate() {
            for (panel, group, rows) in &cells {
                let segments = group.segments(window, &from, &to, part(lines, blocks, block));
                let (left, right) = (input.ptr().add(panel.input), right.add(panel.column));
                let output = filter.place(sums, filter.taps, panel, 0);
                let product = Product {
                    left_step: window.stride[2] * from.pitch,
                    accumulate: index > 0,
                    ..Product::new(left, right, to.pitch, &segments, output, panel.span)
                };
                // SAFETY: a group's taps lie inside the input; tasks differ in their part or their
                // cells.
                unsafe { product.run(to.isa, rows) };
            }
        }
    });
    filter.for_each_piece(&|panel, inputs| {
        let place = filter.place(Ptr::reading(&total), filter.taps, panel, inputs.start);
        // SAFETY: the total is laid out as packed weights are, and the pieces lie apart.
        unsafe { filter.scatter(panel, inputs, place, filter.inputs * panel.span) };
    });
}

/// A row for each weight that these taps have in each column of `panel`.
fn weight_rows(group: &TapGroup, panel: &Panel, inputs: usize) -> Vec<Row> {
    let mut rows = Vec::with_capacity(group.taps.len() * inputs);
    for tap in &group.taps {
        rows.extend((0..inputs).map(|channel| Row {
            input: tap.offset + channel as isize,
            output: (tap.index * inputs + channel) * panel.span,
        }));
    }
    rows
}
