//! From counts to reflectance.

use bactolens_core::{Cube, MemoryCube};
use bactolens_spectral::{Plate, Reflectance, Settings, White};
use ndarray::{Array3, Axis, array, concatenate, s};

use crate::assert_fails;
use crate::drawn::*;

#[test]
fn references_of_any_type_and_length_are_averaged_per_column_and_band() {
    let counts = MemoryCube::new(array![[[60u16, 35, 9]]], None);
    let white = MemoryCube::new(array![[[100.0, 50.0, 7.0]], [[120.0, f32::NAN, 7.0]]], None);
    let dark = MemoryCube::new(array![[[10u8, 30, 7]]], None);
    let mut values = [1.0; 3];
    Reflectance::new(&counts, White::Scan(&white), Some(&dark)).unwrap().read(0, 0, &mut values);
    assert_eq!(values, [0.5, 0.25, 0.0]);
}

#[test]
fn a_white_bar_in_the_scan_is_found_and_used() {
    let bare = Scene::dish(|_| 0.02, |_| 0.6, BLOOD, &COLONIES).counts();
    let counts = cube(concatenate![Axis(0), bare, reference(1.0, 180)]);
    let dark = cube(reference(0.0, 180));
    assert_eq!(Reflectance::find_bar(&cube(bare), &dark), None);
    let bar = Reflectance::find_bar(&counts, &dark).unwrap();
    assert_eq!(bar, 160..168);
    let reflectance = Reflectance::new(&counts, White::Bar(bar), Some(&dark)).unwrap();
    assert_finds(&Plate::new(&reflectance, &Settings::default()).unwrap(), &COLONIES);
    assert_fails(
        Reflectance::new(&counts, White::Bar(160..170), None),
        &["160 to 169", "0 to 167"],
    );
}

#[test]
fn a_calibrated_cube_may_hold_nan() {
    let colony = (20.0, 20.0, 6.0, GOLD);
    let mut values = Array3::from_shape_fn((40, BANDS, 40), |(row, band, col)| {
        let inside = (row as f32 - 20.0).hypot(col as f32 - 20.0) < 6.0;
        100.0 * if inside { GOLD(nm(band)) } else { BLOOD(nm(band)) }
    });
    values.slice_mut(s![.., 30, ..]).fill(f32::NAN);
    values.slice_mut(s![20, 50, 19]).fill(f32::INFINITY);
    values.slice_mut(s![0..5, .., 0..5]).fill(f32::NAN);
    let percent = cube(values);
    let reflectance = Reflectance::calibrated(&percent, Some(100.0)).unwrap();
    assert_finds(&Plate::new(&reflectance, &Settings::default()).unwrap(), &[colony]);
}

#[test]
fn raw_counts_and_references_that_do_not_fit_are_refused() {
    let [counts, white, dark] = [0.3, 1.0, 0.0].map(|level| cube(reference(level, 20)));
    let with = |white: &dyn Cube, dark: &dyn Cube| {
        Reflectance::new(&counts, White::Scan(white), Some(dark)).map(drop)
    };
    assert_fails(Reflectance::calibrated(&counts, None), &["raw counts"]);
    assert_fails(with(&cube(reference(1.0, 24)), &dark), &["white", "24 samples", "has 20"]);
    assert_fails(with(&dark, &white), &["swapped"]);
    assert_fails(with(&cube(reference(0.05, 20)), &dark), &["typical reflectance"]);
    let shifted = Some((0..BANDS).map(|band| f64::from(nm(band)) + 20.0).collect());
    assert_fails(
        with(&white, &MemoryCube::new(reference(0.0, 20), shifted)),
        &["420 nm", "400 nm"],
    );
    let calibrated = cube(Array3::from_elem((3, BANDS, 20), 0.3f32));
    assert_fails(
        Reflectance::new(&calibrated, White::Scan(&white), Some(&dark)),
        &["calibrated already"],
    );
}
