//! Depthwise convolution with the usual windows, in which neighbouring outputs share their loads.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use crate::finish::Finish;
use crate::gemm::Row;
use crate::map::{Form, Map};
use crate::pointer::Ptr;
use crate::simd::{Vector, unrolled};
use crate::threads::{even_parts, parallel, part};
use crate::window::Window;

/// The floats that one task writes.
const TASK_LEN: usize = 1 << 14;

/// Convolves `source` with `weights` (tap, channel), or gives `None` for an unusual window.
///
/// # Safety
/// The weights, the window and `finish` must fit the source and the target.
pub(super) unsafe fn convolve(
    source: &Map,
    weights: &[f32],
    window: &Window,
    target: Form,
    finish: Option<Finish>,
) -> Option<Map> {
    let run = match (window.kernel, window.stride, window.padding) {
        ([1, _, 3], [1, _, 1], [0, ..]) => slide::<3, 1>,
        ([1, _, 3], [1, _, 2], [0, ..]) => slide::<3, 2>,
        ([1, _, 5], [1, _, 1], [0, ..]) => slide::<5, 1>,
        ([1, _, 5], [1, _, 2], [0, ..]) => slide::<5, 2>,
        ([1, _, 7], [1, _, 1], [0, ..]) => slide::<7, 1>,
        _ => return None,
    };
    let (lines, line_len) = (target.pixels() / target.size[2], target.steps()[2]);
    let tasks = even_parts(lines, (TASK_LEN / line_len).max(4));
    Some(Map::create(target, |values| {
        let (weights, output) = (Ptr::reading(weights), Ptr::writing(values));
        parallel(tasks, &|task| {
            let lines = part(lines, tasks, task);
            let (row, len) = (Row { input: 0, output: lines.start * line_len }, lines.len());
            run(Lines { source, weights, window, target, output, finish, lines });
            if let Some(finish) = finish {
                // SAFETY: these lines belong to this task.
                unsafe { finish.curve(target.isa, output, &[row], len * line_len) };
            }
        });
    }))
}

/// Some lines of the output, which belong to one task.
struct Lines<'a> {
    source: &'a Map,
    weights: Ptr,
    window: &'a Window,
    target: Form,
    output: Ptr,
    finish: Option<Finish>,
    lines: Range<usize>,
}

fn slide<const TAPS: usize, const STRIDE: usize>(lines: Lines<'_>) {
    lines.target.isa.run(Slide::<TAPS, STRIDE>(&lines));
}

/// With this many taps and this stride along a row.
struct Slide<'a, const TAPS: usize, const STRIDE: usize>(&'a Lines<'a>);

impl<const TAPS: usize, const STRIDE: usize> WithSimd for Slide<'_, TAPS, STRIDE> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (mut column, width) = (0, self.0.target.size[2]);
        while column < width {
            column += match width - column {
                1 | 2 => self.strip::<S, 2>(simd, column),
                3 | 4 | 8 => self.strip::<S, 4>(simd, column),
                _ => self.strip::<S, 7>(simd, column),
            };
        }
    }
}

impl<const TAPS: usize, const STRIDE: usize> Slide<'_, TAPS, STRIDE> {
    /// Computes up to `N` columns from `first` of each line, and returns `N`. Going down a narrow
    /// strip finds most of each window in the first cache.
    #[inline(always)]
    fn strip<S: Simd, const N: usize>(&self, simd: S, first: usize) -> usize {
        let &Lines { source, weights, window, target, output, finish, ref lines } = self.0;
        let (pitch, [_, height, width]) = (target.pitch, source.form.size);
        let corner = (first * STRIDE) as isize - window.padding[2] as isize;
        let below = |edge: usize| (1_u32 << (edge as isize - corner).clamp(0, 31)) - 1;
        let (present, outputs) = (below(width) & !below(0), N.min(target.size[2] - first));
        let (source, zero) =
            (source.ptr().offset(corner * pitch as isize), Vector::splat(simd, 0.0));
        for line in lines.clone() {
            let (plane, top) = (line / target.size[1], line % target.size[1] * window.stride[1]);
            let above = window.padding[1];
            let end = window.kernel[1].min((height + above).saturating_sub(top));
            for channel in (0..pitch).step_by(S::F32_LANES) {
                // SAFETY: only taps inside the source are read, and these lines belong to this
                // task.
                unsafe {
                    let mut sums =
                        [finish.map_or(zero, |finish| finish.shift.add(channel).load(simd)); N];
                    for tap in above.saturating_sub(top)..end {
                        let row = plane * height + top + tap - above;
                        let row = source.add(row * width * pitch + channel);
                        let weights = weights.add(tap * TAPS * pitch + channel);
                        Self::add_row(&mut sums, row, present, weights, pitch);
                    }
                    let at = (line * target.size[2] + first) * pitch + channel;
                    unrolled!(I in 0..7 => if I < N && I < outputs {
                        let (sum, at) = (sums[I % N], at + I * pitch);
                        output.add(at).store(match &finish {
                            Some(finish) => finish.end(sum, at),
                            None => sum,
                        });
                    });
                }
            }
        }
        N
    }

    /// Adds one row of the window. `present` has a bit for each column that is not padding.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "counted loops reliably unroll")]
    unsafe fn add_row<S: Simd, const N: usize>(
        sums: &mut [Vector<S>; N],
        mut row: Ptr,
        present: u32,
        weights: Ptr,
        pitch: usize,
    ) {
        let (simd, mut factors) = (sums[0].0, [sums[0]; TAPS]);
        for tap in 0..TAPS {
            // SAFETY: the caller's promise.
            factors[tap] = unsafe { weights.add(tap * pitch).load(simd) };
        }
        unrolled!(J in 0..17 => if const { J < (N - 1) * STRIDE + TAPS } {
            if J != 0 {
                row = row.add(pitch);
            }
            if present & (1 << J) != 0 {
                // SAFETY: the caller's promise.
                let value = unsafe { row.load(simd) };
                for output in 0..N {
                    if let Some(&factor) = factors.get(J.wrapping_sub(output * STRIDE)) {
                        sums[output] = value.mul_add(factor, sums[output]);
                    }
                }
            }
        });
    }
}
