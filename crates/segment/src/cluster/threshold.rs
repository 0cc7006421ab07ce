//! Telling bright cells from an uneven background.

use bactolens_core::Mask;
use bactolens_imaging::gaussian_blur;
use bactolens_imaging::profile::median;
use ndarray::{ArrayView2, Zip};

/// The blur, in pixels, that evens out the noise, and that which defines a neighbourhood.
const SMOOTHING: f32 = 1.0;
const NEIGHBOURHOOD: f32 = 20.0;
/// A cell is brighter than its neighbourhood's mean by this many of that one's standard
/// deviations, and by this many of the unsmoothed noise's.
const DEVIATIONS: f32 = 0.3;
const NOISES: f32 = 1.0;

/// The pixels that are brighter than their neighbourhood, by Niblack's rule with a floor for noise.
/// It suits cells from about 4 to 30 pixels wide.
pub fn adaptive_threshold(image: ArrayView2<'_, f32>) -> Mask {
    let smooth = gaussian_blur(image, SMOOTHING);
    let largest = smooth.fold(0.0f32, |most, value| most.max(value.abs()));
    // The second term is for rounding, in an image without noise.
    let floor = NOISES * noise(image) + 1e-4 * largest;
    let excess = &smooth - &gaussian_blur(smooth.view(), NEIGHBOURHOOD);
    let variance = gaussian_blur(excess.pow2().view(), NEIGHBOURHOOD);
    let is_cell = |excess: &f32, variance: &f32| *excess > DEVIATIONS * variance.sqrt() + floor;
    Mask(Zip::from(&excess).and(&variance).map_collect(is_cell))
}

/// The standard deviation of the noise, from the steps between pixels that are two apart, as
/// neighbours share some of theirs in a colour camera or a JPEG.
pub(super) fn noise(image: ArrayView2<'_, f32>) -> f32 {
    /// The median step in normal noise.
    const MEDIAN_STEP: f32 = 0.954;
    let rows = image.rows().into_iter().step_by((image.nrows() / 128).max(1));
    let steps = rows.flat_map(|row| (2..row.len()).map(move |col| (row[col] - row[col - 2]).abs()));
    median(steps) / MEDIAN_STEP
}

/// Noise of deviation 1 that depends on the place alone.
pub(super) fn grain((row, col): (usize, usize)) -> f32 {
    let mix = |bits: u64| (bits ^ (bits >> 31)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let [.., a, b, c] = mix(mix(mix((row as u64) << 32 | col as u64))).to_le_bytes();
    (f32::from(a) + f32::from(b) + f32::from(c) - 382.5) / 128.0
}
