//! A colony's colour and texture from its middle to its edge, which need no network.

use bactolens_core::Photo;
use bactolens_imaging::{gaussian_blur, gradients};
use ndarray::{Array2, ArrayView3};

/// Where each ring ends, in radii of the colony. Most strains differ at their edges.
const RINGS: [f32; 6] = [0.2, 0.4, 0.6, 0.75, 0.9, 1.05];
/// The widths of the blurs between which texture is measured, in pixels of a square of 112.
const BLURS: [f32; 3] = [1.0, 2.0, 4.0];
/// The contrast that noise alone gives, below which no logarithm falls.
const NOISE: f32 = 0.001;

/// For each ring of a square (channel, row, column) that is `scale` times as wide as its colony:
/// the mean colour, and the logarithms of the contrast at each size, along the radius and across.
pub(super) fn rings(square: ArrayView3<'_, f32>, scale: f32) -> Vec<f32> {
    let (grey, size) = (Photo::new(square.to_owned()).grey(), square.dim().1 as f32);
    let offset = |at: usize| at as f32 - (size - 1.0) / 2.0;
    let [fine, middling, coarse] =
        BLURS.map(|sigma| gaussian_blur(grey.view(), sigma * size / 112.0));
    let [down, right] = gradients(fine.view());
    let slope = |across: bool| {
        Array2::from_shape_fn(grey.dim(), |at @ (row, col)| {
            let [y, x] =
                if across { [-offset(col), offset(row)] } else { [offset(row), offset(col)] };
            (down[at] * y + right[at] * x) / y.hypot(x).max(0.5)
        })
    };
    let details =
        [&grey - &fine, &fine - &middling, &middling - &coarse, slope(false), slope(true)];

    let mut members = vec![Vec::new(); RINGS.len()];
    for (row, col) in ndarray::indices(grey.dim()) {
        let out = offset(row).hypot(offset(col)) * 2.0 * scale.max(1.0) / size;
        if let Some(ring) = RINGS.iter().position(|&end| out < end) {
            members[ring].push((row, col));
        }
    }
    let mut values = Vec::new();
    for ring in members {
        let mean = |of: &dyn Fn((usize, usize)) -> f32| {
            ring.iter().map(|&at| of(at)).sum::<f32>() / ring.len().max(1) as f32
        };
        let contrast = |map: &Array2<f32>, about: f32| {
            (mean(&|at| (map[at] - about).powi(2)).sqrt() + NOISE).ln()
        };
        values.extend(square.outer_iter().map(|channel| mean(&|at| channel[at])));
        values.push(contrast(&grey, mean(&|at| grey[at])));
        values.extend(details.iter().map(|detail| contrast(detail, 0.0)));
    }
    values
}

#[cfg(test)]
mod tests {
    use ndarray::{Array3, s};

    use super::*;

    #[test]
    fn rings_and_spokes_are_told_apart_however_they_are_turned() {
        let drawn = |wave: fn(f32, f32) -> f32| {
            Array3::from_shape_fn((1, 112, 112), |(_, row, col)| {
                0.5 + 0.2 * wave(row as f32 - 55.5, col as f32 - 55.5).sin()
            })
        };
        let (circles, spokes) = (drawn(|y, x| y.hypot(x)), drawn(|y, x| 15.0 * y.atan2(x)));
        let along_over_across = |square: &Array3<f32>| {
            let values = rings(square.view(), 1.15);
            values[values.len() - 2] - values[values.len() - 1]
        };
        assert!(along_over_across(&circles) > 2.0 && along_over_across(&spokes) < -2.0);
        let turned = rings(spokes.slice(s![.., ..;-1, ..]).permuted_axes([0, 2, 1]), 1.15);
        assert!(rings(spokes.view(), 1.15).iter().zip(turned).all(|(a, b)| (a - b).abs() < 1e-3));
    }
}
