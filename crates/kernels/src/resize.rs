//! Changes of a map's size.

use burn::tensor::Tensor;
use pulp::{Simd, WithSimd};

use crate::graph::{Operand, record};
use crate::map::{Form, Map};
use crate::memory::with_scratch;
use crate::simd::Vector;

/// The positions along one axis of a source that make up a position of the target, with their
/// weights.
type Sources = Vec<(usize, f32)>;

/// How a map is brought to another size. Pixels lie at their centres, as in PyTorch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resampling {
    /// Linear interpolation.
    Bilinear,
    /// Keys's cubic interpolation, with his parameter at −¾.
    Bicubic,
    /// The mean of the pixels that a new one touches: adaptive average pooling.
    Area,
}

/// Resizes `x` (batch, channel, row, column) to `size`.
pub fn resize(x: &Tensor<4>, size: [usize; 2], resampling: Resampling) -> Option<Tensor<4>> {
    let x = Operand::new(x).filter(|_| !size.contains(&0))?;
    let map = x.map(1)?;
    let from = [map.form.size[1], map.form.size[2]];
    let axes: [Vec<_>; 2] = [0, 1].map(|axis| {
        (0..size[axis]).map(|at| resampling.sources(at, from[axis], size[axis])).collect()
    });
    let resized = record(&[Some(&x)], blend(&map, &axes), move |gradient, _| {
        let axes = [0, 1].map(|axis| transposed(&axes[axis], from[axis]));
        vec![Some(blend(&gradient, &axes).tensor)]
    });
    Some(resized.into_tensor())
}

/// Spreads each run of `factor²` channels of `x` (batch, channel, row, column) over a square of
/// pixels.
pub fn pixel_shuffle(x: &Tensor<4>, factor: usize) -> Option<Tensor<4>> {
    let x = Operand::new(x).filter(|x| x.shape()[1].is_multiple_of(factor * factor))?;
    let map = x.map(1)?;
    let (coarse, square) = (map.form, factor * factor);
    let fine = coarse
        .with_size([1, coarse.size[1] * factor, coarse.size[2] * factor])
        .with_channels(coarse.channels / square);
    let output = by_rows(fine, &|line, output| {
        let row = map.pixels(line / factor * coarse.size[2]..(line / factor + 1) * coarse.size[2]);
        for (pixel, outputs) in row.chunks(coarse.pitch).zip(output.chunks_mut(factor * fine.pitch))
        {
            for (place, output) in (line % factor * factor..).zip(outputs.chunks_mut(fine.pitch)) {
                output
                    .iter_mut()
                    .zip(pixel.chunks_exact(square))
                    .for_each(|(output, run)| *output = run[place]);
            }
        }
    });
    let spread = record(&[Some(&x)], output, move |gradient, _| {
        let gathered = by_rows(coarse, &|line, output| {
            for (column, output) in output.chunks_mut(coarse.pitch).enumerate() {
                for place in 0..square {
                    let pixel = (line * factor + place / factor) * fine.size[2]
                        + column * factor
                        + place % factor;
                    output
                        .chunks_exact_mut(square)
                        .zip(gradient.pixels(pixel..pixel + 1))
                        .for_each(|(run, &value)| run[place] = value);
                }
            }
        });
        vec![Some(gathered.tensor)]
    });
    Some(spread.into_tensor())
}

/// The map of which `write` sets each row, given its index in the whole batch.
fn by_rows(form: Form, write: &(dyn Fn(usize, &mut [f32]) + Sync)) -> Map {
    Map::from_pixels(form, form.size[2], &|pixels, output| {
        (pixels.start / form.size[2]..)
            .zip(output.chunks_mut(form.steps()[2]))
            .for_each(|(line, row)| write(line, row));
    })
}

impl Resampling {
    /// Those of one `position` when an axis goes `from` one length `to` another.
    fn sources(self, position: usize, from: usize, to: usize) -> Sources {
        let centre = (position as f64 + 0.5) * from as f64 / to as f64 - 0.5;
        let around = |reach: isize, weight: fn(f64) -> f64| {
            let near = (1 - reach..=reach).map(|step| centre.floor() + step as f64);
            near.map(|at| ((at as usize).min(from - 1), weight((at - centre).abs()) as f32))
                .collect()
        };
        match self {
            Self::Bilinear => around(1, |distance| 1.0 - distance),
            Self::Bicubic => around(2, |distance| match distance {
                ..1.0 => (1.25 * distance - 2.25) * distance * distance + 1.0,
                _ => -0.75 * (distance - 1.0) * (distance - 2.0).powi(2),
            }),
            Self::Area => {
                let touched = position * from / to..((position + 1) * from).div_ceil(to);
                let share = (touched.len() as f32).recip();
                touched.map(|at| (at, share)).collect()
            }
        }
    }
}

fn transposed(axis: &[Sources], from: usize) -> Vec<Sources> {
    let mut targets = vec![Vec::new(); from];
    for (target, sources) in axis.iter().enumerate() {
        sources.iter().for_each(|&(source, weight)| targets[source].push((target, weight)));
    }
    targets
}

/// Blends the rows of `map`, then the columns of each blended row.
fn blend(map: &Map, [rows, columns]: &[Vec<Sources>; 2]) -> Map {
    let (from, to) = (map.form, map.form.with_size([1, rows.len(), columns.len()]));
    by_rows(to, &|line, output| {
        let (sample, row) = (line / rows.len(), line % rows.len());
        let values = map.pixels(sample * from.area()..(sample + 1) * from.area());
        with_scratch(from.steps()[2], |blended| {
            from.isa.run(Blend { values, targets: &rows[row..=row], output: blended });
            from.isa.run(Blend { values: blended, targets: columns, output });
        });
    })
}

/// Makes each of the equal parts of the output from such parts of the values.
struct Blend<'a> {
    values: &'a [f32],
    targets: &'a [Sources],
    output: &'a mut [f32],
}

impl WithSimd for Blend<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let len = self.output.len() / self.targets.len();
        for (sources, output) in self.targets.iter().zip(self.output.chunks_mut(len)) {
            let output = S::as_mut_simd_f32s(output).0;
            output.fill(simd.splat_f32s(0.0));
            for &(source, weight) in sources {
                for (sum, &value) in
                    output.iter_mut().zip(S::as_simd_f32s(&self.values[source * len..][..len]).0)
                {
                    *sum = Vector(simd, value)
                        .mul_add(Vector::splat(simd, weight), Vector(simd, *sum))
                        .1;
                }
            }
        }
    }
}
