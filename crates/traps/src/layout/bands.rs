//! The stretches of image rows that a row of traps crosses.

use std::cmp::Reverse;
use std::ops::Range;

use bactolens_imaging::profile::{dot, quantile, runs, smooth};
use ndarray::Axis;

use super::straight::Straight;

/// How alike a line must be to itself one pitch on. Noise stays far below this.
const LEAST_LIKENESS: f32 = 0.17;

#[derive(Clone, Debug)]
pub(super) struct Band {
    /// Rows that surely cross the traps.
    pub core: Range<usize>,
    /// Rows that belong to no other band.
    pub room: Range<usize>,
}

/// The bands, longest first.
pub(super) fn find(straight: &Straight) -> Vec<Band> {
    let (height, width) = straight.detail.dim();
    let block = ((straight.pitch / 5.0) as usize).max(1);
    let lag = |pitches: f32| ((pitches * straight.pitch).round() as usize).min(width);
    let (repeats, energies): (Vec<f32>, Vec<f32>) = straight
        .detail
        .axis_chunks_iter(Axis(0), block)
        .map(|rows| {
            let line = rows.sum_axis(Axis(0)).to_vec();
            let covariance = |pitches: f32| dot(&line, &line[lag(pitches)..]);
            ((covariance(1.0) + covariance(2.0)) / 2.0, covariance(0.0))
        })
        .unzip();
    let floor = 0.03 * quantile(repeats.iter().copied(), 0.98).max(0.0) + f32::MIN_POSITIVE;
    let likeness: Vec<f32> = repeats.iter().zip(&energies).map(|(r, e)| r / (e + floor)).collect();
    let likeness = smooth(&likeness, 1.0);
    let level = (0.45 * quantile(likeness.iter().copied(), 1.0)).max(LEAST_LIKENESS);

    let cores: Vec<Range<usize>> = runs(likeness.iter().map(|&value| value > level), 5)
        .into_iter()
        .map(|blocks| blocks.start * block..(blocks.end * block).min(height))
        .collect();
    // The rows of one chip are about as long as each other; lettering and fringes are not.
    let longest = cores.iter().map(Range::len).max().unwrap_or(0);
    let least = (longest as f32 / 3.0).max(straight.pitch);
    let cores: Vec<_> = cores.into_iter().filter(|core| core.len() as f32 >= least).collect();

    let band = |(index, core): (usize, &Range<usize>)| {
        let above = index.checked_sub(1).map_or(0, |i| (cores[i].end + core.start) / 2);
        let below = cores.get(index + 1).map_or(height, |next| (core.end + next.start) / 2);
        let inset = core.len() / 10;
        Band { core: core.start + inset..core.end - inset, room: above..below }
    };
    let mut bands: Vec<Band> = cores.iter().enumerate().map(band).collect();
    bands.sort_by_key(|band| Reverse(band.core.len()));
    bands
}
