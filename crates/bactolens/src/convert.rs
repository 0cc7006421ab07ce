//! From any image file to OME-TIFF, OME-Zarr or NumPy's format.

use std::path::Path;

use bactolens_core::Result;
use bactolens_io::{Input, ZarrVersion};

use crate::{Context, Error};

/// Writes every position of a file or folder to `out`, as [`bactolens_io::convert`] does.
///
/// The input itself is never replaced, even if the context allows overwriting.
pub fn convert(input: &Path, out: &Path, context: &Context) -> Result<()> {
    bactolens_io::convert(&open(input, out, context)?, out)
}

/// Like [`convert`], to this version of OME-Zarr.
pub fn convert_to_zarr(
    input: &Path,
    out: &Path,
    version: ZarrVersion,
    context: &Context,
) -> Result<()> {
    bactolens_io::convert_to_zarr(&open(input, out, context)?, out, version)
}

fn open(input: &Path, out: &Path, context: &Context) -> Result<Input> {
    let input = context.open(&[input])?;
    if let Some(file) = input.endangered_by(out) {
        let text =
            format!("writing it would change the input {}; choose another output", file.display());
        return Err(Error::at(out, text).into());
    }
    context.check_free(out)?;
    Ok(input)
}
