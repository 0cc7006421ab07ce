use std::collections::BTreeMap;

use bactolens_core::Result;
use bactolens_learn::{Answer, Grouping, LearnError, Roc, Scores};
use serde::Deserialize;
use serde_json::Value;

use crate::{assert_noted, class_names, labelled};

/// Written by `benches/peers/fixtures/scores.py`.
#[derive(Deserialize)]
struct Stored {
    cases: BTreeMap<String, Case>,
}

#[derive(Deserialize)]
struct Case {
    truth: Vec<usize>,
    probabilities: Vec<Vec<f64>>,
    false_positive_rate: Vec<f64>,
    true_positive_rate: Vec<f64>,
    scores: Value,
}

fn score(classes: usize, answers: &[Answer], truth: &[usize]) -> Result<Scores, LearnError> {
    let data = labelled(truth.iter().copied().zip(0..));
    Scores::new(&class_names(classes), answers, &data, "a test set", Grouping::Sample)
}

/// Checks that `found` holds all that `expected` does.
fn assert_holds(found: &Value, expected: &Value, at: &str) {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => {
            expected
                .iter()
                .for_each(|(key, e)| assert_holds(&found[key], e, &format!("{at}/{key}")));
        }
        (Value::Array(found), Value::Array(expected)) => {
            assert_eq!(found.len(), expected.len(), "{at}");
            found.iter().zip(expected).for_each(|(f, e)| assert_holds(f, e, at));
        }
        _ => {
            let close = found.as_f64().zip(expected.as_f64()).map(|(f, e)| (f - e).abs() < 1e-12);
            assert!(close.unwrap_or(found == expected), "{at}: {found}, not {expected}");
        }
    }
}

#[test]
fn scores_match_scikit_learn() -> Result<()> {
    let stored: Stored = serde_json::from_str(include_str!("scikit-learn.json"))?;
    assert_eq!(stored.cases.len(), 4);
    for (name, case) in stored.cases {
        let answers: Vec<_> =
            case.probabilities.into_iter().map(|p| Answer::new(p, false)).collect();
        let scores = score(answers[0].probabilities.len(), &answers, &case.truth)?;
        assert_holds(&serde_json::to_value(&scores)?, &case.scores, &name);

        let Roc { false_positive_rate: xs, true_positive_rate: ys } = scores.micro_roc.unwrap();
        let theirs: Vec<_> =
            case.false_positive_rate.iter().zip(&case.true_positive_rate).collect();
        assert!(xs.iter().zip(&ys).all(|point| theirs.contains(&point)), "{name}");
        let area: f64 =
            (1..xs.len()).map(|i| (xs[i] - xs[i - 1]) * (ys[i] + ys[i - 1]) / 2.0).sum();
        assert!((area - scores.micro_auc.unwrap().value).abs() < 1e-3, "{name}");
    }
    Ok(())
}

#[test]
fn abstaining_and_foreign_labels_never_raise_the_scores() -> Result<()> {
    let answers = [(0.9, false), (0.2, false), (0.4, true), (0.7, true)];
    let answers = answers.map(|(p, unknown)| Answer::new(vec![p, 1.0 - p], unknown));
    let scores = score(2, &answers, &[0, 1, 0, 5])?;
    assert_eq!((scores.accuracy.value, scores.unknown_share.value), (0.5, 0.5));
    assert_eq!(scores.answered_accuracy.map(|estimate| estimate.value), Some(1.0));
    assert_eq!(scores.confusion, [[1, 1], [0, 1], [1, 0]]);
    assert_eq!(scores.macro_recall.value, (0.5 + 1.0 + 0.0) / 3.0);
    // The true claims 0.9, 0.8, 0.4 and none beat 5, 5, 3 and 0 of the five false ones.
    assert_eq!(scores.micro_auc.map(|estimate| estimate.value), Some(13.0 / 20.0));
    let foreign = &scores.classes[2];
    assert_eq!(
        (&*foreign.name, foreign.known, foreign.unknown, foreign.auc),
        ("c5", false, 1, None)
    );
    assert_noted(&scores.notes, "counted as wrong: c5.");
    Ok(())
}

#[test]
fn one_unknown_sample_gives_wide_intervals_and_no_nan() -> Result<()> {
    let scores = score(2, &[Answer::new(vec![1.0, 0.0], true)], &[0])?;
    assert!(!format!("{scores:?}").contains("NaN"), "{scores:?}");
    assert_eq!((scores.answered_accuracy, scores.classes[0].auc), (None, None));
    assert!(scores.accuracy.low < 0.25 && scores.calibration_error.high > 0.75);
    assert_noted(&scores.notes, "left out of the means: c1.");
    Ok(())
}

#[test]
fn answers_that_do_not_fit_are_refused() {
    let answer = |p| [Answer::new(vec![p, 0.5], false)];
    assert_eq!(score(2, &[], &[]), Err(LearnError::NoSamples));
    assert!(matches!(score(2, &answer(0.5), &[0, 1]), Err(LearnError::AnswerCount { .. })));
    assert!(matches!(score(3, &answer(0.5), &[0]), Err(LearnError::Answer { .. })));
    assert!(matches!(score(2, &answer(f64::NAN), &[0]), Err(LearnError::Answer { .. })));
}
