//! Windows that treat each channel alone: depthwise convolution and pooling.

use pulp::{Simd, WithSimd};

use crate::finish::Finish;
use crate::gemm::Row;
use crate::map::{Form, Map};
use crate::pointer::Ptr;
use crate::simd::Vector;
use crate::threads::{even_parts, parallel, part};
use crate::window::{Direction, Tap, Walk, Window};

/// The floats that one task writes.
const TASK_LEN: usize = 1 << 14;

/// How the taps of a window combine. Pointers follow the rules of [`Ptr`].
pub(crate) trait Stencil: Sync {
    /// What is carried from tap to tap.
    type State<S: Simd>: Copy;

    fn start<S: Simd>(&self, simd: S) -> Self::State<S>;

    /// What all pixels share at this tap, for a vector of channels: by default the tap's index.
    #[inline(always)]
    unsafe fn weight<S: Simd>(&self, simd: S, tap: usize, _channel: usize) -> Vector<S> {
        Vector::splat(simd, tap as i32 as f32)
    }

    /// Takes in the source's vector at offset `at`.
    unsafe fn step<S: Simd>(
        &self,
        state: Self::State<S>,
        weight: Vector<S>,
        at: isize,
    ) -> Self::State<S>;

    /// The result for offset `at` of the target.
    unsafe fn end<S: Simd>(&self, state: Self::State<S>, at: usize) -> Vector<S>;
}

/// The map of form `target` that `stencil` makes.
///
/// # Safety
/// The stencil's pointers must be valid for maps of the forms `source` and `target`, whose pitches
/// are equal and whole vectors, and `finish` for the target.
pub(crate) unsafe fn apply<T: Stencil>(
    stencil: &T,
    window: &Window,
    direction: Direction,
    [source, target]: [Form; 2],
    finish: Option<Finish>,
) -> Map {
    let walk = Walk::new(window, direction, &source, &target);
    let tasks = even_parts(target.pixels(), (TASK_LEN / target.pitch).max(24));
    Map::create(target, |values| {
        let output = Ptr::writing(values);
        parallel(tasks, &|task| {
            let classed = walk.rows(part(target.pixels(), tasks, task));
            for (class, taps) in walk.classes.iter().enumerate() {
                let rows = classed.of(class);
                target.isa.run(Pixels { stencil, taps, rows, output, pitch: target.pitch, finish });
                if let Some(finish) = finish {
                    // SAFETY: these pixels belong to this task.
                    unsafe { finish.curve(target.isa, output, rows, target.pitch) };
                }
            }
        });
    })
}

struct Pixels<'a, T> {
    stencil: &'a T,
    taps: &'a [Tap],
    rows: &'a [Row],
    output: Ptr,
    pitch: usize,
    finish: Option<Finish>,
}

impl<T: Stencil> WithSimd for Pixels<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let rest = self.tiles::<S, 8>(simd, self.rows);
        let rest = self.tiles::<S, 4>(simd, rest);
        let rest = self.tiles::<S, 2>(simd, rest);
        self.tiles::<S, 1>(simd, rest);
    }
}

impl<T: Stencil> Pixels<'_, T> {
    /// Computes `rows` by `N` at a time, and returns those left over.
    #[inline(always)]
    fn tiles<'r, S: Simd, const N: usize>(&self, simd: S, rows: &'r [Row]) -> &'r [Row] {
        let (tiles, rest) = rows.as_chunks::<N>();
        for tile in tiles {
            for channel in (0..self.pitch).step_by(S::F32_LANES) {
                // SAFETY: a walk's taps lie inside the source, and these pixels belong to this
                // task.
                unsafe { self.tile(simd, tile, channel) };
            }
        }
        rest
    }

    #[inline(always)]
    unsafe fn tile<S: Simd, const N: usize>(&self, simd: S, rows: &[Row; N], channel: usize) {
        let mut states = [self.stencil.start(simd); N];
        // SAFETY: the caller's promise.
        unsafe {
            for tap in self.taps {
                let weight = self.stencil.weight(simd, tap.index, channel);
                for (state, row) in states.iter_mut().zip(rows) {
                    *state = self.stencil.step(
                        *state,
                        weight,
                        row.input + (tap.offset + channel as isize),
                    );
                }
            }
            let mut results = [Vector::splat(simd, 0.0); N];
            for index in 0..N {
                results[index] = self.stencil.end(states[index], rows[index].output + channel);
            }
            if let Some(finish) = &self.finish {
                let shift = finish.shift.add(channel).load(simd);
                for (result, row) in results.iter_mut().zip(rows) {
                    *result = finish.end(*result + shift, row.output + channel);
                }
            }
            for (result, row) in results.into_iter().zip(rows) {
                self.output.add(row.output + channel).store(result);
            }
        }
    }
}

/// The sum of the taps, each times its weight.
pub(crate) struct WeightedSum {
    pub source: Ptr,
    /// (tap, channel).
    pub weights: Ptr,
    pub tap_step: usize,
}

impl Stencil for WeightedSum {
    type State<S: Simd> = Vector<S>;

    #[inline(always)]
    fn start<S: Simd>(&self, simd: S) -> Vector<S> {
        Vector::splat(simd, 0.0)
    }

    #[inline(always)]
    unsafe fn weight<S: Simd>(&self, simd: S, tap: usize, channel: usize) -> Vector<S> {
        // SAFETY: the caller's promise.
        unsafe { self.weights.add(tap * self.tap_step + channel).load(simd) }
    }

    #[inline(always)]
    unsafe fn step<S: Simd>(&self, sum: Vector<S>, weight: Vector<S>, at: isize) -> Vector<S> {
        // SAFETY: the caller's promise.
        unsafe { self.source.offset(at).load(sum.0).mul_add(weight, sum) }
    }

    #[inline(always)]
    unsafe fn end<S: Simd>(&self, sum: Vector<S>, _: usize) -> Vector<S> {
        sum
    }
}
