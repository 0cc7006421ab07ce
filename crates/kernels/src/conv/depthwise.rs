//! Convolution of each channel with a kernel of its own.

use pulp::{Simd, WithSimd};

use super::filter::{Filter, Panel};
use super::sliding;
use crate::finish::Finish;
use crate::gemm::Segment;
use crate::map::{Form, Map};
use crate::memory::Buffer;
use crate::pointer::Ptr;
use crate::simd::Vector;
use crate::stencil::{self, WeightedSum};
use crate::threads::{parallel_sum, part, sum_parts};
use crate::tuning::CACHE_LEN;
use crate::window::{Direction, TapGroup, Window};

/// Here a filter has one group with one input, and an output for each channel: all in one panel.
fn panel(filter: &Filter) -> Panel {
    filter.panel(0, 0..filter.isa.padded(filter.outputs))
}

/// The weights as (tap, channel).
pub(super) fn pack(filter: &Filter) -> Buffer {
    let (mut packed, panel) = (Buffer::new(filter.packed_len(filter.taps)), panel(filter));
    // SAFETY: the buffer has a row for each tap.
    unsafe { filter.gather(&panel, 0..1, Ptr::writing(&mut packed), panel.span) };
    packed
}

/// Convolves `source` with weights `packed` by [`pack`].
///
/// # Safety
/// The weights, the window in this direction, and `finish` must fit the source and the target.
pub(super) unsafe fn convolve(
    source: &Map,
    packed: &[f32],
    (window, direction): (&Window, Direction),
    target: Form,
    finish: Option<Finish>,
) -> Map {
    if direction == Direction::Forward
// SAFETY: the caller's promise.
&& let Some(output) = unsafe { sliding::convolve(source, packed, window, target, finish) }
    {
        return output;
    }
    let stencil =
        WeightedSum { source: source.ptr(), weights: Ptr::reading(packed), tap_step: target.pitch };
    // SAFETY: the caller's promise.
    unsafe { stencil::apply(&stencil, window, direction, [source.form, target], finish) }
}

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
    let (groups, lines) = (TapGroup::all(window, &from, &to), to.pixels() / to.size[2]);
    let (len, blocks) =
        (filter.taps * to.pitch, (from.len() + to.len()).div_ceil(CACHE_LEN / 4).min(lines));
    let parts = sum_parts(len, blocks);
    let total = parallel_sum(len, [parts, 1], &|part_index, _, sums| {
        // SAFETY: this part's sums are this task's alone.
        let sums = unsafe { sums.slice(len) };
        sums.fill(0.0);
        for block in part(blocks, parts, part_index) {
            for group in &groups {
                let segments = &group.segments(window, &from, &to, part(lines, blocks, block));
                for tap in &group.taps {
                    let (input, sums) = (
                        input.ptr().offset(tap.offset),
                        &mut sums[tap.index * to.pitch..][..to.pitch],
                    );
                    to.isa.run(Correlate {
                        input,
                        input_step: window.stride[2] * from.pitch,
                        gradient: gradient.ptr(),
                        segments,
                        sums,
                    });
                }
            }
        }
    });
    // SAFETY: the total has a row for each tap.
    unsafe { filter.scatter(&panel(filter), 0..1, Ptr::reading(&total), to.pitch) };
}

/// Adds the products of input and gradient along some segments to the sum of each channel.
struct Correlate<'a> {
    input: Ptr,
    input_step: usize,
    gradient: Ptr,
    segments: &'a [Segment],
    sums: &'a mut [f32],
}

impl WithSimd for Correlate<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let channel = self.vectors::<S, 4>(simd, 0);
        let channel = self.vectors::<S, 2>(simd, channel);
        self.vectors::<S, 1>(simd, channel);
    }
}

impl Correlate<'_> {
    /// Takes `N` vectors at a time from `channel` on, and returns the first channel left over.
    #[inline(always)]
    fn vectors<S: Simd, const N: usize>(&mut self, simd: S, mut channel: usize) -> usize {
        let (pitch, lanes) = (self.sums.len(), S::F32_LANES);
        while channel + N * lanes <= pitch {
            let mut sums = [Vector::splat(simd, 0.0); N];
            for segment in self.segments {
                for pixel in 0..segment.len {
                    let input =
                        self.input.offset(segment.left).add(pixel * self.input_step + channel);
                    let gradient = self.gradient.add((segment.right + pixel) * pitch + channel);
                    for (index, sum) in sums.iter_mut().enumerate() {
                        // SAFETY: the segments of a tap lie inside both maps.
                        *sum = unsafe {
                            input
                                .add(index * lanes)
                                .load(simd)
                                .mul_add(gradient.add(index * lanes).load(simd), *sum)
                        };
                    }
                }
            }
            for sum in sums {
                (Vector::read(simd, self.sums, channel) + sum).write(self.sums, channel);
                channel += lanes;
            }
        }
        channel
    }
}
