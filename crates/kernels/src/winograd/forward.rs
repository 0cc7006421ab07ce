//! A convolution by transforms, a block of tiles at a time.

use std::ops::Range;

use super::plan::Plan;
use super::points::Points;
use super::scheme::Stage;
use super::tiling::{Layout, Tiling};
use crate::conv::filter::{Filter, Panel};
use crate::finish::Finish;
use crate::gemm::{Product, Row, Segment, tile_count};
use crate::map::{Form, Map};
use crate::pointer::Ptr;
use crate::prefetch::Prefetch;
use crate::threads::{self, parallel, part};
use crate::tuning::{CACHE_LEN, LARGE_LEN};
use crate::window::Window;

/// Convolves `input` with the weights `packed` by [`pack`](super::pack).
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
    let layout = Layout::new(plan, window, &[input.form, form]);
    let (panels, tiles) = (filter.panels(), layout.tiles);
    // Results are transformed back while they are in cache: as soon as they fill whole vectors.
    let spans: Vec<_> =
        panels.chunk_by(|_, next| !next.column.is_multiple_of(form.isa.lanes)).collect();
    // Each block reads all the weights, so the larger they are, the more tiles must share that
    // cost.
    let fewest = if packed.len() > 8 * CACHE_LEN { 48 } else { 24 };
    let tile_len = plan.points() * (input.form.pitch + panels[0].span);
    let most = (CACHE_LEN / tile_len).clamp(fewest, 96);
    let [blocks, shares] = split(tiles, most, spans.len(), filter);
    Map::create(form, |values| {
        let output = Ptr::writing(values);
        parallel(blocks * shares, &|task| {
            let (block, spans) = (task % blocks, &spans[part(spans.len(), shares, task / blocks)]);
            let (first, last) = (spans[0][0], last_panel(spans[spans.len() - 1]));
            let job = Job {
                plan,
                filter,
                weights: Ptr::reading(packed),
                spans,
                channels: first.input - first.input % form.isa.lanes
                    ..form.isa.padded(last.input + filter.inputs),
                inputs: Tiling::of_input(plan, layout, input.form, input.ptr(), window),
                outputs: Tiling::of_output(plan, layout, form, output),
                finish,
            };
            let next = part(tiles, blocks, (block + 1).min(blocks - 1));
            // SAFETY: the caller's promise; tasks differ in their tiles or their panels.
            unsafe { job.block(part(tiles, blocks, block), next) };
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

/// The blocks of at most `most` tiles, and the shares of the `spans`, that keep the threads
/// busiest.
///
/// More blocks read the weights more often, and more shares transform the input more often.
fn split(tiles: usize, most: usize, spans: usize, filter: &Filter) -> [usize; 2] {
    let threads = threads::count();
    let blocks = |shares: usize| {
        (tiles.div_ceil(most) * shares).next_multiple_of(threads).div_ceil(shares).min(tiles)
    };
    // In the time of one output channel of one tile. Reading the weights takes as long as some
    // tiles.
    let time = |&shares: &usize| {
        let rows = tiles.div_ceil(blocks(shares));
        let outputs = spans.div_ceil(shares) * filter.outputs * filter.groups / spans;
        let transform = if filter.groups == 1 { 16 * rows } else { 0 };
        (blocks(shares) * shares).div_ceil(threads) * ((rows + 6) * outputs + transform)
    };
    let shares = (1..=spans.min(threads)).min_by_key(time).unwrap_or(1);
    [blocks(shares), shares]
}

fn last_panel(span: &[Panel]) -> Panel {
    span[span.len() - 1]
}

/// The work of one task.
struct Job<'a> {
    plan: &'a Plan,
    filter: &'a Filter,
    weights: Ptr,
    /// The runs of panels that are transformed back together.
    spans: &'a [&'a [Panel]],
    /// The channels of the input that they read, in whole vectors.
    channels: Range<usize>,
    inputs: Tiling,
    outputs: Tiling,
    finish: Option<Finish>,
}

impl Job<'_> {
    /// Computes `tiles`, after which this thread is likely to take the `next`.
    unsafe fn block(&self, tiles: Range<usize>, next: Range<usize>) {
        let (plan, filter, isa) = (self.plan, self.filter, self.filter.isa);
        let outputs = |span: &[Panel]| {
            span[0].column..isa.padded(last_panel(span).column + last_panel(span).width)
        };
        let widest = self.spans.iter().map(|span| outputs(span).len()).max().unwrap_or_default();
        let (prefetch, terms) =
            (self.prefetch(tiles.clone(), next), [Segment::whole(filter.inputs)]);
        Points::with(plan, tiles.clone(), self.channels.len(), |sources| {
            // SAFETY: the block was made for these channels of this map.
            unsafe { sources.fill(Stage::Input, &self.inputs, self.channels.start) };
            Points::with(plan, tiles.clone(), widest, |results| {
                let rows = Row::regular(tiles.len(), sources.tile_step, results.tile_step);
                for span in self.spans {
                    for panel in *span {
                        let len = filter.inputs * panel.span;
                        let mut right = filter.place(self.weights, plan.points(), panel, 0);
                        for point in 0..plan.points() {
                            let left = sources.matrix(point, panel.input - self.channels.start);
                            let result = results.matrix(point, panel.column - span[0].column);
                            let product = Product {
                                upcoming: (right.add(len), len),
                                prefetch: Some(&prefetch),
                                ..Product::new(left, right, panel.span, &terms, result, panel.width)
                            };
                            // SAFETY: both blocks have these tiles and channels.
                            unsafe { product.run(isa, &rows) };
                            right = right.add(len);
                        }
                    }
                    // SAFETY: the caller's promise.
                    unsafe { results.drain(&self.outputs, outputs(span), self.finish) };
                }
            });
        });
    }

    /// What the transforms of `tiles` will write and those of the `next` will read, of large maps.
    fn prefetch(&self, tiles: Range<usize>, next: Range<usize>) -> Prefetch {
        let mut runs = Vec::new();
        if self.outputs.form.len() > LARGE_LEN {
            let residual = self.finish.and_then(|finish| finish.residual);
            for map in residual.into_iter().chain([self.outputs.start]) {
                self.outputs.memory(tiles.clone(), map, &mut runs);
            }
        }
        if self.inputs.form.len() > LARGE_LEN {
            self.inputs.memory(next, self.inputs.start, &mut runs);
        }
        let panels = self.spans.iter().copied().flatten();
        let products = panels.map(|panel| tile_count(self.filter.isa, tiles.len(), panel.width));
        Prefetch::new(runs, self.plan.points() * products.sum::<usize>())
    }
}
