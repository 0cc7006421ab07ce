//! Micro-Manager's data sets, in which an index gives each image its place on the axes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bactolens_core::{Acquisition, Calibration, PlaneIndex, Stack};
use serde_json::Value;

use super::axes::Axes;
use super::directory::TiffFile;
use super::micro_manager::Note;
use super::{Metadata, TiffStack, page};
use crate::error::{At, Cause, Result};
use crate::format::{Container, complete_names};
use crate::page::{Geometry, Page};
use crate::units;

/// Where one image lies.
pub(super) struct Entry {
    pub file: Arc<Path>,
    pub place: Place,
}

pub(super) enum Place {
    /// The offset of its TIFF directory.
    Directory(u64),
    /// The offset of its pixels, and the offset and length of its note.
    Pixels { geometry: Geometry, offset: u64, note: [u64; 2] },
}

#[derive(Default)]
pub(super) struct Position {
    pub name: Option<String>,
    /// By the numbers that the index gives their frame, channel and slice.
    pub images: BTreeMap<[i64; 3], Entry>,
}

pub(super) struct Indexed {
    /// The file that was opened.
    pub path: PathBuf,
    /// What was planned when the acquisition began.
    pub summary: Value,
    /// By the channels' numbers.
    pub channel_names: Vec<String>,
    /// At least one, and none without an image.
    pub positions: Vec<Position>,
}

impl Entry {
    fn read(&self, file: &TiffFile, with_note: bool) -> Result<(Page, Option<Note>), Cause> {
        match self.place {
            Place::Directory(offset) => {
                let tags = file.directory(offset)?;
                Ok((
                    page::parse(&tags, &self.file)?,
                    with_note.then(|| Note::of(&tags)).transpose()?,
                ))
            }
            Place::Pixels { geometry, offset, note: [start, bytes] } => {
                let mut page = Page::strip(&self.file, geometry)?;
                (page.is_colour, page.big_endian) = (geometry.samples == 3, file.big_endian);
                page.locate(&[offset], &[], file.length)?;
                let note = with_note.then(|| file.bytes(start, bytes)).transpose()?;
                Ok((page, note.map(|text| Note::parse(&text))))
            }
        }
    }
}

impl Position {
    /// The numbers on each axis, without a last frame that the end of the run left incomplete.
    fn numbers(&self) -> [Vec<i64>; 3] {
        let distinct = |axis: usize| BTreeSet::from_iter(self.images.keys().map(|key| key[axis]));
        let [mut frames, channels, slices] = [0, 1, 2].map(|axis| Vec::from_iter(distinct(axis)));
        let in_last = self.images.keys().filter(|key| frames.last() == Some(&key[0])).count();
        if frames.len() > 1 && in_last < channels.len() * slices.len() {
            frames.pop();
        }
        [frames, channels, slices]
    }
}

impl Container for Indexed {
    fn positions(&self) -> usize {
        self.positions.len()
    }

    fn stack(&self, index: usize) -> Result<Box<dyn Stack>> {
        let position = &self.positions[index];
        let [frames, channels, slices] = position.numbers();
        let axes = Axes::new(frames.len(), channels.len(), slices.len(), "ZCT").at(&self.path)?;
        let (mut pages, mut notes, mut files) = (Vec::new(), Vec::new(), HashMap::new());
        for PlaneIndex { frame, channel, slice } in (0..axes.pages()).map(|at| axes.plane(at)) {
            let number = frames[0].saturating_add(frame as i64);
            let Some(entry) = position.images.get(&[number, channels[channel], slices[slice]])
            else {
                return Err(
                    super::no_image(index, PlaneIndex { frame, channel, slice }).at(&self.path)
                );
            };
            if !files.contains_key(&entry.file) {
                files.insert(&entry.file, TiffFile::open(&entry.file).at(&entry.file)?);
            }
            let is_first = channel + slice == 0;
            let (page, note) = entry.read(&files[&entry.file], is_first).at(&entry.file)?;
            pages.push(page);
            notes.extend(note);
        }

        let planned = |keys: &[&str]| keys.iter().find_map(|key| self.summary[key].as_f64());
        let frame_times_s = units::frame_times(notes.iter().map(|note| note.time_s), frames.len());
        let interval_s = planned(&["Interval_ms", "WaitInterval"]).map(|ms| ms / 1e3);
        let name = |&number: &i64| self.channel_names.get(usize::try_from(number).ok()?).cloned();
        let metadata = Metadata {
            name: position.name.clone().or(notes[0].position.take()),
            calibration: Calibration {
                pixel_size_um: notes[0].pixel_size_um,
                frame_interval_s: units::frame_interval_s(interval_s, &frame_times_s),
            },
            acquisition: Acquisition {
                frame_times_s,
                stage_um: notes[0].stage_um,
                slice_spacing_um: planned(&["z-step_um"]).map(f64::abs).and_then(units::positive),
            },
            channel_names: complete_names(channels.iter().map(name).collect()),
            samples_are_frames: false,
        };
        Ok(Box::new(TiffStack::new(pages, axes, metadata)?))
    }

    fn files(&self, position: usize) -> Vec<PathBuf> {
        let files = self.positions[position].images.values().map(|entry| &*entry.file);
        BTreeSet::from_iter(files).into_iter().map(PathBuf::from).collect()
    }
}

/// The TIFF files beside `path` whose names begin as its own does, up to the end of `mark`.
pub(super) fn set_of(path: &Path, mark: &str) -> Result<Vec<PathBuf>> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some(at) = name.rfind(mark) else { return Ok(vec![path.to_owned()]) };
    let mut files = Vec::new();
    for entry in path.with_file_name(".").read_dir().at(path)? {
        let other = entry.at(path)?.file_name();
        if other.to_string_lossy().starts_with(&name[..at + mark.len()])
            && crate::format::extension(other.as_ref()) == "tif"
        {
            files.push(path.with_file_name(other));
        }
    }
    files.sort();
    Ok(files)
}
