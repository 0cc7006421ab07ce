//! Nikon ND2 files.
//!
//! `openreadout-nd2` decodes the settings. The pixels are read here, so that threads share a file,
//! a region costs less than a plane, and every size is checked first.

mod chunks;
mod experiment;

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bactolens_core::{Acquisition, Plane, PlaneIndex, Region, Stack, StackInfo};

use self::experiment::{Experiment, image_name};
use crate::error::{At, Cause, Result, contain, fail};
use crate::format::Container;
use crate::page::Page;

pub(crate) fn open(path: &Path) -> Result<Arc<dyn Container>> {
    let experiment = contain(|| Experiment::read(path)).at(path)?;
    // A frame that is absent or too small shows now, and not in the middle of an analysis.
    experiment.image(0).at(path)?;
    Ok(Arc::new(Nd2(Arc::new(experiment))))
}

struct Nd2(Arc<Experiment>);

impl Container for Nd2 {
    fn positions(&self) -> usize {
        self.0.layout.p_count as usize
    }

    fn stack(&self, position: usize) -> Result<Box<dyn Stack>> {
        let (experiment, position) = (Arc::clone(&self.0), position as u32);
        let (info, acquisition) = experiment.describe(position).at(&experiment.page.path)?;
        Ok(Box::new(Position { experiment, position, info, acquisition }))
    }
}

impl Experiment {
    fn image(&self, number: u32) -> Result<Page, Cause> {
        /// An image's pixels follow its time.
        const TIME_BYTES: u64 = 8;
        let file = File::open(&self.page.path)?;
        let Some(chunk) = self.chunks.find(&file, &image_name(number))? else {
            fail!(Damaged, "image {number} is not in its table of contents");
        };
        let (mut page, bytes) = (self.page.clone(), chunk.bytes.saturating_sub(TIME_BYTES));
        page.locate(&[chunk.offset + TIME_BYTES], &[bytes], self.chunks.length)?;
        Ok(page)
    }
}

struct Position {
    experiment: Arc<Experiment>,
    position: u32,
    info: StackInfo,
    acquisition: Acquisition,
}

impl Position {
    fn read(&self, index: PlaneIndex, samples: Range<usize>, region: Region) -> Result<Vec<Plane>> {
        let Experiment { layout, page, .. } = &*self.experiment;
        let number = layout.frame_index(self.position, index.frame as u32, index.slice as u32);
        self.experiment.image(number).at(&page.path)?.read(samples, region)
    }
}

impl Stack for Position {
    fn info(&self) -> &StackInfo {
        &self.info
    }

    fn region(&self, index: PlaneIndex, region: Region) -> bactolens_core::Result<Plane> {
        self.info.shape.check(index, region)?;
        let sample = self.experiment.samples[index.channel];
        Ok(self.read(index, sample..sample + 1, region)?.remove(0))
    }

    fn channels(&self, frame: usize, slice: usize) -> bactolens_core::Result<Vec<Plane>> {
        let (index, shape) = (PlaneIndex { frame, channel: 0, slice }, self.info.shape);
        let region = Region::whole(shape.rows, shape.cols);
        shape.check(index, region)?;
        let mut planes: Vec<_> =
            self.read(index, 0..shape.channels, region)?.into_iter().map(Some).collect();
        Ok(self.experiment.samples.iter().filter_map(|&sample| planes[sample].take()).collect())
    }

    fn acquisition(&self) -> Acquisition {
        self.acquisition.clone()
    }
}
