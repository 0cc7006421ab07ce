//! Batch normalisation, residual and activation as one pass over a map, and its gradient as two.

use std::ops::Range;
use std::sync::OnceLock;

use burn::backend::flex::FlexTensor;
use pulp::{Simd, WithSimd};

use crate::activation::Activation;
use crate::epilogue::Affine;
use crate::graph::{Operand, record};
use crate::map::{Form, Map, contiguous};
use crate::simd::Vector;
use crate::threads::{parallel, part};

/// Loops run over rows of whole pixels, at least this many floats long, however few the channels.
const ROW_LEN: usize = 256;

/// The pixels in such a row.
fn row_pixels(form: &Form) -> usize {
    ROW_LEN.div_ceil(form.pitch)
}

/// The values of each channel, repeated along such a row.
fn along_row(values: &[f32], form: &Form) -> Vec<f32> {
    values[..form.pitch].repeat(row_pixels(form))
}

/// Two sums for each channel. `add(pixels, sums)` adds some pixels to sums that lie along a row.
fn sum_pairs(form: &Form, add: &(impl Fn(Range<usize>, [&mut [f32]; 2]) + Sync)) -> [Vec<f64>; 2] {
    let (parts, row) = (form.len().div_ceil(1 << 15).min(64), row_pixels(form) * form.pitch);
    let partial: Vec<OnceLock<[Vec<f32>; 2]>> = vec![OnceLock::new(); parts];
    parallel(parts, &|index| {
        partial[index].get_or_init(|| {
            let mut sums = [vec![0.0; row], vec![0.0; row]];
            add(part(form.pixels(), parts, index), sums.each_mut().map(Vec::as_mut_slice));
            sums
        });
    });
    [0, 1].map(|which| {
        let mut totals = vec![0.0; form.channels];
        for pixel in
            partial.iter().filter_map(OnceLock::get).flat_map(|sums| sums[which].chunks(form.pitch))
        {
            totals.iter_mut().zip(pixel).for_each(|(total, &sum)| *total += f64::from(sum));
        }
        totals
    })
}

fn to_tensor(values: impl ExactSizeIterator<Item = f64>) -> FlexTensor {
    contiguous(&[values.len()], |tensor| {
        tensor.iter_mut().zip(values).for_each(|(place, value)| *place = value as f32)
    })
}

/// The sum of each channel of `map`.
pub(crate) fn channel_sums(map: &Map) -> FlexTensor {
    let [sums, _] = deviations(map, &vec![0.0; map.form.pitch]);
    to_tensor(sums.into_iter())
}

/// The sums of each channel's deviations from its `pivot`, and of their squares.
fn deviations(map: &Map, pivot: &[f32]) -> [Vec<f64>; 2] {
    let pivot = &along_row(pivot, &map.form);
    sum_pairs(&map.form, &|pixels, sums| {
        map.form.isa.run(Deviations { values: map.pixels(pixels), pivot, sums })
    })
}

/// The mean and the biased variance of each channel.
#[derive(Clone)]
pub(crate) struct Moments {
    pub mean: Vec<f32>,
    pub variance: Vec<f32>,
}

impl Moments {
    pub fn of(map: &Map) -> Self {
        // Measured from one of its own values, a channel with a large mean keeps its variance's
        // digits.
        let (pivot, count) = (map.pixels(0..1), map.form.pixels() as f64);
        let [sums, squares] = deviations(map, pivot);
        let mean = sums.iter().zip(pivot).map(|(sum, pivot)| pivot + (sum / count) as f32);
        let variance = sums
            .iter()
            .zip(&squares)
            .map(|(sum, squares)| ((squares - sum * sum / count) / count).abs() as f32);
        Self { mean: mean.collect(), variance: variance.collect() }
    }
}

/// `activation(weight · standardised(x) + bias + residual)`, of which each part may be absent.
#[derive(Clone, Copy, Default)]
pub(crate) struct Normalise<'a> {
    /// With the epsilon that is added to the variance.
    pub moments: Option<(&'a Moments, f32)>,
    /// Whether the moments are those of `x`, so that gradients flow through them too.
    pub from_batch: bool,
    pub weight: Option<&'a Operand>,
    pub bias: Option<&'a Operand>,
    pub residual: Option<&'a Operand>,
    pub activation: Activation,
}

impl Normalise<'_> {
    /// `x` and all the parts must fit `form`.
    pub fn apply(self, x: &Operand, form: Form) -> Operand {
        let mut standard = Affine::new(&form, None);
        if let Some((moments, eps)) = self.moments {
            standard.standardise(moments, eps);
        }
        let mut affine = standard.clone();
        self.weight.inspect(|weight| affine.multiply(&weight.values()));
        self.bias.inspect(|bias| affine.add(&bias.values()));
        let step = Step {
            x: Map::import(&x.value, form),
            residual: self.residual.map(|residual| Map::import(&residual.value, form)),
            scale: along_row(&affine.scale, &form),
            shift: along_row(&affine.shift, &form),
            activation: self.activation,
        };
        let output = Map::from_pixels(form, 1, &|pixels, output| {
            form.isa.run(Forward { inputs: step.inputs(pixels), output })
        });
        let from_batch = self.from_batch;
        record(
            &[Some(x), self.weight, self.bias, self.residual],
            output,
            move |gradient, wanted| step.backward(&gradient, &standard, from_batch, wanted),
        )
    }
}

struct Step {
    x: Map,
    residual: Option<Map>,
    scale: Vec<f32>,
    shift: Vec<f32>,
    activation: Activation,
}

impl Step {
    fn inputs(&self, pixels: Range<usize>) -> Inputs<'_> {
        let residual = self.residual.as_ref().map(|residual| residual.pixels(pixels.clone()));
        Inputs {
            x: self.x.pixels(pixels),
            residual,
            scale: &self.scale,
            shift: &self.shift,
            activation: self.activation,
        }
    }

    fn backward(
        mut self,
        gradient: &Map,
        standard: &Affine,
        from_batch: bool,
        wanted: [bool; 4],
    ) -> Vec<Option<FlexTensor>> {
        let form = self.x.form;
        let mut gradient = gradient.clone();
        if self.residual.is_some() {
            // The residual gets the gradient from before the activation, and the rest can start
            // from that.
            if self.activation != Activation::Identity {
                let (ones, zeros) = (vec![1.0; self.scale.len()], vec![0.0; self.scale.len()]);
                gradient = self.input_gradient(&gradient, [&ones, &zeros, &zeros]);
            }
            (self.residual, self.activation) = (None, Activation::Identity);
        }
        let (mut slope, mut offset) = (vec![0.0; form.pitch], vec![0.0; form.pitch]);
        let mut results = vec![None, None, None, wanted[3].then(|| gradient.tensor.clone())];
        if from_batch || wanted[1] || wanted[2] {
            let along = [&standard.scale, &standard.shift].map(|values| along_row(values, &form));
            let [sums, products] = sum_pairs(&form, &|pixels, sums| {
                let standard = [&along[0][..], &along[1][..]];
                form.isa.run(Sums {
                    inputs: self.inputs(pixels.clone()),
                    gradient: gradient.pixels(pixels),
                    standard,
                    sums,
                });
            });
            for channel in (0..form.channels).filter(|_| from_batch) {
                let factor = -self.scale[channel] / form.pixels() as f32;
                slope[channel] = factor * products[channel] as f32 * standard.scale[channel];
                offset[channel] = factor
                    * (sums[channel] + products[channel] * f64::from(standard.shift[channel]))
                        as f32;
            }
            (results[1], results[2]) =
                (Some(to_tensor(products.into_iter())), Some(to_tensor(sums.into_iter())));
        }
        let (slope, offset) = (along_row(&slope, &form), along_row(&offset, &form));
        results[0] = wanted[0]
            .then(|| self.input_gradient(&gradient, [&self.scale, &slope, &offset]).tensor);
        results
    }

    fn input_gradient(&self, gradient: &Map, factors: [&[f32]; 3]) -> Map {
        Map::from_pixels(gradient.form, 1, &|pixels, output| {
            let (inputs, values) = (self.inputs(pixels.clone()), gradient.pixels(pixels));
            gradient.form.isa.run(Backward { inputs, gradient: values, factors, output });
        })
    }
}

/// A run of pixels of a [`Step`].
#[derive(Clone, Copy)]
struct Inputs<'a> {
    x: &'a [f32],
    residual: Option<&'a [f32]>,
    scale: &'a [f32],
    shift: &'a [f32],
    activation: Activation,
}

impl Inputs<'_> {
    /// `x` and the input of the activation, at an index into the run and one into the row.
    #[inline(always)]
    fn read<S: Simd>(&self, simd: S, at: usize, column: usize) -> [Vector<S>; 2] {
        let x = Vector::read(simd, self.x, at);
        let sum = x.mul_add(
            Vector::read(simd, self.scale, column),
            Vector::read(simd, self.shift, column),
        );
        match self.residual {
            Some(residual) => [x, sum + Vector::read(simd, residual, at)],
            None => [x, sum],
        }
    }
}

/// Implements a kernel as a loop over the vectors of a run, with their indices into it and into a
/// row. ReLU and the identity get loops of their own, free of the choice of activation.
macro_rules! pass {
    ($kernel:ident, |$this:ident, $simd:ident, $activation:ident, $at:ident, $column:ident| $body:block) => {
        impl WithSimd for $kernel<'_> {
            type Output = ();

            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) {
                #[inline(always)]
                fn run<S: Simd>($this: $kernel<'_>, $simd: S, $activation: Activation) {
                    let mut $column = 0;
                    for vector in 0..$this.inputs.x.len() / S::F32_LANES {
                        let $at = vector * S::F32_LANES;
                        $body
                        $column += S::F32_LANES;
                        if $column == $this.inputs.scale.len() {
                            $column = 0;
                        }
                    }
                }
                match self.inputs.activation {
                    Activation::Identity => run(self, simd, Activation::Identity),
                    Activation::Relu => run(self, simd, Activation::Relu),
                    other => run(self, simd, other),
                }
            }
        }
    };
}

struct Forward<'a> {
    inputs: Inputs<'a>,
    output: &'a mut [f32],
}

pass!(Forward, |this, simd, activation, at, column| {
    activation.apply(this.inputs.read(simd, at, column)[1]).write(this.output, at);
});

/// Sums the gradient before the activation, and its product with the standardised input.
struct Sums<'a> {
    inputs: Inputs<'a>,
    gradient: &'a [f32],
    standard: [&'a [f32]; 2],
    sums: [&'a mut [f32]; 2],
}

pass!(Sums, |this, simd, activation, at, column| {
    let [x, sum] = this.inputs.read(simd, at, column);
    let gradient = activation.backward(sum, Vector::read(simd, this.gradient, at));
    let standard = x.mul_add(
        Vector::read(simd, this.standard[0], column),
        Vector::read(simd, this.standard[1], column),
    );
    (Vector::read(simd, this.sums[0], column) + gradient).write(this.sums[0], column);
    gradient
        .mul_add(standard, Vector::read(simd, this.sums[1], column))
        .write(this.sums[1], column);
});

/// Writes the sum of the gradient before the activation, of `x` and of one, each times its factor.
struct Backward<'a> {
    inputs: Inputs<'a>,
    gradient: &'a [f32],
    factors: [&'a [f32]; 3],
    output: &'a mut [f32],
}

pass!(Backward, |this, simd, activation, at, column| {
    let [x, sum] = this.inputs.read(simd, at, column);
    let gradient = activation.backward(sum, Vector::read(simd, this.gradient, at));
    let rest = x.mul_add(
        Vector::read(simd, this.factors[1], column),
        Vector::read(simd, this.factors[2], column),
    );
    gradient.mul_add(Vector::read(simd, this.factors[0], column), rest).write(this.output, at);
});

struct Deviations<'a> {
    values: &'a [f32],
    pivot: &'a [f32],
    sums: [&'a mut [f32]; 2],
}

impl WithSimd for Deviations<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let [sums, squares] = self.sums;
        for row in self.values.chunks(self.pivot.len()) {
            for at in (0..row.len()).step_by(S::F32_LANES) {
                let deviation = Vector::read(simd, row, at) - Vector::read(simd, self.pivot, at);
                (Vector::read(simd, sums, at) + deviation).write(sums, at);
                deviation.mul_add(deviation, Vector::read(simd, squares, at)).write(squares, at);
            }
        }
    }
}
