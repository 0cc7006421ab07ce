//! Operations on whole channels of feature maps (batch, channel, space…).

use std::ops::Range;

use burn::tensor::Tensor;
use pulp::{Simd, WithSimd};

use crate::graph::{OPERANDS, Operand, record};
use crate::map::{Form, Map};
use crate::pointer::Ptr;
use crate::simd::Vector;
use crate::threads::{parallel, parallel_chunks};
use crate::transpose::{Matrix, transpose};

/// The mean of `x` over space: (batch, channel).
pub fn global_avg_pool<const D: usize>(x: &Tensor<D>) -> Option<Tensor<2>> {
    average(&Operand::new(x)?).map(Operand::into_tensor)
}

/// Multiplies each channel of each sample by its value in `gate` (batch, channel).
pub fn scale_channels<const D: usize>(x: &Tensor<D>, gate: &Tensor<2>) -> Option<Tensor<D>> {
    let x = Operand::new(x)?;
    gated(&x, &Operand::shaped(gate, x.shape().get(..2)?)?).map(Operand::into_tensor)
}

/// Joins up to four maps of one size along their channels.
pub fn concat_channels<const D: usize>(maps: &[Tensor<D>]) -> Option<Tensor<D>> {
    joined(&maps.iter().map(Operand::new).collect::<Option<Vec<_>>>()?).map(Operand::into_tensor)
}

/// Multiplies the negative values of each channel by its slope. For inference only.
pub fn prelu<const D: usize>(x: &Tensor<D>, slopes: &Tensor<1>) -> Option<Tensor<D>> {
    let x = Operand::new(x)?;
    leaky(&x, &Operand::shaped(slopes, x.shape().get(1..2)?)?).map(Operand::into_tensor)
}

/// All of each sample as one row, a channel after the other. For inference only, and for a map
/// with its channels last: any other is as fast to reshape.
pub fn flatten<const D: usize>(x: &Tensor<D>) -> Option<Tensor<2>> {
    flattened(&Operand::new(x)?).map(Operand::into_tensor)
}

fn leaky(x: &Operand, slopes: &Operand) -> Option<Operand> {
    let map = x.map(1).filter(|_| !x.is_tracked() && !slopes.is_tracked())?;
    let mut slopes = slopes.values().into_owned();
    slopes.resize(map.form.pitch, 0.0);
    let output = pixel_by_pixel(
        &map,
        map.form,
        #[inline(always)]
        |pixel, output| {
            for ((output, &value), slope) in output.iter_mut().zip(pixel).zip(&slopes) {
                *output = if value < 0.0 { value * slope } else { value };
            }
        },
    );
    Some(x.constant(output.tensor))
}

fn flattened(x: &Operand) -> Option<Operand> {
    /// The pixels of one task.
    const RUN: usize = 256;
    let map = Map::view(&x.value, x.form(1)?).filter(|_| !x.is_tracked())?;
    let (from, area) = (map.form, map.form.area());
    let (to, runs) = (Form::new(&[from.batch, from.channels * area], 1), area.div_ceil(RUN));
    let pixels = Matrix::offsets(RUN.min(area), from.pitch as isize);
    let channels = Matrix::offsets(from.channels, area as isize);
    let rows = Map::create(to, |values| {
        let output = Ptr::writing(values);
        parallel(from.batch * runs, &|task| {
            let (sample, first) = (task / runs, task % runs * RUN);
            let source = map.ptr().add((sample * area + first) * from.pitch);
            let source = Matrix::new(source, &pixels[..RUN.min(area - first)]);
            let target = Matrix::new(output.add(sample * to.pitch + first), &channels);
            // SAFETY: each task has its own pixels of one sample.
            unsafe { transpose(from.isa, source, target) };
        });
    });
    Some(x.constant(rows.tensor))
}

fn average(x: &Operand) -> Option<Operand> {
    let map = x.map(1)?;
    let (form, share) = (map.form, (map.form.area() as f32).recip());
    Some(record(&[Some(x)], sum_over_space(&map, None, share), move |gradient, _| {
        let spread = Map::from_pixels(form, 1, &|pixels, output| {
            for (pixel, output) in pixels.zip(output.chunks_mut(form.pitch)) {
                let sample = pixel / form.area();
                output
                    .iter_mut()
                    .zip(gradient.pixels(sample..sample + 1))
                    .for_each(|(output, value)| *output = value * share);
            }
        });
        vec![Some(spread.tensor)]
    }))
}

fn gated(x: &Operand, gate: &Operand) -> Option<Operand> {
    let (map, factors) = (x.map(1)?, gate.map(1)?);
    Some(record(&[Some(x), Some(gate)], scaled(&map, &factors), move |gradient, wanted| {
        let of_gate = wanted[1].then(|| sum_over_space(&gradient, Some(&map), 1.0).tensor);
        vec![wanted[0].then(|| scaled(&gradient, &factors).tensor), of_gate]
    }))
}

fn joined(parts: &[Operand]) -> Option<Operand> {
    let maps = parts.iter().map(|part| part.map(1)).collect::<Option<Vec<_>>>()?;
    let form = maps.first()?.form.with_channels(maps.iter().map(|map| map.form.channels).sum());
    if maps.len() > OPERANDS
        || maps.iter().any(|map| (map.form.batch, map.form.size) != (form.batch, form.size))
    {
        return None;
    }
    let mut places: Vec<Range<usize>> = Vec::new();
    for map in &maps {
        let start = places.last().map_or(0, |place| place.end);
        places.push(start..start + map.form.channels);
    }
    let output = Map::from_pixels(form, 1, &|pixels, output| {
        for (map, place) in maps.iter().zip(&places) {
            for (output, pixel) in
                output.chunks_mut(form.pitch).zip(map.pixels(pixels.clone()).chunks(map.form.pitch))
            {
                output[place.clone()].copy_from_slice(&pixel[..place.len()]);
            }
        }
    });
    Some(record(&parts.iter().map(Some).collect::<Vec<_>>(), output, move |gradient, _| {
        let narrow =
            |place: &Range<usize>| gradient.tensor.layout().narrow(1, place.start, place.len());
        places
            .iter()
            .map(|place| Some(gradient.tensor.clone().with_layout(narrow(place))))
            .collect()
    }))
}

/// `x` with each channel repeated `times` in a row.
pub(crate) fn repeat_channels(x: &Operand, times: usize) -> Option<Operand> {
    let map = x.map(1)?;
    let form = map.form;
    let output = pixel_by_pixel(
        &map,
        form.with_channels(form.channels * times),
        |pixel, output| match times {
            2 => output
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(pixel)
                .for_each(|(pair, &value)| *pair = [value; 2]),
            _ => {
                output.chunks_mut(times).zip(pixel).for_each(|(copies, &value)| copies.fill(value))
            }
        },
    );
    Some(record(&[Some(x)], output, move |gradient, _| {
        let sums = pixel_by_pixel(&gradient, form, |pixel, output| {
            output
                .iter_mut()
                .zip(pixel.chunks(times))
                .for_each(|(sum, copies)| *sum = copies.iter().sum());
        });
        vec![Some(sums.tensor)]
    }))
}

/// The map of `form` of which `convert` makes each pixel from that of `map`.
fn pixel_by_pixel(map: &Map, form: Form, convert: impl Fn(&[f32], &mut [f32]) + Sync) -> Map {
    Map::from_pixels(form, 1, &|pixels, output| {
        let pairs = map.pixels(pixels).chunks(map.form.pitch).zip(output.chunks_mut(form.pitch));
        form.isa.vectorise(
            #[inline(always)]
            || {
                for (pixel, output) in pairs {
                    convert(pixel, output);
                }
            },
        );
    })
}

/// `factor` times the sum over space of `map`, or of its product with `other`.
fn sum_over_space(map: &Map, other: Option<&Map>, factor: f32) -> Map {
    /// Sums are taken over runs of this many pixels, then over the runs, which keeps their digits.
    const RUN: usize = 512;
    let (form, area) = (map.form, map.form.area());
    let runs = area.div_ceil(RUN);
    let mut partial = vec![0.0; form.batch * runs * form.pitch];
    parallel_chunks(&mut partial, form.pitch, &|index, sums| {
        let (first, start) = (index / runs * area, index % runs * RUN);
        let pixels = first + start..first + area.min(start + RUN);
        form.isa.run(Accumulate {
            values: map.pixels(pixels.clone()),
            factors: other.map(|other| other.pixels(pixels)),
            sums,
        });
    });
    Map::create(Form::new(&[form.batch, form.channels], 1), |means| {
        for (means, runs) in means.chunks_mut(form.pitch).zip(partial.chunks(runs * form.pitch)) {
            means.fill(0.0);
            runs.chunks(form.pitch).for_each(|run| {
                means.iter_mut().zip(run).for_each(|(mean, sum)| *mean += sum * factor)
            });
        }
    })
}

struct Accumulate<'a> {
    values: &'a [f32],
    factors: Option<&'a [f32]>,
    sums: &'a mut [f32],
}

impl WithSimd for Accumulate<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let pitch = self.sums.len();
        // Several pixels at a time, so that the sums go through memory less often.
        for first in (0..self.values.len()).step_by(8 * pitch) {
            for channel in (0..pitch).step_by(S::F32_LANES) {
                let (mut sum, mut at) = (Vector::splat(simd, 0.0), first + channel);
                while at < self.values.len().min(first + 8 * pitch) {
                    let value = Vector::read(simd, self.values, at);
                    sum = match self.factors {
                        Some(factors) => value.mul_add(Vector::read(simd, factors, at), sum),
                        None => value + sum,
                    };
                    at += pitch;
                }
                (Vector::read(simd, self.sums, channel) + sum).write(self.sums, channel);
            }
        }
    }
}

fn scaled(map: &Map, factors: &Map) -> Map {
    let (form, area) = (map.form, map.form.area());
    Map::from_pixels(form, 1, &|pixels, output| {
        for sample in pixels.start / area..pixels.end.div_ceil(area) {
            let own = pixels.start.max(sample * area)..pixels.end.min((sample + 1) * area);
            let output = &mut output[(own.start - pixels.start) * form.pitch..];
            form.isa.run(Scale {
                values: map.pixels(own),
                factors: factors.pixels(sample..sample + 1),
                output,
            });
        }
    })
}

struct Scale<'a> {
    values: &'a [f32],
    factors: &'a [f32],
    output: &'a mut [f32],
}

impl WithSimd for Scale<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for (pixel, output) in
            self.values.chunks(self.factors.len()).zip(self.output.chunks_mut(self.factors.len()))
        {
            for at in (0..pixel.len()).step_by(S::F32_LANES) {
                (Vector::read(simd, pixel, at) * Vector::read(simd, self.factors, at))
                    .write(output, at);
            }
        }
    }
}
