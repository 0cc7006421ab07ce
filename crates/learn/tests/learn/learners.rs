//! The learners of features against the output of `benches/peers/fixtures/learners.py`.

use bactolens_core::{Classifier, Dataset, Describer, Features, Learner, Prediction, Silent};
use bactolens_learn::{
    Discriminant, FeatureClassifier, Forest, Kernel, Logistic, Preparation, Scheme, Step, Svm,
};
use ndarray::{Array1, array};
use serde::de::DeserializeOwned;

fn stored<T: DeserializeOwned>(name: &str) -> T {
    let all: serde_json::Value = serde_json::from_str(include_str!("learners.json")).unwrap();
    T::deserialize(&all[name]).unwrap()
}

fn rows(name: &str) -> Vec<Features> {
    stored::<Vec<Vec<f32>>>(name).into_iter().map(Array1::from_vec).collect()
}

/// Each sample is a group of its own.
pub fn dataset(rows: Vec<Features>, labels: &[usize]) -> Dataset<Features> {
    crate::labelled(labels.iter().copied().zip(0..)).try_map(|&i| Ok(rows[i].clone())).unwrap()
}

fn train() -> Dataset<Features> {
    dataset(rows("train"), &stored::<Vec<usize>>("labels"))
}

fn predictions(
    learner: &impl Learner<Features, Fitted = FeatureClassifier>,
    data: &Dataset<Features>,
) -> Vec<Prediction> {
    learner.fit(data, &Silent).unwrap().predict(&rows("test")).unwrap()
}

fn scores(predictions: &[Prediction]) -> Vec<Features> {
    predictions.iter().map(|prediction| prediction.scores.clone().into()).collect()
}

fn prepared(step: Step, data: &Dataset<Features>) -> Vec<Features> {
    let transform = Preparation(vec![step]).fit(data, &Silent).unwrap();
    rows("test").iter().map(|row| transform.describe(row).unwrap()).collect()
}

#[track_caller]
fn assert_close(found: &[Features], expected: &[Features], tolerance: f32) {
    assert_eq!((found.len(), found[0].len()), (expected.len(), expected[0].len()));
    for (found, expected) in found.iter().zip(expected) {
        let close = (found - expected).iter().all(|error| error.abs() < tolerance);
        assert!(close, "{found} is not {expected}");
    }
}

#[test]
fn scaling_and_pca_match_scikit_learn() {
    assert_close(&prepared(Step::Scale, &train()), &rows("scale"), 1e-4);
    let pca = Step::Pca { variance: 0.999 };
    assert_close(&prepared(pca, &train()), &rows("pca"), 1e-4);
    let fewer_than_features = train().subset(&Vec::from_iter(0..10));
    assert_close(&prepared(pca, &fewer_than_features), &rows("pca_of_few"), 1e-4);
}

#[test]
fn smoothing_and_derivatives_match_scipy() {
    assert_close(&prepared(Step::Smooth { window: 7 }, &train()), &rows("savgol0"), 2e-5);
    for order in [1, 2] {
        let found = prepared(Step::Derivative { order, window: 7 }, &train());
        assert_close(&found, &rows(&format!("savgol{order}")), 2e-5);
    }
}

#[test]
fn normalisations_match_their_definitions() {
    let data = dataset(vec![array![1.0, 7.0], array![3.0, 21.0]], &[0, 1]);
    let after =
        |step, row| Preparation(vec![step]).fit(&data, &Silent).unwrap().describe(&row).unwrap();
    assert_eq!(after(Step::Snv, array![2.0, 8.0]), array![-1.0, 1.0]);
    assert_eq!(after(Step::Snv, array![4.0, 4.0]), array![0.0, 0.0]);
    assert_eq!(after(Step::Area, array![-2.0, 6.0]), array![-0.5, 1.5]);
    // The variances are 1 and 49.
    assert_eq!(after(Step::ScaleTogether, array![7.0, 4.0]), array![1.0, -2.0]);
}

#[test]
fn svms_match_scikit_learn() {
    for (kernel, name) in [(Kernel::Rbf, "rbf"), (Kernel::Linear, "linear")] {
        let svm = Svm { kernel, c: vec![5.0], ..Svm::default() };
        let found = predictions(&svm, &train());
        let worst_margins = rows(&format!("{name}_pairs")).into_iter().map(|m| {
            let duels = [
                [m[0], m[1], m[2]],
                [-m[0], m[3], m[4]],
                [-m[1], -m[3], m[5]],
                [-m[2], -m[4], -m[5]],
            ];
            Features::from_iter(duels.map(|own| own[0].min(own[1]).min(own[2])))
        });
        assert_close(&scores(&found), &worst_margins.collect::<Vec<_>>(), 0.02);
        let best: Vec<usize> = found.iter().map(Prediction::best).collect();
        assert_eq!(best, stored::<Vec<usize>>(&format!("{name}_votes")));

        let found = predictions(&Svm { scheme: Scheme::OneAgainstRest, ..svm }, &train());
        assert_close(&scores(&found), &rows(&format!("{name}_rest")), 0.02);
    }
}

#[test]
fn a_full_kernel_cache_changes_nothing() {
    let starved = Svm { cache_mib: 0, ..Svm::default() };
    assert_eq!(predictions(&starved, &train()), predictions(&Svm::default(), &train()));
}

#[test]
fn logistic_regression_matches_scikit_learn() {
    let two: Vec<usize> =
        stored::<Vec<usize>>("labels").iter().map(|&label| label.min(1)).collect();
    for (name, data) in [("logistic", train()), ("logistic_of_two", dataset(rows("train"), &two))] {
        let logits = scores(&predictions(&Logistic { c: 2.0 }, &data));
        let probabilities: Vec<_> = logits.iter().map(|l| l.exp() / l.exp().sum()).collect();
        assert_close(&probabilities, &rows(name), 5e-4);
    }
}

#[test]
fn the_discriminant_matches_scikit_learn() {
    // Shrinking by s gives 1 − s times the covariance with a ridge of s / (1 − s).
    let labels: Vec<usize> = stored("labels");
    let prior = |class| (labels.iter().filter(|&&label| label == class).count() as f32).ln();
    let priors = Features::from_iter((0..4).map(prior));
    let evidence = |scores: Vec<Features>, factor: f32| -> Vec<Features> {
        scores.iter().map(|scores| (scores - &priors) * factor).map(|own| &own - own[0]).collect()
    };
    let found = scores(&predictions(&Discriminant { ridge: 0.25 }, &train()));
    assert_close(&evidence(found, 1.0), &evidence(rows("discriminant"), 0.8), 1e-3);
}

/// The same numbers as the generator's `lattice`.
fn lattice(count: usize) -> Dataset<Features> {
    let mut state = 1u64;
    let mut next = |_| {
        state = state * 48271 % 2_147_483_647;
        (state % 100) as usize
    };
    let samples = (0..count).map(|_| {
        let n: [usize; 10] = std::array::from_fn(&mut next);
        let label = (n[0] * n[1] / 25 + n[2] + n[3].abs_diff(n[4]) + n[9] / 2) / 130;
        (Features::from_iter(n[..9].iter().map(|&value| value as f32)), label.min(3))
    });
    let (rows, labels): (Vec<_>, Vec<_>) = samples.unzip();
    dataset(rows, &labels)
}

#[test]
fn the_forest_is_within_a_point_of_scikit_learn() {
    let data = lattice(9000);
    let [train, test] = [0..1000, 1000..9000].map(|part| data.subset(&Vec::from_iter(part)));
    let found = Forest::default().fit(&train, &Silent).unwrap().predict(&test).unwrap();
    let right = found.iter().zip(test.labels()).filter(|&(p, &label)| p.best() == label).count();
    let (accuracy, expected) = (right as f64 / 8000.0, stored::<f64>("forest"));
    assert!((accuracy - expected).abs() < 0.01, "{accuracy} against {expected}");
}

#[test]
fn the_forest_abstains_exactly_where_too_few_trees_agree() {
    let data = lattice(600);
    let [train, test] = [0..300, 300..600].map(|part| data.subset(&Vec::from_iter(part)));
    let forest = Forest { agreement: 0.7, ..Forest::default() }.fit(&train, &Silent).unwrap();
    let mut abstained = 0;
    for prediction in forest.predict(&test).unwrap() {
        let votes = prediction.scores.iter().map(|score| (score.exp() * 102.0 - 0.5).round());
        assert_eq!(votes.clone().sum::<f32>(), 100.0);
        assert_eq!(prediction.unfamiliarity.is_infinite(), votes.fold(0.0, f32::max) < 70.0);
        abstained += usize::from(prediction.unfamiliarity.is_infinite());
    }
    assert!((30..270).contains(&abstained), "{abstained}");
}
