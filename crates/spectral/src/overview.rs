//! The one pass over the whole cube, which leaves a few numbers per pixel.

use std::collections::VecDeque;

use bactolens_core::{Cube, CubeInfo};
use bactolens_imaging::simd;
use ndarray::{Array2, Array3, Axis, Zip};
use rayon::prelude::*;

use crate::reader::{Band, Reader};
use crate::reflectance::is_ceiling;
use crate::tint::{BINS, Tint};
use crate::{Settings, SpectralError};

/// A pixel is glare if it is brighter than this in every bin, or brighter than white in one.
const GLARE: f32 = 0.85;
const BEYOND_WHITE: f32 = 1.1;

/// Whether a pixel's spectrum can be trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum State {
    #[default]
    Usable,
    /// Saturated, or a reflection of the lamp.
    Glare,
    /// Not a number, or in a blind column.
    Missing,
}

/// Images (row, column) of the plate. A pixel that is not usable has the nearest usable one's values.
#[derive(Clone, Debug)]
pub(crate) struct Overview {
    pub(crate) tints: Array2<Tint>,
    /// The reflectance around the threshold's wavelength.
    pub(crate) levels: Array2<f32>,
    pub(crate) states: Array2<State>,
    /// The centre of each bin.
    centres_nm: [f64; BINS],
}

/// Bands whose counts are summed, so that dim ones, which are noisy, count for little.
struct Bin<'a> {
    bands: Vec<&'a Band>,
    /// For each column, over the bands that see there.
    dark: Vec<f32>,
    gain: Vec<f32>,
}

impl<'a> Bin<'a> {
    fn new(reader: &Reader<'_>, bands: &[&'a Band]) -> Self {
        let sum = |cells: &Array2<f32>| {
            let mut sums = ndarray::Array1::<f32>::zeros(cells.ncols());
            for band in bands {
                let mut line = cells.row(band.stored).to_owned();
                band.blind.iter().for_each(|&col| line[col] = 0.0);
                sums += &line;
            }
            sums
        };
        let (dark, span) = (sum(&reader.reflectance.dark), sum(&reader.reflectance.span));
        Self { bands: bands.to_vec(), dark: dark.to_vec(), gain: span.recip().to_vec() }
    }

    /// One row's reflectance, which is NaN where no band sees. Raises `peaks` to its highest counts.
    #[inline(always)]
    fn measure(
        &self,
        cube: &dyn Cube,
        row: usize,
        line: &mut [f32],
        sums: &mut [f32],
        peaks: &mut [f32],
    ) {
        sums.fill(0.0);
        for band in &self.bands {
            cube.read(row, band.stored, line);
            band.blind.iter().for_each(|&col| line[col] = 0.0);
            for ((sum, peak), &value) in sums.iter_mut().zip(&mut *peaks).zip(&*line) {
                *sum += value;
                *peak = if value > *peak { value } else { *peak };
            }
        }
        for ((sum, dark), gain) in sums.iter_mut().zip(&self.dark).zip(&self.gain) {
            *sum = (*sum - dark) * gain;
        }
    }
}

impl Overview {
    pub(crate) fn new(reader: &Reader<'_>, settings: &Settings) -> Result<Self, SpectralError> {
        let (bins, cube) = (bins(reader, settings)?, reader.reflectance.cube);
        let CubeInfo { rows, cols, .. } = *cube.info();
        let mut tints = Array2::<Tint>::default((rows, cols));
        let mut states = Array2::default((rows, cols));
        let [mut levels, mut peaks] = [(); 2].map(|()| Array2::<f32>::zeros((rows, cols)));
        let lines = (
            tints.axis_iter_mut(Axis(0)),
            levels.axis_iter_mut(Axis(0)),
            states.axis_iter_mut(Axis(0)),
            peaks.axis_iter_mut(Axis(0)),
        );
        let scratch = || (vec![0.0; cols], vec![0.0; (BINS + 1) * cols]);
        let tops =
            lines.into_par_iter().enumerate().map_init(scratch, |(line, sums), (row, images)| {
                let (tints, levels, states, peaks) = images;
                let peaks = peaks.into_slice().expect("rows are contiguous");
                simd(
                    #[inline(always)]
                    || {
                        for (bin, sums) in bins.iter().zip(sums.chunks_mut(cols)) {
                            bin.measure(cube, row, line, sums, peaks);
                        }
                    },
                );
                Zip::indexed(tints).and(levels).and(states).for_each(|col, tint, level, state| {
                    *tint = Tint(std::array::from_fn(|bin| sums[bin * cols + col]));
                    *level = sums[BINS * cols + col];
                    *state = judge(*tint, *level);
                });
                peaks.iter().filter(|peak| peak.is_finite()).fold(0.0, |a: f32, &b| a.max(b))
            });
        let top = tops.reduce(|| 0.0, f32::max);
        if is_ceiling(top) {
            states.zip_mut_with(&peaks, |state, &peak| {
                *state = if peak == top { State::Glare } else { *state }
            });
        }

        let usable = states.iter().filter(|&&state| state == State::Usable).count();
        if 20 * usable < states.len() {
            return Err(SpectralError::Unusable(100 - 100 * usable / states.len()));
        }
        let centre = |bin: usize| bins[bin].bands[bins[bin].bands.len() / 2].nm;
        let mut overview = Self { tints, levels, states, centres_nm: std::array::from_fn(centre) };
        overview.fill_in();
        Ok(overview)
    }

    /// Lets the usable pixels grow over the others, so that a glint cuts no hole in a colony.
    fn fill_in(&mut self) {
        let mut open = self.states.mapv(|state| state != State::Usable);
        let around = |[row, col]: [usize; 2]| {
            [[row, col.wrapping_sub(1)], [row, col + 1], [row.wrapping_sub(1), col], [row + 1, col]]
        };
        let cols = open.ncols();
        let unusable = open.iter().enumerate().filter(|(_, open)| **open);
        let beside = unusable.flat_map(|(index, _)| around([index / cols, index % cols]));
        let mut front: VecDeque<_> = beside.filter(|&at| open.get(at) == Some(&false)).collect();
        while let Some(from) = front.pop_front() {
            for to in around(from) {
                if open.get_mut(to).is_some_and(std::mem::take) {
                    (self.tints[to], self.levels[to]) = (self.tints[from], self.levels[from]);
                    front.push_back(to);
                }
            }
        }
    }

    /// Red, green and blue (row, column, colour), in linear light; glare is white. A range that
    /// lies beyond sight gets false colours.
    pub(crate) fn colours(&self) -> Array3<f32> {
        let nearest = |nm: f64| {
            let gap = |bin: &usize| (self.centres_nm[*bin] - nm).abs();
            (0..BINS).min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(0)
        };
        let seen = [630.0, 540.0, 460.0].map(nearest);
        let bins = if seen[0] == seen[1] { [BINS - 1, BINS / 2, 0] } else { seen };
        let (rows, cols) = self.tints.dim();
        Array3::from_shape_fn((rows, cols, 3), |(row, col, colour)| match self.states[[row, col]] {
            State::Glare => 1.0,
            _ => self.tints[[row, col]].0[bins[colour]],
        })
    }
}

fn judge(Tint(bins): Tint, level: f32) -> State {
    let (low, high) = bins.iter().fold((bins[0], bins[0]), |(low, high), &bin| {
        (if bin < low { bin } else { low }, if bin > high { bin } else { high })
    });
    if !(bins.iter().sum::<f32>() + level).is_finite() {
        State::Missing
    } else if low > GLARE || high > BEYOND_WHITE {
        State::Glare
    } else {
        State::Usable
    }
}

/// The [`BINS`] bins of the range, and last the one around the threshold's wavelength.
fn bins<'a>(reader: &'a Reader<'_>, settings: &Settings) -> Result<Vec<Bin<'a>>, SpectralError> {
    let seeing = |bands: &'a [Band]| Vec::from_iter(bands.iter().filter(|band| reader.sees(band)));
    let (kept, mut near) = (seeing(&reader.bands[reader.kept.clone()]), seeing(&reader.bands));
    let (has, needs) = ((near[0].nm, near[near.len() - 1].nm), settings.threshold_nm);
    if !(has.0..=has.1).contains(&needs) {
        return Err(SpectralError::NoThreshold { has, needs });
    }
    near.sort_by(|a, b| (a.nm - needs).abs().total_cmp(&(b.nm - needs).abs()));
    // As wide as the smoothing, but not so wide as to be another colour.
    let close = near.iter().take(settings.window).take_while(|band| (band.nm - needs).abs() < 15.0);
    let near = &near[..close.count().max(1)];
    let part = |bin: usize| {
        let start = bin * kept.len() / BINS;
        &kept[start..((bin + 1) * kept.len() / BINS).max(start + 1)]
    };
    Ok((0..BINS).map(part).chain([near]).map(|bands| Bin::new(reader, bands)).collect())
}
