use bactolens_core::Plane;
use bactolens_imaging::gaussian_blur;
use bactolens_morphology::{Colony, MorphologyError, PhotoView, Shape, cut_out, refine};
use ndarray::Array2;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use crate::drawn::Figure;

/// Cuts out the colony of a scene of brightness (x, y), through a lens and with a camera's noise.
fn shoot(
    size: (usize, usize),
    blur: f32,
    noise: f32,
    scene: impl Fn(f64, f64) -> f64,
) -> Result<Colony, MorphologyError> {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let sharp = Array2::from_shape_fn(size, |(y, x)| scene(x as f64, y as f64) as f32);
    let mut grain = || noise * (0..3).map(|_| rng.random_range(-1.0..1.0)).sum::<f32>();
    let grey = gaussian_blur(sharp.view(), blur).mapv(|value| (value + grain()).round() as u8);
    cut_out(&PhotoView::new(&[Plane::from(grey)])?)
}

fn disk(x: f64, y: f64, radius: f64) -> Figure {
    Figure { is_round: true, axes: [radius; 2], centre: [x, y], angle: 0.0 }
}

#[test]
fn photographed_figures_give_their_closed_forms() {
    let figures = [
        (240, disk(150.3, 110.0, 40.0)),
        (900, disk(500.0, 450.0, 440.0)),
        (1500, disk(300.0, 1100.0, 30.0)),
        (600, Figure { axes: [220.0, 90.0], angle: 0.5, ..disk(400.0, 280.0, 0.0) }),
        (600, Figure { is_round: false, axes: [150.0, 80.0], ..disk(400.5, 300.5, 0.0) }),
        (
            1400,
            Figure { is_round: false, axes: [600.0, 300.0], centre: [900.0, 700.0], angle: 0.3 },
        ),
    ];
    for (rows, figure) in figures {
        for (colony, agar, blur, noise) in [(255.0, 0.0, 0.0, 0.0), (90.0, 190.0, 1.0, 5.0)] {
            let scene = |x, y| if figure.holds(x, y) { colony } else { agar };
            let found = shoot((rows, rows * 4 / 3), blur, noise, scene).unwrap();
            figure.check(&Shape::of(&found.patch));
            assert!(!found.cut_by_frame && !found.faint_edge);
        }
    }
}

#[test]
fn neither_light_nor_pattern_nor_a_neighbour_misleads() {
    let (colony, other) = (disk(420.0, 280.0, 150.0), disk(90.0, 500.0, 70.0));
    let light = |x: f64, y: f64| 1.0 - ((x - 300.0).hypot(y - 300.0) / 800.0).powi(2);
    let looks: [fn(f64, f64, f64) -> f64; 4] = [
        |_, _, _| 135.0,
        |_, _, radius| if radius < 60.0 { 10.0 } else { 110.0 },
        |_, _, radius| if radius < 135.0 { 150.0 } else { 240.0 },
        |x, y, _| 70.0 + 40.0 * (x / 3.0).sin() * (y / 4.0).sin(),
    ];
    for (index, look) in looks.into_iter().enumerate() {
        let scene = |x: f64, y: f64| match (colony.holds(x, y), other.holds(x, y)) {
            (true, _) => look(x, y, (x - 420.0).hypot(y - 280.0)),
            (_, true) => 60.0,
            _ => 150.0,
        };
        let found = shoot((600, 800), 1.5, 3.0, |x, y| scene(x, y) * light(x, y)).unwrap();
        let errors = colony.errors(&Shape::of(&found.patch));
        assert!(errors.iter().all(|error| error.abs() < 0.03), "look {index}: {errors:.3?}");
    }
}

#[test]
fn a_colony_that_the_frame_cuts_is_found_and_flagged() {
    for colony in [disk(60.0, 200.0, 150.0), disk(430.0, 60.0, 200.0), disk(250.0, 200.0, 270.0)] {
        let scene = |x, y| if colony.holds(x, y) { 70.0 } else { 180.0 };
        let found = shoot((401, 503), 1.0, 3.0, scene).unwrap();
        let seen = ndarray::indices((401, 503)).into_iter();
        let area = seen.filter(|&(y, x)| colony.holds(x as f64, y as f64)).count();
        assert!(found.cut_by_frame);
        assert!(found.patch.area().abs_diff(area) < area / 100, "{colony:?}");
    }
}

#[test]
fn bare_agar_has_no_colony() {
    let lit = |x: f64, y: f64| 200.0 - 0.001 * ((x - 200.0).powi(2) + (y - 150.0).powi(2));
    for size in [(300, 400), (1, 1), (2, 700), (5, 5)] {
        for noise in [0.0, 2.0, 15.0] {
            for found in [shoot(size, 0.0, noise, lit), shoot(size, 0.0, noise, |_, _| 90.0)] {
                assert!(matches!(found, Err(MorphologyError::NoColony)), "{size:?} {noise}");
            }
        }
    }
}

#[test]
fn a_touching_neighbour_that_leaves_the_frame_is_left_out() {
    let (colony, other) = (disk(220.0, 200.0, 110.0), disk(425.0, 230.0, 105.0));
    let scene = |x, y| if colony.holds(x, y) || other.holds(x, y) { 70.0 } else { 180.0 };
    let found = shoot((400, 500), 1.0, 3.0, scene).unwrap();
    colony.check(&Shape::of(&found.patch));
    assert!(!found.cut_by_frame);
}

#[test]
fn a_rough_outline_is_drawn_to_the_margin() {
    let colony = Figure { axes: [66.0, 54.0], angle: 0.6, ..disk(200.0, 150.0, 0.0) };
    let grey = |(y, x)| if colony.holds(x as f64, y as f64) { 170u8 } else { 90 };
    let planes = [Plane::from(Array2::from_shape_fn((300, 500), grey))];
    let photo = PhotoView::new(&planes).unwrap();
    colony.check(&Shape::of(&refine(&photo, &disk(202.0, 149.0, 63.0).patch()).unwrap()));
    assert_eq!(refine(&photo, &disk(400.0, 150.0, 30.0).patch()), None);
}
