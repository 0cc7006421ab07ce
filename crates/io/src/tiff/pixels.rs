//! Reads a region of a page.

use std::fs::File;
use std::ops::Range;

use bactolens_core::{Plane, Region, Sample, with_sample_type};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use ndarray::Array2;
use rayon::prelude::*;

use super::codec::Compression;
use super::page::{Chunk, Page, Predictor};
use crate::error::{Cause, fail};
use crate::positioned::read_at;

/// From this many bytes a row, a system call for each costs less than copying whole rows.
const LONG_ROW: usize = 4096;
/// How much of an uncompressed chunk is held at a time, so that it stays in the cache.
const BLOCK_BYTES: usize = 1 << 17;

/// An unsigned integer that stands in for the samples of its size while they are decoded.
trait Word: Pod + Send {
    fn swapped(self) -> Self;
    fn plus(self, other: Self) -> Self;
    fn truncated(value: u64) -> Self;
}

macro_rules! words {
    ($($ty:ty),*) => {$(
        impl Word for $ty {
            fn swapped(self) -> Self {
                self.swap_bytes()
            }

            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            fn truncated(value: u64) -> Self {
                value as Self
            }
        }
    )*};
}
words!(u8, u16, u32, u64);

/// One sample of each pixel in a region that fits the page.
pub(super) fn read_region(page: &Page, sample: usize, region: Region) -> Result<Plane, Cause> {
    let reader = Reader { page, file: File::open(&page.path)?, sample, region };
    with_sample_type!(page.geometry.sample_type, T => reader.plane::<T>())
}

struct Reader<'a> {
    page: &'a Page,
    file: File,
    sample: usize,
    region: Region,
}

impl Reader<'_> {
    fn plane<T: Sample>(&self) -> Result<Plane, Cause> {
        let mut plane = Array2::<T>::from_elem((self.region.rows, self.region.cols), T::default());
        if let Some(samples @ [_, ..]) = plane.as_slice_mut() {
            match size_of::<T>() {
                1 => self.fill::<u8>(cast_slice_mut(samples)),
                2 => self.fill::<u16>(cast_slice_mut(samples)),
                4 => self.fill::<u32>(cast_slice_mut(samples)),
                _ => self.fill::<u64>(cast_slice_mut(samples)),
            }?;
        }
        Ok(plane.into())
    }

    /// Fills the output band by band, a band being one row of the grid of chunks.
    fn fill<W: Word>(&self, output: &mut [W]) -> Result<(), Cause> {
        let Region { top, rows, cols, .. } = self.region;
        let height = self.page.chunk_rows;
        let (first_band, skipped) = (top / height, top % height);
        let (first, rest) = output.split_at_mut((height - skipped).min(rows) * cols);
        if rest.is_empty() {
            return self.fill_band(first_band, skipped, first);
        }
        let bands = rayon::iter::once(first).chain(rest.par_chunks_mut(height * cols));
        bands.enumerate().try_for_each(|(index, output)| {
            self.fill_band(first_band + index, if index == 0 { skipped } else { 0 }, output)
        })
    }

    /// Fills `output` with a band's rows from `first_row` on.
    fn fill_band<W: Word>(
        &self,
        band: usize,
        first_row: usize,
        output: &mut [W],
    ) -> Result<(), Cause> {
        let (page, Region { left, cols, .. }) = (self.page, self.region);
        let (down, across) = page.grid();
        let layer = if page.planar { self.sample } else { 0 };
        let row_bytes = page.row_bytes();
        for column in left / page.chunk_cols..(left + cols).div_ceil(page.chunk_cols) {
            let chunk = page.chunks[(layer * down + band) * across + column];
            if page.compression != Compression::None {
                let rows = first_row..first_row + output.len() / cols;
                let mut block = self.decompress::<W>(chunk, band)?;
                self.scatter(&mut block, rows, column, output);
                continue;
            }
            let offset = chunk.offset + (first_row * row_bytes) as u64;
            let is_plain = page.predictor == Predictor::None
                && across == 1
                && page.interleaved() == 1
                && page.bits == 8 * size_of::<W>();
            if is_plain && (cols == page.chunk_cols || row_bytes >= LONG_ROW) {
                return self.read_in_place(offset, output);
            }
            let block_rows = (BLOCK_BYTES / row_bytes).clamp(1, output.len() / cols);
            let mut block = words_for::<W>(block_rows * row_bytes);
            for (index, output) in output.chunks_mut(block_rows * cols).enumerate() {
                let (rows, start) = (output.len() / cols, index * block_rows * row_bytes);
                let bytes = &mut cast_slice_mut(&mut block)[..rows * row_bytes];
                read_at(&self.file, offset + start as u64, bytes)?;
                self.scatter(&mut block, 0..rows, column, output);
            }
        }
        Ok(())
    }

    /// Reads the region's part of the rows from `offset` on, with no buffer in between.
    fn read_in_place<W: Word>(&self, offset: u64, output: &mut [W]) -> Result<(), Cause> {
        let Region { left, cols, .. } = self.region;
        let run = if cols == self.page.chunk_cols { output.len() } else { cols };
        for (index, output) in output.chunks_exact_mut(run).enumerate() {
            let start = index * self.page.row_bytes() + left * size_of::<W>();
            read_at(&self.file, offset + start as u64, cast_slice_mut(output))?;
            self.to_native_order(output);
        }
        Ok(())
    }

    fn decompress<W: Word>(&self, chunk: Chunk, band: usize) -> Result<Vec<W>, Cause> {
        let mut stored = vec![0; chunk.bytes as usize];
        read_at(&self.file, chunk.offset, &mut stored)?;
        let row_bytes = self.page.row_bytes();
        let mut block = words_for::<W>(self.page.chunk_rows * row_bytes);
        let found =
            self.page.compression.decompress(&stored, cast_slice_mut(&mut block), row_bytes)?;
        let needed = self.page.rows_in_band(band) * row_bytes;
        if found < needed {
            fail!(Damaged, "the data at byte {} gives {found} of {needed} bytes", chunk.offset);
        }
        Ok(block)
    }

    /// Decodes `rows` of a decompressed block in this column of the grid into the output's rows.
    fn scatter<W: Word>(
        &self,
        block: &mut [W],
        rows: Range<usize>,
        column: usize,
        output: &mut [W],
    ) {
        let (page, Region { left, cols, .. }) = (self.page, self.region);
        let chunk_left = column * page.chunk_cols;
        let (from, to) = (left.max(chunk_left), (left + cols).min(chunk_left + page.chunk_cols));
        let step = page.interleaved();
        let first = (from - chunk_left) * step + if page.planar { 0 } else { self.sample };
        let row_bytes = page.row_bytes();
        for (row, output) in rows.zip(output.chunks_exact_mut(cols)) {
            let output = &mut output[from - left..to - left];
            if page.bits != 8 * size_of::<W>() {
                let packed = &cast_slice(block)[row * row_bytes..][..row_bytes];
                for (index, sample) in output.iter_mut().enumerate() {
                    *sample = W::truncated(unpack(packed, first + index * step, page.bits));
                }
                continue;
            }
            let row = &mut block[row * page.chunk_cols * step..][..page.chunk_cols * step];
            self.decode_row(row);
            if step == 1 {
                output.copy_from_slice(&row[first..][..output.len()]);
            } else {
                let picked = row[first..].iter().step_by(step);
                output.iter_mut().zip(picked).for_each(|(sample, &value)| *sample = value);
            }
        }
    }

    /// Turns one stored row into samples in the machine's byte order.
    fn decode_row<W: Word>(&self, row: &mut [W]) {
        let step = self.page.interleaved();
        match self.page.predictor {
            Predictor::None => self.to_native_order(row),
            Predictor::Horizontal => {
                self.to_native_order(row);
                accumulate(row, step);
            }
            Predictor::Float => {
                // The row holds every sample's highest byte, then every next one, and so on.
                let mut bytes = cast_slice::<W, u8>(row).to_vec();
                accumulate(&mut bytes, step);
                let count = row.len();
                for (index, sample) in row.iter_mut().enumerate() {
                    let parts = bytes[index..].iter().step_by(count);
                    *sample = W::truncated(parts.fold(0, |sum, &byte| sum << 8 | u64::from(byte)));
                }
            }
        }
    }

    fn to_native_order<W: Word>(&self, samples: &mut [W]) {
        if self.page.big_endian != cfg!(target_endian = "big") {
            samples.iter_mut().for_each(|sample| *sample = sample.swapped());
        }
    }
}

fn words_for<W: Word>(bytes: usize) -> Vec<W> {
    vec![W::zeroed(); bytes.div_ceil(size_of::<W>())]
}

/// Undoes the differencing of values that lie `step` apart.
fn accumulate<W: Word>(row: &mut [W], step: usize) {
    for lane in 0..step {
        let mut sum = W::zeroed();
        for value in row[lane..].iter_mut().step_by(step) {
            sum = sum.plus(*value);
            *value = sum;
        }
    }
}

/// One sample of a row of samples of up to 16 bits, packed highest bit first.
fn unpack(row: &[u8], index: usize, bits: usize) -> u64 {
    let (start, skipped) = (index * bits / 8, index * bits % 8);
    let byte = |at| row.get(at).copied().map_or(0, u64::from);
    let window = byte(start) << 16 | byte(start + 1) << 8 | byte(start + 2);
    window >> (24 - skipped - bits) & ((1 << bits) - 1)
}
