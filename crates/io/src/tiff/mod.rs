//! TIFF and BigTIFF files, and the conventions that give their pages axes.

mod axes;
mod directory;
mod imagej;
mod indexed;
mod micro_manager;
mod ndtiff;
mod ome;
mod ome_set;
mod page;
mod picture;
mod single;

use std::path::Path;
use std::sync::Arc;

use bactolens_core::{
    Acquisition, Calibration, Plane, PlaneIndex, Region, Shape, Stack, StackInfo,
};

use self::axes::Axes;
use self::directory::TiffFile;
pub(crate) use self::directory::tag;
pub(crate) use self::ndtiff::{INDEX as NDTIFF_INDEX, open as open_ndtiff};
use crate::error::{At, Cause, Result};
use crate::format::{Container, colour_names};
use crate::page::{Geometry, Page};

/// Reads a TIFF file's first directory.
pub(crate) fn open(path: &Path) -> Result<Arc<dyn Container>> {
    let file = TiffFile::open(path).at(path)?;
    if ndtiff::is_part(&file) {
        return ndtiff::open(path);
    }
    let tags = file.first_directory().at(path)?;
    let descriptions = tags.descriptions().at(path)?;
    Ok(match descriptions.iter().find(|text| ome::is_ome(text)) {
        Some(xml) => Arc::new(ome_set::OmeSet::open(path, xml)?),
        None if micro_manager::is_stack(&file) => Arc::new(micro_manager::open(path)?),
        None => Arc::new(single::Single::open(path, &tags, &descriptions).at(path)?),
    })
}

/// Reads the XML file that describes a set of OME-TIFF files.
pub(crate) fn open_companion(path: &Path) -> Result<Arc<dyn Container>> {
    Ok(Arc::new(ome_set::OmeSet::open(path, &ome_set::read_xml(path).at(path)?)?))
}

fn no_image(position: usize, PlaneIndex { frame, channel, slice }: PlaneIndex) -> Cause {
    Cause::Missing(format!(
        "position {position} has no image for frame {frame}, channel {channel}, slice {slice}"
    ))
}

/// What a file says about a stack beside its size.
#[derive(Clone, Default)]
struct Metadata {
    name: Option<String>,
    calibration: Calibration,
    acquisition: Acquisition,
    channel_names: Vec<String>,
    /// Whether the samples of a pixel are time points and not colours.
    samples_are_frames: bool,
}

/// Pages along axes. The samples of a page's pixels are consecutive channels or frames.
struct TiffStack {
    info: StackInfo,
    acquisition: Acquisition,
    axes: Axes,
    pages: Vec<Page>,
    frames_per_page: usize,
    channels_per_page: usize,
}

impl TiffStack {
    /// Joins the pages that fill `axes`, of which there is at least one.
    fn new(pages: Vec<Page>, axes: Axes, metadata: Metadata) -> Result<Self> {
        let first = pages[0].geometry;
        if let Some((index, page)) = pages.iter().enumerate().find(|(_, p)| p.geometry != first) {
            let found = page.geometry;
            let text = format!("page {index} has {found}, but the first has {first}");
            return Err(Cause::Mismatch(text).at(&page.path));
        }
        let Geometry { rows, cols, samples, sample_type } = first;
        let Metadata { name, calibration, mut acquisition, channel_names, samples_are_frames } =
            metadata;
        let (frames_per_page, channels_per_page) =
            if samples_are_frames { (samples, 1) } else { (1, samples) };
        let (frames, channels) = (axes.frames * frames_per_page, axes.channels * channels_per_page);
        let shape = Shape { frames, channels, slices: axes.slices, rows, cols };
        let channel_names = match channel_names {
            names if names.len() == channels => names,
            _ if pages[0].is_colour && channels_per_page == 3 && channels == 3 => colour_names(),
            _ => Vec::new(),
        };
        let info = StackInfo { name, shape, sample_type, calibration, channel_names };
        if acquisition.frame_times_s.len() != frames {
            acquisition.frame_times_s.clear();
        }
        Ok(Self { info, acquisition, axes, pages, frames_per_page, channels_per_page })
    }
}

impl Stack for TiffStack {
    fn info(&self) -> &StackInfo {
        &self.info
    }

    fn region(&self, index: PlaneIndex, region: Region) -> bactolens_core::Result<Plane> {
        self.info.shape.check(index, region)?;
        let (frames, channels) = (self.frames_per_page, self.channels_per_page);
        let outer =
            PlaneIndex { frame: index.frame / frames, channel: index.channel / channels, ..index };
        let page = &self.pages[self.axes.page(outer)];
        let sample = index.frame % frames + index.channel % channels;
        Ok(page.read(sample..sample + 1, region)?.remove(0))
    }

    fn channels(&self, frame: usize, slice: usize) -> bactolens_core::Result<Vec<Plane>> {
        let region = Region::whole(self.info.shape.rows, self.info.shape.cols);
        self.info.shape.check(PlaneIndex { frame, channel: 0, slice }, region)?;
        let (frame, first) = (frame / self.frames_per_page, frame % self.frames_per_page);
        let mut planes = Vec::new();
        for channel in 0..self.axes.channels {
            let page = &self.pages[self.axes.page(PlaneIndex { frame, channel, slice })];
            planes.extend(page.read(first..first + self.channels_per_page, region)?);
        }
        Ok(planes)
    }

    fn acquisition(&self) -> Acquisition {
        self.acquisition.clone()
    }
}
