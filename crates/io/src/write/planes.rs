//! A file in which every plane of some stacks has a fixed place.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bactolens_core::{Plane, PlaneIndex, Region, Sample, Shape, StackInfo, with_samples};
use ndarray::ArrayView2;

use super::{Header, Output, PendingFile};
use crate::error::{At, Cause, Result, fail};
use crate::limits;
use crate::positioned::write_at;

/// The number of planes in a stack, and the bytes in each.
pub(super) fn measure(info: &StackInfo) -> Result<(usize, u64), Cause> {
    let Shape { frames, channels, slices, rows, cols } = info.shape;
    if info.shape.to_array().contains(&0) {
        fail!(Missing, "a stack of shape {:?} has nothing to write", info.shape.to_array());
    }
    limits::check_image(rows, cols, info.sample_type.bytes())?;
    let planes = limits::count_planes(&[frames, channels, slices])?;
    Ok((planes, (rows * cols * info.sample_type.bytes()) as u64))
}

/// The planes of one stack, back to back in the machine's byte order, z fastest and time slowest.
#[derive(Debug)]
struct Block {
    info: StackInfo,
    offset: u64,
    written: Vec<AtomicBool>,
}

#[derive(Debug)]
pub(super) struct PlaneFile {
    file: PendingFile,
    blocks: Vec<Block>,
}

impl PlaneFile {
    /// Places the stacks one after the other from `offset` on.
    pub fn new(file: PendingFile, mut offset: u64, stacks: &[Header]) -> Result<Self> {
        let mut blocks = Vec::new();
        for Header { info, .. } in stacks {
            let (planes, plane_bytes) = measure(info).at(file.destination())?;
            let written = (0..planes).map(|_| AtomicBool::new(false)).collect();
            blocks.push(Block { info: info.clone(), offset, written });
            offset += planes as u64 * plane_bytes;
        }
        Ok(Self { file, blocks })
    }

    pub fn write<T: Sample>(
        &self,
        stack: usize,
        index: PlaneIndex,
        samples: ArrayView2<'_, T>,
    ) -> Result<()> {
        let (block, path) = (&self.blocks[stack], self.file.destination());
        let place = place(&block.info, index, samples).at(path)?;
        let samples = samples.as_standard_layout();
        let bytes: &[u8] = bytemuck::cast_slice(samples.as_slice().unwrap_or_default());
        let offset = block.offset + place as u64 * bytes.len() as u64;
        write_at(&self.file.open()?, offset, bytes).at(path)?;
        block.written[place].store(true, Relaxed);
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        for block in &self.blocks {
            let mut planes = block.info.shape.planes().zip(&block.written);
            if let Some((index, _)) = planes.find(|(_, written)| !written.load(Relaxed)) {
                let PlaneIndex { frame, channel, slice } = index;
                let text =
                    format!("frame {frame}, channel {channel}, slice {slice} was not written");
                return Err(Cause::Missing(text).at(self.file.destination()));
            }
        }
        self.file.finish()
    }
}

impl Output for PlaneFile {
    fn put(&self, position: usize, index: PlaneIndex, plane: &Plane) -> Result<()> {
        with_samples!(plane, samples => self.write(position, index, samples.view()))
    }

    fn finish(self: Box<Self>) -> Result<()> {
        PlaneFile::finish(*self)
    }
}

/// The number of the plane at `index` of a stack, if the samples fit it.
pub(super) fn place<T: Sample>(
    info: &StackInfo,
    index: PlaneIndex,
    samples: ArrayView2<T>,
) -> Result<usize, Cause> {
    let (shape, expected) = (info.shape, info.sample_type);
    let (rows, cols) = samples.dim();
    if (rows, cols, T::TYPE) != (shape.rows, shape.cols, expected) {
        fail!(
            Mismatch,
            "a plane has {rows} rows by {cols} columns of {}, but the stack {} by {} of {expected}",
            T::TYPE,
            shape.rows,
            shape.cols
        );
    }
    let checked = shape.check(index, Region::whole(rows, cols));
    checked.map_err(|error| Cause::Mismatch(error.to_string()))?;
    Ok((index.frame * shape.channels + index.channel) * shape.slices + index.slice)
}
