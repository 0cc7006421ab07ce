//! The sizes above which input is refused, before anything is allocated for it.

use crate::error::{Cause, fail};

/// The longest side of a plane, in pixels.
const SIDE: usize = 1 << 20;
/// The most bytes in one decoded image, with all its colours.
pub(crate) const IMAGE_BYTES: usize = 1 << 31;
/// The most planes in one position, and the most pages in one file.
pub(crate) const PLANES: usize = 1 << 21;
/// The most bytes in one block of metadata.
pub(crate) const METADATA_BYTES: u64 = 1 << 28;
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
