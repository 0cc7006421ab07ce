//! OME-Zarr stores, through `zarrs`. Each image of a series, well or plate is a position.

mod chunks;
mod ngff;
mod store;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bactolens_core::{
    Acquisition, Plane, PlaneIndex, Region, Sample, Shape, Stack, StackInfo, with_sample_type,
};
use ndarray::{ArrayView2, ArrayViewMut2, Axis, ShapeBuilder};
use rayon::prelude::*;

use self::chunks::Chunks;
pub(crate) use self::ngff::OWN_KEY;
use self::ngff::{Image, Node};
use crate::error::{At, Cause, Result, contain};
use crate::format::Container;
use crate::interleaved::{blank, samples_in};
use crate::limits;

pub(crate) fn open(path: &Path) -> Result<Arc<dyn Container>> {
    Ok(Arc::new(Zarr { root: path.to_owned(), images: Node::read(path)?.images()? }))
}

struct Zarr {
    root: PathBuf,
    images: Vec<PathBuf>,
}

impl Container for Zarr {
    fn positions(&self) -> usize {
        self.images.len()
    }

    fn stack(&self, position: usize) -> Result<Box<dyn Stack>> {
        let folder = &self.images[position];
        let image = Image::read(folder)?;
        let mut stack = contain(|| ZarrStack::of(&image)).at(&image.array.folder)?;
        // A plate's images are known by their row, column and field.
        let place = folder.strip_prefix(&self.root).ok().filter(|place| place.iter().count() > 1);
        stack.info.name = place.map(|place| place.to_string_lossy().into()).or(stack.info.name);
        Ok(Box::new(stack))
    }
}

struct ZarrStack {
    folder: PathBuf,
    info: StackInfo,
    acquisition: Acquisition,
    chunks: Chunks,
    /// Which of the array's axes is time, channel and z.
    outer: [Option<usize>; 3],
    /// Which are the rows and the columns.
    inner: [usize; 2],
}

impl ZarrStack {
    fn of(image: &Image) -> Result<Self, Cause> {
        let chunks = Chunks::open(&image.array, image.has_every_chunk())?;
        let roles = image.roles(chunks.shape())?;
        let [frames, channels, slices, rows, cols] =
            roles.map(|axis| axis.map_or(1, |axis| chunks.shape()[axis] as usize));
        limits::count_planes(&[frames, channels, slices])?;
        limits::check_image(rows, cols, chunks.sample_type.bytes())?;
        let inner = [roles[3], roles[4]].map(Option::unwrap_or_default);
        let [height, width] = inner.map(|axis| chunks.unit[axis] as usize);
        limits::count_planes(&[rows.div_ceil(height), cols.div_ceil(width)])?;
        let (calibration, acquisition) = image.measures(roles, frames);
        let info = StackInfo {
            name: image.name(),
            shape: Shape { frames, channels, slices, rows, cols },
            sample_type: chunks.sample_type,
            calibration,
            channel_names: image.channel_names(channels),
        };
        let (folder, outer) = (image.array.folder.clone(), [roles[0], roles[1], roles[2]]);
        Ok(Self { folder, info, acquisition, chunks, outer, inner })
    }

    fn read<T: Sample>(&self, index: PlaneIndex, region: Region) -> Result<Plane> {
        let mut corner = vec![0; self.chunks.unit.len()];
        for (axis, at) in self.outer.into_iter().zip([index.frame, index.channel, index.slice]) {
            axis.inspect(|&axis| corner[axis] = at as u64);
        }
        let mut plane = blank::<T>(region).at(&self.folder)?;
        let [height, width] = self.inner.map(|axis| self.chunks.unit[axis] as usize);
        let mut tiles = Vec::new();
        for (top, band) in cut(plane.view_mut(), Axis(0), region.top, height) {
            for (left, tile) in cut(band, Axis(1), region.left, width) {
                (corner[self.inner[0]], corner[self.inner[1]]) = (top as u64, left as u64);
                tiles.push((corner.clone(), tile));
            }
        }
        tiles.into_par_iter().try_for_each(|(corner, tile)| self.fill(&corner, tile))?;
        Ok(plane.into())
    }

    /// Copies the samples from `corner` on, which all lie in one chunk.
    fn fill<T: Sample>(&self, corner: &[u64], mut tile: ArrayViewMut2<T>) -> Result<()> {
        let ([down, across], unit) = (self.inner, &self.chunks.unit);
        let (bytes, shape, start): (_, _, Vec<u64>) = if self.chunks.is_plain {
            let mut shape = vec![1; unit.len()];
            (shape[down], shape[across]) = (tile.nrows() as u64, tile.ncols() as u64);
            (Arc::new(self.chunks.part(corner, &shape)?), shape, vec![0; unit.len()])
        } else {
            let (place, start): (Vec<_>, _) =
                corner.iter().zip(unit).map(|(at, side)| (at / side, at % side)).unzip();
            let holds_others = self.outer.iter().flatten().any(|&axis| unit[axis] > 1);
            (self.chunks.unit_at(&place, holds_others)?, unit.clone(), start)
        };
        let stride = |axis: usize| shape[axis + 1..].iter().product::<u64>() as usize;
        let first: usize =
            start.iter().enumerate().map(|(axis, &at)| at as usize * stride(axis)).sum();
        let samples = samples_in::<T>(&bytes);
        let layout = tile.dim().strides((stride(down), stride(across)));
        let view = ArrayView2::from_shape(layout, &samples[first..]);
        tile.assign(&view.map_err(|error| Cause::Damaged(error.to_string())).at(&self.folder)?);
        Ok(())
    }
}

/// Cuts a view that starts at `start` wherever a chunk of this side ends, and gives each start.
fn cut<T>(
    mut view: ArrayViewMut2<T>,
    axis: Axis,
    mut start: usize,
    side: usize,
) -> Vec<(usize, ArrayViewMut2<T>)> {
    let mut parts = Vec::new();
    while !view.is_empty() {
        let length = (side - start % side).min(view.len_of(axis));
        let (part, rest) = view.split_at(axis, length);
        parts.push((start, part));
        (view, start) = (rest, start + length);
    }
    parts
}

impl Stack for ZarrStack {
    fn info(&self) -> &StackInfo {
        &self.info
    }

    fn region(&self, index: PlaneIndex, region: Region) -> bactolens_core::Result<Plane> {
        self.info.shape.check(index, region)?;
        Ok(with_sample_type!(self.info.sample_type, T => self.read::<T>(index, region))?)
    }

    fn acquisition(&self) -> Acquisition {
        self.acquisition.clone()
    }
}
