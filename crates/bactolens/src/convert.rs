//! From any image file to OME-TIFF, OME-Zarr or NumPy's format.

use std::path::Path;

use bactolens_core::Result;
use bactolens_io::ZarrVersion;

use crate::{Context, Error};

/// What [`convert_with`] writes. The default is every position, in the format of the name.
#[derive(Clone, Copy, Debug, Default)]
pub struct ConvertOptions {
    /// The only position to write, counting from 0.
    pub position: Option<usize>,
    /// The version of OME-Zarr, for a name that ends in `.zarr`.
    pub zarr_version: Option<ZarrVersion>,
}

/// Writes every position of a file or folder to `out`, as [`bactolens_io::convert`] does.
///
/// The input itself is never replaced, even if the context allows overwriting.
pub fn convert(input: &Path, out: &Path, context: &Context) -> Result<()> {
    convert_with(input, out, ConvertOptions::default(), context)
}

/// Like [`convert`], with options.
pub fn convert_with(
    input: &Path,
    out: &Path,
    options: ConvertOptions,
    context: &Context,
) -> Result<()> {
    let mut images = context.open(&[input])?;
    if let Some(file) = images.endangered_by(out) {
        let text =
            format!("writing it would change the input {}; choose another output", file.display());
        return Err(Error::at(out, text).into());
    }
    context.check_free(out)?;
    if let Some(position) = options.position {
        images = images.only(position).map_err(|cause| Error::at(input, cause))?;
    }
    match options.zarr_version {
        None => bactolens_io::convert(&images, out),
        Some(version) if out.extension().is_some_and(|it| it.eq_ignore_ascii_case("zarr")) => {
            bactolens_io::convert_to_zarr(&images, out, version)
        }
        Some(_) => {
            Err(Error::at(out, "a version of OME-Zarr needs a name that ends in .zarr").into())
        }
    }
}
