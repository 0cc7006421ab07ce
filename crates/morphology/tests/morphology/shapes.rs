use std::f64::consts::PI;

use bactolens_core::{Labels, Mask, Plane};
use bactolens_morphology::{Patch, Rod, Shape, is_label_image, objects_in, patches};
use bactolens_segment::{Connectivity, components, fill_holes};
use ndarray::{Array2, s};
use proptest::prelude::*;

use crate::drawn::{Figure, patch};

#[test]
fn disks_ellipses_and_rectangles_give_their_closed_forms() {
    let round = [[25.0, 25.0], [60.0, 60.0], [400.0, 400.0], [60.0, 30.0], [200.0, 40.0]];
    let square = [[50.0, 50.0], [90.0, 45.0], [300.0, 60.0]];
    for (is_round, axes) in round.map(|a| (true, a)).into_iter().chain(square.map(|a| (false, a))) {
        for degrees in [0.0, 3.0, 22.5, 30.0, 44.0, 77.0f64] {
            let centre = [1.5 * axes[0] + 0.3, 1.5 * axes[0] + 0.6];
            let figure = Figure { is_round, axes, centre, angle: degrees.to_radians() };
            figure.check(&Shape::of(&figure.patch()));
        }
    }
}

#[test]
fn the_papers_perimeter_counts_outer_pixel_sides() {
    let frame = |x: f64, y: f64| x < 30.0 && y < 20.0 && (x - 15.0).hypot(y - 10.0) > 4.0;
    assert_eq!(Shape::of(&patch(40, frame)).perimeter_length, 100.0);
    let disk = Shape::of(&patch(220, |x, y| (x - 110.5).hypot(y - 110.5) < 100.0));
    assert_eq!(disk.perimeter_length, 800.0);
}

#[test]
fn the_outline_follows_inlets() {
    // A star's edge is integrated in polar form.
    let radius = |angle: f64| 100.0 + 30.0 * (7.0 * angle).cos();
    let star = |x: f64, y: f64| x.hypot(y) < radius(y.atan2(x));
    let speed = |angle: f64| radius(angle).hypot(210.0 * (7.0 * angle).sin());
    let exact = (0..7000).map(|at| speed(f64::from(at) * PI / 3500.0) * PI / 3500.0).sum::<f64>();
    let shape = Shape::of(&patch(280, |x, y| star(x - 140.2, y - 139.7)));
    assert!((shape.perimeter / exact - 1.0).abs() < 0.01, "{} for {exact}", shape.perimeter);
}

#[test]
fn rods_keep_their_size_however_they_bend() {
    // A coccus, a short rod, a long one, a bent one, a horseshoe and a curled filament.
    let cells = [(14.0, 0.0), (24.0, 0.0), (70.0, 0.0), (60.0, 1.2), (120.0, PI), (300.0, 5.0)];
    for (length, bend) in cells {
        for turn in [0.0, 0.4, 0.8, 2.0] {
            let (width, steps) = (14.0, 200);
            let step = (length - width) / f64::from(steps);
            let mut spine = vec![[130.3, 130.6]];
            for at in 0..steps {
                let angle: f64 = turn + bend * f64::from(at) / f64::from(steps);
                let [x, y] = spine[spine.len() - 1];
                spine.push([x + step * angle.cos(), y + step * angle.sin()]);
            }
            let near = |x: f64, y: f64| {
                spine.iter().any(|at| (x - at[0]).powi(2) + (y - at[1]).powi(2) < 49.0)
            };
            let rod = Rod::of(&patch(270, near));
            let is_right = (rod.length - length).abs() < 0.7 + 0.02 * length;
            assert!(is_right && (rod.width - width).abs() < 0.7, "{length} {bend} {turn}: {rod:?}");
        }
    }
}

#[test]
fn ten_thousand_labels_each_get_their_own_pixels() {
    let label = |(y, x): (usize, usize)| (y / 6 * 100 + x / 6) as u32 * 1000 + 7;
    let labels = Array2::from_shape_fn((600, 600), |at| label(at) * u32::from(at.1 % 6 < 4));
    let found = patches(&Labels(labels.clone()));
    assert_eq!(found.len(), 10_000);
    for (number, patch) in &found {
        assert_eq!((patch.area(), Shape::of(patch).perimeter_length), (24, 20.0));
        assert_eq!(patch.mean_of(labels.view()), f64::from(*number));
    }
}

fn invariants(shape: &Shape) -> [f64; 8] {
    [
        shape.area,
        shape.perimeter,
        shape.perimeter_length,
        shape.mean_centroid_distance,
        shape.eccentricity.powi(2),
        shape.circularity,
        (shape.bounding_disk_centre.x - shape.centroid.x)
            .hypot(shape.bounding_disk_centre.y - shape.centroid.y),
        shape.mean_caliper_diameter,
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn closed_forms_hold_under_shift_rotation_and_scale(
        is_round: bool,
        aspect in 1.0..2.5,
        scale in 110.0..160.0,
        angle in 0.0..PI,
        shift in [0.0..30.0, 0.0..30.0],
    ) {
        let axes: [f64; 2] = [scale * aspect, scale];
        let centre = shift.map(|by: f64| 1.5 * axes[0] + by);
        let figure = Figure { is_round, axes, centre, angle };
        figure.check(&Shape::of(&figure.patch()));
    }

    /// Specks, threads, holes and pieces that touch at a corner.
    #[test]
    fn any_pixels_measure_the_same_when_moved_turned_or_mirrored(
        pixels in prop::collection::vec(prop::bool::weighted(0.55), 144),
        shift in 0..50usize,
    ) {
        let mask = Mask(Array2::from_shape_vec((12, 12), pixels).unwrap());
        let patch = Patch::of_mask(&mask).unwrap();
        let (shape, rod) = (Shape::of(&patch), Rod::of(&patch));
        prop_assert!(shape.perimeter.powi(2) >= 4.0 * PI * shape.area - 1e-9);
        prop_assert!(rod.width > 0.0 && rod.length >= rod.width - 1e-9);
        prop_assert_eq!(&patch.to_mask(12, 12), &mask);
        let pieces = patches(&components(&mask, Connectivity::Eight));
        prop_assert_eq!(patch.outlines().len(), pieces.len());
        for (_, piece) in pieces {
            let filled = Patch::of_mask(&fill_holes(&piece.to_mask(12, 12))).unwrap();
            prop_assert_eq!(Shape::of(&piece).perimeter, Shape::of(&filled).perimeter);
        }
        for moved in [mask.0.t(), mask.0.slice(s![..;-1, ..]), mask.0.slice(s![..;-1, ..;-1])] {
            let mut canvas = Array2::from_elem((64, 64), false);
            canvas.slice_mut(s![shift..shift + 12, 3..15]).assign(&moved);
            let other = Shape::of(&Patch::of_mask(&Mask(canvas)).unwrap());
            for (a, b) in invariants(&shape).into_iter().zip(invariants(&other)) {
                prop_assert!((a - b).abs() < 1e-6, "{shape:?} and {other:?}");
            }
        }
    }
}

#[test]
fn label_images_are_told_from_photos() {
    let image = |value: &dyn Fn(usize, usize) -> u16| {
        [Plane::from(Array2::from_shape_fn((90, 120), |(y, x)| value(y, x)))]
    };
    let square = |y: usize, x: usize| u16::from(y % 30 > 9 && x % 30 > 9 && x % 30 < 25);
    let numbered = image(&|y, x| square(y, x) * (5000 * (y / 30) + 7 * (x / 30) + 3) as u16);
    for labels in [&numbered, &image(&|y, x| 255 * square(y, x))] {
        assert!(is_label_image(labels));
        let found = objects_in(labels).unwrap();
        assert!(found.len() == 12 && found.iter().all(|(_, patch)| patch.area() == 300));
    }
    assert_eq!(objects_in(&numbered).unwrap()[11].0, 10_024);

    let radius = |y: usize, x: usize| (y as f64 - 45.2).hypot(x as f64 - 60.3);
    let soft = image(&|y, x| (255.0 * (30.0 - radius(y, x)).clamp(0.0, 1.0)) as u16);
    let ringed = image(&|y, x| (3.0 - radius(y, x) / 14.0) as u16);
    let black = image(&|y, x| 255 * u16::from(radius(y, x) > 30.0));
    let noisy = image(&|y, x| ((y * y * 31 + x * x * 17 + x * y) % 211) as u16);
    assert!([soft, ringed, black, noisy].iter().all(|photo| !is_label_image(photo)));
}
