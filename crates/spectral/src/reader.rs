//! Whole spectra of chosen pixels: corrected, mended where the sensor is blind, smoothed and cut.

use std::ops::Range;

use bactolens_core::{Cube, SavitzkyGolay};
use bactolens_imaging::profile::quantile;
use bactolens_imaging::simd;
use ndarray::Array2;

use crate::{Reflectance, Settings, SpectralError, spread};

/// A sensor cell is blind if white less dark is below this share of a bright cell's.
const BLIND: f32 = 0.005;
/// The most blind bands at an end of the range that take their neighbour's value. More are dropped.
const MOST_HELD: usize = 3;

/// One band of the cube.
pub(crate) struct Band {
    /// Its place in the file.
    pub(crate) stored: usize,
    pub(crate) nm: f64,
    /// The columns in which it is blind; all of them if it is in most.
    pub(crate) blind: Vec<usize>,
}

pub(crate) struct Reader<'a> {
    pub(crate) reflectance: &'a Reflectance<'a>,
    /// All bands, in rising order.
    pub(crate) bands: Vec<Band>,
    /// Those that signatures keep.
    pub(crate) kept: Range<usize>,
    /// Those that smoothing reads.
    read: Range<usize>,
    /// For each column, whether it is blind in any band that is read.
    has_gaps: Vec<bool>,
    filter: SavitzkyGolay,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(
        reflectance: &'a Reflectance<'a>,
        settings: &Settings,
    ) -> Result<Self, SpectralError> {
        let (bands, cols) = (sorted_bands(reflectance)?, reflectance.info().cols);
        let [low, high] = settings.range_nm;
        let within = bands.partition_point(|b| b.nm < low)..bands.partition_point(|b| b.nm <= high);
        let seeing: Vec<usize> =
            within.clone().filter(|&at| bands[at].blind.len() < cols).collect();
        let needs = settings.window.max(2);
        if seeing.len() < needs {
            let has = (bands[0].nm, bands[bands.len() - 1].nm);
            return Err(SpectralError::TooFewBands {
                has,
                range: (low, high),
                usable: seeing.len(),
                needs,
            });
        }
        let (first, end) = (seeing[0], seeing[seeing.len() - 1] + 1);
        let held =
            |edge: usize, seen: usize| if edge.abs_diff(seen) <= MOST_HELD { edge } else { seen };
        let kept = held(within.start, first)..held(within.end, end);
        // Smoothing comes before the cut, but takes in no blind band from beyond it.
        let reach = |beyond: &mut dyn Iterator<Item = &Band>| {
            beyond.take(settings.window / 2).take_while(|band| band.blind.len() < cols).count()
        };
        let read = kept.start - reach(&mut bands[..kept.start].iter().rev())
            ..kept.end + reach(&mut bands[kept.end..].iter());
        let mut has_gaps = vec![false; cols];
        bands[read.clone()]
            .iter()
            .flat_map(|band| &band.blind)
            .for_each(|&col| has_gaps[col] = true);
        let filter = SavitzkyGolay::new(settings.window, 0);
        Ok(Self { reflectance, bands, kept, read, has_gaps, filter })
    }

    /// Whether a band sees in any column.
    pub(crate) fn sees(&self, band: &Band) -> bool {
        band.blind.len() < self.has_gaps.len()
    }

    /// A sentence on the bands within the range that gave no signal, if there are any.
    pub(crate) fn blind_note(&self, settings: &Settings) -> Option<String> {
        let [low, high] = settings.range_nm;
        let is_blind = |band: &&Band| (low..=high).contains(&band.nm) && !self.sees(band);
        let blind: Vec<f64> = self.bands.iter().filter(is_blind).map(|band| band.nm).collect();
        let (first, last) = (blind.first()?, blind.last()?);
        Some(format!(
            "{} band(s) from {first} to {last} nm have no signal, as where white equals dark. They \
             are interpolated, or left out at the ends of the range.",
            blind.len()
        ))
    }

    /// The spectra (band, pixel) of these columns of one row.
    pub(crate) fn spectra(&self, row: usize, cols: &[usize]) -> Array2<f32> {
        let (count, bands) = (cols.len(), &self.bands[self.read.clone()]);
        let mut smooth = vec![0.0; self.kept.len() * count];
        if count > 0 {
            let mut raw = vec![0.0; bands.len() * count];
            for (band, values) in bands.iter().zip(raw.chunks_mut(count)) {
                self.reflectance.cube.pick(row, band.stored, cols, values);
            }
            // Apart from the reading, so that nothing keeps it from running ahead of the memory.
            for (band, values) in bands.iter().zip(raw.chunks_mut(count)) {
                self.reflectance.correct(band.stored, cols.iter().copied(), values);
            }
            for (pixel, &col) in cols.iter().enumerate().filter(|&(_, &col)| self.has_gaps[col]) {
                mend(bands, col, &mut raw[pixel..], count);
            }
            simd(
                #[inline(always)]
                || {
                    for (band, sums) in self.kept.clone().zip(smooth.chunks_mut(count)) {
                        let (taps, weights) = self.filter.taps(band - self.read.start, bands.len());
                        for (values, weight) in raw[taps.start * count..].chunks(count).zip(weights)
                        {
                            sums.iter_mut().zip(values).for_each(|(sum, v)| *sum += weight * v);
                        }
                    }
                },
            );
        }
        Array2::from_shape_vec((self.kept.len(), count), smooth)
            .expect("one value per band and pixel")
    }
}

/// Interpolates one pixel's blind bands. Its values lie `step` apart.
fn mend(bands: &[Band], col: usize, values: &mut [f32], step: usize) {
    let sees = |at: &usize| bands[*at].blind.binary_search(&col).is_err();
    for at in (0..bands.len()).filter(|at| !sees(at)) {
        values[at * step] = match ((0..at).rev().find(sees), (at..bands.len()).find(sees)) {
            (Some(below), Some(above)) => {
                let share = (bands[at].nm - bands[below].nm) / (bands[above].nm - bands[below].nm);
                values[below * step] + share as f32 * (values[above * step] - values[below * step])
            }
            (Some(nearest), None) | (None, Some(nearest)) => values[nearest * step],
            (None, None) => 0.0,
        };
    }
}

fn sorted_bands(reflectance: &Reflectance<'_>) -> Result<Vec<Band>, SpectralError> {
    let (info, span) = (reflectance.info(), &reflectance.span);
    let wavelengths = info.wavelengths_nm.as_ref().ok_or(SpectralError::NoWavelengths)?;
    let cells =
        spread(info.bands, 64).flat_map(|band| spread(info.cols, 32).map(move |col| [band, col]));
    let least = BLIND * quantile(cells.map(|cell| span[cell]), 0.95);
    let lit =
        span.columns().into_iter().filter(|cells| cells.iter().any(|&cell| cell > least)).count();
    let band = |(stored, &nm): (usize, &f64)| {
        let mut blind: Vec<usize> =
            (0..info.cols).filter(|&col| span[[stored, col]] <= least).collect();
        if 2 * (info.cols - blind.len()) < lit || info.bad_bands.contains(&stored) {
            blind = (0..info.cols).collect();
        }
        Band { stored, nm, blind }
    };
    let mut bands: Vec<Band> = wavelengths.iter().enumerate().map(band).collect();
    bands.sort_by(|a, b| a.nm.total_cmp(&b.nm));
    match bands.windows(2).find(|pair| pair[0].nm == pair[1].nm) {
        Some(pair) => Err(SpectralError::RepeatedWavelength(pair[0].nm)),
        None => Ok(bands),
    }
}
