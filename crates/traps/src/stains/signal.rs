//! From a trap's stain images to the strength of each dye on each of its rows.

use std::ops::Range;

use bactolens_core::{Mask, Result, Segmenter};
use bactolens_imaging::profile::{mean, median, quantile, smooth};
use ndarray::{Array2, ArrayView2, Axis, s};

/// A dye shows where it is this many standard deviations above its background.
const CLEAR: f32 = 6.0;
/// With a segmenter, a dye shows on the rows where its mask covers this share of the trap's width.
const COVERED: f64 = 0.35;
/// A dye's share in another's image is bleed-through if it is below the first of these, or below
/// the second and either [`STEADY`] or [`DWARFED`].
const MOST_BLEED: [f32; 2] = [0.14, 0.4];
/// Cells take up two probes in ratios that differ by more than this share.
const STEADY: f32 = 0.1;
/// Traps with this many times the least ratio show what a true second dye looks like.
const DWARFED: f32 = 3.5;
/// Bleed-through is measured where a dye has at least this share of the brightest one's signal.
const STRONG: f32 = 0.35;

/// The standard deviation of white noise in a signal that is smooth but for a few edges.
pub(super) fn noise(values: impl Iterator<Item = f32> + Clone) -> f32 {
    1.048 * median(values.clone().zip(values.skip(1)).map(|(a, b)| (a - b).abs()))
}

/// One dye along one trap, in camera counts above the background beside the trap.
pub(super) struct Profile {
    pub values: Vec<f32>,
    /// The standard deviation of their noise.
    pub noise: f32,
}

impl Profile {
    /// Of a crop (row, column) of a trap of this width. A segmenter decides which rows have any dye.
    pub fn new(
        crop: ArrayView2<'_, f32>,
        trap_width: f64,
        segmenter: Option<&dyn Segmenter<Output = Mask>>,
    ) -> Result<Self> {
        let cols = crop.ncols();
        let band = |cols: Range<usize>| {
            crop.slice(s![.., cols])
                .axis_iter(Axis(0))
                .map(|row| mean(row.iter().copied()))
                .collect()
        };
        let edge = (cols / 10).max(1);
        let [left, axis, right]: [Vec<f32>; 3] =
            [0..edge, cols / 3..cols - cols / 3, cols - edge..cols].map(band);
        let above =
            axis.iter().zip(left.iter().zip(&right)).map(|(axis, (l, r))| axis - (l + r) / 2.0);
        let above: Vec<f32> = above.collect();
        let sigma = cols as f32 / 10.0;
        let mut values = smooth(&above, sigma);
        // Interpolation ties neighbouring rows together, so noise is judged from every other one.
        let unsmoothed = noise(above.iter().copied().step_by(2));
        let noise = unsmoothed / (2.5 * sigma).max(1.0).sqrt();
        if let Some(segmenter) = segmenter {
            let Mask(mask) = segmenter.segment(crop)?;
            for (value, row) in values.iter_mut().zip(mask.rows()) {
                let covered = row.iter().filter(|&&inside| inside).count();
                if (covered as f64) < COVERED * trap_width {
                    *value = 0.0;
                }
            }
        }
        Ok(Self { values, noise })
    }
}

/// All dyes along one trap.
pub(super) struct Signal {
    /// Camera counts above the background (row, dye).
    pub values: Array2<f32>,
    /// The least value that shows each dye.
    pub floors: Vec<f32>,
}

impl Signal {
    /// The brightest dye of a row, or 0 if none shows.
    pub fn brightness(&self, row: usize) -> f32 {
        let dyes = self.values.row(row).into_iter().zip(&self.floors);
        dyes.filter(|(value, floor)| value > floor).fold(0.0, |most, (&value, _)| most.max(value))
    }
}

/// The signals of a position's traps, given each trap's profile of each dye and its rows with cells,
/// and the crops' width. The glow of empty stretches of trap and the dyes' bleed-through are removed.
pub(super) fn signals(traps: &[Vec<Profile>], cells: &[Range<usize>], width: usize) -> Vec<Signal> {
    let dyes = traps.first().map_or(0, Vec::len);
    let glow = |dye: usize| {
        let empty = traps
            .iter()
            .zip(cells)
            .flat_map(|(trap, cells)| trap[dye].values.iter().skip(cells.end));
        let all = traps.iter().flat_map(|trap| &trap[dye].values);
        // Where every trap is full, what looks empty is the mouth, which may hold cells.
        let is_enough = 10 * empty.clone().count() > all.count();
        if is_enough { median(empty.copied()) } else { 0.0 }
    };
    let glows: Vec<f32> = (0..dyes).map(glow).collect();
    let signal = |trap: &Vec<Profile>| Signal {
        values: Array2::from_shape_fn((trap[0].values.len(), dyes), |(row, dye)| {
            trap[dye].values[row] - glows[dye]
        }),
        floors: trap.iter().map(|profile| CLEAR * profile.noise).collect(),
    };
    let mut signals: Vec<Signal> = traps.iter().map(signal).collect();
    let unmixing = Array2::from_shape_fn((dyes, dyes), |(from, to)| {
        if from == to { 1.0 } else { -bleed(&signals, width, from, to) }
    });
    for signal in &mut signals {
        signal.values = signal.values.dot(&unmixing);
    }
    signals
}

/// The share of one dye's signal that shows in another's image: their ratio in the traps that have
/// least of the other. It is 0 if even those seem to hold both dyes.
fn bleed(signals: &[Signal], width: usize, from: usize, to: usize) -> f32 {
    let ratio_and_spread = |signal: &Signal| {
        let strong = signal.values.rows().into_iter().enumerate().filter_map(|(row, dyes)| {
            let least = (3.0 * signal.floors[from]).max(STRONG * signal.brightness(row));
            (dyes[from] > least).then(|| [dyes[from], dyes[to]])
        });
        let strong: Vec<[f32; 2]> = strong.collect();
        let sum = |cell: &[[f32; 2]], dye: usize| cell.iter().map(|row| row[dye]).sum::<f32>();
        let ratios = strong.chunks_exact(width.max(1)).map(|cell| sum(cell, 1) / sum(cell, 0));
        let ratios: Vec<f32> = ratios.collect();
        let usual = median(ratios.iter().copied());
        let spread = mean(ratios.iter().map(|ratio| (ratio - usual).abs()));
        (ratios.len() >= 2).then_some((usual, spread))
    };
    let traps: Vec<(f32, f32)> = signals.iter().filter_map(ratio_and_spread).collect();
    let [least, most] = [0.1, 0.95].map(|share| quantile(traps.iter().map(|trap| trap.0), share));
    let (ratios, spreads): (Vec<f32>, Vec<f32>) =
        traps.into_iter().filter(|trap| trap.0 <= 1.5 * least).unzip();
    let (ratio, spread) = (median(ratios), median(spreads));
    let limit = MOST_BLEED[usize::from(spread < STEADY * ratio || most > DWARFED * ratio)];
    if (0.0..limit).contains(&ratio) { ratio } else { 0.0 }
}
