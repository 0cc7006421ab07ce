//! A grey or colour photo, in its stored sample type.

use std::ops::Range;

use bactolens_core::{Photo, Plane, Region, Sample, SampleType, with_samples};
use bactolens_imaging::bin;
use ndarray::{Array2, Axis, Zip, s};
use rayon::prelude::*;

use crate::MorphologyError;

/// The weights of red, green and blue in grey, as in JPEG (ITU-R BT.601).
const LUMA: [f32; 3] = [0.299, 0.587, 0.114];

/// A view of a grey or colour photo, whose brightness it gives from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub struct PhotoView<'a> {
    planes: &'a [Plane],
    white: f32,
}

impl<'a> PhotoView<'a> {
    /// From one plane, or from red, green and blue. [`Photo::white`] tells their full scale.
    pub fn new(planes: &'a [Plane]) -> Result<Self, MorphologyError> {
        if ![1, 3].contains(&planes.len()) {
            return Err(MorphologyError::Channels(planes.len()));
        }
        let size = planes[0].dim();
        if size.0 * size.1 == 0 || planes.iter().any(|plane| plane.dim() != size) {
            return Err(MorphologyError::Sizes(planes.iter().map(Plane::dim).collect()));
        }
        Ok(Self { planes, white: Photo::white(planes) })
    }

    /// The number of rows and of columns.
    pub fn dim(&self) -> (usize, usize) {
        self.planes[0].dim()
    }

    /// Each channel of a window, with blocks of `factor` pixels a side averaged.
    pub(crate) fn binned(&self, window: Region, factor: usize) -> Vec<Array2<f32>> {
        const ROWS_PER_TASK: usize = 16;
        let shrink = |plane: &Plane| {
            let mut small = Array2::zeros((window.rows / factor, window.cols / factor));
            let bands = small.axis_chunks_iter_mut(Axis(0), ROWS_PER_TASK).into_par_iter();
            bands.enumerate().for_each(|(index, mut band)| {
                let top = window.top + index * ROWS_PER_TASK * factor;
                let from = Region { top, rows: band.nrows() * factor, ..window };
                let means = with_samples!(plane, samples => bin(from.of(samples.view()), factor));
                band.zip_mut_with(&means, |to, &mean| *to = finite(mean) / self.white);
            });
            small
        };
        self.planes.iter().map(shrink).collect()
    }

    /// Adds the grey values of part of a row to `grey`, which is as long.
    #[inline(always)]
    pub(crate) fn add_grey(&self, row: usize, cols: Range<usize>, grey: &mut [f32]) {
        let weights = if self.planes.len() == 3 { LUMA } else { [1.0; 3] };
        for (plane, weight) in self.planes.iter().zip(weights) {
            let weight = weight / self.white;
            with_samples!(plane, samples => {
                let line = samples.row(row);
                if let Some(line) = line.as_slice() {
                    for (sum, &sample) in grey.iter_mut().zip(&line[cols.clone()]) {
                        *sum += weight * value(sample);
                    }
                } else {
                    let line = Zip::from(&mut *grey).and(line.slice(s![cols.clone()]));
                    line.for_each(|sum, &sample| *sum += weight * value(sample));
                }
            });
        }
    }
}

/// NaN and infinity count as black.
#[inline(always)]
fn finite(value: f32) -> f32 {
    if value.is_finite() { value } else { 0.0 }
}

#[inline(always)]
fn value<T: Sample>(sample: T) -> f32 {
    match T::TYPE {
        SampleType::F32 | SampleType::F64 => finite(sample.to_f32()),
        _ => sample.to_f32(),
    }
}
