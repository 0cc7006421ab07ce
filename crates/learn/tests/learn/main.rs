//! Splits, calibration and scores, against scikit-learn and against simulations of known truth.

mod calibration;
mod curation;
mod features;
mod intervals;
mod learners;
mod scores;
mod significance;
mod splits;
mod stopping;

use bactolens_core::Dataset;

/// A data set of these (class, group) pairs, whose samples are their indices.
fn labelled(pairs: impl IntoIterator<Item = (usize, usize)>) -> Dataset<usize> {
    let (labels, groups): (Vec<_>, Vec<_>) =
        pairs.into_iter().map(|(class, group)| (format!("c{class}"), group.to_string())).unzip();
    Dataset::new((0..labels.len()).collect::<Vec<_>>(), &labels, &groups).unwrap()
}

/// The names that [`labelled`] gives to the first `count` classes.
fn class_names(count: usize) -> Vec<String> {
    (0..count).map(|class| format!("c{class}")).collect()
}

#[track_caller]
fn assert_noted(notes: &[String], expected: &str) {
    assert!(notes.iter().any(|note| note.contains(expected)), "no `{expected}` in {notes:?}");
}
