//! The one matrix product behind convolutions, their gradients, dense layers and attention.
//!
//! A tile of sums stays in registers while values of the left operand are broadcast against vectors
//! of the right one. The left operand is never packed: rows are found by their offsets, and the
//! inner dimension is a list of segments, which is how windows, strides and padding are expressed.

use pulp::{Simd, WithSimd};

use crate::finish::Finish;
use crate::memory::LINE;
use crate::pointer::Ptr;
use crate::prefetch::Prefetch;
use crate::simd::{InstructionSet, Vector};

/// Where one row starts in the left operand and in the output.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub input: isize,
    pub output: usize,
}

impl Row {
    /// The rows of plain matrices with these distances between rows.
    pub fn regular(count: usize, input_step: usize, output_step: usize) -> Vec<Self> {
        (0..count)
            .map(|row| Self { input: (row * input_step) as isize, output: row * output_step })
            .collect()
    }
}

/// A run of `len` terms of every sum, from `left` after a row's start and from row `right` of the
/// right operand.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    pub left: isize,
    pub right: usize,
    pub len: usize,
}

impl Segment {
    /// The first `len` terms.
    pub fn whole(len: usize) -> Self {
        Self { left: 0, right: 0, len }
    }

    /// Appends itself to `segments`, or lengthens the last of them if it continues that.
    pub fn append_to(self, segments: &mut Vec<Self>, left_step: usize) {
        match segments.last_mut() {
            Some(last)
                if last.left + (last.len * left_step) as isize == self.left
                    && last.right + last.len == self.right =>
            {
                last.len += self.len;
            }
            _ => segments.push(self),
        }
    }
}

/// The product of some rows with a panel of at most [`panel_vectors`] vectors.
#[derive(Clone, Copy)]
pub(crate) struct Product<'a> {
    pub left: Ptr,
    /// The floats between consecutive terms in the left operand.
    pub left_step: usize,
    pub right: Ptr,
    /// The floats between rows of the right operand, which are read in whole vectors.
    pub right_step: usize,
    pub segments: &'a [Segment],
    pub output: Ptr,
    /// The values to write in each row.
    pub width: usize,
    /// Whether to add to what the output holds.
    pub accumulate: bool,
    /// Whether another product will add to these sums, which the finish then only shifts.
    pub partial: bool,
    pub finish: Option<Finish>,
    /// The start and length of memory to fetch meanwhile, for the next product.
    pub upcoming: (Ptr, usize),
    /// More to fetch, of which each tile takes an instalment.
    pub prefetch: Option<&'a Prefetch>,
}

/// The widest panel, in vectors, that leaves registers for a tall enough tile.
pub(crate) fn panel_vectors(isa: InstructionSet) -> usize {
    isa.registers / 8
}

const fn tile_rows(registers: usize, vectors: usize) -> usize {
    if vectors * 8 < registers { 8 } else { 6 }
}

/// The tiles in which a product of this many `rows` and this `width` is computed.
pub(crate) fn tile_count(isa: InstructionSet, rows: usize, width: usize) -> usize {
    match tile_rows(isa.registers, isa.vectors(width)) {
        6 => rows.div_ceil(6),
        _ => rows.div_ceil(8),
    }
}

type Kernel = fn(InstructionSet, &Product<'_>, &[Row], usize);

const fn kernels<const VECTORS: usize>() -> [Kernel; 8] {
    fn run<const ROWS: usize, const VECTORS: usize>(
        isa: InstructionSet,
        product: &Product<'_>,
        rows: &[Row],
        done: usize,
    ) {
        isa.run(Tiles::<ROWS, VECTORS> { product, rows, done });
    }
    [
        run::<1, VECTORS>,
        run::<2, VECTORS>,
        run::<3, VECTORS>,
        run::<4, VECTORS>,
        run::<5, VECTORS>,
        run::<6, VECTORS>,
        run::<7, VECTORS>,
        run::<8, VECTORS>,
    ]
}

static KERNELS: [[Kernel; 8]; 4] = [kernels::<1>(), kernels::<2>(), kernels::<3>(), kernels::<4>()];

impl<'a> Product<'a> {
    /// A product of contiguous rows that overwrites the output.
    pub fn new(
        left: Ptr,
        right: Ptr,
        right_step: usize,
        segments: &'a [Segment],
        output: Ptr,
        width: usize,
    ) -> Self {
        let upcoming = (right, 0);
        Self {
            left,
            left_step: 1,
            right,
            right_step,
            segments,
            output,
            width,
            accumulate: false,
            partial: false,
            finish: None,
            upcoming,
            prefetch: None,
        }
    }

    /// Computes `rows`, which are not empty, and returns what is left to fetch of the upcoming
    /// memory.
    ///
    /// # Safety
    /// Every term and output of those rows must be valid, by the rules of [`Ptr`].
    pub unsafe fn run(&self, isa: InstructionSet, rows: &[Row]) -> (Ptr, usize) {
        let vectors = isa.vectors(self.width);
        // Tiles of nearly equal height: a short last one would wait on the latency of its few sums.
        let tiles = tile_count(isa, rows.len(), self.width);
        let (height, taller) = (rows.len() / tiles, rows.len() % tiles);
        let (first, rest) = rows.split_at(taller * (height + 1));
        if taller > 0 {
            KERNELS[vectors - 1][height](isa, self, first, 0);
        }
        KERNELS[vectors - 1][height - 1](isa, self, rest, taller);
        if let Some(finish) = &self.finish
            && !self.partial
        {
            // SAFETY: the values just written.
            unsafe { finish.curve(isa, self.output, rows, self.width) };
        }
        let fetched = tiles * self.fetched_by_tile();
        (self.upcoming.0.add(fetched), self.upcoming.1.saturating_sub(fetched))
    }

    /// Each term fetches one cache line, so the first few tiles fetch all that is upcoming.
    #[inline(always)]
    fn fetched_by_tile(&self) -> usize {
        LINE * self.segments.iter().map(|segment| segment.len).sum::<usize>()
    }
}

struct Tiles<'a, const ROWS: usize, const VECTORS: usize> {
    product: &'a Product<'a>,
    rows: &'a [Row],
    /// The tiles of this product that came before.
    done: usize,
}

impl<const ROWS: usize, const VECTORS: usize> WithSimd for Tiles<'_, ROWS, VECTORS> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if const { VECTORS * 8 <= S::REGISTER_COUNT && ROWS <= tile_rows(S::REGISTER_COUNT, VECTORS) }
        {
            let product = self.product;
            let fetched_by_tile = product.fetched_by_tile();
            for (index, rows) in (self.done..).zip(self.rows.as_chunks::<ROWS>().0) {
                if let Some(prefetch) = product.prefetch {
                    prefetch.instalment();
                }
                let (upcoming, len) = product.upcoming;
                let fetched = index * fetched_by_tile;
                let fetch = if fetched < len { upcoming.add(fetched) } else { product.right };
                // SAFETY: promised by the caller of `Product::run`.
                unsafe { tile::<S, ROWS, VECTORS>(simd, product, rows, fetch) };
            }
        } else {
            unreachable!("the tile does not fit the registers");
        }
    }
}

#[inline(always)]
#[expect(
    clippy::needless_range_loop,
    reason = "plain counted loops are the ones that reliably unroll"
)]
unsafe fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    product: &Product<'_>,
    rows: &[Row; ROWS],
    mut fetch: Ptr,
) {
    let lanes = S::F32_LANES;
    let mut counts = [lanes; VECTORS];
    counts[VECTORS - 1] = product.width - (VECTORS - 1) * lanes;
    let mut sums = [[Vector::splat(simd, 0.0); VECTORS]; ROWS];
    let mut left = [product.left; ROWS];
    // SAFETY: promised by the caller of `Product::run`.
    unsafe {
        for r in 0..ROWS {
            left[r] = left[r].offset(rows[r].input);
        }
        if product.accumulate {
            for r in 0..ROWS {
                for v in 0..VECTORS {
                    sums[r][v] =
                        product.output.add(rows[r].output + v * lanes).load_up_to(simd, counts[v]);
                }
            }
        } else if let Some(finish) = &product.finish {
            for v in 0..VECTORS {
                let shift = finish.shift.add(v * lanes).load(simd);
                for r in 0..ROWS {
                    sums[r][v] = shift;
                }
            }
        }
        let finish = product.finish.as_ref().filter(|_| !product.partial);
        let residual = finish.and_then(|finish| finish.residual);
        for row in rows {
            for at in (0..VECTORS * lanes).step_by(LINE) {
                product.output.add(row.output + at).prefetch();
                if let Some(residual) = residual {
                    residual.add(row.output + at).prefetch();
                }
            }
        }
        for segment in product.segments {
            let (mut at, mut right) =
                (segment.left, product.right.add(segment.right * product.right_step));
            for _ in 0..segment.len {
                fetch.prefetch();
                let mut factors = [Vector::splat(simd, 0.0); VECTORS];
                for v in 0..VECTORS {
                    factors[v] = right.add(v * lanes).load(simd);
                }
                for r in 0..ROWS {
                    let value = left[r].offset(at).broadcast(simd);
                    for v in 0..VECTORS {
                        sums[r][v] = value.mul_add(factors[v], sums[r][v]);
                    }
                }
                at += product.left_step as isize;
                (right, fetch) = (right.add(product.right_step), fetch.add(LINE));
            }
        }
        if let Some(residual) = residual {
            for r in 0..ROWS {
                for v in 0..VECTORS {
                    let place = residual.add(rows[r].output + v * lanes);
                    sums[r][v] = sums[r][v] + place.load_up_to(simd, counts[v]);
                }
            }
        }
        if let Some(finish) = finish
            && finish.floor.is_finite()
        {
            for r in 0..ROWS {
                for v in 0..VECTORS {
                    sums[r][v] = sums[r][v].at_least(Vector::splat(simd, finish.floor));
                }
            }
        }
        if let Some(finish) = finish
            && finish.ceiling.is_finite()
        {
            for r in 0..ROWS {
                for v in 0..VECTORS {
                    sums[r][v] = sums[r][v].at_most(Vector::splat(simd, finish.ceiling));
                }
            }
        }
        for r in 0..ROWS {
            let output = product.output.add(rows[r].output);
            for v in 0..VECTORS {
                output.add(v * lanes).store_up_to(sums[r][v], counts[v]);
            }
        }
    }
}
