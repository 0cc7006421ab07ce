//! Writes stacks, and any other file, whole or not at all.

mod ome_tiff;
mod pending;
mod planes;

use std::path::Path;

use bactolens_core::{Source, Stack, StackInfo, with_sample_type};
use ndarray_npy::{WriteNpyError, write_zeroed_npy};

pub use self::ome_tiff::OmeTiffWriter;
pub use self::pending::{PendingFile, write_whole};
use self::planes::{PlaneFile, measure};
use crate::error::{At, Cause, Result};
use crate::format::extension;

/// Writes every position of a source to one file, in the stored sample type, a plane at a time.
///
/// A path that ends in `.tif`, `.tiff` or `.btf` gets OME-TIFF with the calibration and names,
/// as BigTIFF from 4 GiB on. One that ends in `.npy` gets an array (time, channel, z, row,
/// column), with a leading axis for the position if there are several.
pub fn convert(source: &dyn Source, path: impl AsRef<Path>) -> bactolens_core::Result<()> {
    let positions = 0..source.positions();
    let stacks = positions.clone().map(|index| Ok(source.position(index)?.info().clone()));
    let file = create(path.as_ref(), &stacks.collect::<bactolens_core::Result<Vec<_>>>()?)?;
    for index in positions {
        file.copy(index, &*source.position(index)?)?;
    }
    Ok(file.finish()?)
}

/// Like [`convert`], for one stack.
pub fn write_stack(stack: &dyn Stack, path: impl AsRef<Path>) -> bactolens_core::Result<()> {
    let file = create(path.as_ref(), std::slice::from_ref(stack.info()))?;
    file.copy(0, stack)?;
    Ok(file.finish()?)
}

fn create(path: &Path, stacks: &[StackInfo]) -> Result<PlaneFile> {
    let cause = match extension(path).as_str() {
        _ if stacks.is_empty() => Cause::Missing("there is no position to write".into()),
        "tif" | "btf" => return ome_tiff::create(path, stacks),
        "npy" => return create_npy(path, stacks),
        _ => Cause::Unsupported("the name of the output must end in .ome.tif, .tif or .npy".into()),
    };
    Err(cause.at(path))
}

fn create_npy(path: &Path, stacks: &[StackInfo]) -> Result<PlaneFile> {
    let kind = |info: &StackInfo| format!("{:?} of {}", info.shape.to_array(), info.sample_type);
    let first = &stacks[0];
    if let Some(index) = stacks.iter().position(|info| kind(info) != kind(first)) {
        let text = format!(
            "one array cannot hold position 0, {}, and position {index}, {}; write OME-TIFF",
            kind(first),
            kind(&stacks[index])
        );
        return Err(Cause::Mismatch(text).at(path));
    }
    let (planes, plane_bytes) = measure(first).at(path)?;
    let positions = Some(stacks.len()).filter(|&count| count > 1);
    let shape: Vec<usize> = positions.into_iter().chain(first.shape.to_array()).collect();
    let pending = PendingFile::create(path)?;
    let file = pending.open()?;
    with_sample_type!(first.sample_type, T => write_zeroed_npy::<T, _>(&file, shape))
        .map_err(|error| match error {
            WriteNpyError::Io(error) => error,
            error => std::io::Error::other(error),
        })
        .at(path)?;
    let pixel_bytes = (stacks.len() * planes) as u64 * plane_bytes;
    PlaneFile::new(pending, file.metadata().at(path)?.len() - pixel_bytes, stacks)
}
