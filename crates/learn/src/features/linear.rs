//! The fitted form of every linear learner.

use bactolens_core::Result;
use bactolens_store::ModelFile;
use ndarray::{Array1, Array2, ArrayView2};

use super::axes::product;
use super::tensors::{matrix, put, vector};

/// Weighted sums of the features' distances from a centre, each plus a constant.
#[derive(Clone, Debug)]
pub(super) struct Linear {
    /// Taken away first, so that features far from zero lose no digits.
    centre: Array1<f32>,
    /// (feature, output)
    weights: Array2<f32>,
    bias: Array1<f32>,
}

impl Linear {
    /// `weights` is (feature, output).
    pub(super) fn new(
        centre: &Array1<f64>,
        weights: ArrayView2<'_, f64>,
        bias: &Array1<f64>,
    ) -> Self {
        let narrow = |value: f64| value as f32;
        let weights = weights.as_standard_layout().mapv(narrow);
        Self { centre: centre.mapv(narrow), weights, bias: bias.mapv(narrow) }
    }

    pub(super) fn outputs(&self) -> usize {
        self.bias.len()
    }

    /// (sample, feature) to (sample, output).
    pub(super) fn apply(&self, rows: ArrayView2<'_, f32>) -> Array2<f32> {
        product((&rows - &self.centre).view(), self.weights.view()) + &self.bias
    }

    pub(super) fn save(&self, file: &mut ModelFile, part: &str) -> Result<()> {
        put(file, part, "centre", &self.centre)?;
        put(file, part, "weights", &self.weights.t().to_owned())?;
        put(file, part, "bias", &self.bias)
    }

    /// Loads one that has this many `outputs`, or any number.
    pub(super) fn load(
        file: &ModelFile,
        part: &str,
        features: usize,
        outputs: Option<usize>,
    ) -> Result<Self> {
        let weights = matrix(file, part, "weights", features)?;
        let outputs = outputs.unwrap_or(weights.nrows());
        file.tensor(part, "weights", &[outputs, features])?;
        Ok(Self {
            centre: vector(file, part, "centre", features)?,
            weights: weights.t().as_standard_layout().into_owned(),
            bias: vector(file, part, "bias", outputs)?,
        })
    }
}
