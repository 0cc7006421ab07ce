//! Scoring a learner on data that have no test set of their own.

use std::collections::BTreeSet;

use bactolens_core::{Classifier, Dataset, Progress, Result, Samples};

use crate::answer::places;
use crate::error::listed;
use crate::{Answer, Calibrates, Grouping, LearnError, Scores, Split, k_fold};

/// The outcome of [`cross_validate`].
#[derive(Clone, Debug)]
pub struct CrossValidation {
    /// For each sample, the answer of the model that did not see its group, over the data's classes.
    pub answers: Vec<Answer>,
    /// For each sample, the fold that tested it.
    pub folds: Vec<usize>,
    /// The scores of all those answers together.
    pub scores: Scores,
}

/// Fits and calibrates once per fold of [`k_fold`], and scores the answers for the held-out groups.
///
/// `grouping` says what the data's groups are. The learner's seed also draws the folds.
pub fn cross_validate<S: Clone>(
    learner: &impl Calibrates<S>,
    data: &Dataset<S>,
    grouping: Grouping,
    folds: usize,
    progress: &dyn Progress,
) -> Result<CrossValidation> {
    let splits = k_fold(data, folds, learner.seed())?;
    splits.iter().try_for_each(|split| check_trainable(data, split))?;
    let count = splits.len();
    let mut tested = Vec::with_capacity(data.count());
    let mut notes = Vec::new();
    // One fold at a time: learners use every core themselves.
    for (fold, split) in splits.into_iter().enumerate() {
        progress.note(&format!("Fold {} of {count}", fold + 1));
        let model = learner
            .fit(&data.subset(&split.train), progress)
            .map_err(|error| format!("fold {} of {count}: {error}", fold + 1))?;
        let known = places(data.classes(), model.classes());
        for (&index, answer) in split.test.iter().zip(model.answer(&data.subset(&split.test))?) {
            let probabilities = known.iter().map(|at| at.map_or(0.0, |c| answer.probabilities[c]));
            tested.push((index, fold, Answer::new(probabilities.collect(), answer.unknown)));
        }
        for note in split.notes.into_iter().chain(model.calibrator.notes) {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
    }
    tested.sort_unstable_by_key(|&(index, ..)| index);
    let (folds, answers): (_, Vec<_>) = tested.into_iter().map(|(_, f, a)| (f, a)).unzip();

    if grouping == Grouping::Sample {
        let note = "Single samples were split, so those of one experiment were both trained and \
                    tested on. Expect lower scores on a new experiment.";
        notes.insert(0, note.to_owned());
    }
    let split = format!("{count}-fold cross-validation, split by {grouping}");
    let mut scores = Scores::new(data.classes(), &answers, data, &split, grouping)?;
    scores.notes.splice(..0, notes);
    Ok(CrossValidation { answers, folds, scores })
}

/// Refuses a fold that would be left with one class, before any time is spent on the others.
fn check_trainable<S: Clone>(data: &Dataset<S>, split: &Split) -> Result<(), LearnError> {
    let [trained, tested] = [&split.train, &split.test].map(|part| {
        part.iter().map(|&index| &data.classes()[data.labels()[index]]).collect::<BTreeSet<_>>()
    });
    if trained.len() < 2 && !tested.is_subset(&trained) {
        return Err(LearnError::Confounded(listed(tested.difference(&trained).copied())));
    }
    Ok(())
}
