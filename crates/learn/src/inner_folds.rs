//! Folds of a learner's own training data, for choosing its settings or calibrating it.

use bactolens_core::{Dataset, Samples};

use crate::Split;
use crate::split::Strata;
use crate::statistics::distinct;

/// Folds that each train on at least two classes, and test only classes that they train on.
pub(crate) struct InnerFolds {
    /// Empty if no sample can be spared.
    pub(crate) splits: Vec<Split>,
    /// Whether the groups were kept together.
    pub(crate) grouped: bool,
}

/// Folds by group if they can test at least half of the classes, or else by sample.
pub(crate) fn inner_folds<S: Clone>(data: &Dataset<S>, folds: usize, seed: u64) -> InnerFolds {
    let labels = data.labels();
    let split = |numbers: &[usize]| {
        let splits = Strata::new(data, numbers).and_then(|strata| strata.k_fold(folds, seed));
        let mut splits = splits.unwrap_or_default();
        splits.retain_mut(|Split { train, test, .. }| {
            let mut trained = vec![false; data.classes().len()];
            train.iter().for_each(|&index| trained[labels[index]] = true);
            test.retain(|&index| trained[labels[index]]);
            !test.is_empty() && trained.iter().filter(|&&trained| trained).count() > 1
        });
        splits
    };
    let splits = split(data.groups());
    let tested = splits.iter().flat_map(|split| &split.test).map(|&index| labels[index]);
    if 2 * distinct(tested) >= distinct(labels.iter().copied()) {
        return InnerFolds { splits, grouped: true };
    }
    InnerFolds { splits: split(&Vec::from_iter(0..data.count())), grouped: false }
}
