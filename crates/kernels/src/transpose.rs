//! Transposition, between PyTorch's layouts and those with channels last.

use crate::pointer::Ptr;
use crate::simd::InstructionSet;

/// A batch of matrices whose rows are contiguous.
#[derive(Clone, Copy)]
pub(crate) struct Matrices {
    pub start: Ptr,
    pub row_step: isize,
    pub matrix_step: isize,
}

impl Matrices {
    #[inline(always)]
    fn at(self, matrix: usize, row: usize, column: usize) -> Ptr {
        self.start
            .offset(matrix as isize * self.matrix_step + row as isize * self.row_step)
            .add(column)
    }
}

/// Writes the transposes of `from`, which has the `shape` (matrices, rows, columns), to `to`.
///
/// # Safety
/// Both must be valid for that shape, by the rules of [`Ptr`].
pub(crate) unsafe fn transpose(
    isa: InstructionSet,
    from: Matrices,
    to: Matrices,
    shape: [usize; 3],
) {
    let [matrices, rows, columns] = shape;
    #[cfg(target_arch = "x86_64")]
    if isa.lanes >= 8 && rows.min(columns) > 1 {
        // SAFETY: the caller's promise; eight lanes or more imply AVX2.
        return unsafe { by_eights(from, to, shape) };
    }
    let _ = isa;
    for matrix in 0..matrices {
        for row in 0..rows {
            for column in 0..columns {
                // SAFETY: the caller's promise.
                unsafe {
                    *to.at(matrix, column, row).raw(1) = *from.at(matrix, row, column).raw(1)
                };
            }
        }
    }
}

/// pulp has no portable shuffles, so this one routine names its instructions.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn by_eights(from: Matrices, to: Matrices, [matrices, rows, columns]: [usize; 3]) {
    use std::arch::x86_64::*;
    use std::array::from_fn;

    let first = |count: usize| {
        _mm256_cmpgt_epi32(
            _mm256_set1_epi32(count as i32),
            _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
        )
    };
    let zip = |a, b| [_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b)];
    for row in (0..rows).step_by(8) {
        let height = (rows - row).min(8);
        for matrix in 0..matrices {
            for column in (0..columns).step_by(8) {
                let width = (columns - column).min(8);
                let lines: [__m256; 8] = from_fn(|line| {
                    let source = from.at(matrix, row + line.min(height - 1), column).raw(width);
                    // SAFETY: the mask keeps the load inside the row.
                    unsafe { _mm256_maskload_ps(source, first(width)) }
                });
                let [upper, lower] = [0, 4].map(|top| {
                    let (even, odd) =
                        (zip(lines[top], lines[top + 2]), zip(lines[top + 1], lines[top + 3]));
                    let ([a, b], [c, d]) = (zip(even[0], odd[0]), zip(even[1], odd[1]));
                    [a, b, c, d]
                });
                let turned: [__m256; 8] = from_fn(|line| match line {
                    0..4 => _mm256_permute2f128_ps::<0x20>(upper[line], lower[line]),
                    _ => _mm256_permute2f128_ps::<0x31>(upper[line - 4], lower[line - 4]),
                });
                for (line, &values) in turned.iter().enumerate().filter(|(line, _)| *line < width) {
                    let target = to.at(matrix, column + line, row).raw(height);
                    // SAFETY: `height` values are stored, which lie inside the row.
                    unsafe {
                        match height {
                            8 => _mm256_storeu_ps(target, values),
                            _ => _mm256_maskstore_ps(target, first(height), values),
                        }
                    }
                }
            }
        }
    }
}
