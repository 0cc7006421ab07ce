//! How often the 95% intervals hold the truth, in simulated test sets.

use bactolens_learn::{Answer, Estimate, Grouping, IntervalMethod, Scores};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use statrs::distribution::{ContinuousCDF, Normal};

use crate::{assert_noted, class_names, labelled};

/// Two classes, whose evidence for the truth is `margin` plus normal noise of variance 1. The
/// share `shared` of that variance is common to a group. The probabilities are calibrated.
fn simulate(seed: u64, groups: usize, size: usize, margin: f64, shared: f64) -> Scores {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut normal = || rng.sample::<f64, _>(StandardNormal);
    let (mut pairs, mut answers) = (Vec::new(), Vec::new());
    for group in 0..groups {
        let common = normal() * shared.sqrt();
        for class in (0..size).map(|member| member % 2) {
            let evidence = margin + common + normal() * (1.0 - shared).sqrt();
            let mut probabilities = vec![1.0 / (1.0 + (2.0 * margin * evidence).exp()); 2];
            probabilities[class] = 1.0 - probabilities[class];
            answers.push(Answer::new(probabilities, false));
            pairs.push((class, group));
        }
    }
    Scores::new(&class_names(2), &answers, &labelled(pairs), "", Grouping::Experiment).unwrap()
}

#[test]
fn intervals_hold_the_truth_19_times_in_20() {
    const RUNS: u64 = 150;
    let (accuracy, auc) = (Normal::standard().cdf(1.0), Normal::standard().cdf(2f64.sqrt()));
    let cases = [
        (12, 16, 0.3, IntervalMethod::ClusterBootstrap),
        (1, 150, 0.0, IntervalMethod::IndependentSamples),
    ];
    for (groups, size, shared, method) in cases {
        let runs: Vec<_> =
            (0..RUNS).map(|seed| simulate(seed, groups, size, 1.0, shared)).collect();
        assert!(runs.iter().all(|scores| scores.interval_method == method));
        let coverage = |truth: f64, pick: fn(&Scores) -> Option<Estimate>| {
            let holds = |estimate: &Estimate| (estimate.low..=estimate.high).contains(&truth);
            runs.iter().filter_map(pick).filter(holds).count() as f64 / RUNS as f64
        };
        let coverages = [
            coverage(accuracy, |scores| Some(scores.accuracy)),
            coverage(accuracy, |scores| Some(scores.macro_recall)),
            coverage(auc, |scores| scores.micro_auc),
            coverage(auc, |scores| scores.classes[0].auc),
        ];
        println!("{coverages:?}");
        assert!(coverages.iter().all(|share| (0.9..0.995).contains(share)), "{coverages:?}");
        assert!(coverage(0.0, |scores| Some(scores.calibration_error)) >= 0.9);
    }
}

#[test]
fn a_perfect_score_still_has_a_width() {
    for groups in [1, 10] {
        let scores = simulate(0, groups, 100 / groups, 30.0, 0.0);
        for estimate in [scores.accuracy, scores.macro_precision, scores.micro_auc.unwrap()] {
            assert_eq!((estimate.value, estimate.high), (1.0, 1.0));
            assert!((0.9..0.99).contains(&estimate.low), "{estimate}");
        }
        assert!(scores.calibration_error.high > 0.01);
    }
}

#[test]
fn too_few_groups_for_a_bootstrap_are_noted() {
    assert_noted(&simulate(0, 3, 20, 1.0, 0.3).notes, "has 3 experiments, too few");
}
