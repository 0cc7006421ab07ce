//! Transposition, between PyTorch's layouts and those with channels last.

use pulp::{Simd, WithSimd};

use crate::pointer::Ptr;
use crate::simd::{InstructionSet, MAX_LANES, Vector};

/// A matrix whose rows are contiguous, and may lie anywhere.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a> {
    pub start: Ptr,
    /// The floats from the start to each row.
    pub rows: &'a [isize],
    /// How far on the caller's next matrix lies, which is fetched meanwhile.
    pub next: usize,
}

impl<'a> Matrix<'a> {
    pub fn new(start: Ptr, rows: &'a [isize]) -> Self {
        Self { start, rows, next: 0 }
    }

    /// The offsets of `count` rows that are `step` floats apart.
    pub fn offsets(count: usize, step: isize) -> Vec<isize> {
        (0..count as isize).map(|row| row * step).collect()
    }
}

/// Writes the columns of `from` to the rows of `to`.
///
/// # Safety
/// Each row of either must be valid for as many values as the other has rows, by the rules of
/// [`Ptr`].
pub(crate) unsafe fn transpose(isa: InstructionSet, from: Matrix<'_>, to: Matrix<'_>) {
    if let [row] = *to.rows
        && from.rows.iter().zip(0..).all(|(&offset, row)| offset == row)
    {
        let len = from.rows.len();
        // SAFETY: the caller's promise. A contiguous column is a row already.
        return unsafe {
            to.start.offset(row).raw(len).copy_from_nonoverlapping(from.start.raw(len), len)
        };
    }
    isa.run(Transpose { from, to });
}

struct Transpose<'a> {
    from: Matrix<'a>,
    to: Matrix<'a>,
}

impl WithSimd for Transpose<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (Self { from, to }, lanes) = (self, S::F32_LANES);
        for (row, sources) in from.rows.chunks(lanes).enumerate() {
            for (column, targets) in to.rows.chunks(lanes).enumerate() {
                let from = Matrix { start: from.start.add(column * lanes), rows: sources, ..from };
                let to = Matrix { start: to.start.add(row * lanes), rows: targets, ..to };
                // SAFETY: promised by the caller of `transpose`.
                unsafe {
                    if sources.len() == lanes && targets.len() == lanes {
                        square(simd, from, to, [lanes; 2]);
                    } else {
                        square(simd, from, to, [sources.len(), targets.len()]);
                    }
                }
            }
        }
    }
}

/// Transposes a matrix that fits in registers, by a few perfect shuffles of its rows.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "counted loops reliably unroll")]
unsafe fn square<S: Simd>(simd: S, from: Matrix<'_>, to: Matrix<'_>, [rows, columns]: [usize; 2]) {
    let lanes = S::F32_LANES;
    let mut lines = [Vector::splat(simd, 0.0); MAX_LANES];
    for row in 0..lanes {
        if row < rows {
            let source = from.start.offset(from.rows[row]);
            source.add(from.next).prefetch();
            // SAFETY: the caller's promise.
            lines[row] = unsafe { source.load_up_to(simd, columns) };
        }
    }
    for _ in 0..lanes.ilog2() {
        let before = lines;
        for pair in 0..lanes / 2 {
            [lines[2 * pair], lines[2 * pair + 1]] = before[pair].zip(before[pair + lanes / 2]);
        }
    }
    for column in 0..lanes {
        if column < columns {
            let target = to.start.offset(to.rows[column]);
            target.add(to.next).prefetch();
            // SAFETY: the caller's promise.
            unsafe { target.store_up_to(lines[column], rows) };
        }
    }
}

impl<S: Simd> Vector<S> {
    /// The lanes of both in turn. pulp has no such shuffle, so this alone names its instructions.
    #[inline(always)]
    fn zip(self, other: Self) -> [Self; 2] {
        use bytemuck::cast;
        let (a, b) = (self.1, other.1);
        // SAFETY: the width of its vectors tells which instruction set `self.0` vouches for.
        let [low, high]: [S::f32s; 2] = unsafe {
            match S::F32_LANES {
                #[cfg(target_arch = "x86_64")]
                16 => {
                    use std::arch::x86_64::*;
                    let low = cast([0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23_u32]);
                    let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
                    let low = _mm512_permutex2var_ps(cast(a), low, cast(b));
                    cast([low, _mm512_permutex2var_ps(cast(a), high, cast(b))])
                }
                #[cfg(target_arch = "x86_64")]
                8 => {
                    use std::arch::x86_64::*;
                    let low = _mm256_unpacklo_ps(cast(a), cast(b));
                    let high = _mm256_unpackhi_ps(cast(a), cast(b));
                    let first = _mm256_permute2f128_ps::<0x20>(low, high);
                    cast([first, _mm256_permute2f128_ps::<0x31>(low, high)])
                }
                #[cfg(target_arch = "aarch64")]
                4 => {
                    use std::arch::aarch64::{vzip1q_f32, vzip2q_f32};
                    cast([vzip1q_f32(cast(a), cast(b)), vzip2q_f32(cast(a), cast(b))])
                }
                _ => unreachable!("a single lane is not shuffled"),
            }
        };
        [Self(self.0, low), Self(self.0, high)]
    }
}
