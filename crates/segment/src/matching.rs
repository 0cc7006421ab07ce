//! How many objects of two label images are the same.

use std::collections::HashMap;

use bactolens_core::Labels;

/// The numbers of objects that were found, that are true, and that are both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Matches {
    /// In the result.
    pub found: usize,
    /// In the truth.
    pub truth: usize,
    /// The pairs of one of each.
    pub matched: usize,
}

impl Matches {
    /// Pairs the objects whose intersection over union is above `iou`. From 0.5 up, an object can
    /// have only one such partner, so a lower `iou` counts as 0.5.
    ///
    /// # Panics
    /// If the images' sizes differ.
    pub fn new(found: &Labels, truth: &Labels, iou: f64) -> Self {
        let mut shared = HashMap::<[u32; 2], usize>::new();
        ndarray::Zip::from(&found.0).and(&truth.0).for_each(|&found, &truth| {
            if found != 0 || truth != 0 {
                *shared.entry([found, truth]).or_default() += 1;
            }
        });
        let [found, truth] = [0, 1].map(|side| {
            let mut areas = HashMap::<u32, usize>::new();
            for (pair, pixels) in shared.iter().filter(|(pair, _)| pair[side] != 0) {
                *areas.entry(pair[side]).or_default() += pixels;
            }
            areas
        });
        let agree = |&(&[one, other], &both): &(&[u32; 2], &usize)| {
            let areas = found.get(&one).zip(truth.get(&other));
            areas.is_some_and(|(one, other)| {
                both as f64 > iou.max(0.5) * (one + other - both) as f64
            })
        };
        Self {
            found: found.len(),
            truth: truth.len(),
            matched: shared.iter().filter(agree).count(),
        }
    }

    /// The harmonic mean of precision and recall; 1 if neither image has an object.
    pub fn f1(self) -> f64 {
        match self.found + self.truth {
            0 => 1.0,
            all => 2.0 * self.matched as f64 / all as f64,
        }
    }

    /// How far the count is off, as a share of the true count or of 1.
    pub fn count_error(self) -> f64 {
        self.found.abs_diff(self.truth) as f64 / self.truth.max(1) as f64
    }

    /// The median [`count_error`](Self::count_error) of some images; 0 of none.
    pub fn median_count_error(images: &[Self]) -> f64 {
        let mut errors = Vec::from_iter(images.iter().map(|image| image.count_error()));
        errors.sort_by(f64::total_cmp);
        let middle = [errors.len().saturating_sub(1) / 2, errors.len() / 2];
        middle.into_iter().filter_map(|index| errors.get(index)).sum::<f64>() / 2.0
    }
}

impl std::iter::Sum for Matches {
    fn sum<I: Iterator<Item = Self>>(each: I) -> Self {
        each.fold(Self::default(), |sum, own| Self {
            found: sum.found + own.found,
            truth: sum.truth + own.truth,
            matched: sum.matched + own.matched,
        })
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn halves_and_strays_match_nothing() {
        let truth = Labels(array![[1, 1, 1, 1, 0, 7, 7, 7, 7, 0, 0]]);
        let found = Labels(array![[0, 9, 9, 9, 0, 2, 2, 3, 3, 0, 4]]);
        let matches = Matches::new(&found, &truth, 0.5);
        assert_eq!(matches, Matches { found: 4, truth: 2, matched: 1 });
        assert_eq!((matches.f1(), matches.count_error()), (1.0 / 3.0, 1.0));
        assert_eq!(Matches::new(&found, &truth, 0.8).matched, 0);
    }
}
