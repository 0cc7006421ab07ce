//! Where one page's samples lie and how they are encoded.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use bactolens_core::SampleType;

use super::codec::Compression;
use super::directory::{Directory, TiffFile, check_holds, tag};
use crate::error::{At, Cause, Result, fail};
use crate::limits;

/// What the pages of one stack have in common.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Geometry {
    pub rows: usize,
    pub cols: usize,
    /// Samples per pixel.
    pub samples: usize,
    pub sample_type: SampleType,
}

impl fmt::Display for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rows, cols, samples, sample_type } = self;
        write!(f, "{rows} rows by {cols} columns of {samples} × {sample_type}")
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Predictor {
    None,
    Horizontal,
    Float,
}

/// The place of a strip or tile in the file.
#[derive(Clone, Copy)]
pub(super) struct Chunk {
    pub offset: u64,
    pub bytes: u64,
}

/// One image of a TIFF file. Its chunks are known to lie inside the file.
#[derive(Clone)]
pub(super) struct Page {
    pub path: Arc<Path>,
    pub geometry: Geometry,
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
    /// In the order sample (if planar), row, column.
    pub chunks: Arc<[Chunk]>,
}

/// Every page of a file. One that cannot be decoded fails only the stack that needs it.
pub(super) fn read_pages(path: &Path) -> Result<Vec<Result<Page, Cause>>> {
    let shared = Arc::from(path);
    let mut pages = Vec::new();
    let visit = |directory: &Directory| {
        pages.push(Page::parse(directory, &shared));
        Ok(())
    };
    TiffFile::open(path).and_then(|file| file.for_each_directory(visit)).at(path)?;
    Ok(pages)
}

fn sample_type(format: usize, bits: usize) -> Result<SampleType, Cause> {
    Ok(match (format, bits) {
        (1 | 4, 1..=8) => SampleType::U8,
        (1 | 4, 9..=16) => SampleType::U16,
        (1 | 4, 32) => SampleType::U32,
        (2, 8) => SampleType::I8,
        (2, 16) => SampleType::I16,
        (2, 32) => SampleType::I32,
        (3, 32) => SampleType::F32,
        (3, 64) => SampleType::F64,
        _ => fail!(
            Unsupported,
            "{bits}-bit samples of TIFF format {format}; integers of up to 32 bits and floats \
             of 32 or 64 are read"
        ),
    })
}

impl Page {
    fn parse(tags: &Directory, path: &Arc<Path>) -> Result<Self, Cause> {
        let (rows, cols) = (tags.integer(tag::HEIGHT, 0)?, tags.integer(tag::WIDTH, 0)?);
        let (samples, bits) = (tags.integer(tag::SAMPLES, 1)?.max(1), tags.integer(tag::BITS, 1)?);
        let sample_type = sample_type(tags.integer(tag::SAMPLE_FORMAT, 1)?, bits)?;
        let pixel_bytes = samples.saturating_mul(sample_type.bytes());
        limits::check_image(rows, cols, pixel_bytes)?;

        let photometric = tags.integer(tag::PHOTOMETRIC, 1)?;
        let compression = Compression::parse(tags)?;
        let is_jpeg = matches!(compression, Compression::Jpeg { .. });
        if photometric == 6 && !is_jpeg {
            fail!(Unsupported, "YCbCr colours outside JPEG compression");
        }
        if tags.integer(tag::FILL_ORDER, 1)? == 2 {
            fail!(Unsupported, "TIFF data with the bits of each byte reversed");
        }
        if tags.integer(tag::DEPTH, 1)? > 1 {
            fail!(Unsupported, "TIFF pages that are volumes");
        }
        let whole_bytes = bits == 8 * sample_type.bytes();
        let predictor = match tags.integer(tag::PREDICTOR, 1)? {
            0 | 1 => Predictor::None,
            2 if whole_bytes => Predictor::Horizontal,
            3 if whole_bytes => Predictor::Float,
            other => fail!(Unsupported, "TIFF predictor {other} on {bits}-bit samples"),
        };

        let (chunk_rows, chunk_cols) = if tags.count(tag::TILE_WIDTH).is_some() {
            (tags.integer(tag::TILE_HEIGHT, 0)?, tags.integer(tag::TILE_WIDTH, 0)?)
        } else {
            match tags.integer(tag::ROWS_PER_STRIP, rows)? {
                0 => (rows, cols),
                strip_rows => (strip_rows.min(rows), cols),
            }
        };
        limits::check_image(chunk_rows, chunk_cols, pixel_bytes)?;
        let mut page = Self {
            path: Arc::clone(path),
            geometry: Geometry { rows, cols, samples, sample_type },
            is_colour: matches!(photometric, 2 | 6) && samples == 3,
            is_derived: tags.integer(tag::SUBFILE_TYPE, 0)? & 0b101 != 0,
            big_endian: tags.file.big_endian,
            bits,
            planar: tags.integer(tag::PLANAR, 1)? == 2,
            compression,
            predictor,
            chunk_rows,
            chunk_cols,
            chunks: Arc::default(),
        };
        page.chunks = page.locate_chunks(tags)?.into();
        page.join_strips();
        Ok(page)
    }

    fn locate_chunks(&self, tags: &Directory) -> Result<Vec<Chunk>, Cause> {
        let (offsets, sizes) = match tags.count(tag::TILE_OFFSETS) {
            Some(_) => (tags.integers(tag::TILE_OFFSETS)?, tags.integers(tag::TILE_BYTES)?),
            None => (tags.integers(tag::STRIP_OFFSETS)?, tags.integers(tag::STRIP_BYTES)?),
        };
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
            check_holds(tags.file.length, offset, bytes)?;
            Ok(Chunk { offset, bytes })
        };
        offsets[..count].iter().enumerate().map(locate).collect()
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
        (self.chunk_cols * self.interleaved() * self.bits).div_ceil(8)
    }
}
