//! Hyperspectral cubes that are read on demand.

use ndarray::Array3;

use crate::Sample;

/// All that is known of a cube without reading its samples.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CubeInfo {
    /// What the file says of itself.
    pub description: Option<String>,
    /// The lines of the scan.
    pub rows: usize,
    /// The pixels of one line.
    pub cols: usize,
    /// The number of bands.
    pub bands: usize,
    /// Each band's centre in nm, in the stored order.
    pub wavelengths_nm: Option<Vec<f64>>,
    /// The bands that the camera marks as useless.
    pub bad_bands: Vec<usize>,
    /// The value that stands for a reflectance of 1, in a cube that says it is calibrated.
    pub reflectance_scale: Option<f64>,
    /// The exposure of one line, in the camera's own unit.
    pub exposure: Option<f64>,
}

/// A spectrum at every pixel, read one band of one row at a time, from any thread.
///
/// A sample that is marked as missing reads as NaN.
///
/// # Panics
/// Reading a row, band or column that the cube lacks may panic.
pub trait Cube: Send + Sync {
    /// Size and wavelengths.
    fn info(&self) -> &CubeInfo;

    /// Fills `values` with the samples of every column.
    fn read(&self, row: usize, band: usize, values: &mut [f32]);

    /// Fills `values` with the samples of these columns.
    fn pick(&self, row: usize, band: usize, cols: &[usize], values: &mut [f32]);
}

/// A cube that is held in memory.
#[derive(Clone, Debug)]
pub struct MemoryCube<T> {
    samples: Array3<T>,
    info: CubeInfo,
}

impl<T: Sample> MemoryCube<T> {
    /// Wraps samples (row, band, column), which is the order in which a line camera makes them.
    pub fn new(samples: Array3<T>, wavelengths_nm: Option<Vec<f64>>) -> Self {
        let (rows, bands, cols) = samples.dim();
        let samples = if samples.is_standard_layout() {
            samples
        } else {
            samples.as_standard_layout().into_owned()
        };
        Self {
            samples,
            info: CubeInfo { rows, cols, bands, wavelengths_nm, ..CubeInfo::default() },
        }
    }

    /// The samples (row, band, column).
    pub fn samples(&self) -> &Array3<T> {
        &self.samples
    }

    fn line(&self, row: usize, band: usize) -> &[T] {
        let CubeInfo { cols, bands, .. } = self.info;
        &self.samples.as_slice().unwrap_or_default()[(row * bands + band) * cols..][..cols]
    }
}

impl<T: Sample> Cube for MemoryCube<T> {
    fn info(&self) -> &CubeInfo {
        &self.info
    }

    fn read(&self, row: usize, band: usize, values: &mut [f32]) {
        values.iter_mut().zip(self.line(row, band)).for_each(|(value, own)| *value = own.to_f32());
    }

    fn pick(&self, row: usize, band: usize, cols: &[usize], values: &mut [f32]) {
        let line = self.line(row, band);
        values.iter_mut().zip(cols).for_each(|(value, &col)| *value = line[col].to_f32());
    }
}
