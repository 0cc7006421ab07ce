//! Smoothing and derivatives of spectra by local parabolas (Savitzky and Golay 1964).

use std::ops::Range;

/// Replaces each value by the height or a derivative of the parabola that best fits a window around
/// it. Near the ends the window stays inside, as in SciPy's `savgol_filter` with `mode="interp"`.
#[derive(Clone, Debug)]
pub struct SavitzkyGolay {
    window: usize,
    /// For each place in the window, the weights of all its values.
    weights: Vec<f32>,
}

impl SavitzkyGolay {
    /// The filter for an odd `window` and a derivative per band of `order` 0, 1 or 2. A window of
    /// one leaves the values as they are. An even window counts as the next odd one.
    pub fn new(window: usize, order: u8) -> Self {
        let window = window | 1;
        // Over a symmetric window the terms 1, x and x² − mean(x²) are orthogonal.
        let places = || (0..window).map(|place| place as f64 - (window / 2) as f64);
        let slope_norm = places().map(|x| x * x).sum::<f64>().max(f64::MIN_POSITIVE);
        let bend = |x: f64| if window == 1 { 0.0 } else { x * x - slope_norm / window as f64 };
        let bend_norm = places().map(|x| bend(x).powi(2)).sum::<f64>().max(f64::MIN_POSITIVE);
        let weight = |at: f64, x: f64| match order {
            0 => 1.0 / window as f64 + at * x / slope_norm + bend(at) * bend(x) / bend_norm,
            1 => x / slope_norm + 2.0 * at * bend(x) / bend_norm,
            _ => 2.0 * bend(x) / bend_norm,
        };
        let weights = places().flat_map(|at| places().map(move |x| weight(at, x) as f32));
        Self { window, weights: weights.collect() }
    }

    /// The bands that make the result at `band`, in a spectrum of `bands`, and the weight of each.
    ///
    /// # Panics
    /// If the window is wider than the spectrum, or `band` lies outside it.
    pub fn taps(&self, band: usize, bands: usize) -> (Range<usize>, &[f32]) {
        let start = band.saturating_sub(self.window / 2).min(bands - self.window);
        (start..start + self.window, &self.weights[(band - start) * self.window..][..self.window])
    }

    /// Filters one spectrum.
    ///
    /// # Panics
    /// If the window is wider than the spectrum.
    pub fn apply(&self, values: &mut [f32]) {
        let source = values.to_vec();
        for (band, value) in values.iter_mut().enumerate() {
            let (bands, weights) = self.taps(band, source.len());
            let terms = source[bands].iter().zip(weights);
            *value =
                terms.map(|(&y, &weight)| f64::from(y) * f64::from(weight)).sum::<f64>() as f32;
        }
    }
}
