//! The stopping rule, on made-up samples whose members err together.

use bactolens_learn::{LearnError, StoppingRule, Trial, Trials, Votes};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const FRAMES: [usize; 5] = [1, 2, 4, 8, 16];

/// At first most members are taken for class 0. Later only those of class 1 are, by a share that
/// differs between samples and is above one half in a fifth of them.
fn watched(class: usize, members: usize, rng: &mut ChaCha8Rng) -> Trial {
    let lasting = if class == 1 { rng.random_range(0.0..0.63) } else { 0.02 };
    let members: Vec<f64> = (0..members).map(|_| rng.random()).collect();
    let votes = FRAMES.map(|frames| {
        let mut classes = vec![0; 4];
        let confused = if frames < 4 { 0.8 } else { lasting };
        members.iter().for_each(|&luck| classes[if luck < confused { 0 } else { class }] += 1);
        Votes { classes, unknown: 0 }
    });
    Trial { class, votes: votes.into() }
}

/// Of 1000 large samples, those that get a wrong answer and those that get the right one.
fn outcomes(rule: &StoppingRule, rng: &mut ChaCha8Rng) -> [usize; 2] {
    let mut counts = [0; 2];
    for class in (0..4).cycle().take(1000) {
        let looks = FRAMES.into_iter().zip(watched(class, 400, rng).votes);
        let mut looks = looks.filter(|(frames, _)| *frames >= rule.earliest);
        if let Some(declared) = looks.find_map(|(_, votes)| rule.verdict(&votes)) {
            counts[usize::from(declared == class)] += 1;
        }
    }
    counts
}

#[test]
fn the_rule_keeps_its_error_rate_where_a_sure_majority_does_not() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let trials = (0..40).map(|trial| watched(trial % 4, 16, &mut rng)).collect();
    let trials = Trials { frames: FRAMES.into(), trials, notes: Vec::new() };
    let rule = trials.rule(4, 0.01).unwrap();
    assert_eq!((rule.earliest, rule.bars[2]), (4, 0.5));
    let [wrong, right] = outcomes(&rule, &mut rng);
    assert!(wrong <= 10 && right > 850, "{wrong} wrong, {right} right, {rule:?}");
    let [wrong, _] = outcomes(&StoppingRule { bars: vec![0.5; 4], ..rule }, &mut rng);
    assert!(wrong > 10, "{wrong}");
}

#[test]
fn few_members_a_mixture_and_unknown_members_get_no_verdict() {
    let rule = StoppingRule { error_rate: 0.05, earliest: 1, bars: vec![0.5, 1.0] };
    let verdict =
        |classes: [usize; 2], unknown| rule.verdict(&Votes { classes: classes.into(), unknown });
    // Wilson's 95% interval for 4 of 4 starts at 0.51, and for 3 of 3 at 0.44.
    assert_eq!([verdict([4, 0], 0), verdict([3, 0], 0)], [Some(0), None]);
    let others =
        [verdict([0, 0], 0), verdict([22, 18], 0), verdict([20, 0], 20), verdict([0, 99], 0)];
    assert_eq!(others, [None; 4]);
    assert_eq!(Trials::default().rule(2, 0.05), Err(LearnError::TooFewTrials(0)));
    assert_eq!(Trials::default().rule(2, 5.0), Err(LearnError::ErrorRate(5.0)));
}
