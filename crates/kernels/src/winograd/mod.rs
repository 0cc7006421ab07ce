//! Convolution with fewer multiplications, by Toom–Cook's (Winograd's) transforms.
//!
//! Tiles of the input and the kernels are transformed to points, an axis at a time. At each point the
//! layer is a plain matrix product over channels, and the results are transformed back.

mod matrices;
mod plan;
mod scheme;
mod tile;

use std::ops::Range;

pub(crate) use plan::{Plan, Reuse};
use scheme::Stage;
use tile::{Grid, Tiling, Transform};

use crate::conv::filter::{Filter, Panel};
use crate::finish::Finish;
use crate::gemm::{Product, Row, Segment};
use crate::map::{Form, Map};
use crate::memory::{Buffer, LINE, with_scratch};
use crate::pointer::Ptr;
use crate::threads::{self, even_parts, parallel, parallel_sum, part, sum_parts};
use crate::tuning::CACHE_LEN;
use crate::window::Window;

/// A block of transformed tiles: for each point, a matrix (tile, channel).
#[derive(Clone, Copy)]
struct Points {
    start: Ptr,
    size: [usize; 3],
    point_step: usize,
    tile_step: usize,
}

impl Points {
    /// Lends `work` room for `tiles` of `channels`.
    fn with(plan: &Plan, tiles: usize, channels: usize, work: impl FnOnce(Self)) {
        // An odd number of cache lines between points spreads them over the cache's sets, and leaves
        // room for a vector that reaches past the last channel.
        let odd = |len: usize| (len + LINE).next_multiple_of(LINE) | LINE;
        let (point_step, tile_step) = (odd(tiles * channels), channels);
        with_scratch(plan.points() * point_step, |scratch| {
            let size = plan.schemes().map(|scheme| scheme.points);
            work(Self { start: Ptr::writing(scratch), size, point_step, tile_step });
        });
    }

    fn tile(&self, tile: usize) -> Grid {
        Grid::full(self.start.add(tile * self.tile_step), self.size, self.point_step)
    }

    fn matrix(&self, point: usize, channel: usize) -> Ptr {
        self.start.add(point * self.point_step + channel)
    }

    /// Fills the block with these `tiles` of `map`.
    unsafe fn fill(
        &self,
        plan: &Plan,
        stage: Stage,
        map: &Map,
        tiling: &Tiling,
        tiles: Range<usize>,
    ) {
        let source = map.ptr();
        for_each_tile(plan, &map.form, stage, tiles.len(), &|transform, tile| {
            // SAFETY: the caller gives a tiling of this map, and a block with room for these tiles.
            unsafe {
                transform.run(
                    &tiling.tile(tiles.start + tile, source).1,
                    &self.tile(tile),
                    map.form.pitch,
                    None,
                )
            };
        });
    }
}

fn for_each_tile(
    plan: &Plan,
    form: &Form,
    stage: Stage,
    tiles: usize,
    task: &(impl Fn(&Transform<'_>, usize) + Sync),
) {
    let runs = if threads::count() == 1 { 1 } else { (4 * threads::count()).min(tiles) };
    parallel(runs, &|run| {
        Transform::with(plan, form.isa, stage, |transform| {
            part(tiles, runs, run).for_each(|tile| task(transform, tile))
        });
    });
}

/// Lends `task` each piece of the weights twice: as taps in scratch memory, and as points in `packed`.
fn for_each_piece(
    plan: &Plan,
    filter: &Filter,
    (stage, packed): (Stage, Ptr),
    task: &(impl Fn(&Transform<'_>, &Panel, Range<usize>, [Grid; 2]) + Sync),
) {
    filter.for_each_piece(&|panel, inputs| {
        let step = (inputs.len() * panel.span).next_multiple_of(LINE) | LINE;
        with_scratch(filter.taps * step, |scratch| {
            let taps =
                Grid::full(Ptr::writing(scratch), plan.schemes().map(|scheme| scheme.taps), step);
            let place = filter.place(packed, plan.points(), panel, inputs.start);
            let points = Grid::full(
                place,
                plan.schemes().map(|scheme| scheme.points),
                filter.inputs * panel.span,
            );
            Transform::with(plan, filter.isa, stage, |transform| {
                task(transform, panel, inputs, [taps, points])
            });
        });
    });
}

/// The transformed weights: all panels, each as (point, input, output).
pub(crate) fn pack(plan: &Plan, filter: &Filter) -> Buffer {
    let mut packed = Buffer::new(filter.packed_len(plan.points()));
    for_each_piece(
        plan,
        filter,
        (Stage::Filter, Ptr::writing(&mut packed)),
        &|transform, panel, inputs, [taps, points]| {
            let len = inputs.len() * panel.span;
            // SAFETY: both grids were made for this piece, and the pieces lie apart.
            unsafe {
                filter.gather(panel, inputs, taps.start, taps.steps[2]);
                transform.run(&taps, &points, len, None);
            }
        },
    );
    packed
}

/// Convolves `input` with the weights `packed` by [`pack`].
///
/// # Safety
/// The plan, the filter, the window and `finish` must fit the input and the output.
pub(crate) unsafe fn convolve(
    plan: &Plan,
    input: &Map,
    (filter, packed): (&Filter, &[f32]),
    window: &Window,
    form: Form,
    finish: Option<Finish>,
) -> Map {
    let (inputs, outputs) =
        (Tiling::of_input(plan, window, input.form, &form), Tiling::of_output(plan, form));
    let (panels, points, total) = (filter.panels(), plan.points(), outputs.len());
    // Each block reads all the weights, so the larger they are, the more tiles must share that cost.
    let fewest = if packed.len() > 8 * CACHE_LEN { 48 } else { 24 };
    let most = (CACHE_LEN / (points * (input.form.pitch + panels[0].span))).clamp(fewest, 96);
    // With tiles enough, each thread takes blocks of its own; else all work on each block in turn.
    let together = 4 * total < 3 * fewest * threads::count();
    let blocks =
        if together { 1 } else { even_parts(total, most.min(total.div_ceil(threads::count()))) };
    // Results are transformed back while they are in cache: as soon as they fill whole vectors.
    let spans: Vec<&[Panel]> = panels
        .chunk_by(|_, next| together || !next.column.is_multiple_of(form.isa.lanes))
        .collect();
    let columns = |span: &[Panel]| {
        span[0].column..form.isa.padded(span[span.len() - 1].column + span[span.len() - 1].width)
    };
    let widest = spans.iter().map(|span| columns(span).len()).max().unwrap_or_default();
    Map::create(form, |values| {
        let (weights, output) = (Ptr::reading(packed), Ptr::writing(values));
        parallel(blocks, &|block| {
            let tiles = part(total, blocks, block);
            Points::with(plan, tiles.len(), input.form.pitch, |sources| {
                // SAFETY: the block was made for these tiles of this map.
                unsafe { sources.fill(plan, Stage::Input, input, &inputs, tiles.clone()) };
                Points::with(plan, tiles.len(), widest, |results| {
                    let (rows, terms) = (
                        Row::regular(tiles.len(), sources.tile_step, results.tile_step),
                        [Segment::whole(filter.inputs)],
                    );
                    for span in &spans {
                        let columns = columns(span);
                        parallel(span.len() * points, &|index| {
                            let (panel, point) = (&span[index / points], index % points);
                            let len = filter.inputs * panel.span;
                            let right = filter.place(weights, points, panel, 0).add(point * len);
                            let (left, result) = (
                                sources.matrix(point, panel.input),
                                results.matrix(point, panel.column - columns.start),
                            );
                            let product =
                                Product::new(left, right, panel.span, &terms, result, panel.width);
                            // SAFETY: each task writes its own columns of one point's matrix.
                            unsafe {
                                Product { upcoming: (right.add(len), len), ..product }
                                    .run(form.isa, &rows)
                            };
                        });
                        for_each_tile(
                            plan,
                            &form,
                            Stage::Output,
                            tiles.len(),
                            &|transform, tile| {
                                let (offset, target) =
                                    outputs.tile(tiles.start + tile, output.add(columns.start));
                                let finish = finish.map(|finish| finish.at(offset, columns.start));
                                // SAFETY: the tiles of an output lie apart.
                                unsafe {
                                    transform.run(
                                        &results.tile(tile),
                                        &target,
                                        columns.len(),
                                        finish,
                                    )
                                };
                            },
                        );
                    }
                });
            });
        });
        if let Some(finish) = finish.filter(|finish| finish.activation.limits().is_none()) {
            parallel(blocks, &|block| {
                let pixels = part(form.pixels(), blocks, block);
                let row = Row { input: 0, output: pixels.start * form.pitch };
                // SAFETY: each task has its own pixels.
                unsafe { finish.curve(form.isa, output, &[row], pixels.len() * form.pitch) };
            });
        }
    })
}

/// Writes the gradient of the weights to `filter`.
///
/// # Safety
/// The filter must be one that may write, and it, the plan and the window must fit the input and the gradient.
pub(crate) unsafe fn weight_gradient(
    plan: &Plan,
    input: &Map,
    gradient: &Map,
    window: &Window,
    filter: &Filter,
) {
    let (from, to) = (input.form, gradient.form);
    let (inputs, outputs) =
        (Tiling::of_input(plan, window, from, &to), Tiling::of_output(plan, to));
    let (panels, points, total) = (filter.panels(), plan.points(), outputs.len());
    let len = filter.packed_len(points);
    let fewest = if len > 4 * CACHE_LEN { 128 } else { 48 };
    let blocks =
        total.div_ceil((CACHE_LEN / (points * (from.pitch + to.pitch))).clamp(fewest, 256));
    let parts = sum_parts(len, blocks);
    let sums = parallel_sum(len, [parts, 1], &|part_index, _, sums| {
        let own = part(total, parts, part_index);
        let blocks = blocks.div_ceil(parts).min(own.len());
        for block in 0..blocks {
            let tiles = part(own.len(), blocks, block);
            let tiles = own.start + tiles.start..own.start + tiles.end;
            Points::with(plan, tiles.len(), from.pitch, |sources| {
                Points::with(plan, tiles.len(), to.pitch, |gradients| {
                    // SAFETY: the blocks were made for these tiles of these maps.
                    unsafe {
                        sources.fill(plan, Stage::Input, input, &inputs, tiles.clone());
                        gradients.fill(
                            plan,
                            Stage::OutputGradient,
                            gradient,
                            &outputs,
                            tiles.clone(),
                        );
                    }
                    let terms = [Segment::whole(tiles.len())];
                    let rows: Vec<_> = panels
                        .iter()
                        .map(|panel| Row::regular(filter.inputs, 1, panel.span))
                        .collect();
                    parallel(points * panels.len(), &|index| {
                        let (point, panel, rows) = (
                            index / panels.len(),
                            &panels[index % panels.len()],
                            &rows[index % panels.len()],
                        );
                        let (left, right) = (
                            sources.matrix(point, panel.input),
                            gradients.matrix(point, panel.column),
                        );
                        let output = filter.place(sums, points, panel, point * filter.inputs);
                        let product = Product::new(
                            left,
                            right,
                            gradients.tile_step,
                            &terms,
                            output,
                            panel.span,
                        );
                        // SAFETY: each task writes the sums of its own part, point and panel.
                        unsafe {
                            Product {
                                left_step: sources.tile_step,
                                accumulate: block > 0,
                                ..product
                            }
                            .run(to.isa, rows)
                        };
                    });
                });
            });
        }
    });
    for_each_piece(plan, filter, (Stage::FilterGradient, Ptr::reading(&sums)), &|transform,
                                                                                 panel,
                                                                                 inputs,
                                                                                 [
        taps,
        points,
    ]| {
        // SAFETY: both grids were made for this piece, and the pieces lie apart.
        unsafe {
            transform.run(&points, &taps, inputs.len() * panel.span, None);
            filter.scatter(panel, inputs, taps.start, taps.steps[2]);
        }
    });
}
