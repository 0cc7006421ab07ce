//! The simulated hyperspectral plate.

use bactolens_core::Cube;
use bactolens_sim::cube::{Plate, Settings, Species};

fn count(scan: &dyn Cube, row: usize, band: usize, col: usize) -> f32 {
    let mut value = [0.0];
    scan.pick(row, band, &[col], &mut value);
    value[0]
}

#[test]
fn counts_over_the_references_give_the_true_reflectance() {
    let plate = Plate::new(&Settings::default(), 3).unwrap();
    let (scan, white, dark) = (plate.scan(), plate.white(), plate.dark());
    let mut errors = Vec::new();
    for colony in plate.colonies() {
        let (row, col) = (colony.y.round() as usize, colony.x.round() as usize);
        let error = |band: usize| {
            let [own, white, dark] =
                [(&scan, row), (&white, 0), (&dark, 0)].map(|(s, row)| count(s, row, band, col));
            (own - dark) / (white - dark) - colony.reflectance[band]
        };
        errors.push(((40..140).map(error).sum::<f32>() / 100.0).abs());
    }
    // Glare may lie on a few.
    assert!(errors.iter().filter(|&&error| error < 0.005).count() >= 156, "{errors:?}");
    let lamp = |col| (0..16).map(|row| count(&white, row, 90, col)).sum::<f32>();
    assert!(lamp(320) > 1.02 * lamp(0).min(lamp(639)));
}

#[test]
fn a_seed_fixes_a_plate_of_all_species_with_some_touching() {
    let plate = |seed| Plate::new(&Settings::default(), seed).unwrap();
    let first = plate(1);
    let colonies = first.colonies();
    assert!(colonies == plate(1).colonies() && colonies != plate(2).colonies());
    assert!(Species::ALL.iter().all(|&s| colonies.iter().filter(|c| c.species == s).count() == 20));
    let touching = colonies.iter().filter(|a| {
        colonies.iter().any(|b| b != *a && (a.x - b.x).hypot(a.y - b.y) < a.radius + b.radius)
    });
    assert!((30..100).contains(&touching.count()));
    let error = Plate::new(&Settings { rows: 5, ..Settings::default() }, 0).unwrap_err();
    assert_eq!(error.to_string(), "rows is 5, but must be from 64 to 8192");
}
