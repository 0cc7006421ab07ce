//! Samples whose label a model that never saw them contradicts.

use crate::Answer;
use crate::statistics::mean;

/// A guess must be more probable than all others together, and need never be surer than this.
const CONFIDENCE: [f64; 2] = [0.5, 0.9];

/// The indices of the probable mislabels, with the least probable label first.
///
/// `answers` are those of a [cross-validation](crate::cross_validate) and `labels` the data's. A
/// sample is listed if it is taken for another class at least as surely as that class's own
/// samples are on average. Samples that are merely hard, or unfamiliar, are not listed.
pub fn probable_mislabels(answers: &[Answer], labels: &[usize]) -> Vec<usize> {
    let samples = || answers.iter().zip(labels.iter().copied());
    let classes = answers.first().map_or(0, |answer| answer.probabilities.len());
    let bar = |class: usize| {
        let own = samples().filter(|&(_, label)| label == class);
        let usual = mean(own.map(|(answer, _)| answer.probabilities[class]));
        usual.unwrap_or(1.0).clamp(CONFIDENCE[0], CONFIDENCE[1])
    };
    let bars: Vec<f64> = (0..classes).map(bar).collect();
    let contradicted = samples().enumerate().filter(|&(_, (answer, label))| {
        answer.best != label && !answer.unknown && answer.probability() > bars[answer.best]
    });
    let mut found: Vec<usize> = contradicted.map(|(index, _)| index).collect();
    let belief = |&index: &usize| answers[index].probabilities[labels[index]];
    found.sort_by(|a, b| belief(a).total_cmp(&belief(b)));
    found
}
