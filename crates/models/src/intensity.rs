//! From camera counts to a network's input.

use ndarray::{Array3, ArrayD, ArrayViewMut2, Axis};

use crate::Architecture;

/// The standard deviations of an image from black to white.
pub(crate) const CONTRAST: f32 = 8.0;

/// Removes the camera's gain and offset, and the flicker of the lamp: the mean becomes 0.5, with
/// [`CONTRAST`] standard deviations from 0 to 1. `None` if a pixel is not finite.
pub(crate) fn standardise(mut frame: ArrayViewMut2<'_, f32>) -> Option<()> {
    let count = frame.len() as f64;
    let mean = frame.fold(0.0, |sum, &value| sum + f64::from(value)) / count;
    let squares = frame.fold(0.0, |sum, &value| sum + (f64::from(value) - mean).powi(2));
    let deviation = Some((squares / count).sqrt()).filter(|deviation| deviation.is_finite())?;
    // A blank frame differs from its mean by rounding alone.
    let blank = deviation <= 1e-6 * mean.abs();
    let (mean, gain) = (mean as f32, if blank { 0.0 } else { 1.0 / (deviation as f32 * CONTRAST) });
    frame.mapv_inplace(|value| (0.5 + (value - mean) * gain).clamp(0.0, 1.0));
    Some(())
}

/// A clip (time, row, column) from 0 to 1 as one input: in the units of the network's published
/// weights, and with the one frame as the channel for an image network.
pub(crate) fn network_input(mut clip: Array3<f32>, network: Architecture) -> ArrayD<f32> {
    let normalisation = network.normalisation(1);
    let (mean, gain) = (normalisation.mean[0], 1.0 / normalisation.std[0]);
    clip.mapv_inplace(|value| (value - mean) * gain);
    if network.axes() == 3 { clip.insert_axis(Axis(0)).into_dyn() } else { clip.into_dyn() }
}
