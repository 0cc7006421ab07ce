//! One Gaussian per class, all with one covariance: a classifier, and a measure of distance.

use bactolens_core::{Dataset, Features, Result};
use bactolens_store::{ModelFile, Section, Stored};
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::axes::{Axes, moments, product};
use super::error::require_positive;
use super::labelled::Labelled;
use super::linear::Linear;
use super::tensors::{matrix, put};
use super::{FeatureError, Preparation, Step, Transform};

/// Of more features than this, the covariance comes from only this many samples.
const WIDE: usize = 768;

/// Linear discriminant analysis with a ridge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Discriminant {
    /// What is added to every variance within the classes, as a share of their mean. A large ridge
    /// makes it the classifier of the nearest mean. The default, 0.1, suits correlated features.
    pub ridge: f64,
}

impl Default for Discriminant {
    fn default() -> Self {
        Self { ridge: 0.1 }
    }
}

impl Discriminant {
    pub(super) fn check(&self) -> Result<(), FeatureError> {
        require_positive("discriminant.ridge", self.ridge)
    }

    pub(super) fn solve(&self, data: &Labelled<'_>) -> Linear {
        let gaussians = Gaussians::fit(data, self.ridge);
        let means = &gaussians.means;
        let along = product(means.view(), gaussians.axes.t());
        let weights = (means - product(along.view(), gaussians.axes.view())) / gaussians.ridge;
        let priors = Array1::from_vec(data.log_priors()).mapv(f64::from);
        let bias = priors - (means * &weights).sum_axis(Axis(1)) / 2.0;
        Linear::new(&gaussians.centre, weights.t(), &bias)
    }
}

/// The inverse covariance is (I − axesᵀ axes) / ridge, which stays small for few long samples.
struct Gaussians {
    centre: Array1<f64>,
    /// (class, feature), from the centre.
    means: Array2<f64>,
    /// (axis, feature)
    axes: Array2<f64>,
    ridge: f64,
}

impl Gaussians {
    fn fit(data: &Labelled<'_>, ridge: f64) -> Self {
        let (samples, features) = data.rows.dim();
        let (centre, spread) = moments(data.rows.view());
        let mut means = Array2::<f64>::zeros((data.classes.len(), features));
        let mut counts = Array2::<f64>::zeros((data.classes.len(), 1));
        for (row, &label) in data.rows.rows().into_iter().zip(&data.labels) {
            means.row_mut(label).zip_mut_with(&row, |sum, &value| *sum += f64::from(value));
            counts[[label, 0]] += 1.0;
        }
        means /= &counts;

        let used = if features > WIDE { samples.min(WIDE) } else { samples };
        let residuals = Array2::from_shape_fn((used, features), |(place, feature)| {
            let index = place * samples / used;
            f64::from(data.rows[[index, feature]]) - means[[data.labels[index], feature]]
        });
        let Axes { mut directions, variances } = Axes::of(residuals.view());
        // Classes of one sample each have no spread of their own.
        let within = variances.sum().max(1e-4 * spread.dot(&spread));
        let ridge = if within > 0.0 { ridge * within / features as f64 } else { 1.0 };
        directions *= &variances.mapv(|v| (v / (v + ridge)).sqrt()).insert_axis(Axis(1));
        Self { means: means - &centre, centre, axes: directions, ridge }
    }
}

/// How far samples lie from the training data: the Mahalanobis distance to the nearest class
/// (Lee et al. 2018), over standardised features. Only ratios of distances have a meaning.
#[derive(Clone, Debug)]
pub struct Familiarity {
    transform: Transform,
    /// (class, feature)
    means: Array2<f32>,
    /// (axis, feature), as in [`Gaussians`].
    axes: Array2<f32>,
}

impl Familiarity {
    /// No direction is trusted to be narrower than a tenth of the usual standard deviation.
    const RIDGE: f64 = 0.01;

    /// Fits to the samples as the [normalisation](Preparation::normalisation) leaves them.
    pub fn fit(data: &Dataset<Features>, preparation: &Preparation) -> Result<Self> {
        Self::fit_rows(&Labelled::new(data)?, preparation)
    }

    pub(super) fn fit_rows(data: &Labelled<'_>, preparation: &Preparation) -> Result<Self> {
        let mut steps = preparation.normalisation();
        steps.0.push(Step::Scale);
        let (transform, rows) = steps.fit_rows(data.rows.view())?;
        let Gaussians { centre, means, axes, .. } =
            Gaussians::fit(&data.with_rows(rows.view()), Self::RIDGE);
        let narrow = |value: f64| value as f32;
        Ok(Self { transform, means: (means + centre).mapv(narrow), axes: axes.mapv(narrow) })
    }

    /// The number of features that it takes.
    pub fn features(&self) -> usize {
        self.transform.inputs()
    }

    /// The distance of each row (sample, feature); infinite for one that holds no ordinary numbers.
    pub fn distances(&self, rows: ArrayView2<'_, f32>) -> Result<Vec<f32>, FeatureError> {
        let means_along = self.means.dot(&self.axes.t());
        let weights = &self.means - &means_along.dot(&self.axes);
        let own = (&self.means * &weights).sum_axis(Axis(1));
        let of_batch = |rows: ArrayView2<'_, f32>| {
            let rows = self.transform.apply(rows)?;
            let (along, to_means) = (rows.dot(&self.axes.t()), &own - rows.dot(&weights.t()) * 2.0);
            let distance = |index| {
                let (row, along) = (rows.row(index), along.row(index));
                let nearest = to_means.row(index).fold(f32::INFINITY, |a, &b| a.min(b));
                let square = row.dot(&row) - along.dot(&along) + nearest;
                if square.is_finite() { square.max(0.0).sqrt() } else { f32::INFINITY }
            };
            Ok((0..rows.nrows()).map(distance).collect::<Vec<_>>())
        };
        let batches = rows.axis_chunks_iter(Axis(0), 256).into_par_iter().map(of_batch);
        Ok(batches.collect::<Result<Vec<_>, FeatureError>>()?.concat())
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    features: usize,
    steps: Preparation,
}

impl Section for Header {
    const NAME: &'static str = "familiarity";
}

impl Stored for Familiarity {
    fn save(&self, file: &mut ModelFile) -> Result<()> {
        file.put(&Header { features: self.features(), steps: self.transform.preparation() })?;
        self.transform.save_part(file, Header::NAME)?;
        put(file, Header::NAME, "means", &self.means)?;
        put(file, Header::NAME, "axes", &self.axes)
    }

    fn load(file: &ModelFile) -> Result<Self> {
        let Header { features, steps } = file.get()?;
        let transform = Transform::load_part(file, Header::NAME, &steps, features)?;
        let part = |name| matrix(file, Header::NAME, name, transform.outputs());
        Ok(Self { means: part("means")?, axes: part("axes")?, transform })
    }
}
