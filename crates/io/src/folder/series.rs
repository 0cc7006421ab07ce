//! One position assembled from several files.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use bactolens_core::{
    Acquisition, Calibration, Plane, PlaneIndex, Region, Shape, Stack, StackInfo,
};
use rayon::prelude::*;

use super::group::{Channel, Member};
use super::natural_key;
use crate::error::{Cause, Result};
use crate::format::{self, complete_names};
use crate::units;

/// Files of one shape on a full grid of frame, channel and slice.
pub(super) struct Series {
    info: StackInfo,
    acquisition: Acquisition,
    /// The shape of each file.
    part: Shape,
    /// With z changing fastest and time slowest.
    files: Vec<Box<dyn Stack>>,
}

/// The distinct values that the names give each axis, in order.
struct Grid {
    frames: Vec<u64>,
    channels: Vec<Channel>,
    slices: Vec<u64>,
}

impl Series {
    /// Checks the names, then the header of every file.
    pub fn open(members: &[Member]) -> Result<Self> {
        let grid = Grid::of(members);
        let members = grid.arrange(members)?;
        let files: Vec<_> = members.par_iter().map(|member| open_part(&member.path)).collect();
        let files = files.into_iter().collect::<Result<Vec<_>>>()?;
        check_alike(&members, &files)?;

        let first = files[0].info();
        let part = first.shape;
        let shape = Shape {
            frames: part.frames * grid.frames.len(),
            channels: part.channels * grid.channels.len(),
            slices: part.slices * grid.slices.len(),
            ..part
        };
        let stated = files.iter().map(|file| file.info().calibration);
        let mut calibration = stated.fold(Calibration::default(), Calibration::or);
        // Numbers in steps of 5 may be every fifth frame of the stated interval, or minutes.
        if grid.step() > 1 {
            calibration.frame_interval_s = None;
        }
        let firsts = files.iter().step_by(grid.channels.len() * grid.slices.len());
        let times = firsts.flat_map(|file| file.acquisition().frame_times_s).map(Some);
        let frame_times_s = units::frame_times(times, shape.frames);
        calibration.frame_interval_s =
            calibration.frame_interval_s.or(units::frame_interval_s(None, &frame_times_s));
        let acquisition = Acquisition { frame_times_s, ..files[0].acquisition() };
        let per_channel = grid.channels.iter().zip(files.iter().step_by(grid.slices.len()));
        let names = per_channel.flat_map(|(channel, file)| {
            (0..part.channels).map(|index| {
                let inner = file.info().channel_names.get(index).cloned();
                match (channel.name.clone(), inner) {
                    (Some(outer), Some(inner)) if part.channels > 1 && grid.channels.len() > 1 => {
                        Some(format!("{outer} {inner}"))
                    }
                    (outer, inner) => outer.filter(|_| part.channels == 1).or(inner),
                }
            })
        });
        let info = StackInfo {
            name: members[0].path.file_stem().map(|stem| stem.to_string_lossy().into_owned()),
            shape,
            sample_type: first.sample_type,
            calibration,
            channel_names: complete_names(names.collect()),
        };
        Ok(Self { info, acquisition, part, files })
    }
}

fn open_part(path: &Path) -> Result<Box<dyn Stack>> {
    let container = format::open(path)?;
    match container.positions() {
        1 => container.stack(0),
        count => {
            let text = format!("the file is named as part of one position, but holds {count}");
            Err(Cause::Mismatch(text).at(path))
        }
    }
}

/// Names a file whose shape or type is not that of most files.
fn check_alike(members: &[&Member], files: &[Box<dyn Stack>]) -> Result<()> {
    let kind = |&index: &usize| {
        let info = files[index].info();
        let Shape { frames, channels, slices, rows, cols } = info.shape;
        let planes = match frames * channels * slices {
            1 => String::new(),
            _ => format!(" in {frames} frames, {channels} channels and {slices} slices"),
        };
        format!("{rows} rows by {cols} columns of {}{planes}", info.sample_type)
    };
    let mut kinds = super::group::gather(0..files.len(), kind);
    kinds.sort_by_key(|same| std::cmp::Reverse(same.len()));
    let [usual, odd, ..] = &kinds[..] else { return Ok(()) };
    let text = format!(
        "the frames of a position must agree in size and type: this file has {}, but {} has {}",
        kind(&odd[0]),
        members[usual[0]].path.display(),
        kind(&usual[0])
    );
    Err(Cause::Mismatch(text).at(&members[odd[0]].path))
}

/// The smallest difference between sorted numbers.
pub(super) fn step(numbers: &[u64]) -> u64 {
    numbers.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or(1)
}

impl Grid {
    fn of(members: &[Member]) -> Self {
        let distinct = |of: fn(&Member) -> u64| {
            members.iter().map(of).collect::<BTreeSet<_>>().into_iter().collect()
        };
        let mut channels: Vec<_> = members.iter().map(|member| member.channel.clone()).collect();
        channels.sort_by_cached_key(Channel::order);
        channels.dedup_by_key(|channel| channel.order());
        Self { frames: distinct(|m| m.frame), channels, slices: distinct(|m| m.slice) }
    }

    fn step(&self) -> u64 {
        step(&self.frames)
    }

    /// The members in the order of the planes, if each place on the grid has exactly one.
    fn arrange<'a>(&self, members: &'a [Member]) -> Result<Vec<&'a Member>> {
        let mut places = HashMap::new();
        for member in members {
            let place = (member.frame, member.channel.order(), member.slice);
            if let Some(other) = places.insert(place, member) {
                let other = other.path.display();
                let text = format!("its name gives it the same frame and channel as {other}");
                return Err(Cause::Ambiguous(text).at(&member.path));
            }
        }
        let missing = |text: String, is_near: &dyn Fn(&Member) -> bool| {
            let near = members.iter().find(|member| is_near(member)).unwrap_or(&members[0]);
            Cause::Missing(text).at(&near.path)
        };
        let step = self.step();
        if let Some(&[before, after]) = self.frames.windows(2).find(|p| p[1] - p[0] != step) {
            let text = format!(
                "there is a gap in the frame numbers: frame {} is missing between {before} (this \
                 file) and {after}",
                before + step
            );
            return Err(missing(text, &|member| member.frame == before));
        }
        let mut arranged = Vec::with_capacity(members.len());
        for &frame in &self.frames {
            for channel in &self.channels {
                for &slice in &self.slices {
                    arranged.push(*places.get(&(frame, channel.order(), slice)).ok_or_else(
                        || {
                            let text = self.describe_missing(frame, channel, slice);
                            missing(text, &|member| member.frame == frame)
                        },
                    )?);
                }
            }
        }
        Ok(arranged)
    }

    fn describe_missing(&self, frame: u64, channel: &Channel, slice: u64) -> String {
        let numbers = channel.numbers.iter().map(u64::to_string);
        let label: Vec<_> = numbers.chain(channel.name.clone()).collect();
        let parts = [
            (self.frames.len() > 1).then(|| format!("frame {frame}")),
            (self.channels.len() > 1).then(|| format!("channel {}", label.join(" "))),
            (self.slices.len() > 1).then(|| format!("slice {slice}")),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        format!("the file that goes with this one for {} is missing", parts.join(", "))
    }
}

impl Channel {
    /// Channels go by number, then by name in any letter case.
    fn order(&self) -> (Vec<u64>, Vec<(usize, String)>) {
        (self.numbers.clone(), natural_key(Path::new(self.name.as_deref().unwrap_or(""))))
    }
}

impl Series {
    /// The file that holds a plane, and the plane's index in it.
    fn find(&self, PlaneIndex { frame, channel, slice }: PlaneIndex) -> (&dyn Stack, PlaneIndex) {
        let (whole, part) = (self.info.shape, self.part);
        let file = frame / part.frames * (whole.channels / part.channels) + channel / part.channels;
        let file = file * (whole.slices / part.slices) + slice / part.slices;
        let inner = PlaneIndex {
            frame: frame % part.frames,
            channel: channel % part.channels,
            slice: slice % part.slices,
        };
        (&*self.files[file], inner)
    }
}

impl Stack for Series {
    fn info(&self) -> &StackInfo {
        &self.info
    }

    fn region(&self, index: PlaneIndex, region: Region) -> bactolens_core::Result<Plane> {
        self.info.shape.check(index, region)?;
        let (file, inner) = self.find(index);
        file.region(inner, region)
    }

    fn channels(&self, frame: usize, slice: usize) -> bactolens_core::Result<Vec<Plane>> {
        let mut planes = Vec::new();
        for channel in (0..self.info.shape.channels).step_by(self.part.channels) {
            let index = PlaneIndex { frame, channel, slice };
            self.info.shape.check(index, Region::whole(0, 0))?;
            let (file, inner) = self.find(index);
            planes.extend(file.channels(inner.frame, inner.slice)?);
        }
        Ok(planes)
    }

    fn acquisition(&self) -> Acquisition {
        self.acquisition.clone()
    }
}
