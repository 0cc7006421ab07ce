//! What a convolution does to its sums while they are still in registers.

use pulp::{Simd, WithSimd};

use crate::activation::Activation;
use crate::gemm::Row;
use crate::pointer::Ptr;
use crate::simd::{InstructionSet, Vector};

/// `activation(sum · scale + shift + residual)`.
#[derive(Clone, Copy)]
pub(crate) struct Finish {
    /// One value per channel, and a vector more.
    pub scale: Ptr,
    /// One value per channel, and a vector more.
    pub shift: Ptr,
    /// Laid out as the output is.
    pub residual: Option<Ptr>,
    pub activation: Activation,
}

impl Finish {
    /// The same for an output that starts `pixel_offset` floats and `channel` channels further on.
    #[inline(always)]
    pub fn at(self, pixel_offset: isize, channel: usize) -> Self {
        let residual = self.residual.map(|residual| residual.offset(pixel_offset).add(channel));
        Self { scale: self.scale.add(channel), shift: self.shift.add(channel), residual, ..self }
    }

    /// The clamp that inner loops apply. Any other activation is left to [`Finish::curve`].
    #[inline(always)]
    pub fn clamp<S: Simd>(&self, simd: S) -> Clamp<S> {
        let (floor, ceiling) =
            self.activation.limits().unwrap_or((f32::NEG_INFINITY, f32::INFINITY));
        Clamp(Vector::splat(simd, floor), Vector::splat(simd, ceiling))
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

#[derive(Clone, Copy)]
pub(crate) struct Clamp<S: Simd>(Vector<S>, Vector<S>);

impl<S: Simd> Clamp<S> {
    #[inline(always)]
    pub fn apply(self, x: Vector<S>) -> Vector<S> {
        x.at_least(self.0).at_most(self.1)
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
