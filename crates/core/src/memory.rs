//! A stack held in memory.

use ndarray::{Array5, ArrayView5, s};

use crate::{Calibration, Plane, PlaneIndex, Region, Result, Sample, Shape, Stack, StackInfo};

/// An array (time, channel, z, row, column) as a [`Stack`].
#[derive(Clone, Debug, PartialEq)]
pub struct MemoryStack<T> {
    info: StackInfo,
    samples: Array5<T>,
}

impl<T: Sample> MemoryStack<T> {
    /// An unnamed, uncalibrated stack.
    pub fn new(samples: Array5<T>) -> Self {
        let (frames, channels, slices, rows, cols) = samples.dim();
        let info = StackInfo {
            name: None,
            shape: Shape { frames, channels, slices, rows, cols },
            sample_type: T::TYPE,
            calibration: Calibration::default(),
            channel_names: Vec::new(),
        };
        Self { info, samples }
    }

    /// Sets the physical scale.
    pub fn with_calibration(mut self, calibration: Calibration) -> Self {
        self.info.calibration = calibration;
        self
    }

    /// Names the channels, in order.
    pub fn with_channel_names(mut self, names: Vec<String>) -> Self {
        self.info.channel_names = names;
        self
    }

    /// The samples (time, channel, z, row, column).
    pub fn samples(&self) -> ArrayView5<'_, T> {
        self.samples.view()
    }
}

impl<T: Sample> Stack for MemoryStack<T> {
    fn info(&self) -> &StackInfo {
        &self.info
    }

    fn region(&self, index: PlaneIndex, region: Region) -> Result<Plane> {
        self.info.shape.check(index, region)?;
        let plane = self.samples.slice(s![index.frame, index.channel, index.slice, .., ..]);
        Ok(region.of(plane).to_owned().into())
    }
}
