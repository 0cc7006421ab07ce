//! What a convolution does to its sums while they are still in registers.

use pulp::{Simd, WithSimd};

use crate::activation::Activation;
use crate::gemm::Row;
use crate::map::Map;
use crate::pointer::Ptr;
use crate::simd::{InstructionSet, Vector};

/// `activation(sum + shift + residual)`. Inner loops apply an activation that only clamps, and leave
/// any other to [`Finish::curve`].
#[derive(Clone, Copy)]
pub(crate) struct Finish {
    /// One value per channel, and a vector more.
    pub shift: Ptr,
    /// Laid out as the output is.
    pub residual: Option<Ptr>,
    pub activation: Activation,
    pub floor: f32,
    pub ceiling: f32,
}

impl Finish {
    /// A finish that points into `shift` and `residual`.
    pub fn new(shift: &[f32], residual: Option<&Map>, activation: Activation) -> Self {
        let (floor, ceiling) = activation.limits().unwrap_or((f32::NEG_INFINITY, f32::INFINITY));
        let (shift, residual) = (Ptr::reading(shift), residual.map(Map::ptr));
        Self { shift, residual, activation, floor, ceiling }
    }

    /// The same for an output that starts `pixel_offset` floats and `channel` channels further on.
    #[inline(always)]
    pub fn at(self, pixel_offset: isize, channel: usize) -> Self {
        let residual = self.residual.map(|residual| residual.offset(pixel_offset).add(channel));
        Self { shift: self.shift.add(channel), residual, ..self }
    }

    /// Adds the residual to the shifted `sum` for offset `at` of the output, and clamps it.
    ///
    /// # Safety
    /// The residual must be valid there, by the rules of [`Ptr`].
    #[inline(always)]
    pub unsafe fn end<S: Simd>(&self, mut sum: Vector<S>, at: usize) -> Vector<S> {
        if let Some(residual) = self.residual {
            // SAFETY: the caller's promise.
            sum = sum + unsafe { residual.add(at).load(sum.0) };
        }
        sum.at_least(sum.constant(self.floor)).at_most(sum.constant(self.ceiling))
    }

    /// Applies an activation that is no clamp to `width` values of each of the `rows` of `output`.
    ///
    /// # Safety
    /// Those values must be valid for writing, by the rules of [`Ptr`].
    pub unsafe fn curve(&self, isa: InstructionSet, output: Ptr, rows: &[Row], width: usize) {
        if self.activation.limits().is_none() {
            isa.run(Curve { activation: self.activation, output, rows, width });
        }
    }
}

struct Curve<'a> {
    activation: Activation,
    output: Ptr,
    rows: &'a [Row],
    width: usize,
}

impl Curve<'_> {
    #[inline(always)]
    fn apply<S: Simd>(self, simd: S, activation: Activation) {
        for row in self.rows {
            for at in (0..self.width).step_by(S::F32_LANES) {
                let (place, left) = (self.output.add(row.output + at), self.width - at);
                // SAFETY: promised by the caller of `Finish::curve`.
                unsafe { place.store_up_to(activation.apply(place.load_up_to(simd, left)), left) };
            }
        }
    }
}

impl WithSimd for Curve<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // The common ones get loops of their own, with their constants in registers.
        match self.activation {
            Activation::Silu => self.apply(simd, Activation::Silu),
            Activation::Gelu => self.apply(simd, Activation::Gelu),
            other => self.apply(simd, other),
        }
    }
}
