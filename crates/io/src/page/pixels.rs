//! Reads a region of a page.

use std::fs::File;
use std::ops::Range;

use bactolens_core::{Plane, Region, Sample, with_sample_type};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use ndarray::Array2;
use rayon::prelude::*;

use super::{Chunk, Compression, Page, Predictor};
use crate::error::{At, Cause, Result, fail};
use crate::interleaved::{blank, every};
use crate::memory;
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

impl Page {
    /// A plane for each of these samples of a pixel, in a region that fits the page.
    pub fn read(&self, samples: Range<usize>, region: Region) -> Result<Vec<Plane>> {
        let file = File::open(&self.path).at(&self.path)?;
        let together = if self.planar { 1 } else { samples.len() };
        let mut planes = Vec::new();
        for sample in samples.step_by(together) {
            let reader = Reader { page: self, file: &file, sample, region };
            let read =
                with_sample_type!(self.geometry.sample_type, T => reader.planes::<T>(together));
            planes.extend(read.at(&self.path)?);
        }
        Ok(planes)
    }
}

/// Fills one output for each of some samples that share their chunks.
struct Reader<'a> {
    page: &'a Page,
    file: &'a File,
    /// The sample of the first output.
    sample: usize,
    region: Region,
}

impl Reader<'_> {
    fn planes<T: Sample>(&self, count: usize) -> Result<Vec<Plane>, Cause> {
        let mut planes = Vec::new();
        for _ in 0..count {
            planes.push(blank::<T>(self.region)?);
        }
        let outputs = planes.iter_mut().filter_map(Array2::as_slice_mut);
        match size_of::<T>() {
            _ if self.region.rows * self.region.cols == 0 => Ok(()),
            1 => self.fill::<u8>(outputs.map(cast_slice_mut).collect()),
            2 => self.fill::<u16>(outputs.map(cast_slice_mut).collect()),
            4 => self.fill::<u32>(outputs.map(cast_slice_mut).collect()),
            _ => self.fill::<u64>(outputs.map(cast_slice_mut).collect()),
        }?;
        Ok(planes.into_iter().map(Plane::from).collect())
    }

    /// Fills the outputs band by band, a band being one row of the grid of chunks.
    fn fill<W: Word>(&self, mut outputs: Vec<&mut [W]>) -> Result<(), Cause> {
        let Region { top, rows, cols, .. } = self.region;
        let height = self.page.chunk_rows;
        let bands = (top / height..(top + rows).div_ceil(height)).map(|band| {
            let first_row = top.saturating_sub(band * height);
            (band, first_row, split_off(&mut outputs, (height - first_row) * cols))
        });
        (bands.collect::<Vec<_>>().into_par_iter()).try_for_each(|(band, first_row, mut parts)| {
            self.fill_band(band, first_row, &mut parts)
        })
    }

    /// Fills the outputs with a band's rows from `first_row` on.
    fn fill_band<W: Word>(
        &self,
        band: usize,
        first_row: usize,
        outputs: &mut [&mut [W]],
    ) -> Result<(), Cause> {
        let (page, Region { left, cols, .. }) = (self.page, self.region);
        let (down, across) = page.grid();
        let layer = if page.planar { self.sample } else { 0 };
        let (rows, row_bytes) = (outputs[0].len() / cols, page.row_bytes());
        let is_plain = across == 1 && page.interleaved() == 1 && page.bits == 8 * size_of::<W>();
        let is_whole_rows = is_plain && cols == page.chunk_cols && page.padding == 0;
        for column in left / page.chunk_cols..(left + cols).div_ceil(page.chunk_cols) {
            let chunk = page.chunks[(layer * down + band) * across + column];
            if page.compression != Compression::None {
                if is_whole_rows && rows == page.chunk_rows {
                    self.decompress(chunk, band, outputs[0])?;
                    outputs[0].chunks_exact_mut(cols).for_each(|row| self.decode_row(row));
                } else {
                    let mut block = words_for::<W>(page.chunk_rows * row_bytes)?;
                    self.decompress(chunk, band, &mut block)?;
                    self.scatter(&mut block, first_row..first_row + rows, column, outputs);
                }
                continue;
            }
            let offset = chunk.offset + (first_row * row_bytes) as u64;
            let is_worth_it = is_whole_rows || is_plain && row_bytes >= LONG_ROW;
            if page.predictor == Predictor::None && is_worth_it {
                return self.read_in_place(offset, outputs[0]);
            }
            let block_rows = (BLOCK_BYTES / row_bytes).clamp(1, rows);
            let mut block = words_for::<W>(block_rows * row_bytes)?;
            let mut rest: Vec<_> = outputs.iter_mut().map(|output| &mut **output).collect();
            for done in (0..rows).step_by(block_rows) {
                let rows = block_rows.min(rows - done);
                let bytes = &mut cast_slice_mut(&mut block)[..rows * row_bytes];
                read_at(self.file, offset + (done * row_bytes) as u64, bytes)?;
                self.scatter(&mut block, 0..rows, column, &mut split_off(&mut rest, rows * cols));
            }
        }
        Ok(())
    }

    /// Reads the region's part of the rows from `offset` on, with no buffer in between.
    fn read_in_place<W: Word>(&self, offset: u64, output: &mut [W]) -> Result<(), Cause> {
        let Region { left, cols, .. } = self.region;
        let adjoin = cols * size_of::<W>() == self.page.row_bytes();
        let run = if adjoin { output.len() } else { cols };
        for (index, output) in output.chunks_exact_mut(run).enumerate() {
            let start = index * self.page.row_bytes() + left * size_of::<W>();
            read_at(self.file, offset + start as u64, cast_slice_mut(output))?;
            self.to_native_order(output);
        }
        Ok(())
    }

    fn decompress<W: Word>(&self, chunk: Chunk, band: usize, block: &mut [W]) -> Result<(), Cause> {
        let mut stored = memory::zeros(chunk.bytes as usize)?;
        read_at(self.file, chunk.offset, &mut stored)?;
        let row_bytes = self.page.row_bytes();
        let found = self.page.compression.decompress(&stored, cast_slice_mut(block), row_bytes)?;
        let needed = self.page.rows_in_band(band) * row_bytes;
        if found < needed {
            fail!(Damaged, "the data at byte {} gives {found} of {needed} bytes", chunk.offset);
        }
        Ok(())
    }

    /// Decodes `rows` of a decompressed block in this column of the grid into the outputs' rows.
    fn scatter<W: Word>(
        &self,
        block: &mut [W],
        rows: Range<usize>,
        column: usize,
        outputs: &mut [&mut [W]],
    ) {
        let (page, Region { left, cols, .. }) = (self.page, self.region);
        let chunk_left = column * page.chunk_cols;
        let (from, to) = (left.max(chunk_left), (left + cols).min(chunk_left + page.chunk_cols));
        let step = page.interleaved();
        let (first, first_sample) = ((from - chunk_left) * step, self.sample % step);
        let row_bytes = page.row_bytes();
        for (done, row) in rows.enumerate() {
            let parts =
                outputs.iter_mut().map(|all| &mut all[done * cols..][from - left..to - left]);
            if page.bits != 8 * size_of::<W>() {
                let packed = &cast_slice(block)[row * row_bytes..][..row_bytes];
                for (part, start) in parts.zip(first + first_sample..) {
                    for (index, sample) in part.iter_mut().enumerate() {
                        *sample = W::truncated(unpack(packed, start + index * step, page.bits));
                    }
                }
                continue;
            }
            let row = &mut block[row * row_bytes / size_of::<W>()..][..page.chunk_cols * step];
            self.decode_row(row);
            for (part, sample) in parts.zip(first_sample..) {
                every(step, sample, &row[first..], part);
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

fn words_for<W: Word>(bytes: usize) -> Result<Vec<W>, Cause> {
    memory::zeros(bytes.div_ceil(size_of::<W>()))
}

/// Takes up to `count` values off the front of each output.
fn split_off<'a, W>(outputs: &mut [&'a mut [W]], count: usize) -> Vec<&'a mut [W]> {
    outputs.iter_mut().filter_map(|all| all.split_off_mut(..count.min(all.len()))).collect()
}

/// Undoes the differencing of values that lie `step` apart.
fn accumulate<W: Word>(row: &mut [W], step: usize) {
    fn lanes<W: Word, const STEP: usize>(row: &mut [W]) {
        let mut sums = [W::zeroed(); STEP];
        for pixel in row.as_chunks_mut::<STEP>().0 {
            sums = std::array::from_fn(|lane| sums[lane].plus(pixel[lane]));
            *pixel = sums;
        }
    }
    match step {
        1 => lanes::<W, 1>(row),
        3 => lanes::<W, 3>(row),
        _ => (step..row.len()).for_each(|at| row[at] = row[at].plus(row[at - step])),
    }
}

/// One sample of a row of samples of up to 16 bits, packed highest bit first.
fn unpack(row: &[u8], index: usize, bits: usize) -> u64 {
    let (start, skipped) = (index * bits / 8, index * bits % 8);
    let byte = |at| row.get(at).copied().map_or(0, u64::from);
    let window = byte(start) << 16 | byte(start + 1) << 8 | byte(start + 2);
    window >> (24 - skipped - bits) & ((1 << bits) - 1)
}
