use std::collections::HashMap;

use bactolens_core::Source;
use bactolens_sim::chip::{Experiment, Label, Settings, Species};

fn counts(settings: Settings) -> HashMap<Label, usize> {
    let experiment = Experiment::new(settings, 4).unwrap();
    let mut counts = HashMap::new();
    for position in 0..experiment.positions() {
        for trap in experiment.truth(position).unwrap().traps {
            assert_eq!(trap.label == Label::Empty, trap.extent_px[0] == 0.0);
            *counts.entry(trap.label).or_default() += 1;
        }
    }
    counts
}

#[test]
fn labels_follow_the_shares_and_species_are_balanced() {
    let counts = counts(Settings { positions: 10, frames: 1, ..Settings::default() });
    assert_eq!((counts[&Label::Empty], counts[&Label::Mixed]), (42, 21));
    assert_eq!(Species::ALL.map(|species| counts[&Label::Species(species)]), [51; 7]);
}

#[test]
fn one_species_is_never_mixed() {
    let counts = counts(Settings { species: vec![Species::EColi], ..Settings::default() });
    assert_eq!(counts, HashMap::from([(Label::Empty, 4), (Label::Species(Species::EColi), 38)]));
}

#[test]
fn every_trap_stays_in_view() {
    for (traps, trap_length_um, max_drift_um) in [(42, 50.0, 3.5), (64, 60.0, 20.0), (1, 60.0, 3.5)]
    {
        let settings = Settings {
            positions: 300,
            empty_share: 1.0,
            mixed_share: 0.0,
            traps,
            trap_length_um,
            max_drift_um,
            ..Settings::default()
        };
        let experiment = Experiment::new(settings, 1).unwrap();
        let shape = experiment.position(0).unwrap().info().shape;
        let (length, margin) = (trap_length_um / 0.069, 0.9 / 0.069);
        let inside = |at: f64, size: usize| (margin..size as f64 - margin).contains(&at);
        let mut furthest = 0.0f64;
        for truth in (0..300).map(|position| experiment.truth(position).unwrap()) {
            let (sin, cos) = truth.tilt_deg.to_radians().sin_cos();
            for drift in truth.drift {
                furthest = furthest.max(drift.cols.abs() * 0.069);
                for trap in &truth.traps {
                    let top = trap.closed_end + drift;
                    assert!(inside(top.x, shape.cols) && inside(top.x + length * sin, shape.cols));
                    assert!(inside(top.y, shape.rows) && inside(top.y + length * cos, shape.rows));
                }
            }
        }
        assert!((0.88 * max_drift_um..=max_drift_um).contains(&furthest), "{furthest}");
    }
}
