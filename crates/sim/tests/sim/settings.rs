use bactolens_core::{PlaneIndex, Region, Source};
use bactolens_sim::chip::{Experiment, Settings, Species};

use crate::small;

#[test]
fn frames_have_the_papers_size_and_are_calibrated() {
    for (pixel_size_um, size) in [(0.069, [1000, 2000]), (0.0345, [2000, 4000])] {
        let settings = Settings { pixel_size_um, fluorescence: true, ..Settings::default() };
        let experiment = Experiment::new(settings, 0).unwrap();
        let info = experiment.position(0).unwrap().info().clone();
        assert_eq!(info.shape.to_array(), [36, 2, 1, size[0], size[1]]);
        assert_eq!(info.calibration.pixel_size_um, Some(pixel_size_um));
        assert_eq!(info.calibration.frame_interval_s, Some(120.0));
        assert_eq!(info.channel_names, ["phase", "fluorescence"]);
    }
}

#[test]
fn bad_settings_are_refused_by_name() {
    let cases = [
        (Settings { positions: 0, ..small() }, "positions is 0, but must be from 1 to 1000"),
        (Settings { traps: usize::MAX, ..small() }, "traps is"),
        (Settings { pixel_size_um: f64::NAN, ..small() }, "pixel_size_um is NaN"),
        (Settings { empty_share: 0.7, mixed_share: 0.4, ..small() }, "plus mixed_share is 1.1"),
        (Settings { species: vec![], ..small() }, "species is empty"),
        (Settings { species: vec![Species::EColi; 2], ..small() }, "E. coli twice"),
    ];
    for (settings, expected) in cases {
        let message = Experiment::new(settings, 0).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn settings_are_read_with_defaults_and_species_by_name() {
    let read = |text: &str| serde_json::from_str::<Settings>(text);
    let settings = read(r#"{"species": ["S. aureus"]}"#).unwrap();
    assert_eq!(settings, Settings { species: vec![Species::SAureus], ..Settings::default() });
    assert_eq!(read(&serde_json::to_string(&small()).unwrap()).unwrap(), small());
    let message = read(r#"{"species": ["B. subtilis"]}"#).unwrap_err().to_string();
    assert!(message.contains("B. subtilis") && message.contains("K. pneumoniae"), "{message}");
    assert!(read(r#"{"trap": 3}"#).is_err());
}

#[test]
fn the_extremes_of_every_range_are_drawn() {
    for (pixel_size_um, frames, max_drift_um) in [(0.03, 1, 0.0), (0.3, 1000, 20.0)] {
        let settings = Settings {
            traps: 1,
            trap_length_um: 15.0,
            frame_interval_s: 1200.0,
            max_tilt_deg: 0.0,
            pixel_size_um,
            frames,
            max_drift_um,
            ..small()
        };
        let experiment = Experiment::new(settings, 2).unwrap();
        let last = crate::pixels(&*experiment.position(0).unwrap(), frames - 1, 0);
        assert!(last.iter().all(|&count| count > 0.0 && count < 65_535.0));
    }
}

#[test]
fn what_does_not_exist_is_an_error() {
    let experiment = Experiment::new(small(), 0).unwrap();
    assert!(experiment.position(1).is_err() && experiment.truth(1).is_err());
    let movie = experiment.position(0).unwrap();
    assert!(movie.plane(PlaneIndex::new(8, 0)).is_err());
    assert!(movie.plane(PlaneIndex::new(0, 1)).is_err());
    assert!(movie.region(PlaneIndex::new(0, 0), Region::whole(1, 9999)).is_err());
}
