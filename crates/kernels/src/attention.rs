//! Scaled dot-product attention, a block of queries at a time, so that the scores stay in cache.

use std::f32::consts::LOG2_E;

use burn::tensor::Tensor;
use pulp::{Simd, WithSimd};

use crate::gemm::{Product, Row, Segment, panel_vectors};
use crate::graph::Operand;
use crate::map::{Form, Map};
use crate::memory::with_scratch;
use crate::pointer::Ptr;
use crate::simd::{InstructionSet, Vector};
use crate::threads::{self, parallel, part};
use crate::transpose::{Matrix, transpose};

/// The queries of one block.
const BLOCK: usize = 48;

/// Attention of `query` (batch, n, width) over `key` and `value` (batch, m, width), with the
/// `heads` side by side in the width. For inference only, and for heads that are whole vectors
/// wide.
pub fn attention(
    query: &Tensor<3>,
    key: &Tensor<3>,
    value: &Tensor<3>,
    heads: usize,
) -> Option<Tensor<3>> {
    let (query, key) = (Operand::new(query)?, Operand::new(key)?);
    let value = Operand::shaped(value, key.shape())?;
    let (form, keys) = (query.form(2)?, key.shape()[1]);
    let width = form.channels.checked_div(heads)?;
    let fits = key.shape() == [form.batch, keys, heads * width] && heads * width == form.channels;
    if !fits
        || !width.is_multiple_of(form.isa.lanes)
        || [&query, &key, &value].iter().any(|x| x.is_tracked())
    {
        return None;
    }
    let inputs = [&query, &key, &value].map(Tokens::new);
    let (queries, all_heads) = (form.area(), form.batch * heads);
    let runs = (4 * threads::count()).div_ceil(all_heads).min(queries.div_ceil(2 * BLOCK));
    let output = Map::create(form, |values| {
        let output = Ptr::writing(values);
        parallel(all_heads * runs, &|task| {
            let (sample, channel, own) = (
                task / runs / heads,
                task / runs % heads * width,
                part(queries, runs, task % runs),
            );
            let [query, key, value] = inputs.each_ref().map(|tokens| tokens.head(sample, channel));
            let output = output.add((sample * queries + own.start) * form.pitch + channel);
            let head = Head { isa: form.isa, width, keys, key, value };
            // SAFETY: the shapes were checked, and each task writes its own queries of one head.
            unsafe {
                head.attend(
                    (query.0.add(own.start * query.1), query.1),
                    (output, form.pitch),
                    own.len(),
                )
            };
        });
    });
    Some(query.constant(output.tensor).into_tensor())
}

/// Tokens (batch, token, width) whose rows are contiguous, as the parts of a fused projection are.
struct Tokens(Operand);

impl Tokens {
    fn new(x: &Operand) -> Self {
        match x.value.layout().strides() {
            [_, step, 1] if *step >= 0 => Self(x.clone()),
            _ => Self(x.constant(Map::import(&x.value, Form::new(x.shape(), 2)).tensor)),
        }
    }

    /// Where a head starts, and the floats between its tokens.
    fn head(&self, sample: usize, channel: usize) -> (Ptr, usize) {
        let layout = self.0.value.layout();
        (
            Ptr::reading(self.0.value.storage()).add(layout.index(&[sample, 0, channel])),
            layout.strides()[1] as usize,
        )
    }
}

/// One head of one sample. Matrices are given by their start and the floats between their rows.
struct Head {
    isa: InstructionSet,
    width: usize,
    keys: usize,
    key: (Ptr, usize),
    value: (Ptr, usize),
}

impl Head {
    unsafe fn attend(&self, query: (Ptr, usize), output: (Ptr, usize), queries: usize) {
        let Self { isa, width, keys, .. } = *self;
        let pitch = isa.padded(keys);
        with_scratch(pitch * (2 * width + BLOCK), |scratch| {
            let [turned, values, scores] = [0, width, 2 * width].map(|rows| pitch * rows);
            let scratch = Ptr::writing(scratch);
            let [turned, values, scores] = [turned, values, scores].map(|at| scratch.add(at));
            // SAFETY: the caller gives valid matrices, and the three parts of the scratch lie
            // apart.
            unsafe {
                for (first, span) in panels(isa, pitch) {
                    let from = Matrix::offsets(span.min(keys - first), self.key.1 as isize);
                    let from = Matrix::new(self.key.0.add(first * self.key.1), &from);
                    let to = Matrix::offsets(width, span as isize);
                    transpose(isa, from, Matrix::new(turned.add(first * width), &to));
                }
                for key in 0..keys {
                    values.add(key * width).raw(width).copy_from_nonoverlapping(
                        self.value.0.add(key * self.value.1).raw(width),
                        width,
                    );
                }
                let blocks = queries.div_ceil(BLOCK);
                for block in (0..blocks).map(|block| part(queries, blocks, block)) {
                    let (left, rows) = (
                        query.0.add(block.start * query.1),
                        Row::regular(block.len(), query.1, pitch),
                    );
                    for (first, span) in panels(isa, pitch) {
                        Product::new(
                            left,
                            turned.add(first * width),
                            span,
                            &[Segment::whole(width)],
                            scores.add(first),
                            span,
                        )
                        .run(isa, &rows);
                    }
                    isa.run(Softmax {
                        scores: scores.slice(block.len() * pitch),
                        keys,
                        scale: (width as f32).sqrt().recip(),
                    });
                    let (target, rows) = (
                        output.0.add(block.start * output.1),
                        Row::regular(block.len(), pitch, output.1),
                    );
                    for (first, span) in panels(isa, width) {
                        Product::new(
                            scores,
                            values.add(first),
                            width,
                            &[Segment::whole(keys)],
                            target.add(first),
                            span,
                        )
                        .run(isa, &rows);
                    }
                }
            }
        });
    }
}

/// The first column and the span of each panel of `columns`, which are whole vectors.
fn panels(isa: InstructionSet, columns: usize) -> impl Iterator<Item = (usize, usize)> {
    let vectors = columns / isa.lanes;
    let parts = vectors.div_ceil(panel_vectors(isa));
    (0..parts)
        .map(move |index| part(vectors, parts, index))
        .map(move |part| (part.start * isa.lanes, part.len() * isa.lanes))
}

/// Turns each row of `keys` scores, padded to whole vectors, into the softmax of `scale` times
/// them.
struct Softmax<'a> {
    scores: &'a mut [f32],
    keys: usize,
    scale: f32,
}

impl WithSimd for Softmax<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let factor = Vector::splat(simd, self.scale * LOG2_E);
        for row in self.scores.chunks_mut(self.keys.next_multiple_of(S::F32_LANES)) {
            row[self.keys..].fill(f32::NEG_INFINITY);
            let row = S::as_mut_simd_f32s(row).0;
            let (mut top, mut sum) = (factor.constant(f32::NEG_INFINITY), factor.constant(0.0));
            for &scores in &*row {
                top = top.at_least(Vector(simd, scores));
            }
            let shift = factor * -simd.reduce_max_f32s(top.1);
            for scores in &mut *row {
                let weights = Vector(simd, *scores).mul_add(factor, shift).exp2();
                (*scores, sum) = (weights.1, sum + weights);
            }
            let share = sum.sum().recip();
            for weights in row {
                *weights = (Vector(simd, *weights) * share).1;
            }
        }
    }
}
