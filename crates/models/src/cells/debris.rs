//! Telling cells from the specks and slivers that the network also marks.
//!
//! The network sees a few cell widths at a time. Here each object is set against the whole image's.

use bactolens_core::{Labels, Region};
use bactolens_imaging::profile::{mean, median};
use bactolens_segment::Object;
use ndarray::ArrayView2;
use rayon::prelude::*;

/// The least area of a cell in square widths, and the least that shows of one at an edge, in widths.
const LEAST_AREA: f32 = 0.25;
const LEAST_REACH: f32 = 0.4;
/// The log odds that a cell reaches somewhere, unless the image's usual cell has less than twice that.
const LEAST_ODDS: f32 = 2.5;
/// A speck has less than these shares of the usual cell's area, and of its area times its contrast.
const SPECK_SHARES: [f32; 2] = [0.65, 0.12];
/// The most area in square widths of a speck, and that of a usual cell to which it is compared.
const SPECK_AREA: f32 = 1.3;
const USUAL_AREA: f32 = 3.0;

/// Whether each of the `objects` of `labels` is a cell. `odds` has the highest log odds of each.
pub(super) fn are_cells(
    image: ArrayView2<'_, f32>,
    labels: &Labels,
    objects: &[Object],
    odds: &[f32],
    width_px: f32,
) -> Vec<bool> {
    let areas = Vec::from_iter(objects.iter().map(|object| object.area as f32 / width_px.powi(2)));
    let contrasts: Vec<_> = objects.par_iter().map(|it| contrast(image, labels, it)).collect();
    // By their mass, so that specks do not set the standard even where they are most.
    let masses =
        Vec::from_iter(areas.iter().zip(&contrasts).map(|(area, it)| area * it.unwrap_or(0.0)));
    let usual_area = weighted_median(areas.iter().copied(), &masses).min(USUAL_AREA);
    let usual_contrast = weighted_median(contrasts.iter().map(|it| it.unwrap_or(0.0)), &masses);
    let least_odds = LEAST_ODDS.min(median(odds.iter().copied()) / 2.0);

    let is_cell = |index: usize| {
        let Region { top, left, rows, cols } = objects[index].bounds;
        let is_sliver = |start: usize, length: usize, side: usize| {
            (start == 0 || start + length == side) && (length as f32) < LEAST_REACH * width_px
        };
        let is_speck = areas[index] < SPECK_AREA.min(SPECK_SHARES[0] * usual_area)
            && contrasts[index].is_some_and(|own| {
                own * areas[index] < SPECK_SHARES[1] * usual_contrast * usual_area
            });
        areas[index] >= LEAST_AREA
            && odds[index] >= least_odds
            && !(is_speck
                || is_sliver(top, rows, image.nrows())
                || is_sliver(left, cols, image.ncols()))
    };
    (0..objects.len()).map(is_cell).collect()
}

/// Whether most objects are darker than their ground, as in bright field and phase contrast.
pub(super) fn are_dark(image: ArrayView2<'_, f32>, labels: &Labels, objects: &[Object]) -> bool {
    let some = objects.iter().step_by(objects.len() / 1000 + 1);
    median(some.filter_map(|object| Some(mean(differences(image, labels, object)?)))) < 0.0
}

/// The root mean square of an object's [`differences`].
fn contrast(image: ArrayView2<'_, f32>, labels: &Labels, object: &Object) -> Option<f32> {
    Some(mean(differences(image, labels, object)?.into_iter().map(|it| it * it)).sqrt())
}

/// An object's pixels less the mean of the background in its rectangle, if there is any.
fn differences(image: ArrayView2<'_, f32>, labels: &Labels, object: &Object) -> Option<Vec<f32>> {
    let (pixels, owners) = (object.bounds.of(image), object.bounds.of(labels.0.view()));
    let of = |label| pixels.iter().zip(&owners).filter(move |it| *it.1 == label).map(|it| *it.0);
    let ground = of(0).next().map(|_| mean(of(0)))?;
    Some(of(object.label).map(|value| value - ground).collect())
}

fn weighted_median(values: impl Iterator<Item = f32>, weights: &[f32]) -> f32 {
    let mut pairs = Vec::from_iter(values.zip(weights.iter().copied().map(f64::from)));
    pairs.sort_by(|one, other| one.0.total_cmp(&other.0));
    let mut left = pairs.iter().map(|pair| pair.1).sum::<f64>() / 2.0;
    let middle = pairs.into_iter().find(|(_, weight)| {
        left -= weight;
        left <= 0.0
    });
    middle.map_or(0.0, |(value, _)| value)
}

#[cfg(test)]
mod tests {
    use bactolens_segment::objects;
    use ndarray::{Array2, s};

    use super::*;

    #[test]
    fn faint_specks_slivers_and_doubtful_objects_go_but_faint_or_small_cells_stay() {
        let (mut image, mut labels) = (Array2::zeros((40, 130)), Labels(Array2::zeros((40, 130))));
        // The top row, the rows, the brightness and the odds of objects that are 10 wide.
        let shapes = [
            (5, 30, 1.0, 6.0),
            (5, 30, 0.1, 6.0),
            (5, 10, 1.0, 6.0),
            (5, 10, 0.1, 6.0),
            (0, 3, 1.0, 6.0),
            (5, 30, 1.0, 1.0),
        ];
        for (index, (top, rows, brightness, _)) in shapes.into_iter().enumerate() {
            let left = 5 + 20 * index;
            labels.0.slice_mut(s![top..top + rows, left..left + 10]).fill(index as u32 + 1);
            labels.0[[top, left]] = 0;
            image.zip_mut_with(&labels.0, |value, &label| {
                *value += if label == index as u32 + 1 { brightness } else { 0.0 }
            });
        }
        let kept =
            are_cells(image.view(), &labels, &objects(&labels), &shapes.map(|it| it.3), 10.0);
        assert_eq!(kept, [true, true, true, false, false, false]);
    }
}
