//! Keeps the JPEG decoder from filling in what a file lacks.

use std::fs::File;
use std::io::{BufReader, Read};

use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::error::{Cause, fail};

/// A JPEG file up to its first pixels, because the decoder reads all that it is given.
pub(crate) fn header(file: &File) -> Result<Vec<u8>, Cause> {
    const START_OF_SCAN: u8 = 0xda;
    let mut reader = BufReader::new(file);
    let mut header = Vec::new();
    let mut append = |header: &mut Vec<u8>, count: usize| {
        let start = header.len();
        header.resize(start + count, 0);
        reader.read_exact(&mut header[start..])
    };
    loop {
        append(&mut header, 1)?;
        if let [.., 0xff, marker @ (0xc0..=0xcf | 0xda..=0xfe)] = header[..] {
            append(&mut header, 2)?;
            let length = u16::from_be_bytes([header[header.len() - 2], header[header.len() - 1]]);
            append(&mut header, usize::from(length).saturating_sub(2))?;
            if marker == START_OF_SCAN {
                return Ok(header);
            }
        }
    }
}

/// Looks for the end marker, because the decoder fills a JPEG that stops early with grey.
pub(crate) fn check_is_whole(mut bytes: &[u8]) -> Result<(), Cause> {
    loop {
        bytes = match *bytes {
            [0xff, 0xd9, ..] => return Ok(()),
            // Segments are skipped by their length: a thumbnail in one has an end marker too.
            [0xff, 0xc0..=0xcf | 0xda..=0xfe, high, low, ..] => {
                bytes.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default()
            }
            [_, ref rest @ ..] => &rest[memchr::memchr(0xff, rest).unwrap_or(rest.len())..],
            [] => fail!(CutShort, "the JPEG data has no end marker"),
        }
    }
}

/// Decodes pixels of one sample, or of red, green and blue.
pub(crate) fn decode(bytes: &[u8], samples: usize, output: &mut [u8]) -> Result<(), Cause> {
    check_is_whole(bytes)?;
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let colours = match samples {
        1 => ColorSpace::Luma,
        2 => ColorSpace::LumaA,
        3 => ColorSpace::RGB,
        _ => ColorSpace::RGBA,
    };
    let mut attempt = |strict| {
        let options = options.jpeg_set_out_colorspace(colours).set_strict_mode(strict);
        JpegDecoder::new_with_options(ZCursor::new(bytes), options).decode_into(output)
    };
    match attempt(true) {
        Ok(()) => Ok(()),
        Err(DecodeErrors::ExhaustedData) => {
            fail!(CutShort, "the JPEG data ends before its pixels do")
        }
        // Many cameras break some rule that does no harm.
        Err(_) => attempt(false).map_err(|error| Cause::Damaged(error.to_string())),
    }
}
