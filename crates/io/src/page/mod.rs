//! An image that lies in a file as strips or tiles, whichever format says where.

mod codec;
mod lzw;
mod pixels;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use bactolens_core::SampleType;

pub(crate) use self::codec::Compression;
use crate::error::{Cause, fail};
use crate::limits;
use crate::positioned::check_holds;

/// What the pages of one stack have in common.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Geometry {
    pub rows: usize,
    pub cols: usize,
    /// Samples per pixel.
    pub samples: usize,
    pub sample_type: SampleType,
}

impl Geometry {
    /// Refuses an image without pixels or past the limits.
    pub fn check(self) -> Result<(), Cause> {
        limits::count_planes(&[self.samples])?;
        limits::check_image(self.rows, self.cols, self.samples * self.sample_type.bytes())
    }
}

impl fmt::Display for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rows, cols, samples, sample_type } = self;
        write!(f, "{rows} rows by {cols} columns of {samples} × {sample_type}")
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Predictor {
    None,
    Horizontal,
    Float,
}

/// The place of a strip or tile in the file.
#[derive(Clone, Copy)]
pub(crate) struct Chunk {
    pub offset: u64,
    pub bytes: u64,
}

/// One image of a file. Its chunks are known to lie inside the file.
#[derive(Clone)]
pub(crate) struct Page {
    pub path: Arc<Path>,
    pub geometry: Geometry,
    /// Whether the samples of a pixel are red, green and blue.
    pub is_colour: bool,
    /// Whether the page is a preview or a mask of another.
    pub is_derived: bool,
    pub big_endian: bool,
    pub bits: usize,
    /// Whether each sample of a pixel has chunks of its own.
    pub planar: bool,
    pub compression: Compression,
    pub predictor: Predictor,
    pub chunk_rows: usize,
    pub chunk_cols: usize,
    /// The unused samples at the end of each row of a chunk.
    pub padding: usize,
    /// In the order sample (if planar), row, column.
    pub chunks: Arc<[Chunk]>,
}

impl Page {
    /// An image in one little-endian strip, which is yet to be [located](Self::locate).
    pub fn strip(path: &Arc<Path>, geometry: Geometry) -> Result<Self, Cause> {
        geometry.check()?;
        Ok(Self {
            path: Arc::clone(path),
            geometry,
            is_colour: false,
            is_derived: false,
            big_endian: false,
            bits: 8 * geometry.sample_type.bytes(),
            planar: false,
            compression: Compression::None,
            predictor: Predictor::None,
            chunk_rows: geometry.rows,
            chunk_cols: geometry.cols,
            padding: 0,
            chunks: Arc::default(),
        })
    }

    /// Takes the chunks' offsets and sizes, if they fit a file of this length and can hold the page.
    pub fn locate(&mut self, offsets: &[u64], sizes: &[u64], length: u64) -> Result<(), Cause> {
        let (down, across) = self.grid();
        let count = down * across * (self.geometry.samples / self.interleaved());
        if offsets.len() < count {
            fail!(Damaged, "a page has {} strips or tiles, but needs {count}", offsets.len());
        }
        let locate = |(index, &offset): (usize, &u64)| {
            let decoded = (self.rows_in_band(index / across % down) * self.row_bytes()) as u64;
            let stated = sizes.get(index).copied().unwrap_or(decoded);
            if offset == 0 || stated.saturating_mul(self.compression.best_ratio()) < decoded {
                fail!(Damaged, "{stated} bytes at byte {offset} cannot hold {decoded} of pixels");
            }
            let bytes = if self.compression == Compression::None { decoded } else { stated };
            check_holds(length, offset, bytes)?;
            Ok(Chunk { offset, bytes })
        };
        self.chunks = offsets[..count].iter().enumerate().map(locate).collect::<Result<_, _>>()?;
        self.join_strips();
        Ok(())
    }

    /// Makes one strip of uncompressed strips that follow each other: one read then fetches any
    /// run of rows, and a long movie keeps no table of strips.
    fn join_strips(&mut self) {
        let (down, across) = self.grid();
        let adjoin = |pair: &[Chunk]| pair[0].offset + pair[0].bytes == pair[1].offset;
        if self.compression == Compression::None
            && across == 1
            && self.chunks.windows(2).all(adjoin)
        {
            self.chunk_rows = self.geometry.rows;
            let bytes = (self.chunk_rows * self.row_bytes()) as u64;
            let firsts = self.chunks.iter().step_by(down);
            self.chunks = firsts.map(|first| Chunk { offset: first.offset, bytes }).collect();
        }
    }

    /// This page and those that follow it without a directory of their own, `count` in all.
    pub fn with_followers(&self, count: usize, file_length: u64) -> Result<Vec<Self>, Cause> {
        let ([Chunk { offset, bytes }], Compression::None) = (&*self.chunks, &self.compression)
        else {
            fail!(CutShort, "it announces {count} images, but has one page");
        };
        check_holds(file_length, *offset, bytes.saturating_mul(count as u64))?;
        let chunk = |index| Chunk { offset: offset + index * bytes, bytes: *bytes };
        let page = |index| Self { chunks: [chunk(index)].into(), ..self.clone() };
        Ok((0..count as u64).map(page).collect())
    }

    /// How many chunks there are down and across the page.
    pub fn grid(&self) -> (usize, usize) {
        (self.geometry.rows.div_ceil(self.chunk_rows), self.geometry.cols.div_ceil(self.chunk_cols))
    }

    /// How many of the page's rows the chunks in this row of the grid hold.
    pub fn rows_in_band(&self, band: usize) -> usize {
        self.chunk_rows.min(self.geometry.rows - band * self.chunk_rows)
    }

    /// Samples per pixel within a chunk.
    pub fn interleaved(&self) -> usize {
        if self.planar { 1 } else { self.geometry.samples }
    }

    /// The length of one decompressed row of a chunk.
    pub fn row_bytes(&self) -> usize {
        ((self.chunk_cols * self.interleaved() + self.padding) * self.bits).div_ceil(8)
    }
}
