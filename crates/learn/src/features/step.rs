//! One change to features, and what it learns from the training samples.

use bactolens_core::SavitzkyGolay;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::axes::{Axes, moments};
use super::error::require;
use super::linear::Linear;
use super::{FeatureError, normalise};

/// PCA takes any number of samples of this many features, and the other way round.
const PCA_SIZE: usize = 4096;

/// One change to the features. Those up to `Derivative` treat each sample as a spectrum.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Step {
    /// The standard normal variate: gives each spectrum mean 0 and standard deviation 1.
    Snv,
    /// Gives each spectrum a mean absolute value of 1.
    Area,
    /// Savitzky-Golay smoothing by parabolas.
    Smooth {
        /// The odd number of bands that each parabola is fitted to.
        window: usize,
    },
    /// A Savitzky-Golay derivative by parabolas, per band.
    Derivative {
        /// 1 or 2.
        order: u8,
        /// The odd number of bands that each parabola is fitted to.
        window: usize,
    },
    /// Gives each feature mean 0 and standard deviation 1 over the training samples.
    Scale,
    /// Centres each feature and divides all by one number, so that weak bands stay weak.
    ScaleTogether,
    /// Projects onto the leading principal components.
    Pca {
        /// The share of the variance that they must exceed, or 1 for all.
        variance: f64,
    },
}

/// What a step took from the training samples.
#[derive(Clone, Debug)]
pub(super) enum Learnt {
    Nothing,
    Scaling { centre: Array1<f32>, unit: Array1<f32> },
    Projection(Linear),
}

impl Step {
    /// Whether it makes sense only for values along an axis.
    pub fn needs_axis(self) -> bool {
        !matches!(self, Self::Scale | Self::ScaleTogether | Self::Pca { .. })
    }

    pub(super) fn check(self) -> Result<(), FeatureError> {
        let odd = |window: usize| {
            require(window >= 3 && window % 2 == 1, "window", window, "an odd number from 3 up")
        };
        match self {
            Self::Smooth { window } => odd(window),
            Self::Derivative { order, window } => {
                require(matches!(order, 1 | 2), "derivative.order", order, "1 or 2")
                    .and(odd(window))
            }
            Self::Pca { variance } => require(
                variance > 0.0 && variance <= 1.0,
                "pca.variance",
                variance,
                "above 0, up to 1",
            ),
            _ => Ok(()),
        }
    }

    /// Checks the settings, and that they suit samples of this many features.
    pub(super) fn check_for(self, bands: usize) -> Result<(), FeatureError> {
        match self {
            Self::Smooth { window } | Self::Derivative { window, .. } if window > bands => {
                Err(FeatureError::Window { window, bands })
            }
            _ => self.check(),
        }
    }

    pub(super) fn learn(self, rows: ArrayView2<'_, f32>) -> Result<Learnt, FeatureError> {
        self.check_for(rows.ncols())?;
        if self.needs_axis() {
            return Ok(Learnt::Nothing);
        }
        let (mean, mut spread) = moments(rows);
        if let Self::Pca { variance } = self {
            return components(rows, &mean, variance).map(Learnt::Projection);
        }
        if self == Self::ScaleTogether {
            let common = (spread.dot(&spread) / spread.len() as f64).sqrt();
            spread.fill(common);
        }
        // A feature that differs only by rounding is constant, and is not to be magnified.
        let unit = |(&spread, mean): (&f64, &f64)| {
            if spread > 1e-7 * mean.abs() + 1e-30 { spread as f32 } else { 1.0 }
        };
        let unit = spread.iter().zip(&mean).map(unit).collect();
        Ok(Learnt::Scaling { centre: mean.mapv(|mean| mean as f32), unit })
    }

    pub(super) fn apply(self, learnt: &Learnt, mut rows: Array2<f32>) -> Array2<f32> {
        let mut each = |change: &(dyn Fn(&mut [f32]) + Sync)| {
            let rows = rows.axis_iter_mut(Axis(0)).into_par_iter();
            rows.for_each(|mut row| change(row.as_slice_mut().expect("rows are kept contiguous")));
        };
        let mut filter = |filter: SavitzkyGolay| each(&|values| filter.apply(values));
        match (self, learnt) {
            (_, Learnt::Scaling { centre, unit }) => return (rows - centre) / unit,
            (_, Learnt::Projection(projection)) => return projection.apply(rows.view()),
            (Self::Smooth { window }, _) => filter(SavitzkyGolay::new(window, 0)),
            (Self::Derivative { order, window }, _) => filter(SavitzkyGolay::new(window, order)),
            (Self::Snv, _) => each(&normalise::snv),
            (Self::Area, _) => each(&normalise::area),
            (Self::Scale | Self::ScaleTogether | Self::Pca { .. }, Learnt::Nothing) => {}
        }
        rows
    }
}

/// The projection onto the fewest principal components that exceed a share of the variance.
fn components(
    rows: ArrayView2<'_, f32>,
    mean: &Array1<f64>,
    share: f64,
) -> Result<Linear, FeatureError> {
    let (samples, features) = rows.dim();
    if samples.min(features) > PCA_SIZE {
        return Err(FeatureError::TooLarge { samples, features, most: PCA_SIZE });
    }
    let Axes { directions, variances } = Axes::of((rows.mapv(f64::from) - mean).view());
    let mut wanted = share * variances.sum();
    let needed = variances.iter().take_while(|&variance| {
        let short = wanted >= 0.0;
        wanted -= variance;
        short
    });
    match needed.count() {
        0 => Err(FeatureError::Constant),
        kept => Ok(Linear::new(mean, directions.slice(s![..kept, ..]).t(), &Array1::zeros(kept))),
    }
}
