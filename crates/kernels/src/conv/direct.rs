//! Convolution as a matrix product over windows that are never copied.

use std::ops::Range;

use super::filter::Filter;
use crate::finish::Finish;
use crate::gemm::{Product, Row, Segment};
use crate::map::{Form, Map};
use crate::memory::Buffer;
use crate::pointer::Ptr;
use crate::threads::{self, even_parts, parallel, parallel_sum, part, sum_parts};
use crate::tuning::CACHE_LEN;
use crate::window::{Direction, Tap, TapGroup, Walk, Window};

/// Convolves `source` with the weights `packed` by [`Filter::pack`].
///
/// # Safety
/// The filter, the window in this direction, and `finish` must fit the source and the target.
pub(super) unsafe fn convolve(
    source: &Map,
    (filter, packed): (&Filter, &[f32]),
    (window, direction): (&Window, Direction),
    target: Form,
    finish: Option<Finish>,
) -> Map {
    let (panels, depth) = (filter.panels(), filter.taps * filter.inputs);
    let split = Split::new(&source.form, &target, packed.len(), panels.len());
    // Without a window all blocks have the same rows, each from its own first pixel.
    let walk =
        (*window != Window::POINT).then(|| Walk::new(window, direction, &source.form, &target));
    let longest = if walk.is_none() { target.pixels().div_ceil(split.blocks) } else { 0 };
    let regular = Row::regular(longest, source.form.pitch, target.pitch);
    let point = [vec![Tap { offset: 0, index: 0 }]];
    let classes = walk.as_ref().map_or(&point[..], |walk| &walk.classes);
    // A layer of the weights stays in cache while all the rows of a task pass over it.
    let layers = depth.div_ceil(1024);
    let of_layer = |layer| {
        classes.iter().map(move |taps| segments(taps, filter.inputs, part(depth, layers, layer)))
    };
    let segments: Vec<_> = (0..layers).flat_map(of_layer).collect();
    Map::create(target, |values| {
        let (weights, output) = (Ptr::reading(packed), Ptr::writing(values));
        parallel(split.blocks * split.shares, &|task| {
            let (block, share) = (task / split.shares, task % split.shares);
            let pixels = part(target.pixels(), split.blocks, block);
            let walked = walk.as_ref().map(|walk| walk.rows(pixels.clone()));
            let first = if walk.is_none() { pixels.start } else { 0 };
            let (input, offset) =
                (source.ptr().add(first * source.form.pitch), first * target.pitch);
            let rows = |class| match &walked {
                Some(walked) => walked.of(class),
                None => &regular[..pixels.len()],
            };
            for panel in &panels[part(panels.len(), split.shares, share)] {
                let (left, output) = (input.add(panel.input), output.add(offset + panel.column));
                let right = filter.place(weights, filter.taps, panel, 0);
                for (layer, segments) in segments.chunks(classes.len()).enumerate() {
                    let terms = part(depth, layers, layer);
                    let mut product = Product {
                        accumulate: layer > 0,
                        partial: layer + 1 < layers,
                        finish: finish.map(|finish| finish.at(offset as isize, panel.column)),
                        upcoming: (right.add(terms.end * panel.span), terms.len() * panel.span),
                        ..Product::new(left, right, panel.span, &[], output, panel.width)
                    };
                    for class in (0..classes.len()).filter(|&class| !rows(class).is_empty()) {
                        product.segments = &segments[class];
                        // SAFETY: a walk's taps lie inside the source; tasks differ in their pixels or panels.
                        product.upcoming = unsafe { product.run(target.isa, rows(class)) };
                    }
                }
            }
        });
    })
}

/// The `terms` of the packed weights that these taps use.
fn segments(taps: &[Tap], inputs: usize, terms: Range<usize>) -> Vec<Segment> {
    let mut segments = Vec::with_capacity(taps.len());
    for tap in taps {
        let first = tap.index * inputs;
        let (start, end) = (first.max(terms.start), (first + inputs).min(terms.end));
        if start < end {
            Segment { left: tap.offset + (start - first) as isize, right: start, len: end - start }
                .append_to(&mut segments, 1);
        }
    }
    segments
}

/// The division of a layer into blocks of pixels and shares of the panels.
struct Split {
    blocks: usize,
    shares: usize,
}

impl Split {
    fn new(source: &Form, target: &Form, weights: usize, panels: usize) -> Self {
        let (pixels, threads) = (target.pixels(), threads::count());

        let most = (CACHE_LEN / 2 / source.len().div_ceil(pixels)).clamp(96, 384);
        if pixels * weights < 1 << 18 {
            return Self { blocks: 1, shares: 1 };
        }
        if weights > 8 * source.len() && panels >= threads {
            return Self { blocks: pixels.div_ceil(most), shares: panels };
        }
        let blocks = even_parts(pixels, most.min(pixels.div_ceil(threads).max(24)));
        Self { blocks, shares: (4 * threads).div_ceil(blocks).min(panels) }
    }
}

/// Writes the gradient of the weights to `filter`.
///
/// # Safety
/// The filter must be one that may write, and it and the window must fit the input and the gradient.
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
        for (index, block) in part(blocks, parts, part_index).enumerate() {
            for cell in part(cells, shares, share) {
                let (panel, group) = (&panels[cell / groups.len()], &groups[cell % groups.len()]);
                let segments = group.segments(window, &from, &to, part(lines, blocks, block));
                let mut rows = Vec::with_capacity(group.taps.len() * filter.inputs);
                for tap in &group.taps {
                    let output = |channel| (tap.index * filter.inputs + channel) * panel.span;
                    rows.extend((0..filter.inputs).map(|channel| Row {
                        input: tap.offset + channel as isize,
                        output: output(channel),
                    }));
                }
                let (left, output) =
                    (input.ptr().add(panel.input), filter.place(sums, filter.taps, panel, 0));
                let product = Product {
                    left_step: window.stride[2] * from.pitch,
                    accumulate: index > 0,
                    ..Product::new(
                        left,
                        right.add(panel.column),
                        to.pitch,
                        &segments,
                        output,
                        panel.span,
                    )
                };
                // SAFETY: a group's taps lie inside the input; tasks differ in their part or their cells.
                unsafe { product.run(to.isa, &rows) };
            }
        }
    });
    filter.for_each_piece(&|panel, inputs| {
        let place = filter.place(Ptr::reading(&total), filter.taps, panel, inputs.start);
        // SAFETY: the total is laid out as packed weights are, and the pieces lie apart.
        unsafe { filter.scatter(panel, inputs, place, filter.inputs * panel.span) };
    });
}
