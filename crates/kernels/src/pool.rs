//! Maximum and average pooling.

use burn::tensor::Tensor;
use pulp::Simd;

use crate::graph::{Operand, record};
use crate::map::{Form, Map};
use crate::pointer::Ptr;
use crate::simd::Vector;
use crate::stencil::{self, Stencil, WeightedSum};
use crate::window::{Direction, Window};

/// The maximum of each window of `x` (batch, channel, space…). The first of equal maxima gets the
/// gradient.
pub fn max_pool<const D: usize>(x: &Tensor<D>, window: Window) -> Option<Tensor<D>> {
    maximum(&Operand::new(x)?, window).map(Operand::into_tensor)
}

/// The mean of each window of `x` (batch, channel, space…), in which padding counts as zeros.
pub fn avg_pool<const D: usize>(x: &Tensor<D>, window: Window) -> Option<Tensor<D>> {
    average(&Operand::new(x)?, window).map(Operand::into_tensor)
}

fn maximum(x: &Operand, window: Window) -> Option<Operand> {
    let input = x.map(1)?;
    let (from, to) = (input.form, window.output(input.form)?);
    if !x.is_tracked() {
        // SAFETY: the source has the form `from`.
        let output = unsafe {
            stencil::apply(&Maximum(input.ptr()), &window, Direction::Forward, [from, to], None)
        };
        return Some(x.constant(output.tensor));
    }
    let mut output = None;
    let winners = Map::create(to, |winners| {
        let stencil = Winner { source: input.ptr(), winners: Ptr::writing(winners) };
        // SAFETY: the source has the form `from`, and the winners `to`.
        output = Some(unsafe {
            stencil::apply(&stencil, &window, Direction::Forward, [from, to], None)
        });
    });
    Some(record(&[Some(x)], output?, move |gradient, _| {
        let stencil = ToWinner { gradient: gradient.ptr(), winners: winners.ptr() };
        // SAFETY: both sources have the form `to`.
        let spread =
            unsafe { stencil::apply(&stencil, &window, Direction::Backward, [to, from], None) };
        vec![Some(spread.tensor)]
    }))
}

fn average(x: &Operand, window: Window) -> Option<Operand> {
    let spread = move |source: &Map, direction, target: Form| {
        let weights = vec![1.0 / window.taps() as f32; target.pitch];
        let stencil =
            WeightedSum { source: source.ptr(), weights: Ptr::reading(&weights), tap_step: 0 };
        // SAFETY: the source has its own form, and every tap reads the same row of weights.
        unsafe { stencil::apply(&stencil, &window, direction, [source.form, target], None) }
    };
    let input = x.map(1)?;
    let (from, output) =
        (input.form, spread(&input, Direction::Forward, window.output(input.form)?));
    Some(record(&[Some(x)], output, move |gradient, _| {
        vec![Some(spread(&gradient, Direction::Backward, from).tensor)]
    }))
}

/// The greater of the two, or NaN if either is.
#[inline(always)]
fn greater<S: Simd>(best: Vector<S>, value: Vector<S>) -> Vector<S> {
    value.if_equal(value, best.at_least(value), value)
}

struct Maximum(Ptr);

impl Stencil for Maximum {
    type State<S: Simd> = Vector<S>;

    #[inline(always)]
    fn start<S: Simd>(&self, simd: S) -> Vector<S> {
        Vector::splat(simd, f32::NEG_INFINITY)
    }

    #[inline(always)]
    unsafe fn step<S: Simd>(&self, best: Vector<S>, _: Vector<S>, at: isize) -> Vector<S> {
        // SAFETY: the caller's promise.
        greater(best, unsafe { self.0.offset(at).load(best.0) })
    }

    #[inline(always)]
    unsafe fn end<S: Simd>(&self, best: Vector<S>, _: usize) -> Vector<S> {
        best
    }
}

/// The maximum, with a note of the tap that held it.
struct Winner {
    source: Ptr,
    winners: Ptr,
}

impl Stencil for Winner {
    type State<S: Simd> = [Vector<S>; 2];

    #[inline(always)]
    fn start<S: Simd>(&self, simd: S) -> [Vector<S>; 2] {
        [Vector::splat(simd, f32::NEG_INFINITY); 2]
    }

    #[inline(always)]
    unsafe fn step<S: Simd>(
        &self,
        [best, winner]: [Vector<S>; 2],
        tap: Vector<S>,
        at: isize,
    ) -> [Vector<S>; 2] {
        // SAFETY: the caller's promise.
        let value = unsafe { self.source.offset(at).load(best.0) };
        [greater(best, value), value.if_greater(best, tap, winner)]
    }

    #[inline(always)]
    unsafe fn end<S: Simd>(&self, [best, winner]: [Vector<S>; 2], at: usize) -> Vector<S> {
        // SAFETY: the caller's promise.
        unsafe { self.winners.add(at).store(winner) };
        best
    }
}

/// The sum of the gradients of the windows that a pixel won.
struct ToWinner {
    gradient: Ptr,
    winners: Ptr,
}

impl Stencil for ToWinner {
    type State<S: Simd> = Vector<S>;

    #[inline(always)]
    fn start<S: Simd>(&self, simd: S) -> Vector<S> {
        Vector::splat(simd, 0.0)
    }

    #[inline(always)]
    unsafe fn step<S: Simd>(&self, sum: Vector<S>, tap: Vector<S>, at: isize) -> Vector<S> {
        // SAFETY: the caller's promise.
        unsafe {
            self.winners.offset(at).load(sum.0).if_equal(
                tap,
                sum + self.gradient.offset(at).load(sum.0),
                sum,
            )
        }
    }

    #[inline(always)]
    unsafe fn end<S: Simd>(&self, sum: Vector<S>, _: usize) -> Vector<S> {
        sum
    }
}
