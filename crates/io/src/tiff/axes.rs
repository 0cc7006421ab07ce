//! The order in which pages run through time, channels and z.

use bactolens_core::PlaneIndex;

use crate::error::{Cause, fail};
use crate::limits;

/// The lengths of the axes, counted in pages, and their order.
#[derive(Clone, Copy)]
pub(super) struct Axes {
    pub frames: usize,
    pub channels: usize,
    pub slices: usize,
    /// How many pages apart two neighbours are in time, channel and z.
    strides: [usize; 3],
}

impl Axes {
    /// `order` holds each of the letters T, C and Z once, the axis that changes fastest first.
    pub fn new(frames: usize, channels: usize, slices: usize, order: &str) -> Result<Self, Cause> {
        let lengths = [frames, channels, slices];
        limits::count_planes(&lengths)?;
        let mut strides = [0; 3];
        let mut stride = 1_usize;
        for axis in order.chars().filter_map(|letter| "TCZ".find(letter)).take(3) {
            strides[axis] = stride;
            stride = stride.saturating_mul(lengths[axis]);
        }
        if strides.contains(&0) {
            fail!(Damaged, "the axis order {order:?} does not have T, C and Z once each");
        }
        Ok(Self { frames, channels, slices, strides })
    }

    pub fn time_lapse(frames: usize) -> Result<Self, Cause> {
        Self::new(frames, 1, 1, "TCZ")
    }

    pub fn pages(self) -> usize {
        self.frames * self.channels * self.slices
    }

    pub fn contains(self, index: PlaneIndex) -> bool {
        index.frame < self.frames && index.channel < self.channels && index.slice < self.slices
    }

    pub fn page(self, index: PlaneIndex) -> usize {
        let [frame, channel, slice] = self.strides;
        index.frame * frame + index.channel * channel + index.slice * slice
    }

    pub fn plane(self, page: usize) -> PlaneIndex {
        let [frame, channel, slice] = self.strides;
        PlaneIndex {
            frame: page / frame % self.frames,
            channel: page / channel % self.channels,
            slice: page / slice % self.slices,
        }
    }
}
