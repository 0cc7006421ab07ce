//! Writes stacks, and any other file, whole or not at all.

#[cfg(feature = "zarr")]
mod ome_ngff;
mod ome_tiff;
mod ome_xml;
#[cfg(feature = "zarr")]
mod ome_zarr;
mod pending;
#[cfg(feature = "zarr")]
mod pending_store;
mod planes;

use std::path::Path;

use bactolens_core::{Acquisition, Plane, PlaneIndex, Source, Stack, StackInfo, with_sample_type};
use ndarray_npy::{WriteNpyError, write_zeroed_npy};
use rayon::prelude::*;

pub use self::ome_tiff::OmeTiffWriter;
pub use self::pending::{PendingFile, write_whole};
use self::planes::{PlaneFile, measure};
use crate::error::{At, Cause, Result};
use crate::format::extension;

/// A version of OME-Zarr.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ZarrVersion {
    /// On Zarr 2, for older programs.
    V0_4,
    /// On Zarr 3.
    #[default]
    V0_5,
}

/// Writes every position of a source, in the stored sample type, a few planes at a time.
///
/// A path that ends in `.tif`, `.tiff` or `.btf` gets OME-TIFF, as BigTIFF from 4 GiB on, and one
/// that ends in `.zarr` gets OME-Zarr 0.5. Both keep the calibration, names, frame times and stage
/// positions. One that ends in `.npy` gets an array (time, channel, z, row, column), with a leading
/// axis for the position if there are several.
pub fn convert(source: &dyn Source, path: impl AsRef<Path>) -> bactolens_core::Result<()> {
    copy_all(source, create(path.as_ref(), &Header::all_in(source)?)?)
}

/// Like [`convert`], to this version of OME-Zarr whatever the path ends in.
///
/// A folder that is already there is replaced only if it is empty or a Zarr store.
pub fn convert_to_zarr(
    source: &dyn Source,
    path: impl AsRef<Path>,
    version: ZarrVersion,
) -> bactolens_core::Result<()> {
    copy_all(source, create_zarr(path.as_ref(), &Header::all_in(source)?, version)?)
}

/// Like [`convert`], for one stack.
pub fn write_stack(stack: &dyn Stack, path: impl AsRef<Path>) -> bactolens_core::Result<()> {
    let output = create(path.as_ref(), &[Header::of(stack)])?;
    copy(stack, 0, &*output)?;
    Ok(output.finish()?)
}

/// All that is written of a stack but its pixels.
#[derive(Clone)]
struct Header {
    info: StackInfo,
    acquisition: Acquisition,
}

impl Header {
    fn of(stack: &dyn Stack) -> Self {
        Self { info: stack.info().clone(), acquisition: stack.acquisition() }
    }

    fn all_in(source: &dyn Source) -> bactolens_core::Result<Vec<Self>> {
        if source.positions() == 0 {
            return Err("there is no position to write".into());
        }
        (0..source.positions()).map(|index| Ok(Self::of(&*source.position(index)?))).collect()
    }
}

/// A file or store that takes planes in any order, and appears when it is finished.
trait Output: Sync {
    fn put(&self, position: usize, index: PlaneIndex, plane: &Plane) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<()>;
}

fn copy_all(source: &dyn Source, output: Box<dyn Output>) -> bactolens_core::Result<()> {
    for position in 0..source.positions() {
        copy(&*source.position(position)?, position, &*output)?;
    }
    Ok(output.finish()?)
}

fn copy(stack: &dyn Stack, position: usize, output: &dyn Output) -> bactolens_core::Result<()> {
    /// Up to so many channels are read together, since they may share their pixels. More are bands.
    const TOGETHER: usize = 8;
    let shape = stack.info().shape;
    let together = (2..=TOGETHER).contains(&shape.channels);
    let firsts: Vec<_> = shape.planes().filter(|index| !together || index.channel == 0).collect();
    firsts.into_par_iter().try_for_each(|first| {
        let planes = match together {
            true => stack.channels(first.frame, first.slice)?,
            false => vec![stack.plane(first)?],
        };
        let mut numbered = planes.iter().zip(first.channel..);
        Ok(numbered.try_for_each(|(plane, channel)| {
            output.put(position, PlaneIndex { channel, ..first }, plane)
        })?)
    })
}

/// Starts the output for at least one stack.
fn create(path: &Path, stacks: &[Header]) -> Result<Box<dyn Output>> {
    match extension(path).as_str() {
        "tif" | "btf" => Ok(Box::new(ome_tiff::create(path, stacks)?)),
        "npy" => Ok(Box::new(create_npy(path, stacks)?)),
        "zarr" => create_zarr(path, stacks, ZarrVersion::default()),
        _ => {
            let text = "the name of the output must end in .ome.tif, .tif, .zarr or .npy";
            Err(Cause::Unsupported(text.into()).at(path))
        }
    }
}

#[cfg(feature = "zarr")]
use self::ome_zarr::create as create_zarr;

#[cfg(not(feature = "zarr"))]
fn create_zarr(path: &Path, _: &[Header], _: ZarrVersion) -> Result<Box<dyn Output>> {
    Err(crate::format::switched_off("OME-Zarr", "zarr").at(path))
}

fn create_npy(path: &Path, stacks: &[Header]) -> Result<PlaneFile> {
    let kind = |info: &StackInfo| format!("{:?} of {}", info.shape.to_array(), info.sample_type);
    let first = &stacks[0].info;
    if let Some(index) = stacks.iter().position(|stack| kind(&stack.info) != kind(first)) {
        let text = format!(
            "one array cannot hold position 0, {}, and position {index}, {}; write OME-TIFF, \
             or one position",
            kind(first),
            kind(&stacks[index].info)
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
