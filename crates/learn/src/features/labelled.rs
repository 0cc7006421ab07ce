//! Samples as the rows of one matrix.

use bactolens_core::{Dataset, Features, Result, Samples};
use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2};

use super::FeatureError;
use crate::LearnError;

/// The largest value whose square a 32-bit float still holds with room for sums.
const LARGEST: f32 = 1e18;

/// The samples as rows (sample, feature). Each must have `width` features.
pub fn stack(samples: &dyn Samples<Features>, width: usize) -> Result<Array2<f32>> {
    let mut rows = Array2::zeros((samples.count(), width));
    for (index, mut row) in rows.rows_mut().into_iter().enumerate() {
        let sample = samples.load(index)?;
        if sample.len() != width {
            return Err(FeatureError::Width { index, found: sample.len(), expected: width }.into());
        }
        row.assign(&*sample);
    }
    Ok(rows)
}

/// The samples as rows that can be trained on: at least one, and only ordinary numbers.
pub(super) fn training_rows(data: &Dataset<Features>) -> Result<Array2<f32>> {
    let samples = data.count();
    let features = if samples == 0 { 0 } else { data.load(0)?.len() };
    if features == 0 {
        return Err(FeatureError::Empty { samples, features }.into());
    }
    let rows = stack(data, features)?;
    if let Some((at, &value)) =
        rows.iter().enumerate().find(|(_, v)| v.is_nan() || v.abs() > LARGEST)
    {
        let (index, feature) = (at / features, at % features);
        return Err(FeatureError::Value { index, feature, value }.into());
    }
    Ok(rows)
}

/// Training rows, whose classes are numbered without those that have no sample.
pub(super) struct Labelled<'a> {
    /// (sample, feature)
    pub(super) rows: CowArray<'a, f32, Ix2>,
    /// Each row's index into `classes`.
    pub(super) labels: Vec<usize>,
    /// The data set's number for each class that is present, in rising order.
    pub(super) classes: Vec<usize>,
    /// Where the rows came from, for splitting them by group.
    pub(super) data: Dataset<Features>,
}

impl<'a> Labelled<'a> {
    pub(super) fn new(data: &Dataset<Features>) -> Result<Self> {
        Self::of_rows(training_rows(data)?, data.clone())
    }

    fn of_rows(rows: Array2<f32>, data: Dataset<Features>) -> Result<Self> {
        let mut classes = data.labels().to_vec();
        classes.sort_unstable();
        classes.dedup();
        if classes.len() < 2 {
            return Err(LearnError::TooFewClasses(classes.len()).into());
        }
        let place = |label: &usize| classes.partition_point(|class| class < label);
        let labels = data.labels().iter().map(place).collect();
        Ok(Self { rows: rows.into(), labels, classes, data })
    }

    pub(super) fn subset(&self, indices: &[usize]) -> Result<Labelled<'static>> {
        Labelled::of_rows(self.rows.select(Axis(0), indices), self.data.subset(indices))
    }

    /// The same samples with other features.
    pub(super) fn with_rows<'b>(&self, rows: ArrayView2<'b, f32>) -> Labelled<'b> {
        let (labels, classes) = (self.labels.clone(), self.classes.clone());
        Labelled { rows: rows.into(), labels, classes, data: self.data.clone() }
    }

    /// The logarithm of each class's share of the samples.
    pub(super) fn log_priors(&self) -> Vec<f32> {
        let mut counts = vec![0usize; self.classes.len()];
        self.labels.iter().for_each(|&label| counts[label] += 1);
        counts.iter().map(|&count| (count as f32 / self.labels.len() as f32).ln()).collect()
    }
}
