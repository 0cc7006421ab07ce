//! Normalisation across the channels of each pixel or token.

use burn::tensor::Tensor;
use pulp::{Simd, WithSimd};

use crate::graph::{Operand, record};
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
/// square of an odd `size` of neighbouring channels. Only for AlexNet's `beta` of ¾.
pub fn local_response_norm(
    x: &Tensor<4>,
    size: usize,
    alpha: f32,
    beta: f32,
    k: f32,
) -> Option<Tensor<4>> {
    let x = Operand::new(x).filter(|_| beta == 0.75 && size % 2 == 1)?;
    let (map, factor) = (x.map(1)?, alpha / size as f32);
    let pass = move |gradient: Option<&Map>| {
        Map::from_pixels(map.form, 1, &|pixels, output| {
            let gradient = gradient.map(|gradient| gradient.pixels(pixels.clone()));
            let (values, channels) = (map.pixels(pixels), map.form.channels);
            map.form.isa.run(LocalResponse { values, gradient, output, channels, size, factor, k });
        })
    };
    let output = pass(None);
    let normalised =
        record(&[Some(&x)], output, move |gradient, _| vec![Some(pass(Some(&gradient)).tensor)]);
    Some(normalised.into_tensor())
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
    /// That of the result, if the output is to be that of the values.
    gradient: Option<&'a [f32]>,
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
        // What each channel's gradient passes to its neighbours, laid out as the squares are.
        let mut passed = vec![0.0; self.gradient.map_or(0, |_| squares.len())];
        let (reach, pixels) = (self.size / 2, self.values.len() / pitch);
        for pixel in 0..pixels {
            for channel in (0..pitch).step_by(S::F32_LANES) {
                let (at, near) = (pixel * pitch + channel, pixel * spacing + channel);
                let base = window_sum(simd, &squares, near, self.size) * self.factor + self.k;
                let root = simd.sqrt_f32s(base.1);
                let divisor = Vector(simd, root) * Vector(simd, simd.sqrt_f32s(root));
                let value = Vector::read(simd, self.values, at);
                if let Some(gradient) = self.gradient {
                    let own = Vector::read(simd, gradient, at) / divisor;
                    own.write(self.output, at);
                    (own * value / base).write(&mut passed, near + reach);
                } else {
                    (value / divisor).write(self.output, at);
                }
            }
        }
        // The padding holds arbitrary values.
        passed.chunks_mut(spacing).for_each(|pixel| pixel[reach + self.channels..].fill(0.0));
        for pixel in 0..passed.len() / spacing {
            for channel in (0..pitch).step_by(S::F32_LANES) {
                let at = pixel * pitch + channel;
                let received = window_sum(simd, &passed, pixel * spacing + channel, self.size);
                let own = Vector::read(simd, self.output, at);
                (received * (-1.5 * self.factor))
                    .mul_add(Vector::read(simd, self.values, at), own)
                    .write(self.output, at);
            }
        }
    }
}

/// In each lane, the sum of `size` values from the lane's own on.
#[inline(always)]
fn window_sum<S: Simd>(simd: S, values: &[f32], first: usize, size: usize) -> Vector<S> {
    let mut sum = Vector::splat(simd, 0.0);
    for at in first..first + size {
        sum = sum + Vector::read(simd, values, at);
    }
    sum
}
