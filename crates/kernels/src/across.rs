//! Normalisation across the channels of each pixel or token, for inference.

use burn::tensor::Tensor;
use pulp::{Simd, WithSimd};

use crate::graph::Operand;
use crate::map::{Form, Map};
use crate::simd::Vector;

/// Layer normalisation of the last axis of `x`. For inference only, and for widths of whole
/// vectors.
pub fn layer_norm<const D: usize>(
    x: &Tensor<D>,
    weight: &Tensor<1>,
    bias: &Tensor<1>,
    eps: f64,
) -> Option<Tensor<D>> {
    let width = [x.dims()[D - 1]];
    by_layer(
        &Operand::new(x)?,
        &Operand::shaped(weight, &width)?,
        &Operand::shaped(bias, &width)?,
        eps as f32,
    )
    .map(Operand::into_tensor)
}

/// Divides `x` (batch, channel, row, column) by `(k + alpha · m)^beta`, where `m` is the mean
/// square of an odd `size` of neighbouring channels. For inference only, and for AlexNet's `beta`
/// of ¾.
pub fn local_response_norm(
    x: &Tensor<4>,
    size: usize,
    alpha: f32,
    beta: f32,
    k: f32,
) -> Option<Tensor<4>> {
    let x = Operand::new(x).filter(|x| !x.is_tracked() && beta == 0.75 && size % 2 == 1)?;
    let map = x.map(1)?;
    let output = Map::from_pixels(map.form, 1, &|pixels, output| {
        let (values, channels) = (map.pixels(pixels), map.form.channels);
        map.form.isa.run(LocalResponse {
            values,
            output,
            channels,
            size,
            factor: alpha / size as f32,
            k,
        });
    });
    Some(x.constant(output.tensor).into_tensor())
}

fn by_layer(x: &Operand, weight: &Operand, bias: &Operand, eps: f32) -> Option<Operand> {
    let served = |form: &Form| {
        form.pitch == form.channels && ![x, weight, bias].iter().any(|x| x.is_tracked())
    };
    let form = x.form(x.shape().len() - 1).filter(served)?;
    let (map, weight, bias) = (Map::import(&x.value, form), &*weight.values(), &*bias.values());
    let output = Map::from_pixels(form, 1, &|pixels, output| {
        form.isa.run(LayerNorm { values: map.pixels(pixels), output, weight, bias, eps })
    });
    Some(x.constant(output.tensor))
}

struct LayerNorm<'a> {
    values: &'a [f32],
    output: &'a mut [f32],
    weight: &'a [f32],
    bias: &'a [f32],
    eps: f32,
}

impl WithSimd for LayerNorm<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        /// The rows of a batch go through each stage together, so that their reductions overlap.
        const BATCH: usize = 16;
        let (width, zero) = (self.weight.len(), Vector::splat(simd, 0.0));
        let share = (width as f32).recip();
        let (weight, bias) = (S::as_simd_f32s(self.weight).0, S::as_simd_f32s(self.bias).0);
        for (values, output) in
            self.values.chunks(BATCH * width).zip(self.output.chunks_mut(BATCH * width))
        {
            let rows = S::as_simd_f32s(values).0.chunks(weight.len());
            let (mut means, mut scales) = ([0.0; BATCH], [0.0; BATCH]);
            for (row, mean) in rows.clone().zip(&mut means) {
                let mut sum = zero;
                for &x in row {
                    sum = sum + Vector(simd, x);
                }
                *mean = sum.sum() * share;
            }
            for ((row, &mean), scale) in rows.clone().zip(&means).zip(&mut scales) {
                let mut squares = zero;
                for &x in row {
                    let deviation = Vector(simd, x) - mean;
                    squares = deviation.mul_add(deviation, squares);
                }
                *scale = squares.sum();
            }
            for scale in &mut scales {
                *scale = (*scale * share + self.eps).sqrt().recip();
            }
            let outputs = S::as_mut_simd_f32s(output).0.chunks_mut(weight.len());
            for (((row, output), mean), scale) in rows.zip(outputs).zip(means).zip(scales) {
                for (((&x, output), &weight), &bias) in row.iter().zip(output).zip(weight).zip(bias)
                {
                    *output = ((Vector(simd, x) - mean) * scale)
                        .mul_add(Vector(simd, weight), Vector(simd, bias))
                        .1;
                }
            }
        }
    }
}

struct LocalResponse<'a> {
    values: &'a [f32],
    output: &'a mut [f32],
    channels: usize,
    size: usize,
    factor: f32,
    k: f32,
}

impl WithSimd for LocalResponse<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // The squares of all pixels come first: reading across values that were just stored would
        // stall.
        let pitch = self.channels.next_multiple_of(S::F32_LANES);
        let spacing = pitch + self.size;
        let mut squares = vec![0.0; self.values.len() / pitch * spacing];
        for (pixel, squares) in self.values.chunks(pitch).zip(squares.chunks_mut(spacing)) {
            for (square, value) in squares[self.size / 2..].iter_mut().zip(&pixel[..self.channels])
            {
                *square = value * value;
            }
        }
        for ((pixel, output), squares) in self
            .values
            .chunks(pitch)
            .zip(self.output.chunks_mut(pitch))
            .zip(squares.chunks(spacing))
        {
            for at in (0..pitch).step_by(S::F32_LANES) {
                let mut sum = Vector::splat(simd, 0.0);
                for neighbour in at..at + self.size {
                    sum = sum + Vector::read(simd, squares, neighbour);
                }
                let root = simd.sqrt_f32s((sum * self.factor + self.k).1);
                (Vector::read(simd, pixel, at)
                    / (Vector(simd, root) * Vector(simd, simd.sqrt_f32s(root))))
                .write(output, at);
            }
        }
    }
}
