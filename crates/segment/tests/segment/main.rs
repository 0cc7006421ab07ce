//! Checks against stored output of SciPy and scikit-image, and against brute force.

mod clusters;
mod plate;

use bactolens_core::{Labels, Mask, Sample};
use bactolens_segment::Connectivity::{Eight, Four};
use bactolens_segment::{components, distance, objects, peaks, watershed};
use ndarray::{Array2, array};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Written by `benches/peers/fixtures/segment.py`.
fn stored(name: &str) -> Array2<f64> {
    let all: serde_json::Value = serde_json::from_str(include_str!("scikit-image.json")).unwrap();
    let rows: Vec<Vec<f64>> = serde_json::from_value(all[name].clone()).unwrap();
    Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat()).unwrap()
}

fn labels(name: &str) -> Labels {
    Labels(stored(name).mapv(|label| label as u32))
}

fn mask() -> Mask {
    Mask::from(&labels("mask"))
}

#[test]
fn components_and_their_measures_match_scikit_image() {
    assert_eq!(components(&mask(), Four), labels("components_four"));
    assert_eq!(components(&mask(), Eight), labels("components_eight"));
    let (found, expected) = (objects(&labels("components_four")), stored("objects"));
    assert_eq!(found.len(), expected.nrows());
    for (object, expected) in found.iter().zip(expected.rows()) {
        let b = object.bounds;
        let whole = [object.area, b.top, b.left, b.top + b.rows, b.left + b.cols].map(|n| n as f64);
        let ours = whole.into_iter().chain([object.y, object.x]);
        assert!(ours.zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{object:?}");
    }
}

#[test]
fn a_tall_transposed_chessboard_is_one_piece_only_through_its_corners() {
    let board = Array2::from_shape_fn((4, 300), |(row, col)| (row + col) % 2 == 0);
    let board = Mask(board.reversed_axes());
    assert_eq!(components(&board, Eight).0, board.0.mapv(u32::from));
    assert_eq!(objects(&components(&board, Four)).len(), 600);
}

#[test]
fn distances_match_scipy_and_brute_force() {
    assert_eq!(distance(&mask()), stored("squared_distance").mapv(|d| d.sqrt() as f32));
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for share in [0.0, 0.5, 0.9, 0.99, 1.0].repeat(8) {
        let shape = (rng.random_range(1..40), rng.random_range(1..40));
        let mask = Mask(Array2::from_shape_simple_fn(shape, || rng.random_bool(share)));
        let nearest = Array2::from_shape_fn(shape, |(row, col)| {
            let background = mask.0.indexed_iter().filter(|(_, inside)| !**inside);
            let squared =
                background.map(|((r, c), _)| r.abs_diff(row).pow(2) + c.abs_diff(col).pow(2));
            squared.min().map_or(f32::INFINITY, |squared| (squared as f32).sqrt())
        });
        assert_eq!(distance(&mask), nearest);
    }
}

#[test]
fn peaks_are_scikit_images_h_maxima() {
    let mut found = Array2::zeros(mask().0.dim());
    for peak in peaks(stored("elevation").mapv(|height| height as f32).view(), 100.5) {
        found[[peak.row, peak.col]] = 1.0;
    }
    assert_eq!(found, stored("peaks"));
}

#[test]
fn the_watershed_matches_scikit_image_in_every_type_that_holds_the_order() {
    fn check<T: Sample>(convert: impl Fn(f64) -> T) {
        let (elevation, markers) = (stored("elevation").mapv(convert), labels("markers"));
        let flood = |mask, touch| watershed(elevation.view(), &markers, &mask, touch).unwrap();
        assert_eq!(flood(mask(), Four), labels("watershed_four"), "{}", T::TYPE);
        assert_eq!(flood(mask(), Eight), labels("watershed_eight"), "{}", T::TYPE);
        assert_eq!(flood(Mask(mask().0.mapv(|_| true)), Four), labels("watershed_whole"));
    }
    check(|height| height as u16);
    check(|height| height as i16 - 500);
    check(|height| height as f32 - 500.0);
    // These three differ by less than an `f32` resolves.
    check(|height| height as u32 + 4_000_000_000);
    check(|height| height as i32 - 2_000_000_000);
    check(|height| height * 1e-12 - 1.0);
}

#[test]
fn a_plateau_is_shared_evenly_and_nan_is_a_ridge() {
    let (markers, all) = (Labels(array![[1, 0, 0, 0, 0, 2]]), Mask(array![[true; 6]]));
    let flat = watershed(array![[3u8; 6]].view(), &markers, &all, Four).unwrap();
    assert_eq!(flat.0, array![[1, 1, 1, 2, 2, 2]]);
    let ridge = array![[0.0, f32::NAN, 9.0, 8.0, 7.0, 1.0]];
    assert_eq!(
        watershed(ridge.view(), &markers, &all, Four).unwrap().0,
        array![[1, 1, 2, 2, 2, 2]]
    );
}

#[test]
fn empty_images_pass_and_unequal_ones_are_refused() {
    for shape in [(0, 0), (0, 3), (3, 0)] {
        let none = Mask(Array2::from_elem(shape, true));
        let (labels, depth) = (components(&none, Four), distance(&none));
        assert_eq!(watershed(depth.view(), &labels, &none, Four).unwrap().0.dim(), shape);
        assert!(objects(&labels).is_empty() && peaks(depth.view(), 1.0).is_empty());
    }
    let error = watershed(array![[1u8]].view(), &labels("markers"), &mask(), Four).unwrap_err();
    assert!(error.to_string().contains("(1, 1), the markers (28, 37)"), "{error}");
}
