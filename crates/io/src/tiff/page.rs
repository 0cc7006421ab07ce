//! What a TIFF directory says of where its samples lie and how they are encoded.

use std::path::Path;
use std::sync::Arc;

use bactolens_core::SampleType;

use super::directory::{Directory, TiffFile, tag};
use crate::error::{At, Cause, Result, fail};
use crate::page::{Compression, Geometry, Page, Predictor};

/// Every page of a file. One that cannot be decoded fails only the stack that needs it.
pub(super) fn read_pages(path: &Path) -> Result<Vec<Result<Page, Cause>>> {
    let shared = Arc::from(path);
    let mut pages = Vec::new();
    let visit = |directory: &Directory| {
        pages.push(parse(directory, &shared));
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

pub(super) fn parse(tags: &Directory, path: &Arc<Path>) -> Result<Page, Cause> {
    let (rows, cols) = (tags.integer(tag::HEIGHT, 0)?, tags.integer(tag::WIDTH, 0)?);
    let (samples, bits) = (tags.integer(tag::SAMPLES, 1)?.max(1), tags.integer(tag::BITS, 1)?);
    let sample_type = sample_type(tags.integer(tag::SAMPLE_FORMAT, 1)?, bits)?;
    let strip = Page::strip(path, Geometry { rows, cols, samples, sample_type })?;

    let photometric = tags.integer(tag::PHOTOMETRIC, 1)?;
    let compression = compression(tags)?;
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
    Geometry { rows: chunk_rows, cols: chunk_cols, ..strip.geometry }.check()?;
    let mut page = Page {
        is_colour: matches!(photometric, 2 | 6) && samples == 3,
        is_derived: tags.integer(tag::SUBFILE_TYPE, 0)? & 0b101 != 0,
        big_endian: tags.file.big_endian,
        bits,
        planar: tags.integer(tag::PLANAR, 1)? == 2,
        compression,
        predictor,
        chunk_rows,
        chunk_cols,
        ..strip
    };
    let (offsets, sizes) = match tags.count(tag::TILE_OFFSETS) {
        Some(_) => (tag::TILE_OFFSETS, tag::TILE_BYTES),
        None => (tag::STRIP_OFFSETS, tag::STRIP_BYTES),
    };
    page.locate(&tags.integers(offsets)?, &tags.integers(sizes)?, tags.file.length)?;
    Ok(page)
}

fn compression(tags: &Directory) -> Result<Compression, Cause> {
    Ok(match tags.integer(tag::COMPRESSION, 1)? {
        1 => Compression::None,
        5 => Compression::Lzw,
        7 if tags.integer(tag::BITS, 1)? == 8 => {
            Compression::Jpeg { head: jpeg_head(tags)?.into() }
        }
        8 | 32946 => Compression::Deflate,
        32773 => Compression::PackBits,
        34926 | 50000 => Compression::Zstd,
        other => fail!(
            Unsupported,
            "TIFF compression {other}; LZW, Deflate, Zstandard, PackBits and 8-bit JPEG are read"
        ),
    })
}

fn jpeg_head(tags: &Directory) -> Result<Vec<u8>, Cause> {
    /// Adobe's segment that says the components are not YCbCr, which TIFF says in a tag instead.
    const PLAIN_COLOURS: &[u8] = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x00";
    let is_rgb = tags.integer(tag::PHOTOMETRIC, 1)? == 2 && tags.integer(tag::PLANAR, 1)? == 1;
    let tables = tags.bytes(tag::JPEG_TABLES)?;
    let segments = tables.get(2..tables.len().saturating_sub(2)).unwrap_or_default();
    Ok([&[0xff, 0xd8][..], if is_rgb { PLAIN_COLOURS } else { &[] }, segments].concat())
}
