//! The sizes above which input is refused, before anything is allocated for it.

use crate::error::{Cause, fail};

/// The longest side of a plane, in pixels.
const SIDE: usize = 1 << 20;
/// The most bytes in one decoded image, with all its colours.
pub(crate) const IMAGE_BYTES: usize = 1 << 31;
/// The most planes in one position, and the most pages in one file.
pub(crate) const PLANES: usize = 1 << 21;
/// The most bytes in one block of metadata.
const METADATA_BYTES: u64 = 1 << 28;
/// The most levels of elements in XML.
const XML_DEPTH: usize = 64;
/// The most levels of folders below the one that is opened.
pub(crate) const FOLDER_DEPTH: usize = 16;

/// Checks the size of one image.
pub(crate) fn check_image(rows: usize, cols: usize, pixel_bytes: usize) -> Result<(), Cause> {
    if rows == 0 || cols == 0 {
        fail!(Damaged, "an image of {rows} rows by {cols} columns has no pixels");
    }
    let bytes = rows.saturating_mul(cols).saturating_mul(pixel_bytes);
    if rows.max(cols) > SIDE || bytes > IMAGE_BYTES {
        fail!(
            TooLarge,
            "an image of {rows} rows by {cols} columns at {pixel_bytes} bytes a pixel; \
             the limits are {SIDE} pixels a side and {} GiB",
            IMAGE_BYTES >> 30
        );
    }
    Ok(())
}

/// The number of planes along axes of these lengths.
pub(crate) fn count_planes(lengths: &[usize]) -> Result<usize, Cause> {
    match lengths.iter().fold(1_usize, |count, &length| count.saturating_mul(length)) {
        0 => fail!(Damaged, "axes of lengths {lengths:?} hold no plane"),
        count @ 1..=PLANES => Ok(count),
        _ => fail!(TooLarge, "axes of lengths {lengths:?}; the limit is {PLANES} planes"),
    }
}

/// Checks the size of one block of metadata.
pub(crate) fn check_metadata(bytes: u64) -> Result<(), Cause> {
    if bytes > METADATA_BYTES {
        fail!(TooLarge, "{bytes} bytes of metadata; the limit is {} MiB", METADATA_BYTES >> 20);
    }
    Ok(())
}

/// Checks how deep the elements of an XML text go, since its parser takes stack for each level.
pub(crate) fn check_nesting(mut xml: &[u8]) -> Result<(), Cause> {
    let mut depth = 0_usize;
    while let Some(start) = memchr::memchr(b'<', xml) {
        xml = &xml[start + 1..];
        let end = match xml {
            [b'!', b'-', b'-', rest @ ..] => memchr::memmem::find(rest, b"-->").map(|at| at + 3),
            [b'!', b'[', ..] => memchr::memmem::find(xml, b"]]>"),
            [b'?', rest @ ..] => memchr::memmem::find(rest, b"?>"),
            [b'/', ..] => {
                depth = depth.saturating_sub(1);
                Some(0)
            }
            _ => end_of_tag(xml).inspect(|&end| depth += usize::from(!xml[..end].ends_with(b"/"))),
        };
        if depth > XML_DEPTH {
            fail!(TooLarge, "its XML is nested more than {XML_DEPTH} deep");
        }
        xml = &xml[end.unwrap_or(xml.len())..];
    }
    Ok(())
}

/// The place of the first `>` outside quotes.
fn end_of_tag(tag: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr::memchr3(b'>', b'"', b'\'', &tag[at..])?;
        if tag[at] == b'>' {
            return Some(at);
        }
        at += memchr::memchr(tag[at], &tag[at + 1..])? + 2;
    }
}
