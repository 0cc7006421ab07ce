//! TIFF files that hold one position: plain pages, or stacks by ImageJ, tifffile or MetaMorph.

use std::path::{Path, PathBuf};

use bactolens_core::{Acquisition, Calibration, Stack};
use serde::Deserialize;

use super::axes::Axes;
use super::directory::{Directory, tag};
use super::imagej::{self, ImageJ};
use super::micro_manager::Note;
use super::page::read_pages;
use super::picture::Look;
use super::{Metadata, TiffStack};
use crate::error::{At, Cause, Result, fail};
use crate::format::Container;
use crate::page::Page;
use crate::units;

pub(super) struct Single {
    path: PathBuf,
    file_length: u64,
    /// The axes that the file states; without them every page is a frame.
    axes: Option<Axes>,
    metadata: Metadata,
    look: Look,
}

impl Single {
    pub fn open(path: &Path, tags: &Directory, descriptions: &[String]) -> Result<Self, Cause> {
        if tags.count(tag::ZEISS_LSM).is_some() {
            fail!(Unsupported, "Zeiss LSM; export it as OME-TIFF");
        }
        let imagej = descriptions.iter().find_map(|text| ImageJ::parse(text));
        let shaped = descriptions.iter().find_map(|text| serde_json::from_str::<Shaped>(text).ok());
        let side = |tag| tags.rational(tag).map(|per_unit| per_unit.map(f64::recip));
        let (width, height) = (side(tag::X_RESOLUTION)?, side(tag::Y_RESOLUTION)?);
        let axes = match (&imagej, &shaped, tags.count(tag::METAMORPH_PLANES)) {
            (Some(imagej), ..) => imagej.axes(width)?,
            (_, Some(shaped), _) => shaped.axes(tags)?,
            (.., Some(planes)) => Some(Axes::time_lapse(planes as usize)?),
            _ => None,
        };
        let unit = imagej.as_ref().and_then(ImageJ::unit);
        let in_centimetres = tags.integer(tag::RESOLUTION_UNIT, 2)? == 3;
        let pixel_size_um = units::square_side(width, height).and_then(|side| match unit {
            // A print resolution is far coarser, and 1 µm is what Micro-Manager writes for unknown.
            _ if in_centimetres => units::micrometres(side, "cm")
                .filter(|&um| (um < 10.0 || unit.is_some()) && um != 1.0),
            unit => units::micrometres(side, unit?),
        });
        let frame_interval_s = imagej.as_ref().and_then(ImageJ::interval_s);
        let note = Note::of(tags)?;
        let depth = imagej.as_ref().filter(|_| axes.is_some_and(|axes| axes.slices > 1));
        let metadata = Metadata {
            name: None,
            calibration: Calibration {
                pixel_size_um: pixel_size_um.or(note.pixel_size_um),
                frame_interval_s,
            },
            acquisition: Acquisition {
                frame_times_s: note.time_s.into_iter().collect(),
                stage_um: note.stage_um,
                slice_spacing_um: depth.and_then(ImageJ::spacing_um),
            },
            channel_names: axes.map_or(Ok(Vec::new()), |axes| imagej::channel_names(tags, axes))?,
            // tifffile stores a movie of three or four frames as one colour image.
            samples_are_frames: shaped.is_some_and(|shaped| shaped.axes.as_deref() == Some("TYX")),
        };
        // ImageJ's and tifffile's colours are only a way of showing measured values.
        let is_data = imagej.is_some() || metadata.samples_are_frames;
        let look = if is_data { Look::default() } else { Look::of(tags)? };
        Ok(Self { path: path.to_owned(), file_length: tags.file.length, axes, metadata, look })
    }

    fn arrange(&self, pages: Vec<Result<Page, Cause>>) -> Result<(Vec<Page>, Axes), Cause> {
        let pages = without_previews(pages.into_iter().collect::<Result<_, _>>()?);
        let found = pages.len();
        match self.axes {
            Some(axes) if axes.pages() == found => Ok((pages, axes)),
            Some(axes) if found == 1 => {
                Ok((pages[0].with_followers(axes.pages(), self.file_length)?, axes))
            }
            Some(axes) if axes.pages() > found => {
                fail!(CutShort, "it announces {} images, but has {found}", axes.pages())
            }
            Some(axes) if axes.channels > 1 || axes.slices > 1 => {
                fail!(Ambiguous, "the file gives axes to {} of its {found} images", axes.pages())
            }
            // Pages that were appended one by one leave the first description as it was.
            _ => Ok((pages, Axes::time_lapse(found)?)),
        }
    }
}

impl Container for Single {
    fn stack(&self, _position: usize) -> Result<Box<dyn Stack>> {
        let (pages, axes) = self.arrange(read_pages(&self.path)?).at(&self.path)?;
        Ok(Box::new(TiffStack::new(pages, axes, self.metadata.clone())?))
    }

    fn picture(&self, position: usize) -> Result<Box<dyn Stack>> {
        Ok(self.look.apply(self.stack(position)?))
    }
}

/// Leaves out the pages marked as previews, and the levels of a pyramid under a single image.
fn without_previews(mut pages: Vec<Page>) -> Vec<Page> {
    if pages.iter().any(|page| !page.is_derived) {
        pages.retain(|page| !page.is_derived);
    }
    let halves = |pair: &[Page]| {
        let (full, half) = (pair[0].geometry, pair[1].geometry);
        let is_half = |full: usize, half: usize| half < full && full.abs_diff(2 * half) <= 1;
        is_half(full.rows, half.rows) && is_half(full.cols, half.cols)
    };
    if pages.windows(2).all(halves) {
        pages.truncate(1);
    }
    pages
}

/// The description in which tifffile records the shape of the array that it wrote.
#[derive(Deserialize)]
struct Shaped {
    shape: Vec<usize>,
    axes: Option<String>,
}

impl Shaped {
    fn axes(&self, tags: &Directory) -> Result<Option<Axes>, Cause> {
        let page = [tag::HEIGHT, tag::WIDTH, tag::SAMPLES].map(|tag| tags.integer(tag, 1));
        let page_axes = page.into_iter().flatten().filter(|&length| length > 1).count();
        let letters = self.axes.as_deref().unwrap_or("").chars().chain(std::iter::repeat('?'));
        let mut outer: Vec<_> = letters.zip(&self.shape).filter(|axis| *axis.1 > 1).collect();
        outer.truncate(outer.len().saturating_sub(page_axes));
        let is_known = |letter: char| "TCZ".contains(letter);
        match outer[..] {
            [] => return Ok(None),
            [(letter, &pages)] if !is_known(letter) => return Axes::time_lapse(pages).map(Some),
            _ if outer.iter().all(|axis| is_known(axis.0)) => {}
            _ => fail!(
                Ambiguous,
                "the file holds an array of shape {:?} and does not say which axis is time; \
                 save it with metadata={{'axes': 'TCYX'}} or the like",
                self.shape
            ),
        }
        let length = |letter| outer.iter().find(|axis| axis.0 == letter).map_or(1, |axis| *axis.1);
        let mut order: String = outer.iter().rev().map(|axis| axis.0).collect();
        order.extend("TCZ".chars().filter(|&letter| length(letter) == 1));
        Axes::new(length('T'), length('C'), length('Z'), &order).map(Some)
    }
}
