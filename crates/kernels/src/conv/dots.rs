//! A dense layer with few outputs on one sample, whose sums would not fill the registers of a
//! matrix product: a dot product with each row of the weights.

use pulp::{Simd, WithSimd};

use crate::finish::Finish;
use crate::gemm::Row;
use crate::map::{Form, Map};
use crate::memory::Buffer;
use crate::pointer::Ptr;
use crate::simd::Vector;
use crate::threads::{even_parts, parallel, part};

/// The weights that one task reads.
const TASK_LEN: usize = 1 << 15;

/// The `weights` (output, input), with zeros to make rows as long as a pixel of `input`.
pub(super) fn pack(weights: &[f32], input: &Form) -> Buffer {
    let rows = weights.chunks(input.channels);
    let mut packed = Buffer::new(rows.len() * input.pitch);
    for (row, weights) in packed.chunks_mut(input.pitch).zip(rows) {
        row[..weights.len()].copy_from_slice(weights);
        row[weights.len()..].fill(0.0);
    }
    packed
}

/// Multiplies the one pixel of `source` by the weights `packed` by [`pack`].
///
/// # Safety
/// The weights and `finish` must fit the source and the target.
pub(super) unsafe fn multiply(
    source: &Map,
    packed: &[f32],
    target: Form,
    finish: Option<Finish>,
) -> Map {
    let Form { channels, isa, .. } = source.form;
    let pitch = isa.padded(channels);
    let tasks = even_parts(target.channels, TASK_LEN / pitch);
    Map::create(target, |values| {
        let (weights, output) = (Ptr::reading(packed), Ptr::writing(values));
        parallel(tasks, &|task| {
            let own = part(target.channels, tasks, task);
            // SAFETY: each task has its own outputs.
            let sums = unsafe { output.add(own.start).slice(own.len()) };
            isa.run(Dots {
                input: source.ptr(),
                len: channels,
                weights: weights.add(own.start * pitch),
                sums,
            });
        });
        if let Some(finish) = finish {
            isa.run(End { finish, output, len: target.pitch });
            // SAFETY: the one row of the output.
            unsafe { finish.curve(isa, output, &[Row { input: 0, output: 0 }], target.pitch) };
        }
    })
}

struct Dots<'a> {
    input: Ptr,
    len: usize,
    weights: Ptr,
    sums: &'a mut [f32],
}

impl WithSimd for Dots<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        /// Enough partial sums to hide the latency of each.
        const CHAINS: usize = 4;
        let (Self { input, len, mut weights, sums }, lanes) = (self, S::F32_LANES);

        let whole = len - len % (CHAINS * lanes);
        for sum in sums {
            let mut chains = [Vector::splat(simd, 0.0); CHAINS];
            // SAFETY: promised by the caller of `multiply`.
            unsafe {
                for first in (0..whole).step_by(CHAINS * lanes) {
                    for (index, chain) in chains.iter_mut().enumerate() {
                        let at = first + index * lanes;

                        *chain =
                            input.add(at).load(simd).mul_add(weights.add(at).load(simd), *chain);
                    }
                }
                for at in (whole..len).step_by(lanes) {
                    let value = input.add(at).load_up_to(simd, len - at);
                    chains[0] = value.mul_add(weights.add(at).load(simd), chains[0]);
                }
            }
            *sum = (chains[0] + chains[1] + (chains[2] + chains[3])).sum();
            weights = weights.add(len.next_multiple_of(lanes));
        }
    }
}

/// Applies a finish to one pixel.
struct End {
    finish: Finish,
    output: Ptr,
    len: usize,
}

impl WithSimd for End {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { finish, output, len } = self;
        for at in (0..len).step_by(S::F32_LANES) {
            // SAFETY: promised by the caller of `multiply`.
            unsafe {
                let sum = output.add(at).load(simd) + finish.shift.add(at).load(simd);
                output.add(at).store(finish.end(sum, at));
            }
        }
    }
}
