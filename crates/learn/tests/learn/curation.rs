use bactolens_core::Dataset;
use bactolens_learn::{Answer, LearnError, Sampler, Sampling, probable_mislabels};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::labelled;

/// Samples 0 to 89 are of one class, and 90 to 99 of another.
fn unbalanced() -> (Dataset<usize>, Vec<usize>) {
    (labelled((0..100).map(|index| (index / 90, 0))), (0..100).collect())
}

#[test]
fn weighted_draws_show_a_rare_class_half_the_time() {
    let (data, all) = unbalanced();
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for (sampler, expected) in [(Sampler::All, 0.1), (Sampler::Weighted, 0.5)] {
        let pool = Sampling { sampler, per_class: 3 }.pool(&data, &all, 0).unwrap();
        let rare = (0..10_000).filter(|draw| pool.pick(draw % 100, &mut rng) >= 90).count();
        assert!((rare as f64 / 10_000.0 - expected).abs() < 0.02, "{sampler:?}: {rare}");
    }
}

#[test]
fn a_random_cap_follows_the_seed_and_spares_small_classes() {
    let (data, all) = unbalanced();
    let kept = |per_class, seed| {
        let sampling = Sampling { sampler: Sampler::Random, per_class };
        sampling.pool(&data, &all, seed).map(|pool| pool.members().to_vec())
    };
    let [first, again, other, more] =
        [(20, 1), (20, 1), (20, 2), (30, 1)].map(|(cap, seed)| kept(cap, seed).unwrap());
    assert_eq!((first.len(), &first[20..]), (30, &all[90..]));
    assert!(first == again && first != other);
    assert!(first.iter().all(|index| more.contains(index)));
    assert_eq!(kept(0, 1), Err(LearnError::ZeroCap));
}

#[test]
fn a_cap_by_quality_keeps_the_best_of_a_subset_and_needs_their_scores() {
    let (data, all) = unbalanced();
    let sampling = Sampling { sampler: Sampler::Quality, per_class: 2 };
    assert_eq!(sampling.pool(&data, &all, 0), Err(LearnError::NoQuality("c0".into())));
    assert!(Sampling { per_class: 90, ..sampling }.pool(&data, &all, 0).is_ok());

    let scored = data.with_qualities((0..100).map(|index| Some(index as f32)));
    let subset = scored.subset(&[95, 7, 50, 99, 3, 91, 60]);
    assert_eq!(sampling.pool(&subset, &[0, 1, 2, 3, 4, 5], 0).unwrap().members(), [0, 1, 2, 3]);
}

#[test]
fn only_confident_contradictions_are_mislabels() {
    let first_class = [0.95, 0.9, 0.9, 0.9, 0.15, 0.45, 0.01, 0.02, 0.1, 0.3, 0.2];
    let labels = [0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1];
    let answer = |(index, p): (usize, f64)| Answer::new(vec![p, 1.0 - p], index == 7);
    let answers: Vec<Answer> = first_class.into_iter().enumerate().map(answer).collect();
    assert_eq!(probable_mislabels(&answers, &labels), [6, 4]);
    assert_eq!(probable_mislabels(&[], &[]), [0usize; 0]);
}
