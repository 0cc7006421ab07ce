//! Flat-field correction: (counts − dark) / (white − dark), for each column and band.

use std::ops::Range;

use bactolens_core::{Cube, CubeInfo};
use bactolens_imaging::profile::quantile;
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use crate::{SpectralError, spread};

/// Where the white reference comes from.
#[derive(Clone)]
pub enum White<'a> {
    /// A scan of its own, of any number of lines.
    Scan(&'a dyn Cube),
    /// These rows of the cube, which show a white bar across every column.
    Bar(Range<usize>),
}

/// A cube with what turns it into reflectance. As a [`Cube`] it gives that reflectance: 0 where
/// white is no brighter than dark.
pub struct Reflectance<'a> {
    pub(crate) cube: &'a dyn Cube,
    /// (band, column)
    pub(crate) dark: Array2<f32>,
    /// White less dark (band, column); 0 where that is not a positive number.
    pub(crate) span: Array2<f32>,
    pub(crate) notes: Vec<String>,
    /// The same by band and column, as the dark counts and what the rest is multiplied by.
    cells: Vec<[f32; 2]>,
    info: CubeInfo,
}

impl<'a> Reflectance<'a> {
    /// From references with the cube's columns and bands, each averaged over its lines. Leave out
    /// `dark` only if the camera has subtracted it.
    pub fn new(
        cube: &'a dyn Cube,
        white: White<'_>,
        dark: Option<&dyn Cube>,
    ) -> Result<Self, SpectralError> {
        let info = checked(cube)?;
        let whole = |which, reference: &dyn Cube| {
            check_fits(which, checked(reference)?, info)?;
            Ok(profile(reference, 0..reference.info().rows))
        };
        let (bright, exposure) = match white {
            White::Scan(scan) => (whole("white", scan)?, scan.info().exposure),
            White::Bar(rows) if rows.is_empty() || rows.end > info.rows => {
                let (first, last) = (rows.start, rows.end.saturating_sub(1));
                return Err(SpectralError::BarRows { first, last, rows: info.rows });
            }
            White::Bar(rows) => (profile(cube, rows), None),
        };
        let dark = dark.map_or(Ok(Array2::zeros(bright.dim())), |dark| whole("dark", dark))?;
        let [white_mean, dark_mean] = [&bright, &dark].map(|profile| {
            profile.iter().filter(|value| value.is_finite()).sum::<f32>() / profile.len() as f32
        });
        if white_mean <= dark_mean {
            return Err(SpectralError::NoLight { white: white_mean, dark: dark_mean });
        }

        let mut notes = Vec::new();
        let top = bright.fold(0.0, |a: f32, &b| a.max(b));
        let clipped = bright.iter().filter(|&&value| value == top).count();
        if is_ceiling(top) && 100 * clipped > bright.len() {
            notes.push(format!(
                "The white reference is saturated at {top} in {}% of its values, where \
                 reflectance comes out too high.",
                100 * clipped / bright.len()
            ));
        }
        let mut span = bright - &dark;
        if let Some((own, white)) = info.exposure.zip(exposure).filter(|(own, white)| own != white)
        {
            span *= (own / white) as f32;
            notes.push(format!(
                "The white reference's exposure, {white}, was scaled to the cube's, {own}."
            ));
        }
        Self::of(cube, dark, span, notes).plausible()
    }

    /// For a cube that holds reflectance already, times `scale` or else its header's factor. Fails
    /// if the values are too large for that.
    pub fn calibrated(cube: &'a dyn Cube, scale: Option<f64>) -> Result<Self, SpectralError> {
        /// Glare may exceed 1, but is not a tenth of a scan.
        const MOST: f32 = 1.5;
        let info = checked(cube)?;
        let scale = scale.or(info.reflectance_scale).unwrap_or(1.0) as f32;
        let high = quantile(probe(cube), 0.9);
        if high > MOST * scale {
            return Err(SpectralError::RawCounts { high, most: MOST * scale });
        }
        // Where other programs divided by zero, a cell is not a number in any row.
        let (mut span, mut line) = (Array2::zeros((info.bands, info.cols)), vec![0.0; info.cols]);
        for (band, mut span) in span.rows_mut().into_iter().enumerate() {
            for row in spread(info.rows, 9) {
                cube.read(row, band, &mut line);
                let cells = span.iter_mut().zip(&line).filter(|(_, value)| value.is_finite());
                cells.for_each(|(span, _)| *span = scale);
            }
        }
        Self::of(cube, Array2::zeros(span.dim()), span, Vec::new()).plausible()
    }

    /// The rows of a white bar: a band of three rows or more that is bright in every column, has
    /// the same brightness throughout, and is far brighter than most of the scan.
    pub fn find_bar(cube: &dyn Cube, dark: &dyn Cube) -> Option<Range<usize>> {
        let info = checked(cube).ok()?;
        check_fits("dark", checked(dark).ok()?, info).ok()?;
        let brightness = |cube: &dyn Cube, row: usize| {
            let (mut sums, mut line) = (vec![0.0; info.cols], vec![0.0; info.cols]);
            for band in spread(info.bands, 8) {
                cube.read(row, band, &mut line);
                sums.iter_mut().zip(&line).for_each(|(sum, value)| *sum += value.max(0.0));
            }
            sums
        };
        let black = brightness(dark, 0);
        let rows: Vec<Vec<f32>> = (0..info.rows).map(|row| brightness(cube, row)).collect();
        let light =
            |row: &[f32], share| quantile(row.iter().zip(&black).map(|(a, b)| a - b), share);
        // The dim end of a row, since glare and the rim light only a part of one.
        let levels: Vec<f32> = rows.iter().map(|row| light(row, 0.05)).collect();
        let top = levels.iter().fold(0.0, |a: f32, &b| a.max(b));
        let usual = quantile(rows.iter().map(|row| light(row, 0.5)), 0.5);
        let peak = levels.iter().position(|&level| level == top)?;
        let is_level = |level: &&f32| **level > 0.97 * top;
        let bar = peak - levels[..peak].iter().rev().take_while(is_level).count()
            ..peak + levels[peak..].iter().take_while(is_level).count();
        (bar.len() >= 3 && light(&rows[peak], 0.5) > 2.0 * usual && top > usual).then_some(bar)
    }

    fn of(
        cube: &'a dyn Cube,
        mut dark: Array2<f32>,
        mut span: Array2<f32>,
        notes: Vec<String>,
    ) -> Self {
        span.mapv_inplace(|span| if span.is_normal() { span.max(0.0) } else { 0.0 });
        dark.mapv_inplace(|dark| if dark.is_finite() { dark } else { 0.0 });
        let is_bad = |band: &usize| {
            let dead = span.row(*band).iter().filter(|&&span| span == 0.0).count();
            cube.info().bad_bands.contains(band) || dead == span.ncols()
        };
        let bad_bands = (0..span.nrows()).filter(is_bad).collect();
        let info = CubeInfo {
            bad_bands,
            reflectance_scale: Some(1.0),
            exposure: None,
            ..cube.info().clone()
        };
        let cell =
            |(&dark, &span): (&f32, &f32)| [dark, if span > 0.0 { span.recip() } else { 0.0 }];
        let cells = dark.iter().zip(&span).map(cell).collect();
        Self { cube, dark, span, notes, cells, info }
    }

    fn plausible(self) -> Result<Self, SpectralError> {
        let values = probe(&self);
        let [usual, high] = [0.5, 0.9].map(|share| quantile(values.iter().copied(), share));
        if usual > 1.5 || high < 0.003 { Err(SpectralError::Implausible(usual)) } else { Ok(self) }
    }

    /// Turns the counts of these columns into reflectance.
    #[inline(always)]
    pub(crate) fn correct(
        &self,
        band: usize,
        cols: impl Iterator<Item = usize>,
        values: &mut [f32],
    ) {
        let cells = &self.cells[band * self.info.cols..][..self.info.cols];
        for (value, col) in values.iter_mut().zip(cols) {
            let [dark, gain] = cells[col];
            *value = (*value - dark) * gain;
        }
    }
}

impl Cube for Reflectance<'_> {
    fn info(&self) -> &CubeInfo {
        &self.info
    }

    fn read(&self, row: usize, band: usize, values: &mut [f32]) {
        self.cube.read(row, band, values);
        self.correct(band, 0..self.info.cols, values);
    }

    fn pick(&self, row: usize, band: usize, cols: &[usize], values: &mut [f32]) {
        self.cube.pick(row, band, cols, values);
        self.correct(band, cols.iter().copied(), values);
    }
}

/// Whether a value is the highest that a sensor of 8 to 16 bits gives, or a hair below that.
pub(crate) fn is_ceiling(value: f32) -> bool {
    (8..=16)
        .map(|bits| (1 << bits) as f32)
        .any(|end| value < end && value >= end - 1.0 - end / 1024.0)
}

fn checked(cube: &dyn Cube) -> Result<&CubeInfo, SpectralError> {
    let info = cube.info();
    match info.wavelengths_nm.as_ref().map(Vec::len) {
        _ if info.rows.min(info.cols).min(info.bands) == 0 => Err(SpectralError::Empty),
        Some(wavelengths) if wavelengths != info.bands => {
            Err(SpectralError::WavelengthCount { wavelengths, bands: info.bands })
        }
        _ => Ok(info),
    }
}

fn check_fits(which: &'static str, own: &CubeInfo, cube: &CubeInfo) -> Result<(), SpectralError> {
    let (has, needs) = ((own.cols, own.bands), (cube.cols, cube.bands));
    if has != needs {
        return Err(SpectralError::ReferenceSize { which, has, needs });
    }
    let Some((has, needs)) = own.wavelengths_nm.as_ref().zip(cube.wavelengths_nm.as_ref()) else {
        return Ok(());
    };
    let half_band = (needs[needs.len() - 1] - needs[0]).abs() / needs.len() as f64 / 2.0;
    match (0..needs.len()).find(|&band| (has[band] - needs[band]).abs() > half_band) {
        Some(band) => {
            Err(SpectralError::ReferenceBands { which, band, has: has[band], needs: needs[band] })
        }
        None => Ok(()),
    }
}

/// The mean (band, column) of some rows, without the samples that are missing.
fn profile(cube: &dyn Cube, rows: Range<usize>) -> Array2<f32> {
    let CubeInfo { cols, bands, .. } = *cube.info();
    let mut means = Array2::zeros((bands, cols));
    means.axis_iter_mut(Axis(0)).into_par_iter().enumerate().for_each(|(band, means)| {
        let (mut line, mut sums, mut counts) = (vec![0.0; cols], vec![0.0; cols], vec![0.0; cols]);
        for row in rows.clone() {
            cube.read(row, band, &mut line);
            for ((sum, count), &value) in sums.iter_mut().zip(&mut counts).zip(&line) {
                *sum += f64::from(if value.is_finite() { value } else { 0.0 });
                *count += f32::from(value.is_finite());
            }
        }
        let pairs = sums.iter().zip(&counts);
        means
            .into_iter()
            .zip(pairs)
            .for_each(|(mean, (sum, &n))| *mean = (sum / f64::from(n)) as f32);
    });
    means
}

/// A few thousand finite samples from all over a cube.
fn probe(cube: &dyn Cube) -> Vec<f32> {
    let info = cube.info();
    let cols: Vec<usize> = spread(info.cols, 16).collect();
    let (mut all, mut line) = (Vec::new(), vec![0.0; cols.len()]);
    for row in spread(info.rows, 16) {
        for band in spread(info.bands, 8) {
            cube.pick(row, band, &cols, &mut line);
            all.extend(line.iter().filter(|value| value.is_finite()));
        }
    }
    all
}
