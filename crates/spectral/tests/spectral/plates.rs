//! What is found on a plate, and what is not taken for a colony.

use bactolens_core::Bands;
use bactolens_spectral::{Plate, Reflectance, Settings};
use ndarray::{Axis, s};

use crate::assert_fails;
use crate::drawn::*;

const BELT: Material = |_| 0.02;

#[test]
fn every_colony_is_found_whatever_surrounds_the_dish() {
    let blue: Material = |nm| 0.6 - 0.0012 * (nm - 400.0);
    let surroundings: [(Material, Material); 5] =
        [(BELT, |_| 0.6), (|_| 0.95, |_| 0.4), (|_| 0.3, |_| 1.6), (blue, BELT), (BLOOD, |_| 0.7)];
    for (belt, rim) in surroundings {
        let plate = Scene::dish(belt, rim, BLOOD, &COLONIES).plate();
        assert_finds(&plate, &COLONIES);
        assert_eq!(*plate.agar.bands, Bands::At((6..77).map(|band| nm(band).into()).collect()));
        assert!((plate.agar.values[50] - BLOOD(nm(56))).abs() < 0.003);
    }
}

#[test]
fn a_cube_may_be_cropped_inside_the_dish_or_across_its_rim() {
    assert_finds(&Scene::crop(BLOOD, &COLONIES).plate(), &COLONIES);
    let one = [(19.0, 21.0, 13.0, GOLD)];
    assert_finds(&Scene { rows: 40, cols: 40, ..Scene::crop(BLOOD, &one) }.plate(), &one);
    let corner = Scene { rows: 82, cols: 98, ..Scene::dish(BELT, |_| 0.6, BLOOD, &[]) };
    let inside = [0, 3, 4, 5].map(|index| COLONIES[index]);
    assert_finds(
        &Scene { discs: [&corner.discs, &inside[..]].concat(), ..corner }.plate(),
        &inside,
    );
}

#[test]
fn colonies_may_be_darker_than_the_agar() {
    let pale: Material = |nm| 0.62 + 0.0003 * (nm - 430.0);
    assert_finds(&Scene::dish(BELT, |_| 0.3, pale, &COLONIES).plate(), &COLONIES);
}

#[test]
fn glare_is_no_colony_and_spoils_none() {
    let on_agar = [[100.0, 55.0, 3.0, 6.0], [75.0, 88.0, 4.0, 1.2], [130.0, 115.0, 3.0, 0.5]];
    let glints = [[88.0, 118.0, 1.5, 5.0], [61.0, 34.0, 1.0, 0.4]];
    let mut scene = Scene::dish(BELT, |_| 0.6, BLOOD, &COLONIES);
    scene.glare = [&on_agar[..], &glints].concat();
    scene.discs.extend([(85.0, 42.0, 4.0, (|_| 3.0) as Material), (60.0, 130.0, 4.0, |_| 0.95)]);
    assert_finds(&scene.plate(), &COLONIES);
}

#[test]
fn a_small_colony_against_a_large_one_is_told_from_it() {
    let pairs = [
        (40.0, 40.0, 13.0, GREY),
        (55.5, 40.0, 4.0, GREEN),
        (90.0, 90.0, 4.0, CREAM),
        (97.5, 90.0, 4.0, CREAM),
    ];
    assert_finds(&Scene::crop(BLOOD, &pairs).plate(), &pairs);
}

#[test]
fn a_halo_stays_out_of_the_signature() {
    let cleared: Material = |nm| 0.1 + 0.7 * (BLOOD(nm) - 0.06);
    let colony = (80.0, 70.0, 6.0, GREY);
    assert_finds(&Scene::crop(BLOOD, &[(80.0, 70.0, 12.0, cleared), colony]).plate(), &[colony]);
}

#[test]
fn blind_bands_and_columns_and_saturated_samples_are_mended() {
    let scene = Scene::dish(BELT, |_| 0.6, BLOOD, &COLONIES);
    let (mut counts, mut white, dark) = (scene.counts(), reference(1.0, 180), reference(0.0, 180));
    let blind = [s![.., 0..7, ..], s![.., 24..25, ..], s![.., 60..62, ..], s![.., .., 90..91]];
    for part in blind.into_iter().chain([s![.., 40..41, 60..61]]) {
        white.slice_mut(part).assign(&dark.slice(part));
    }
    counts.slice_mut(s![84..87, 70, 109..112]).fill(4095);
    counts.slice_mut(s![45..50, 70, 85..90]).fill(4095);
    let plate = analyse(counts, white, dark);
    assert_finds(&plate, &COLONIES);
    assert!(plate.notes[0].starts_with("4 band(s) from 430 to 705 nm"), "{:?}", plate.notes);
}

#[test]
fn an_empty_plate_and_a_streak_are_reported() {
    let empty = Scene::dish(BELT, |_| 0.6, BLOOD, &[]).plate();
    assert!(empty.colonies.is_empty() && empty.notes[0].starts_with("No colony"));
    let streak: Vec<Disc> = (0..80).map(|step| (20.0, 2.0 * step as f32, 4.0, CREAM)).collect();
    let plate = Scene::crop(BLOOD, &[&streak, &COLONIES[..3]].concat()).plate();
    assert_finds(&plate, &COLONIES[..3]);
    assert!(plate.notes[0].contains("too long"), "{:?}", plate.notes);
}

#[test]
fn weights_follow_the_cosine_distance_and_sum_to_one() {
    // A square of 144 pixels has 36 of another material in its middle, and no noise.
    let material = |row: usize, col: usize| match (row, col) {
        (12..18, 12..18) => CREAM,
        (9..21, 9..21) => GREEN,
        _ => BLOOD,
    };
    let exact = ndarray::Array3::from_shape_fn((30, BANDS, 30), |(r, b, c)| material(r, c)(nm(b)));
    let settings = Settings { whole_colony: true, window: 1, ..Settings::default() };
    let plate =
        Plate::new(&Reflectance::calibrated(&cube(exact), None).unwrap(), &settings).unwrap();
    let [agar, cream, green] =
        [BLOOD, CREAM, GREEN].map(|m| ndarray::Array1::from_iter((6..77).map(nm).map(m)));
    let [a, b] = [&cream, &green].map(|v| 1.0 - v.dot(&agar) / (v.dot(v) * agar.dot(&agar)).sqrt());
    let error = &plate.colonies[0].signature.values - (cream * a + green * 3.0 * b) / (a + 3.0 * b);
    assert!(error.abs().iter().all(|&error| error < 1e-4), "{error}");
}

#[test]
fn falling_wavelengths_give_the_same_signatures() {
    let scene = Scene::crop(BLOOD, &COLONIES[..3]);
    let [counts, white, dark] =
        [scene.counts(), reference(1.0, 160), reference(0.0, 160)].map(|mut all| {
            all.invert_axis(Axis(1));
            bactolens_core::MemoryCube::new(
                all,
                Some((0..BANDS).rev().map(|b| nm(b).into()).collect()),
            )
        });
    let reflectance =
        Reflectance::new(&counts, bactolens_spectral::White::Scan(&white), Some(&dark));
    let plate = Plate::new(&reflectance.unwrap(), &Settings::default()).unwrap();
    assert_eq!(plate.colonies, scene.plate().colonies);
}

#[test]
fn wavelengths_that_do_not_suit_are_refused_with_the_numbers() {
    let flat = cube(ndarray::Array3::from_elem((4, BANDS, 4), 0.3f32));
    let with = |settings| Plate::new(&Reflectance::calibrated(&flat, None).unwrap(), &settings);
    let usual = Settings::default;
    assert_fails(
        with(Settings { range_nm: [900.0, 1700.0], ..usual() }),
        &["400 to 805", "900 to 1700"],
    );
    assert_fails(with(Settings { threshold_nm: 900.0, ..usual() }), &["400 to 805", "900"]);
    assert_fails(with(Settings { window: 4, ..usual() }), &["window is 4"]);
    assert!(with(usual()).unwrap().colonies.is_empty());
}
