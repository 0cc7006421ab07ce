//! ENVI cubes and spectral libraries: a text header beside a file of bare samples.

mod fields;
mod header;
mod names;
mod stack;
mod write;

use std::fs::File;
use std::path::Path;

use bactolens_core::{Cube, CubeInfo, with_sample_type};
use bytemuck::Pod;
use memmap2::Mmap;

pub use self::header::{DataType, EnviHeader, Interleave};
pub use self::names::{Reference, envi_header_of, find_cubes, find_reference, is_reference};
pub(crate) use self::stack::EnviFile;
pub use self::write::write_envi;
use crate::error::{At, Cause, Result};

/// An ENVI cube or spectral library, mapped into memory.
///
/// The data file must not be shortened while this is alive.
#[derive(Debug)]
pub struct Envi {
    header: EnviHeader,
    map: Mmap,
}

/// Runs one generic expression with a name bound to the Rust type of a [`DataType`].
macro_rules! with_data_type {
    ($kind:expr, $name:ident => $body:expr) => {
        match $kind {
            DataType::Plain(plain) => {
                #[allow(clippy::unnecessary_cast, reason = "one of the types is the cast's own")]
                {
                    with_sample_type!(plain, $name => $body)
                }
            }
            DataType::I64 => {
                type $name = i64;
                $body
            }
            DataType::U64 => {
                type $name = u64;
                $body
            }
        }
    };
}

impl Envi {
    /// Opens a cube by its header or its data file. Fails if the data are shorter than announced.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        path.metadata().at(path)?;
        let Some(header_path) = envi_header_of(path) else {
            let expected = path.with_extension("hdr");
            let text = format!("it has no ENVI header; expected {}", expected.display());
            return Err(Cause::Missing(text).at(path));
        };
        let header = EnviHeader::read(&header_path)?;
        let needed = header.file_bytes();
        let data = if header_path == path { names::data_of(path, needed)? } else { path.into() };
        let file = File::open(&data).at(&data)?;
        let length = file.metadata().at(&data)?.len();
        if length < needed {
            let EnviHeader { info: CubeInfo { rows, cols, bands, .. }, offset, .. } = header;
            let text = format!(
                "it has {length} bytes, but {rows} lines of {cols} samples and {bands} bands, at {} \
                 bytes each after an offset of {offset}, need {needed}",
                header.data_type.in_planes().bytes()
            );
            return Err(Cause::CutShort(text).at(&data));
        }
        // SAFETY: the map is only read, and any bytes are valid samples. That no other program
        // shortens the file meanwhile cannot be enforced, and is stated on the type.
        #[allow(unsafe_code)]
        let map = unsafe { Mmap::map(&file) }.at(&data)?;
        Ok(Self { header, map })
    }

    /// What the header says.
    pub fn header(&self) -> &EnviHeader {
        &self.header
    }

    /// The bytes from the first column of one band of one row, and the samples between columns.
    fn line<T>(&self, row: usize, band: usize) -> (&[u8], usize) {
        let [rows, bands, cols] = self.header.strides();
        (&self.map[self.header.offset + (row * rows + band * bands) * size_of::<T>()..], cols)
    }

    /// The samples of these columns, as they are stored.
    fn samples<T: Pod>(
        &self,
        row: usize,
        band: usize,
        cols: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = T> {
        let ((bytes, step), size) = (self.line::<T>(row, band), size_of::<T>());
        let swapped = self.is_swapped();
        cols.map(move |col| {
            let mut sample: T = bytemuck::pod_read_unaligned(&bytes[col * step * size..][..size]);
            if swapped {
                bytemuck::bytes_of_mut(&mut sample).reverse();
            }
            sample
        })
    }

    fn is_swapped(&self) -> bool {
        self.header.big_endian != cfg!(target_endian = "big")
    }

    fn gather(&self, row: usize, band: usize, cols: impl Iterator<Item = usize>, to: &mut [f32]) {
        with_data_type!(self.header.data_type, T => {
            let (bytes, step) = self.line::<T>(row, band);
            let (samples, _) = bytes.as_chunks();
            let pairs = to.iter_mut().zip(cols.map(|col| samples[col * step]));
            if self.header.big_endian {
                pairs.for_each(|(value, bytes)| *value = T::from_be_bytes(bytes) as f32);
            } else {
                pairs.for_each(|(value, bytes)| *value = T::from_le_bytes(bytes) as f32);
            }
        });
    }

    fn mark_missing(&self, values: &mut [f32]) {
        if let Some(missing) = self.header.missing.map(|missing| missing as f32) {
            values.iter_mut().for_each(|v| *v = if *v == missing { f32::NAN } else { *v });
        }
    }
}

impl Cube for Envi {
    fn info(&self) -> &CubeInfo {
        &self.header.info
    }

    fn read(&self, row: usize, band: usize, values: &mut [f32]) {
        if self.header.interleave == Interleave::Bip || self.is_swapped() {
            self.gather(row, band, 0..self.header.info.cols, values);
        } else {
            // Neighbouring samples in the processor's own order, in a loop that vectorises.
            with_data_type!(self.header.data_type, T => {
                let (samples, _) = self.line::<T>(row, band).0.as_chunks();
                let pairs = values.iter_mut().zip(samples);
                pairs.for_each(|(value, &bytes)| *value = T::from_ne_bytes(bytes) as f32);
            });
        }
        self.mark_missing(values);
    }

    fn pick(&self, row: usize, band: usize, cols: &[usize], values: &mut [f32]) {
        self.gather(row, band, cols.iter().copied(), values);
        self.mark_missing(values);
    }
}
