//! The choice of instruction set, and the vector type in which every kernel is written.

use std::cell::Cell;
use std::ops::{Add, Div, Mul, Sub};

use pulp::{Arch, Simd, WithSimd};

/// The most values in a vector of any instruction set.
pub(crate) const MAX_LANES: usize = 16;

thread_local! {
    static CHOSEN: Cell<InstructionSet> = Cell::new(InstructionSet::of(Arch::new()));
}

/// A set of vector instructions that this processor has. The kernels use the widest unless told
/// otherwise.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    arch: Arch,
    pub(crate) lanes: usize,
    pub(crate) registers: usize,
}

impl InstructionSet {
    /// Every set that the kernels can use here, the widest first.
    pub fn available() -> Vec<Self> {
        let mut sets = vec![Self::of(Arch::new())];
        #[cfg(target_arch = "x86_64")]
        sets.extend(pulp::x86::V3::try_new().map(|avx2| Self::of(Arch::V3(avx2))));
        sets.push(Self::of(Arch::Scalar));
        sets.dedup_by_key(|set| set.lanes);
        sets
    }

    /// The usual name: `AVX-512`, `AVX2`, `NEON` or `scalar`.
    pub fn name(self) -> &'static str {
        match self.lanes {
            16 => "AVX-512",
            8 => "AVX2",
            4 => "NEON",
            _ => "scalar",
        }
    }

    /// Runs `work`, with this set for the kernels that it calls from this thread.
    pub fn scope<R>(self, work: impl FnOnce() -> R) -> R {
        let outer = CHOSEN.replace(self);
        let result = work();
        CHOSEN.set(outer);
        result
    }

    pub(crate) fn current() -> Self {
        CHOSEN.get()
    }

    /// Runs `kernel`, compiled for this set.
    #[inline(always)]
    pub(crate) fn run<K: WithSimd>(self, kernel: K) -> K::Output {
        self.arch.dispatch(kernel)
    }

    /// Runs plain loops, which the compiler may vectorise for this set. `work` must be inlined.
    #[inline(always)]
    pub(crate) fn vectorise(self, work: impl FnOnce()) {
        self.arch.dispatch(work);
    }

    /// The vectors that hold `count` values.
    pub(crate) fn vectors(self, count: usize) -> usize {
        (count + self.lanes - 1) >> self.lanes.trailing_zeros()
    }

    /// `count` rounded up to whole vectors.
    pub(crate) fn padded(self, count: usize) -> usize {
        self.vectors(count) * self.lanes
    }

    fn of(arch: Arch) -> Self {
        struct Sizes;
        impl WithSimd for Sizes {
            type Output = (usize, usize);
            fn with_simd<S: Simd>(self, _: S) -> Self::Output {
                (S::F32_LANES, S::REGISTER_COUNT)
            }
        }
        let (lanes, registers) = arch.dispatch(Sizes);
        Self { arch, lanes, registers }
    }
}

/// One register of 32-bit floats.
#[derive(Clone, Copy)]
pub(crate) struct Vector<S: Simd>(pub S, pub S::f32s);

impl<S: Simd> Vector<S> {
    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self(simd, simd.splat_f32s(value))
    }

    /// The values of `slice` from index `at`.
    #[inline(always)]
    pub fn read(simd: S, slice: &[f32], at: usize) -> Self {
        Self(
            simd,
            bytemuck::pod_read_unaligned(bytemuck::cast_slice(&slice[at..at + S::F32_LANES])),
        )
    }

    #[inline(always)]
    pub fn write(self, slice: &mut [f32], at: usize) {
        slice[at..at + S::F32_LANES].copy_from_slice(bytemuck::cast_slice(&[self.1]));
    }

    /// A vector of `value` of the same instruction set.
    #[inline(always)]
    pub fn constant(self, value: f32) -> Self {
        Self::splat(self.0, value)
    }

    /// `self · factor + term`.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(self.0, self.0.mul_add_e_f32s(self.1, factor.1, term.1))
    }

    /// The greater of the two. A NaN in `self` stays, so that a diverged run is noticed.
    #[inline(always)]
    pub fn at_least(self, floor: Self) -> Self {
        if S::IS_SCALAR {
            floor.if_greater(self, floor, self)
        } else {
            Self(self.0, self.0.max_f32s(floor.1, self.1))
        }
    }

    /// The lesser of the two. A NaN in `self` stays.
    #[inline(always)]
    pub fn at_most(self, ceiling: Self) -> Self {
        if S::IS_SCALAR {
            self.if_greater(ceiling, ceiling, self)
        } else {
            Self(self.0, self.0.min_f32s(ceiling.1, self.1))
        }
    }

    /// `then` in the lanes where `self > other`, and `otherwise` in the rest.
    #[inline(always)]
    pub fn if_greater(self, other: Self, then: Self, otherwise: Self) -> Self {
        Self(
            self.0,
            self.0.select_f32s(self.0.greater_than_f32s(self.1, other.1), then.1, otherwise.1),
        )
    }

    /// `then` in the lanes where `self == other`, and `otherwise` in the rest.
    #[inline(always)]
    pub fn if_equal(self, other: Self, then: Self, otherwise: Self) -> Self {
        Self(self.0, self.0.select_f32s(self.0.equal_f32s(self.1, other.1), then.1, otherwise.1))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self(self.0, self.0.abs_f32s(self.1))
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.0.reduce_sum_f32s(self.1)
    }

    /// The polynomial with these coefficients, the highest power's first.
    #[inline(always)]
    pub fn polynomial<const N: usize>(self, coefficients: [f32; N]) -> Self {
        let mut value = self.constant(coefficients[0]);
        for &coefficient in &coefficients[1..] {
            value = value.mul_add(self, self.constant(coefficient));
        }
        value
    }

    /// `2^self` to 3e-7, relative. The exponent is held within ±60, so that products of the result
    /// do not become denormal, which is slow.
    #[inline(always)]
    pub fn exp2(self) -> Self {
        // Adding this rounds to an integer and leaves the biased exponent in the low bits.
        const ROUNDER: f32 = 12_582_912.0 + 127.0;
        let simd = self.0;
        let x = self.at_least(self.constant(-60.0)).at_most(self.constant(60.0));
        let rounded = x + ROUNDER;
        let fraction = x - (rounded - ROUNDER);
        let bits =
            simd.wrapping_dyn_shl_u32s(simd.transmute_u32s_f32s(rounded.1), simd.splat_u32s(23));
        let minimax =
            [1.327_647e-3, 9.675_541e-3, 5.550_713e-2, 0.240_221_2, 0.693_146_94, 1.000_000_1];
        fraction.polynomial(minimax) * Self(simd, simd.transmute_f32s_u32s(bits))
    }
}

macro_rules! operator {
    ($name:ident, $method:ident, $instruction:ident) => {
        impl<S: Simd> $name for Vector<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$instruction(self.1, other.1))
            }
        }

        impl<S: Simd> $name<f32> for Vector<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.$method(self.constant(other))
            }
        }
    };
}

operator!(Add, add, add_f32s);
operator!(Sub, sub, sub_f32s);
operator!(Mul, mul, mul_f32s);
operator!(Div, div, div_f32s);

/// Repeats `$body` with `$index` a constant that counts up from zero.
macro_rules! unrolled {
    ($index:ident in 0..7 => $body:expr) => { unrolled!($index => $body; 0 1 2 3 4 5 6) };
    ($index:ident in 0..MAX => $body:expr) => { unrolled!($index => $body; 0 1 2 3 4 5 6 7 8) };
    ($index:ident in 0..17 => $body:expr) => {
        unrolled!($index => $body; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16)
    };
    ($index:ident => $body:expr; $($value:literal)*) => {
        $({ const $index: usize = $value; $body; })*
    };
}

pub(crate) use unrolled;
