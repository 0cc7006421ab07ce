//! Photos of plates.

use bactolens_sim::cube::Species;
use bactolens_sim::plate::{Plate, Settings, View};
use ndarray::s;

fn settings() -> Settings {
    Settings { size: 500, colonies: Some(40), ..Settings::default() }
}

#[test]
fn the_seed_alone_decides_a_photo() {
    let photo = |seed| Plate::new(&settings(), seed).unwrap().photo();
    assert_eq!(photo(3), photo(3));
    assert_ne!(photo(3), photo(4));
}

#[test]
fn colonies_are_drawn_where_and_as_large_as_the_truth_says() {
    let species = vec![Species::SAureus, Species::KPneumoniae];
    let plate = Plate::new(&Settings { species, ..settings() }, 1).unwrap();
    let (picture, colonies) = (plate.draw(&plate.frame()), plate.colonies(&plate.frame()));
    assert_eq!(colonies.iter().filter(|it| it.species == Some(Species::SAureus)).count(), 20);
    for (number, colony) in (1..).zip(&colonies) {
        let (row, col) = (colony.y.round() as usize, colony.x.round() as usize);
        assert_eq!(picture.labels[[row, col]], number);
        // Blood agar has hardly any green.
        assert!(picture.colours[[1, row, col]] > 0.25);
    }
    let area: f32 = colonies.iter().map(|it| std::f32::consts::PI * it.radius.powi(2)).sum();
    assert!((picture.growth.sum() / area - 1.0).abs() < 0.1);
}

#[test]
fn a_view_shows_its_part_of_the_whole() {
    for seed in 0..12 {
        let plate =
            Plate::new(&Settings { extreme: true, colonies: None, ..settings() }, seed).unwrap();
        let frame = plate.frame();
        let part = plate.draw(&View {
            rows: 90,
            cols: 120,
            x: frame.x - 200.0,
            y: frame.y - 64.0,
            ..frame
        });
        let off = &plate.draw(&frame).growth.slice(s![64..154, 200..320]) - &part.growth;
        assert!(off.iter().all(|off| off.abs() < 0.02), "seed {seed}");
    }
}

#[test]
fn a_size_out_of_range_is_named() {
    let error = Plate::new(&Settings { size: 9, ..settings() }, 0).unwrap_err().to_string();
    assert!(error.contains("size is 9"), "{error}");
}
