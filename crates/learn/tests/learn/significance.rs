use bactolens_learn::{Anova, Contrast};
use serde::Deserialize;

/// Written by `benches/peers/fixtures/significance.py`.
#[derive(Deserialize)]
struct Stored {
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    sets: Vec<Vec<f64>>,
    f: f64,
    p: f64,
    /// The difference, the ends of its interval, and p.
    pairs: Vec<[f64; 4]>,
}

#[test]
fn anova_and_tukey_match_scipy() {
    let Stored { cases } = serde_json::from_str(include_str!("scipy.json")).unwrap();
    assert_eq!(cases.len(), 4);
    for case in cases {
        let anova = Anova::of(&case.sets).unwrap();
        assert!((anova.f / case.f - 1.0).abs() < 1e-10, "{} for {}", anova.f, case.f);
        assert!((anova.p / case.p - 1.0).abs() < 1e-8, "{} for {}", anova.p, case.p);
        let contrasts = anova.tukey();
        assert_eq!(contrasts.len(), case.pairs.len());
        for (Contrast { difference, low, high, p, .. }, theirs) in
            contrasts.into_iter().zip(case.pairs)
        {
            let ours = [difference, low, high, p];
            assert!(
                ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < 1e-8),
                "{ours:?} {theirs:?}"
            );
        }
    }
}

#[test]
fn sets_that_show_no_variance_are_not_tested() {
    let untestable: [&[&[f64]]; 5] = [
        &[],
        &[&[0.1, 0.2]],
        &[&[0.1], &[0.2]],
        &[&[0.1, 0.2, 0.4], &[]],
        &[&[0.1, 0.1, 0.1], &[0.7, 0.7, 0.7]],
    ];
    untestable.into_iter().for_each(|sets| assert_eq!(Anova::of(sets), None, "{sets:?}"));
}
