//! Activation functions and their slopes.

use std::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

use pulp::Simd;

use crate::simd::Vector;

/// The function that ends a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activation {
    /// No activation.
    #[default]
    Identity,
    /// `max(x, 0)`.
    Relu,
    /// `min(max(x, 0), 6)`.
    Relu6,
    /// `x · sigmoid(x)`.
    Silu,
    /// `x · Φ(x)`, with the exact normal distribution function.
    Gelu,
    /// `1 / (1 + exp(−x))`.
    Sigmoid,
    /// The hyperbolic tangent.
    Tanh,
}

impl Activation {
    /// The limits of an activation that only clamps, which is cheap enough for any inner loop.
    #[inline(always)]
    pub(crate) fn limits(self) -> Option<(f32, f32)> {
        match self {
            Self::Identity => Some((f32::NEG_INFINITY, f32::INFINITY)),
            Self::Relu => Some((0.0, f32::INFINITY)),
            Self::Relu6 => Some((0.0, 6.0)),
            Self::Silu | Self::Gelu | Self::Sigmoid | Self::Tanh => None,
        }
    }

    #[inline(always)]
    pub(crate) fn apply<S: Simd>(self, x: Vector<S>) -> Vector<S> {
        match self {
            Self::Identity => x,
            Self::Relu => x.at_least(x.constant(0.0)),
            Self::Relu6 => x.at_least(x.constant(0.0)).at_most(x.constant(6.0)),
            Self::Silu => x / ((x * -LOG2_E).exp2() + 1.0),
            Self::Gelu => x * normal_distribution(x),
            Self::Sigmoid => sigmoid(x),
            Self::Tanh => sigmoid(x * 2.0) * 2.0 - 1.0,
        }
    }

    /// The gradient before the activation, from its input `x` and the gradient after it.
    #[inline(always)]
    pub(crate) fn backward<S: Simd>(self, x: Vector<S>, gradient: Vector<S>) -> Vector<S> {
        let (zero, one) = (x.constant(0.0), x.constant(1.0));
        match self {
            Self::Identity => gradient,
            Self::Relu => x.if_greater(zero, gradient, zero),
            Self::Relu6 => x.if_greater(zero, x.constant(6.0).if_greater(x, gradient, zero), zero),
            Self::Silu => {
                let gate = sigmoid(x);
                gradient * gate * x.mul_add(one - gate, one)
            }
            Self::Gelu => gradient * x.mul_add(bell(x) * 0.398_942_3, normal_distribution(x)),
            Self::Sigmoid => {
                let y = sigmoid(x);
                gradient * y * (one - y)
            }
            Self::Tanh => {
                let y = sigmoid(x * 2.0);
                gradient * y * (one - y) * 4.0
            }
        }
    }
}

#[inline(always)]
fn sigmoid<S: Simd>(x: Vector<S>) -> Vector<S> {
    x.constant(1.0) / ((x * -LOG2_E).exp2() + 1.0)
}

/// `exp(−x² / 2)`.
#[inline(always)]
fn bell<S: Simd>(x: Vector<S>) -> Vector<S> {
    (x * x * (-0.5 * LOG2_E)).exp2()
}

/// Φ, to 2e-7, by formula 7.1.26 of Abramowitz and Stegun.
#[inline(always)]
fn normal_distribution<S: Simd>(x: Vector<S>) -> Vector<S> {
    let one = x.constant(1.0);
    let t = one / x.abs().mul_add(x.constant(0.327_591_1 * FRAC_1_SQRT_2), one);
    let tail = t.polynomial([0.530_702_7, -0.726_576, 0.710_706_9, -0.142_248_37, 0.127_414_8])
        * t
        * bell(x);
    x.if_greater(x.constant(0.0), one - tail, tail)
}
