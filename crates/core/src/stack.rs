//! Stacks of planes that are read on demand, and the sources that hold them.

use serde::{Deserialize, Serialize};

use crate::{Plane, Region, Result, SampleType};

/// The physical scale of a stack. What the file does not state is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// The side of one pixel in micrometres.
    pub pixel_size_um: Option<f64>,
    /// The time from one frame to the next in seconds.
    pub frame_interval_s: Option<f64>,
}

impl Calibration {
    /// This calibration, with its unknown values taken from `other`.
    pub fn or(self, other: Self) -> Self {
        Self {
            pixel_size_um: self.pixel_size_um.or(other.pixel_size_um),
            frame_interval_s: self.frame_interval_s.or(other.frame_interval_s),
        }
    }
}

/// When and where a stack's planes were taken. What the file does not state is empty or `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Acquisition {
    /// The seconds from the start of the experiment to each frame, or none at all.
    pub frame_times_s: Vec<f64>,
    /// The stage's x and y in micrometres, on the microscope's own axes.
    pub stage_um: Option<[f64; 2]>,
    /// The distance from one focal plane to the next in micrometres.
    pub slice_spacing_um: Option<f64>,
}

/// The length of each axis of a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// Time points.
    pub frames: usize,
    /// Channels; a colour photo has three.
    pub channels: usize,
    /// Focal planes.
    pub slices: usize,
    /// The height in pixels.
    pub rows: usize,
    /// The width in pixels.
    pub cols: usize,
}

impl Shape {
    /// The lengths in the order time, channel, z, row, column.
    pub fn to_array(self) -> [usize; 5] {
        [self.frames, self.channels, self.slices, self.rows, self.cols]
    }

    /// Every plane's index, with z changing fastest and time slowest.
    pub fn planes(self) -> impl Iterator<Item = PlaneIndex> {
        (0..self.frames).flat_map(move |frame| {
            (0..self.channels).flat_map(move |channel| {
                (0..self.slices).map(move |slice| PlaneIndex { frame, channel, slice })
            })
        })
    }

    /// Checks that a stack of this shape has this plane, and the plane this region.
    pub fn check(self, index: PlaneIndex, region: Region) -> Result<(), StackError> {
        if index.frame >= self.frames
            || index.channel >= self.channels
            || index.slice >= self.slices
        {
            Err(StackError::NoSuchPlane { index, shape: self })
        } else if !region.fits(self.rows, self.cols) {
            Err(StackError::RegionOutside { region, shape: self })
        } else {
            Ok(())
        }
    }
}

/// Which plane of a stack, counting from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PlaneIndex {
    /// The time point.
    pub frame: usize,
    /// The channel.
    pub channel: usize,
    /// The focal plane.
    pub slice: usize,
}

impl PlaneIndex {
    /// The first focal plane of a frame and channel.
    pub fn new(frame: usize, channel: usize) -> Self {
        Self { frame, channel, slice: 0 }
    }
}

/// All that is known of a stack without reading its pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StackInfo {
    /// What the file calls this stack, if anything.
    pub name: Option<String>,
    /// The length of each axis.
    pub shape: Shape,
    /// The type of every plane's samples.
    pub sample_type: SampleType,
    /// The physical scale.
    pub calibration: Calibration,
    /// One name per channel, or none at all if the file names no channel.
    pub channel_names: Vec<String>,
}

/// The images of one stage position, read a plane at a time from any thread.
pub trait Stack: Send + Sync {
    /// Shape, sample type and calibration.
    fn info(&self) -> &StackInfo;

    /// One region of one plane, in the sample type that [`info`](Self::info) states.
    fn region(&self, index: PlaneIndex, region: Region) -> Result<Plane>;

    /// One whole plane.
    fn plane(&self, index: PlaneIndex) -> Result<Plane> {
        let Shape { rows, cols, .. } = self.info().shape;
        self.region(index, Region::whole(rows, cols))
    }

    /// Every channel of one frame and focal plane. A photo is decoded once for all its colours.
    fn channels(&self, frame: usize, slice: usize) -> Result<Vec<Plane>> {
        let channels = 0..self.info().shape.channels;
        channels.map(|channel| self.plane(PlaneIndex { frame, channel, slice })).collect()
    }

    /// The frames' times, the stage position and the z step.
    fn acquisition(&self) -> Acquisition {
        Acquisition::default()
    }
}

/// A file, a folder or a simulator that holds one [`Stack`] per stage position.
pub trait Source: Send + Sync {
    /// The number of positions.
    fn positions(&self) -> usize;

    /// Opens one position, counting from 0. A damaged position fails alone.
    fn position(&self, index: usize) -> Result<Box<dyn Stack + '_>>;
}

/// A request for something that a stack or source does not have.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum StackError {
    #[error("there is no position {index}: the source has {positions}")]
    NoSuchPosition { index: usize, positions: usize },
    #[error(
        "there is no frame {}, channel {}, slice {}: the stack has {} frames, {} channels and {} slices",
        index.frame, index.channel, index.slice, shape.frames, shape.channels, shape.slices
    )]
    NoSuchPlane { index: PlaneIndex, shape: Shape },
    #[error(
        "{} rows by {} columns from row {}, column {} reach outside a plane of {} by {}",
        region.rows, region.cols, region.top, region.left, shape.rows, shape.cols
    )]
    RegionOutside { region: Region, shape: Shape },
}
