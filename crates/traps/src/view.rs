//! The reduced, upright image in which traps are found and followed.

use bactolens_core::{Plane, PlaneIndex, Stack, with_samples};
use bactolens_imaging::{Point, Shift, bin, gaussian_blur};
use ndarray::Array2;

use crate::Error;

/// Frames are binned until the pitch is less than twice this, which keeps walls and stops distinct.
const LEAST_PITCH: f32 = 20.0;

/// The plane to analyse: of a z-stack, the middle one.
pub(crate) fn focal_plane(stack: &dyn Stack, frame: usize, channel: usize) -> PlaneIndex {
    PlaneIndex { frame, channel, slice: stack.info().shape.slices / 2 }
}

/// How a raw frame is reduced: binned, transposed if its traps lie sideways, and lightly smoothed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View {
    pub sideways: bool,
    pub binning: usize,
    /// The distance between traps in the reduced image.
    pub pitch: f32,
}

impl View {
    pub fn new(raw_pitch: f32, sideways: bool) -> Self {
        let binning = ((raw_pitch / LEAST_PITCH) as usize).max(1);
        Self { sideways, binning, pitch: raw_pitch / binning as f32 }
    }

    pub fn reduce(&self, plane: &Plane, index: PlaneIndex) -> Result<Array2<f32>, Error> {
        let binned = with_samples!(plane, samples => bin(samples.view(), self.binning));
        if !binned.sum().is_finite() {
            return Err(Error::NotFinite { frame: index.frame, channel: index.channel });
        }
        let upright = if self.sideways { binned.t() } else { binned.view() };
        Ok(gaussian_blur(upright, (self.pitch / 30.0).clamp(0.5, 1.0)))
    }

    pub fn raw_shift(&self, shift: Shift) -> Shift {
        let Shift { rows, cols } = shift * self.binning as f64;
        if self.sideways { Shift { rows: cols, cols: rows } } else { Shift { rows, cols } }
    }

    pub fn raw_point(&self, point: Point) -> Point {
        let first = (self.binning - 1) as f64 / 2.0;
        Point { x: first, y: first } + self.raw_shift(Shift { rows: point.y, cols: point.x })
    }
}
