//! Convolution as a matrix product over windows that are never copied.

use std::ops::Range;

use super::filter::Filter;
use crate::finish::Finish;
use crate::gemm::{Product, Row, Segment, tile_count};
use crate::map::{Form, Map};
use crate::pointer::Ptr;
use crate::prefetch::Prefetch;
use crate::threads::{self, even_parts, parallel, part};
use crate::tuning::{CACHE_LEN, LARGE_LEN};
use crate::window::{Direction, Tap, Walk, Window};

/// The terms of a layer of the weights, which stays in cache while all the rows of a task pass over
/// it.
const LAYER_DEPTH: usize = 1024;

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
    let layers = depth.div_ceil(LAYER_DEPTH);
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
            let panels = &panels[part(panels.len(), split.shares, share)];
            let tiles = panels
                .iter()
                .map(|panel| layers * tile_count(target.isa, pixels.len(), panel.width));
            let prefetch = (source.form.len() > LARGE_LEN).then(|| {
                Prefetch::new(vec![split.leading_edge(source, window, block + 1)], tiles.sum())
            });
            for panel in panels {
                let (left, output) = (input.add(panel.input), output.add(offset + panel.column));
                let right = filter.place(weights, filter.taps, panel, 0);
                for (layer, segments) in segments.chunks(classes.len()).enumerate() {
                    let terms = part(depth, layers, layer);
                    let mut product = Product {
                        accumulate: layer > 0,
                        partial: layer + 1 < layers,
                        prefetch: prefetch.as_ref(),
                        finish: finish.map(|finish| finish.at(offset as isize, panel.column)),
                        upcoming: (right.add(terms.end * panel.span), terms.len() * panel.span),
                        ..Product::new(left, right, panel.span, &[], output, panel.width)
                    };
                    for class in (0..classes.len()).filter(|&class| !rows(class).is_empty()) {
                        product.segments = &segments[class];
                        // SAFETY: a walk's taps lie inside the source; tasks differ in their pixels
                        // or panels.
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
        // Too little work to share.
        if pixels * weights < 1 << 18 {
            return Self { blocks: 1, shares: 1 };
        }
        // Unless the weights far outweigh them, threads keep to the pixels that they have in cache.
        if weights > 8 * source.len() && panels >= threads {
            return Self { blocks: pixels.div_ceil(most), shares: panels };
        }
        let blocks = even_parts(pixels, most.min(pixels.div_ceil(threads).max(24)));
        Self { blocks, shares: (4 * threads).div_ceil(blocks).min(panels) }
    }

    /// About the run of `source` that the windows of `block` are the first to read.
    fn leading_edge(&self, source: &Map, window: &Window, block: usize) -> (Ptr, usize) {
        let (own, steps) = (part(source.form.len(), self.blocks, block), source.form.steps());
        let reach: usize = (0..3).map(|axis| window.kernel[axis] / 2 * steps[axis + 1]).sum();
        (source.ptr().add(own.start + reach), own.len())
    }
}
