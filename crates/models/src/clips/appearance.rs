//! What a tile looks like, apart from what a network has learnt to see in it.
//!
//! A trained network discards what does not tell its classes apart, such as the walls of the
//! chip and the polarity of the cells. These are just what sets another kind of image apart.

use ndarray::{Array1, ArrayView3, Axis, Slice};

/// The most strips that a tile is divided into from wall to wall.
const STRIPS: usize = 8;
/// The distances in pixels over which texture is measured.
const LAGS: [usize; 3] = [1, 2, 4];

/// The brightness of each strip along the trap, the logarithm of its spread, and the logarithms
/// of the typical differences along and across the trap. The trap's two sides count as one.
pub(super) fn appearance(tile: ArrayView3<'_, f32>) -> Array1<f32> {
    let cols = tile.dim().2;
    let (mut sums, mut squares) = (vec![0.0; cols], vec![0.0; cols]);
    for row in tile.rows() {
        for ((sum, square), value) in sums.iter_mut().zip(&mut squares).zip(row) {
            *sum += value - 0.5;
            *square += (value - 0.5) * (value - 0.5);
        }
    }
    let (half, lines) = (cols.div_ceil(2), (tile.len() / cols) as f32);
    let strips = half.min(STRIPS);
    let mut description = Vec::new();
    for strip in 0..strips {
        let left = strip * half / strips..(strip + 1) * half / strips;
        let both = || left.clone().flat_map(|col| [col, cols - 1 - col]);
        let count = 2.0 * left.len() as f32;
        let variance = |col: usize| squares[col] / lines - (sums[col] / lines).powi(2);
        description.push(both().map(|col| sums[col] / lines).sum::<f32>() / count);
        description.push(log_root(both().map(variance).sum::<f32>() / count));
    }
    for (axis, lag) in [Axis(1), Axis(2)].into_iter().flat_map(|axis| LAGS.map(|lag| (axis, lag))) {
        let length = tile.len_of(axis);
        let lag = lag.min(length - 1);
        let [near, far] =
            [0..length - lag, lag..length].map(|r| tile.slice_axis(axis, Slice::from(r)));
        let squares =
            ndarray::Zip::from(near).and(far).fold(0.0, |sum, a, b| sum + (a - b) * (a - b));
        description.push(log_root(squares / near.len() as f32));
    }
    description.into()
}

/// The logarithm of a deviation from its square, with a floor far below any camera's noise.
fn log_root(square: f32) -> f32 {
    (square.max(0.0) + 1e-6).ln() / 2.0
}
