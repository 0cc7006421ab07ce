//! Matrix products and principal axes.

use nalgebra::DMatrix;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView2, Axis, LinalgScalar};
use rayon::prelude::*;

/// The matrix product, on all threads. The result does not depend on their number.
pub(super) fn product<T: LinalgScalar + Send + Sync>(
    left: ArrayView2<'_, T>,
    right: ArrayView2<'_, T>,
) -> Array2<T> {
    const ROWS: usize = 64;
    let mut result = Array2::zeros((left.nrows(), right.ncols()));
    let bands = result.axis_chunks_iter_mut(Axis(0), ROWS).into_par_iter();
    bands.zip(left.axis_chunks_iter(Axis(0), ROWS)).for_each(|(mut band, left)| {
        general_mat_mul(T::one(), &left, &right, T::zero(), &mut band);
    });
    result
}

/// Each feature's mean and standard deviation.
pub(super) fn moments(rows: ArrayView2<'_, f32>) -> (Array1<f64>, Array1<f64>) {
    let count = rows.nrows() as f64;
    let mean = rows.fold_axis(Axis(0), 0.0, |sum, &value| sum + f64::from(value)) / count;
    let mut squares = Array1::<f64>::zeros(rows.ncols());
    for row in rows.rows() {
        ndarray::azip!((sum in &mut squares, &v in row, mean in &mean) *sum += (f64::from(v) - mean).powi(2));
    }
    (mean, (squares / count).sqrt())
}

/// The directions in which centred rows vary, the widest first.
pub(super) struct Axes {
    /// Unit vectors (axis, feature), each with its largest entry positive.
    pub(super) directions: Array2<f64>,
    /// The mean square of the rows along each.
    pub(super) variances: Array1<f64>,
}

impl Axes {
    /// The work grows with the cube of the smaller of the numbers of rows and features.
    pub(super) fn of(centred: ArrayView2<'_, f64>) -> Self {
        // With few rows, their products with each other have the same eigenvalues.
        let few_rows = centred.nrows() < centred.ncols();
        let short = if few_rows { centred } else { centred.reversed_axes() };
        let (products, size) = (product(short, short.t()), short.nrows());
        // Scaled to 1, since the solver's tolerance is not wholly relative.
        let total = products.diag().sum().max(f64::MIN_POSITIVE);
        let eigen = DMatrix::from_fn(size, size, |r, c| products[[r, c]] / total).symmetric_eigen();

        let values = &eigen.eigenvalues;
        let mut order: Vec<usize> = (0..size).filter(|&axis| values[axis] > 1e-12).collect();
        order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
        let vectors = |(axis, at): (usize, usize)| eigen.eigenvectors[(at, order[axis])];
        let mut directions = Array2::from_shape_fn((order.len(), size), vectors);
        if few_rows {
            directions = product(directions.view(), centred);
        }
        for mut direction in directions.rows_mut() {
            let largest = direction.fold(0.0f64, |a, &b| if b.abs() > a.abs() { b } else { a });
            direction /= direction.dot(&direction).sqrt().copysign(largest);
        }
        let variances = order.iter().map(|&axis| values[axis] * total / centred.nrows() as f64);
        Self { directions, variances: variances.collect() }
    }
}
