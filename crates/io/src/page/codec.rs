//! The compressions of strips and tiles.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::Cursor;
use std::sync::Arc;

use image::ImageDecoder;
use image::codecs::jpeg::JpegDecoder;

use crate::error::{Cause, fail};
use crate::jpeg::check_is_whole;

thread_local! {
    /// Kept, because setting one up costs as much as decoding a small strip.
    static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

#[derive(Clone, PartialEq)]
pub(crate) enum Compression {
    None,
    Lzw,
    Deflate,
    Zstd,
    PackBits,
    Jpeg {
        /// The start of a JPEG stream, with the segments that all chunks share.
        head: Arc<[u8]>,
    },
}

impl Compression {
    /// An upper bound on the bytes that one stored byte can stand for.
    pub fn best_ratio(&self) -> u64 {
        match self {
            Self::None => 1,
            Self::PackBits => 64,
            Self::Deflate => 1032,
            Self::Lzw | Self::Jpeg { .. } => 4096,
            Self::Zstd => 1 << 15,
        }
    }

    /// Fills `output`, whose rows have `row_bytes` each, as far as `input` goes, and tells how far.
    pub fn decompress(
        &self,
        input: &[u8],
        output: &mut [u8],
        row_bytes: usize,
    ) -> Result<usize, Cause> {
        match self {
            Self::None => Ok(copy_prefix(input, output)),
            Self::Lzw => super::lzw::decode(input, output),
            Self::Deflate => inflate(input, output),
            Self::Zstd => ZSTD
                .with_borrow_mut(|decoder| decoder.decompress_to_buffer(input, output))
                .map_err(undecodable),
            Self::PackBits => Ok(unpack_runs(input, output)),
            Self::Jpeg { head } => jpeg(head, input, output, row_bytes),
        }
    }
}

fn undecodable(error: impl Display) -> Cause {
    Cause::Damaged(format!("its pixels cannot be decompressed ({error})"))
}

fn copy_prefix(input: &[u8], output: &mut [u8]) -> usize {
    let count = input.len().min(output.len());
    output[..count].copy_from_slice(&input[..count]);
    count
}

fn inflate(input: &[u8], output: &mut [u8]) -> Result<usize, Cause> {
    match libdeflater::Decompressor::new().zlib_decompress(input, output) {
        // Some writers pad the last strip, and only the slower decoder can stop early.
        Err(libdeflater::DecompressionError::InsufficientSpace) => {
            let mut decoder = flate2::Decompress::new(true);
            decoder
                .decompress(input, output, flate2::FlushDecompress::Finish)
                .map_err(undecodable)?;
            Ok(decoder.total_out() as usize)
        }
        found => found.map_err(undecodable),
    }
}

fn unpack_runs(mut input: &[u8], output: &mut [u8]) -> usize {
    let mut written = 0;
    loop {
        let space = &mut output[written..];
        input = match *input {
            [128, ref rest @ ..] => rest,
            [code @ 0..128, ref rest @ ..] => {
                let (literal, rest) = rest.split_at(rest.len().min(usize::from(code) + 1));
                written += copy_prefix(literal, space);
                rest
            }
            [code, value, ref rest @ ..] => {
                written += copy_prefix(&[value; 128][..257 - usize::from(code)], space);
                rest
            }
            _ => return written,
        }
    }
}

fn jpeg(head: &[u8], input: &[u8], output: &mut [u8], row_bytes: usize) -> Result<usize, Cause> {
    let stream = [head, input.get(2..).unwrap_or_default()].concat();
    check_is_whole(&stream)?;
    let decoder = JpegDecoder::new(Cursor::new(stream))?;
    let (cols, rows) = decoder.dimensions();
    let fits = cols as usize * usize::from(decoder.color_type().bytes_per_pixel()) == row_bytes;
    match output.get_mut(..decoder.total_bytes() as usize) {
        Some(output) if fits => Ok(decoder.read_image(output).map(|()| output.len())?),
        _ => fail!(Damaged, "a JPEG of {rows} rows by {cols} columns does not fit its page"),
    }
}
