//! An ENVI cube as a stack with one channel per band.

use std::path::{Path, PathBuf};

use bactolens_core::{
    Calibration, CubeInfo, Plane, PlaneIndex, Region, Shape, Stack, StackInfo, with_sample_type,
};
use bytemuck::Pod;
use ndarray::Array2;

use super::{DataType, Envi};
use crate::error::Result;
use crate::format::Container;

/// A cube that has been found to be whole.
pub(crate) struct EnviFile(PathBuf);

impl EnviFile {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Envi::open(path).map(|_| Self(path.to_owned()))
    }
}

struct Bands {
    cube: Envi,
    info: StackInfo,
}

impl Container for EnviFile {
    fn stack(&self, _position: usize) -> Result<Box<dyn Stack>> {
        let cube = Envi::open(&self.0)?;
        let CubeInfo { rows, cols, bands, ref wavelengths_nm, .. } = cube.header.info;
        let info = StackInfo {
            name: None,
            shape: Shape { frames: 1, channels: bands, slices: 1, rows, cols },
            sample_type: cube.header.data_type.in_planes(),
            calibration: Calibration::default(),
            channel_names: wavelengths_nm.iter().flatten().map(|nm| format!("{nm} nm")).collect(),
        };
        Ok(Box::new(Bands { cube, info }))
    }
}

impl Bands {
    fn cut<T: Pod>(&self, band: usize, Region { top, left, rows, cols }: Region) -> Array2<T> {
        let samples =
            (top..top + rows).flat_map(|row| self.cube.samples(row, band, left..left + cols));
        Array2::from_shape_vec((rows, cols), samples.collect()).expect("one sample per pixel")
    }
}

impl Stack for Bands {
    fn info(&self) -> &StackInfo {
        &self.info
    }

    fn region(&self, index: PlaneIndex, region: Region) -> bactolens_core::Result<Plane> {
        self.info.shape.check(index, region)?;
        let band = index.channel;
        Ok(match self.cube.header.data_type {
            DataType::Plain(own) => with_sample_type!(own, T => self.cut::<T>(band, region).into()),
            DataType::I64 => self.cut::<i64>(band, region).mapv(|sample| sample as f64).into(),
            DataType::U64 => self.cut::<u64>(band, region).mapv(|sample| sample as f64).into(),
        })
    }
}
