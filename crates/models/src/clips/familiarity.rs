//! How far a trap lies from those that a model was trained on.

use std::collections::BTreeMap;

use bactolens_store::{ModelFile, StoreError};
use ndarray::{Array1, Array2, ArrayView1, Axis, Ix2, s};

use super::reader::Reading;

/// The share of each variance that is added to it, so that no direction is trusted to be
/// narrower than a few experiments can show.
const RIDGE: f64 = 0.1;

/// Where the training traps lie, by how they look and by what the network sees in them.
#[derive(Clone, Debug)]
pub(super) struct Familiarity {
    appearance: Clusters,
    features: Clusters,
}

impl Familiarity {
    /// Fits to at least one reading, each with its class.
    pub(super) fn fit(readings: &[(&Reading, usize)]) -> Self {
        let fit = |part: fn(&Reading) -> &Array1<f32>| {
            Clusters::fit(&Vec::from_iter(
                readings.iter().map(|&(r, class)| (part(r).view(), class)),
            ))
        };
        Self { appearance: fit(|r| &r.appearance), features: fit(|r| &r.features) }
    }

    /// The greater of the two distances; below about 1 for a training trap.
    pub(super) fn distance(&self, reading: &Reading) -> f32 {
        let appearance = self.appearance.distance(reading.appearance.view());
        appearance.max(self.features.distance(reading.features.view()))
    }

    pub(super) fn save(&self, file: &mut ModelFile) -> Result<(), StoreError> {
        for (part, clusters) in [("appearance", &self.appearance), ("features", &self.features)] {
            file.put_tensor(part, "whitening", clusters.whitening.clone().into_dyn())?;
            file.put_tensor(part, "centres", clusters.centres.clone().into_dyn())?;
        }
        Ok(())
    }

    /// Loads what was fitted to readings of these widths.
    pub(super) fn load(
        file: &ModelFile,
        appearance: usize,
        features: usize,
    ) -> Result<Self, StoreError> {
        let clusters = |part: &str, width: usize| {
            let matrix = |name: &str, rows: usize| -> Result<Array2<f32>, StoreError> {
                let values = file.tensor(part, name, &[rows, width])?;
                Ok(values.into_dimensionality::<Ix2>().expect("two axes were asked for").to_owned())
            };
            let centres = file.tensors(part).find(|(name, _)| *name == "centres");
            let count = centres.and_then(|(_, values)| values.shape().first().copied());
            let centres = matrix("centres", count.unwrap_or(0))?;
            Ok(Clusters { whitening: matrix("whitening", width)?, centres })
        };
        Ok(Self {
            appearance: clusters("appearance", appearance)?,
            features: clusters("features", features)?,
        })
    }
}

/// A Gaussian for each class, all with one covariance (Lee et al. 2018).
#[derive(Clone, Debug)]
struct Clusters {
    /// Maps a point to where the covariance is the identity.
    whitening: Array2<f32>,
    /// The whitened mean of each class that has points (class, axis).
    centres: Array2<f32>,
}

impl Clusters {
    fn fit(points: &[(ArrayView1<'_, f32>, usize)]) -> Self {
        let width = points[0].0.len();
        let mut residuals =
            Array2::from_shape_fn((points.len(), width), |(i, axis)| f64::from(points[i].0[axis]));
        let mut classes = BTreeMap::<usize, Vec<usize>>::new();
        for (index, (_, class)) in points.iter().enumerate() {
            classes.entry(*class).or_default().push(index);
        }
        let mut means = Array2::zeros((classes.len(), width));
        for (members, mut mean) in classes.values().zip(means.rows_mut()) {
            mean += &(residuals.select(Axis(0), members).sum_axis(Axis(0)) / members.len() as f64);
            members.iter().for_each(|&index| residuals.row_mut(index).scaled_add(-1.0, &mean));
        }
        let mut covariance = residuals.t().dot(&residuals) / points.len() as f64;
        // An axis on which no training point moves, such as a dead unit, must not count infinitely.
        let floor = 1e-3 * covariance.diag().sum() / width as f64 + 1e-8;
        covariance.diag_mut().mapv_inplace(|variance| variance * (1.0 + RIDGE) + floor);
        let whitening = inverse_cholesky(&covariance);

        // Scaled so that the mean squared distance of the points to their own centres is 1.
        let spread = residuals.dot(&whitening.t()).pow2().sum() / points.len() as f64;
        let whitening = whitening / spread.max(1.0).sqrt();
        let centres = means.dot(&whitening.t());
        Self { whitening: whitening.mapv(|v| v as f32), centres: centres.mapv(|v| v as f32) }
    }

    /// The Mahalanobis distance to the nearest class.
    fn distance(&self, point: ArrayView1<'_, f32>) -> f32 {
        let squares = (&self.centres - &self.whitening.dot(&point)).pow2().sum_axis(Axis(1));
        squares.fold(f32::INFINITY, |least, &square| least.min(square)).sqrt()
    }
}

/// The inverse of the lower triangle L for which L Lᵀ is this positive definite matrix.
fn inverse_cholesky(matrix: &Array2<f64>) -> Array2<f64> {
    let mut lower = Array2::<f64>::zeros(matrix.dim());
    let mut inverse = Array2::<f64>::eye(matrix.nrows());
    for row in 0..matrix.nrows() {
        for col in 0..=row {
            let known = lower.slice(s![row, ..col]).dot(&lower.slice(s![col, ..col]));
            let rest = matrix[[row, col]] - known;
            lower[[row, col]] = if col == row { rest.sqrt() } else { rest / lower[[col, col]] };
        }
        let (above, mut own) = inverse.multi_slice_mut((s![..row, ..=row], s![row, ..=row]));
        for (earlier, factor) in above.rows().into_iter().zip(lower.row(row)) {
            own.scaled_add(-factor, &earlier);
        }
        own /= lower[[row, row]];
    }
    inverse
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn the_inverse_factor_whitens_its_matrix() {
        let matrix = array![[4.0, 12.0, -16.0], [12.0, 37.0, -43.0], [-16.0, -43.0, 98.0]];
        let inverse = inverse_cholesky(&matrix);
        let error = inverse.dot(&matrix).dot(&inverse.t()) - Array2::<f64>::eye(3);
        assert!(error.iter().all(|value| value.abs() < 1e-10));
    }

    #[test]
    fn distance_is_to_the_nearest_class_and_short_along_its_spread() {
        let points = Array2::from_shape_fn((40, 2), |(index, axis)| {
            (index / 2) as f32 - 9.5 + if axis == 0 { 100.0 * (index % 2) as f32 } else { 0.0 }
        });
        let labelled = points.rows().into_iter().zip([0, 3].into_iter().cycle());
        let clusters = Clusters::fit(&labelled.collect::<Vec<_>>());
        let distance = |x: f32, y: f32| clusters.distance(array![x, y].view());
        assert!(distance(0.0, 0.0) < 1e-3 && distance(100.0, 0.0) < 1e-3);
        // The eigenvalues are 2 + RIDGE along the diagonal, and RIDGE across it.
        let ratio = f64::from(distance(3.0, -3.0) / distance(103.0, 3.0));
        assert!((ratio / ((2.0 + RIDGE) / RIDGE).sqrt() - 1.0).abs() < 0.03, "{ratio}");
    }
}
