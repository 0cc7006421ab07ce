//! Dishes of known shape, and colonies read from maps that are exactly right.

use bactolens_core::Plane;
use bactolens_segment::plate::maps::{Level, RADIUS, STRIDE, wanted};
use bactolens_segment::plate::{Disc, Dish, Plate, find_dishes};
use ndarray::{Array2, s};
use rand::{RngExt, SeedableRng};

/// Dishes with a bright wall, on a noisy table.
fn photo(size: (usize, usize), dishes: &[Dish]) -> [Plane; 1] {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    let pixel = |(row, col): (usize, usize)| {
        let out = dishes.iter().map(|dish| dish.distance(col as f64, row as f64));
        let level = match out.fold(9.0, f64::min) {
            ..0.93 => 110_u8,
            ..1.0 => 170,
            _ => 60,
        };
        level + rng.random_range(0..30)
    };
    [Array2::from_shape_fn(size, pixel).into()]
}

#[test]
fn a_dish_is_found_when_tilted_small_or_cut_by_the_frame() {
    let tilted = Dish { squash: 0.82, axis: [0.8, 0.6], ..Dish::round(520.0, 390.0, 340.0) };
    for dish in [tilted, Dish::round(800.0, 200.0, 110.0), Dish::round(300.0, 400.0, 380.0)] {
        let found = find_dishes(&photo((800, 1000), &[dish]));
        assert_eq!(found.len(), 1, "{dish:?}");
        let off = |[x, y]: [f64; 2]| (dish.distance(x, y) - 1.0).abs() * dish.radius;
        assert!(found[0].outline().into_iter().all(|at| off(at) < 3.5), "{found:?}");
        assert_eq!(found[0].cut_off((800, 1000)) > 0.01, dish.x < dish.radius);
    }
}

#[test]
fn there_may_be_two_dishes_or_none() {
    let two = [Dish::round(250.0, 300.0, 220.0), Dish::round(740.0, 300.0, 220.0)];
    assert_eq!(find_dishes(&photo((600, 1000), &two)).len(), 2);
    for size in [(600, 800), (50, 50), (1, 900), (0, 0)] {
        assert_eq!(find_dishes(&photo(size, &[])), []);
    }
    let squares = Array2::from_shape_fn((500, 500), |(row, col)| ((row / 25 + col / 25) % 2) as u8);
    assert_eq!(find_dishes(&[squares.into()]), []);
}

const SIDE: usize = 540;

/// The plate that a faultless network would give, at two scales.
fn read(colonies: &[Disc], lawn: impl Fn(f64, f64) -> bool) -> Plate {
    let level = |pixel: f64| {
        let side = SIDE / pixel as usize;
        let growth = Array2::from_shape_fn((side, side), |(row, col)| {
            let (x, y) = (col as f64 * pixel, row as f64 * pixel);
            f32::from(lawn(x, y) || colonies.iter().any(|it| it.distance(x, y) < it.radius))
        });
        let scaled =
            |it: &Disc| Disc { x: it.x / pixel, y: it.y / pixel, radius: it.radius / pixel };
        let [mut maps, _] =
            wanted(&Vec::from_iter(colonies.iter().map(scaled)), growth.view(), pixel > 1.0);
        maps.slice_mut(s![..RADIUS, .., ..]).mapv_inplace(|p| ((p + 1e-3) / (1.001 - p)).ln());
        Level { maps, origin: [pixel / 2.0; 2], cell: STRIDE as f64 * pixel }
    };
    Plate::read((SIDE, SIDE), Dish::round(270.0, 270.0, 260.0), &[level(1.0), level(3.0)], 0.5)
}

#[test]
fn colonies_of_every_size_come_back_once_with_their_outlines() {
    // Two touch, one is between the scales, and one lies on top of another.
    let colonies = [
        [100.3, 150.6, 3.0],
        [200.0, 200.0, 9.0],
        [212.0, 201.0, 9.0],
        [400.0, 250.5, 16.0],
        [280.0, 380.0, 45.0],
        [310.0, 385.0, 5.0],
    ];
    let colonies = colonies.map(|[x, y, radius]| Disc { x, y, radius });
    let plate = read(&colonies, |_, _| false);
    assert_eq!((plate.colonies.len(), plate.confluent), (colonies.len(), false));
    let labels = plate.labels().0;
    for (number, (found, truth)) in (1..).zip(plate.colonies.iter().zip(colonies)) {
        assert!(
            truth.distance(found.x, found.y) < 0.1
                && (found.radius / truth.radius - 1.0).abs() < 0.15
        );
        assert_eq!(found.touching, truth.radius == 9.0);
        assert_eq!(labels[[truth.y as usize, truth.x as usize]], number);
    }
    let (lone, area) = (&plate.colonies[3], std::f64::consts::PI * 256.0);
    let pixels = labels.iter().filter(|&&label| label == 4).count() as f64;
    assert!((lone.area / area - 1.0).abs() < 0.03 && (pixels / area - 1.0).abs() < 0.03);
}

#[test]
fn growth_that_is_no_colony_makes_a_plate_confluent() {
    let plate = read(&[], |x, y| x < 270.0 && y < 270.0);
    assert!(plate.confluent && plate.colonies.is_empty() && (plate.coverage - 0.25).abs() < 0.01);
}
