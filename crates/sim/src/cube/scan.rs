//! What the camera records.

use bactolens_core::{Cube, CubeInfo};

use super::Plate;
use super::spectra::lamp;

/// How every simulated scan describes itself.
pub const DESCRIPTION: &str = "simulated by Bactolens";

/// What white frees in the brightest band and column, which stays below the sensor's limit.
const ELECTRONS: f32 = 7000.0;
const HIGHEST_COUNT: u16 = (1 << 14) - 1;
const REFERENCE_LINES: usize = 16;

/// The raw counts of a [`Plate`] or of one of its references. The lamp is brightest near the middle
/// of a line, and in the red.
#[derive(Debug)]
pub struct Scan<'a> {
    plate: &'a Plate,
    /// For a reference, its reflectance.
    even: Option<f32>,
    info: CubeInfo,
}

impl<'a> Scan<'a> {
    pub(super) fn new(plate: &'a Plate, even: Option<f32>) -> Self {
        let info = CubeInfo {
            rows: if even.is_some() { REFERENCE_LINES } else { plate.pixels.nrows() },
            cols: plate.pixels.ncols(),
            bands: plate.wavelengths_nm.len(),
            wavelengths_nm: Some(plate.wavelengths_nm.clone()),
            description: Some(DESCRIPTION.to_owned()),
            ..CubeInfo::default()
        };
        Self { plate, even, info }
    }
}

impl Cube for Scan<'_> {
    fn info(&self) -> &CubeInfo {
        &self.info
    }

    fn read(&self, row: usize, band: usize, values: &mut [f32]) {
        let Plate { pixels, wavelengths_nm, agar, own, camera, seed, .. } = self.plate;
        let (agar, own) = (agar[band], own.row(band));
        match self.even {
            Some(reflectance) => values.fill(reflectance),
            None => values.iter_mut().zip(pixels.row(row)).for_each(|(value, pixel)| {
                *value = pixel.agar * agar + pixel.growth * own[pixel.colony as usize] + pixel.grey;
            }),
        }
        let scan = self.even.map_or(2, |reflectance| reflectance as usize);
        let (seed, mut counts) =
            (seed.branch(scan).branch(row).branch(band), vec![0; values.len()]);
        camera.record(
            values,
            ELECTRONS * lamp(wavelengths_nm[band] as f32),
            (0, 0),
            seed,
            &mut counts,
        );
        values
            .iter_mut()
            .zip(counts)
            .for_each(|(value, count)| *value = count.min(HIGHEST_COUNT).into());
    }

    fn pick(&self, row: usize, band: usize, cols: &[usize], values: &mut [f32]) {
        let mut line = vec![0.0; self.info.cols];
        self.read(row, band, &mut line);
        values.iter_mut().zip(cols).for_each(|(value, &col)| *value = line[col]);
    }
}
