//! The gradient of the weights: at each point, a product that sums over all tiles.

use super::plan::Plan;
use super::points::Points;
use super::scheme::Stage;
use super::tiling::{Layout, Tiling};
use super::weights::unpack_gradient;
use crate::conv::filter::Filter;
use crate::gemm::{Product, Row, Segment, tile_count};
use crate::map::Map;
use crate::pointer::Ptr;
use crate::prefetch::Prefetch;
use crate::threads::{parallel, parallel_sum, part, sum_parts};
use crate::tuning::{CACHE_LEN, LARGE_LEN};
use crate::window::Window;

/// Writes the gradient of the weights to `filter`.
///
/// # Safety
/// The filter must be one that may write, and it, the plan and the window must fit both maps.
pub(crate) unsafe fn weight_gradient(
    plan: &Plan,
    input: &Map,
    gradient: &Map,
    window: &Window,
    filter: &Filter,
) {
    let (from, to) = (input.form, gradient.form);
    let layout = Layout::new(plan, window, &[from, to]);
    let inputs = Tiling::of_input(plan, layout, from, input.ptr(), window);
    let outputs = Tiling::of_output(plan, layout, to, gradient.ptr());
    let len = filter.packed_len(plan.points());
    // Each block reads and writes all the sums, so the larger they are, the more tiles it needs.
    let fewest = if len > 4 * CACHE_LEN { 128 } else { 48 };
    let most = (CACHE_LEN / (plan.points() * (from.pitch + to.pitch))).clamp(fewest, 256);
    let parts = sum_parts(len, layout.tiles.div_ceil(most));
    let blocks_per_part = layout.tiles.div_ceil(most * parts);
    let tiles = |block| part(layout.tiles, parts * blocks_per_part, block);
    let sums = parallel_sum(len, [parts, 1], &|part_index, _, sums| {
        for index in 0..blocks_per_part {
            let block = part_index * blocks_per_part + index;
            let mut upcoming = Vec::new();
            if index + 1 < blocks_per_part && from.len() + to.len() > 2 * LARGE_LEN {
                for tiling in [&inputs, &outputs] {
                    tiling.memory(tiles(block + 1), tiling.start, &mut upcoming);
                }
            }
            Points::with(plan, tiles(block), from.pitch, |sources| {
                Points::with(plan, tiles(block), to.pitch, |gradients| {
                    let tiles = tiles(block).len();
                    let block = Block { filter, points: plan.points(), sources, gradients, tiles };
                    // SAFETY: the blocks were made for these maps, and the sums are this part's.
                    unsafe {
                        sources.fill(Stage::Input, &inputs, 0);
                        gradients.fill(Stage::OutputGradient, &outputs, 0);
                        block.multiply(sums, index > 0, &upcoming);
                    }
                });
            });
        }
    });
    // SAFETY: the caller's promise; the sums are laid out as packed weights are.
    unsafe { unpack_gradient(plan, filter, &sums) };
}

/// The same tiles of the input and of the output's gradient.
struct Block<'a> {
    filter: &'a Filter,
    points: usize,
    sources: &'a Points,
    gradients: &'a Points,
    tiles: usize,
}

impl Block<'_> {
    /// Writes or adds its products to `sums`, and fetches the `upcoming` memory meanwhile.
    unsafe fn multiply(&self, sums: Ptr, accumulate: bool, upcoming: &[(Ptr, usize)]) {
        let Self { filter, points, sources, gradients, tiles } = *self;
        let (panels, terms) = (filter.panels(), [Segment::whole(tiles)]);
        let rows = panels.iter().map(|panel| Row::regular(filter.inputs, 1, panel.span));
        let rows: Vec<_> = rows.collect();
        let instalments =
            panels.iter().map(|panel| tile_count(filter.isa, filter.inputs, panel.span));
        let instalments = instalments.sum();
        parallel(points, &|point| {
            let runs = upcoming[part(upcoming.len(), points, point)].to_vec();
            let prefetch = Prefetch::new(runs, instalments);
            for (panel, rows) in panels.iter().zip(&rows) {
                let left = sources.matrix(point, panel.input);
                let right = gradients.matrix(point, panel.column);
                let output = filter.place(sums, points, panel, point * filter.inputs);
                let len = filter.inputs * panel.span;
                let product = Product {
                    left_step: sources.tile_step,
                    accumulate,
                    upcoming: (output.add(len), len),
                    prefetch: Some(&prefetch),
                    ..Product::new(left, right, gradients.tile_step, &terms, output, panel.span)
                };
                // SAFETY: each task writes the sums of its own point.
                unsafe { product.run(filter.isa, rows) };
            }
        });
    }
}
