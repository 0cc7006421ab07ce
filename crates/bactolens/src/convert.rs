//! From any image file to OME-TIFF or NumPy's format.

use std::path::Path;

use bactolens_core::Result;

use crate::Context;

/// Writes every position of a file or folder to `out`, as [`bactolens_io::convert`] does.
pub fn convert(input: &Path, out: &Path, context: &Context) -> Result<()> {
    context.check_free(out)?;
    bactolens_io::convert(&context.open(&[input])?, out)
}
