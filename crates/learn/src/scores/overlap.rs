//! How well masks agree, pixel by pixel.

use bactolens_core::Mask;
use serde::Serialize;

use super::interval::Bootstrap;
use super::{Estimate, IntervalMethod, beside};

/// The pixels of one image that are marked by a segmenter, by the truth, and by both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Overlap {
    /// By the segmenter.
    pub found: usize,
    /// By the truth.
    pub truth: usize,
    /// By both.
    pub shared: usize,
}

impl Overlap {
    /// Compares two masks.
    ///
    /// # Panics
    /// If their sizes differ.
    pub fn new(found: &Mask, truth: &Mask) -> Self {
        ndarray::Zip::from(&found.0).and(&truth.0).fold(Self::default(), |sum, &found, &truth| {
            Self {
                found: sum.found + usize::from(found),
                truth: sum.truth + usize::from(truth),
                shared: sum.shared + usize::from(found && truth),
            }
        })
    }

    /// The pixels that either marks.
    pub fn union(self) -> usize {
        self.found + self.truth - self.shared
    }
}

/// The scores of masks over all their pixels. One that has no pixels to count is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MaskScores {
    /// The number of images.
    pub samples: usize,
    /// How the 95% intervals were found.
    pub interval_method: IntervalMethod,
    /// The intersection over the union.
    #[serde(flatten, serialize_with = "beside::iou")]
    pub iou: Option<Estimate>,
    /// The share of the found pixels that are true.
    #[serde(flatten, serialize_with = "beside::precision")]
    pub precision: Option<Estimate>,
    /// The share of the true pixels that are found.
    #[serde(flatten, serialize_with = "beside::recall")]
    pub recall: Option<Estimate>,
}

impl MaskScores {
    /// Pools the overlap of each image, which is in the group with the same place in `groups`.
    pub fn new(overlaps: &[Overlap], groups: &[usize]) -> Self {
        let bootstrap = Bootstrap::new(groups);
        let share = |whole: fn(&Overlap) -> usize| {
            let sum = |part: fn(&Overlap) -> usize, weights: &[u8]| -> f64 {
                let each = overlaps.iter().zip(&bootstrap.units);
                each.map(|(overlap, &unit)| part(overlap) as f64 * f64::from(weights[unit])).sum()
            };
            // Too few images to vary among themselves each count as one trial, and not each pixel.
            let few = bootstrap.original.len() < super::interval::ENOUGH_GROUPS;
            let trials = if few { overlaps.len() as f64 } else { sum(whole, &bootstrap.original) };
            bootstrap.estimate(
                |_| trials,
                |weights| {
                    crate::statistics::ratio(sum(|it| it.shared, weights), sum(whole, weights))
                },
            )
        };
        Self {
            samples: overlaps.len(),
            interval_method: bootstrap.method,
            iou: share(|it| it.union()),
            precision: share(|it| it.found),
            recall: share(|it| it.truth),
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn pixels_are_pooled_and_groups_that_differ_widen_the_interval() {
        let band =
            |from, to| Mask(Array2::from_shape_fn((10, 10), |(row, _)| (from..to).contains(&row)));
        let (half, whole) =
            (Overlap::new(&band(0, 4), &band(2, 8)), Overlap::new(&band(0, 8), &band(0, 8)));
        assert_eq!(half, Overlap { found: 40, truth: 60, shared: 20 });

        let overlaps = [[half; 6], [whole; 6]].concat();
        let alike = MaskScores::new(&overlaps, &[0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 4, 5]);
        let unlike = MaskScores::new(&overlaps, &[0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]);
        let values = [alike.iou, alike.precision, alike.recall].map(|score| score.unwrap().value);
        assert_eq!(values, [100.0 / 160.0, 100.0 / 120.0, 100.0 / 140.0]);
        let width = |scores: MaskScores| scores.iou.map(|iou| iou.high - iou.low).unwrap();
        assert!(width(unlike) > 4.0 * width(alike));
        assert_eq!(MaskScores::new(&[Overlap::default()], &[0]).iou, None);
    }
}
