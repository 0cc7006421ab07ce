//! Cross-correlation of whole images through the Fourier transform.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2};
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftPlanner, num_complex::Complex32};

use crate::Shift;
use crate::profile::{mean, taper, vertex};

/// The least length from `minimum` up that is even and has no prime factor above 3.
pub(crate) fn fast_length(minimum: usize) -> usize {
    let with_threes = |threes: usize| minimum.div_ceil(threes).next_power_of_two().max(2) * threes;
    [1, 3, 9, 27].map(with_threes).into_iter().min().unwrap_or(2)
}

/// Correlates images of one size. Shifts of up to a third of that size are found reliably.
pub struct Correlator {
    row_taper: Vec<f32>,
    col_taper: Vec<f32>,
    across: Arc<dyn RealToComplex<f32>>,
    back_across: Arc<dyn ComplexToReal<f32>>,
    down: Arc<dyn Fft<f32>>,
    back_down: Arc<dyn Fft<f32>>,
}

/// An image's Fourier transform, made once and correlated many times.
pub struct Spectrum(
    /// Column frequency, then row frequency.
    Vec<Complex32>,
);

/// How well two images agree at every shift.
pub struct Correlation(Array2<f32>);

/// A local maximum of a [`Correlation`].
#[derive(Clone, Copy, Debug)]
pub struct Peak {
    /// How far the second image's content lies from the first's, to a fraction of a pixel.
    pub shift: Shift,
    /// The correlation there, in the surface's own units.
    pub height: f32,
}

impl Correlator {
    /// Plans the transforms for images of this size.
    pub fn new(rows: usize, cols: usize) -> Self {
        let (mut real, mut complex) = (RealFftPlanner::new(), FftPlanner::new());
        Self {
            row_taper: taper(rows, rows / 24),
            col_taper: taper(cols, cols / 24),
            across: real.plan_fft_forward(fast_length(cols)),
            back_across: real.plan_fft_inverse(fast_length(cols)),
            down: complex.plan_fft_forward(fast_length(rows)),
            back_down: complex.plan_fft_inverse(fast_length(rows)),
        }
    }

    /// Transforms an image (row, column), less its mean and faded out at its edges.
    pub fn spectrum(&self, image: ArrayView2<'_, f32>) -> Spectrum {
        let level = image.mean().unwrap_or(0.0);
        let height = self.down.len();
        let mut spectrum = vec![Complex32::ZERO; self.across.complex_len() * height];
        let (mut line, mut bins) = (self.across.make_input_vec(), self.across.make_output_vec());
        let mut scratch = self.across.make_scratch_vec();
        for (y, (row, row_weight)) in image.rows().into_iter().zip(&self.row_taper).enumerate() {
            line.fill(0.0);
            for ((faded, value), weight) in line.iter_mut().zip(row).zip(&self.col_taper) {
                *faded = (value - level) * weight * row_weight;
            }
            self.across
                .process_with_scratch(&mut line, &mut bins, &mut scratch)
                .expect("the plan made the buffers");
            for (column, bin) in spectrum.chunks_exact_mut(height).zip(&bins) {
                column[y] = *bin;
            }
        }
        self.down.process(&mut spectrum);
        Spectrum(spectrum)
    }

    /// Plain cross-correlation, which is steady under noise but repeats with a repeating pattern.
    pub fn plain(&self, before: &Spectrum, after: &Spectrum) -> Correlation {
        self.invert(cross_power(before, after))
    }

    /// Phase correlation, in which each frequency above the noise has the same say.
    ///
    /// A repeating pattern fills few frequencies, so whatever does not repeat sets the peak.
    pub fn whitened(&self, before: &Spectrum, after: &Spectrum) -> Correlation {
        let mut cross = cross_power(before, after);
        let sizes: Vec<f32> = cross.iter().map(|bin| bin.norm_sqr().sqrt()).collect();
        let typical = mean(sizes.iter().step_by(7).map(|size| size.sqrt())).powi(2);
        for (bin, size) in cross.iter_mut().zip(sizes) {
            *bin /= size + typical + f32::MIN_POSITIVE;
        }
        self.invert(cross)
    }

    fn invert(&self, mut cross: Vec<Complex32>) -> Correlation {
        self.back_down.process(&mut cross);
        let (height, width) = (self.down.len(), self.across.len());
        let mut surface = vec![0.0; height * width];
        let mut bins = self.back_across.make_input_vec();
        let mut scratch = self.back_across.make_scratch_vec();
        for (y, row) in surface.chunks_exact_mut(width).enumerate() {
            for (bin, column) in bins.iter_mut().zip(cross.chunks_exact(height)) {
                *bin = column[y];
            }
            // These two are real but for rounding, and the plan insists.
            (bins[0].im, bins[width / 2].im) = (0.0, 0.0);
            self.back_across
                .process_with_scratch(&mut bins, row, &mut scratch)
                .expect("the plan made the buffers");
        }
        Correlation(Array2::from_shape_vec((height, width), surface).expect("the sizes agree"))
    }
}

/// The cross-power spectrum, scaled so that squaring it cannot overflow.
fn cross_power(before: &Spectrum, after: &Spectrum) -> Vec<Complex32> {
    let scale = (before.0.len() as f32).powi(-2);
    before.0.iter().zip(&after.0).map(|(a, b)| (a.conj() * scale) * b).collect()
}

impl Correlation {
    fn value(&self, rows: isize, cols: isize) -> f32 {
        let (height, width) = self.0.dim();
        self.0
            [[rows.rem_euclid(height as isize) as usize, cols.rem_euclid(width as isize) as usize]]
    }

    fn highest_around(&self, rows: isize, cols: isize) -> f32 {
        (0..9).map(|i| self.value(rows + i / 3 - 1, cols + i % 3 - 1)).fold(f32::MIN, f32::max)
    }

    /// The highest value within a pixel of a shift.
    pub fn near(&self, shift: Shift) -> f32 {
        self.highest_around(shift.rows.round() as isize, shift.cols.round() as isize)
    }

    /// The peaks that reach 40% of the highest, highest first. A flat surface has none.
    pub fn peaks(&self) -> Vec<Peak> {
        let (height, width) = self.0.dim();
        let floor = 0.4 * self.0.fold(0.0f32, |highest, &value| highest.max(value));
        let signed = |index: usize, length: usize| {
            if 2 * index < length { index as isize } else { index as isize - length as isize }
        };
        let mut peaks = Vec::new();
        let values = self.0.as_slice().unwrap_or_default().iter().enumerate();
        for (index, &value) in values.filter(|&(_, &value)| value > floor) {
            let (y, x) = (signed(index / width, height), signed(index % width, width));
            if value >= self.value(y + 1, x) && value >= self.highest_around(y, x) {
                let down = vertex(self.value(y - 1, x), value, self.value(y + 1, x));
                let along = vertex(self.value(y, x - 1), value, self.value(y, x + 1));
                let shift =
                    Shift { rows: y as f64 + f64::from(down), cols: x as f64 + f64::from(along) };
                peaks.push(Peak { shift, height: value });
            }
        }
        peaks.sort_by(|a, b| b.height.total_cmp(&a.height));
        peaks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whitening_tells_stripes_apart_by_one_speck() {
        let scene = |dx: f32| {
            Array2::from_shape_fn((60, 150), |(y, x)| {
                let (x, y) = (x as f32 - dx, y as f32);
                let stripes =
                    (x * std::f32::consts::TAU / 10.0).cos() * (-(y - 30.0).powi(2) / 200.0).exp();
                stripes + (-((x - 60.0).powi(2) + (y - 12.0).powi(2)) / 4.0).exp()
            })
        };
        let correlator = Correlator::new(60, 150);
        let [before, after] = [0.0, 23.0].map(|dx| correlator.spectrum(scene(dx).view()));
        assert!((correlator.plain(&before, &after).peaks()[0].shift.cols - 3.0).abs() < 0.2);
        let shift = correlator.whitened(&before, &after).peaks()[0].shift;
        assert!((shift - Shift { rows: 0.0, cols: 23.0 }).length() < 0.2, "{shift:?}");
    }
}
