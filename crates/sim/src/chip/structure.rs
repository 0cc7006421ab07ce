//! The picture of the chip without its cells: traps, stops, barcodes, channels and debris.

use std::f32::consts::{PI, SQRT_2};

use bactolens_imaging::Point;
use ndarray::Array2;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::layout::{Layout, PITCH_UM, Place, TRAP_WIDTH_UM};
use super::optics::{Optics, bump, edge, shade_off, softness_um};
use super::stage::Pose;
use crate::random::{Draw, Seed};

const STOP_RADIUS_UM: f32 = 0.5;
const DOT_RADIUS_UM: f32 = 0.58;
const DOT_SPACING_UM: f64 = 2.07;
/// How far behind the stops the traps meet the back channel.
const BACK_UM: f32 = 3.6;

/// The glare beside the back channel: micrometres from the closed end, and brightness.
const BACK_GLARE: [(f32, f32); 14] = [
    (-7.5, 0.4),
    (-5.3, 0.3),
    (-4.8, 1.7),
    (-4.1, 1.8),
    (-3.7, 0.1),
    (-3.3, 0.75),
    (-3.0, 0.5),
    (-2.7, 0.68),
    (-2.0, 0.62),
    (-1.0, 0.45),
    (0.0, 0.32),
    (0.6, 0.14),
    (1.3, 0.03),
    (2.5, 0.0),
];

/// The glare beside the main channel: micrometres from the mouth, and brightness.
const MOUTH_GLARE: [(f32, f32); 11] = [
    (-6.0, 0.0),
    (-5.1, 0.03),
    (-4.6, 0.2),
    (-3.9, 0.85),
    (-3.0, 1.05),
    (-2.0, 1.15),
    (-1.2, 0.75),
    (-0.2, 0.3),
    (0.3, 1.1),
    (1.0, 0.6),
    (4.0, 0.5),
];

/// The line through `knots`, level beyond them.
fn through(knots: &[(f32, f32)], x: f32) -> f32 {
    let next = knots.partition_point(|knot| knot.0 < x).clamp(1, knots.len() - 1);
    let ((x0, y0), (x1, y1)) = (knots[next - 1], knots[next]);
    y0 + (y1 - y0) * ((x - x0) / (x1 - x0)).clamp(0.0, 1.0)
}

/// A function of one coordinate of the chip, tabulated far more finely than any pixel.
struct Profile {
    start: f64,
    values: Vec<f32>,
}

impl Profile {
    const PER_UM: f64 = 200.0;

    fn new(start: f64, end: f64, function: impl Fn(f32) -> f32) -> Self {
        let count = ((end - start) * Self::PER_UM) as usize;
        let values = (0..count).map(|i| function((start + i as f64 / Self::PER_UM) as f32));
        Self { start, values: values.collect() }
    }

    fn at(&self, um: f64) -> f32 {
        let index = ((um - self.start) * Self::PER_UM + 0.5) as i32;
        self.values[(index.max(0) as usize).min(self.values.len() - 1)]
    }
}

/// The brightness of the bare chip (row, column) before blur, lying as `pose` says.
pub(super) fn draw(
    layout: &Layout,
    optics: &Optics,
    pose: Pose,
    (rows, cols): (usize, usize),
    seed: Seed,
) -> Array2<f32> {
    let mut rng = seed.stream();
    let (soft, length) = (softness_um(layout.pixel_size_um), layout.trap_length_um);
    let mouth = length as f32;
    let traps = across_traps(layout, optics, &mut rng);
    let glare = Profile::new(-10.0, length + 10.0, |along| {
        optics.glare * (through(&BACK_GLARE, along) + through(&MOUTH_GLARE, along - mouth))
    });
    let half_width = layout.barcode_centres()[2] + 10.0;
    let streaks = Profile::new(-half_width, half_width, unevenness(0.12, &mut rng));
    let depth = unevenness(0.01, &mut rng);
    let open = Profile::new(-10.0, length + 10.0, |along| {
        // The bright line along the channel's wall is broken at each mouth.
        let broken = 0.4 * optics.glare * bump((along - mouth - 0.3) / 0.6);
        depth(along) * edge((along + BACK_UM) / 0.3) * shade_off(along - mouth) - broken
    });
    let image = Array2::from_shape_fn((rows, cols), |(y, x)| {
        let Place { across, along } = pose.place(Point { x: x as f64, y: y as f64 });
        let glare = glare.at(along);
        // Only the glare is uneven, not the open channels.
        let streak = (glare - 0.5 * optics.glare).max(0.0) * (streaks.at(across) - 1.0);
        optics.background + glare + streak + open.at(along) * traps.at(across)
    });

    let mut chip = Sheet { image, pose };
    let stop_side = if rng.random() { 0.4 } else { -0.4 };
    for trap in 0..layout.traps {
        let across = layout.trap_centre(trap) + stop_side;
        chip.stamp(Place { across, along: -f64::from(STOP_RADIUS_UM) }, 1.0, |place, distance| {
            -edge((STOP_RADIUS_UM - distance) / soft) * traps.at(place.across).max(0.0)
        });
    }
    for across in layout.barcode_centres() {
        let slots = (0.7 * length / DOT_SPACING_UM) as usize;
        // The first and last dots frame the code.
        for slot in (0..=slots).filter(|&slot| slot % slots == 0 || rng.random_bool(0.55)) {
            let along = 0.15 * length + slot as f64 * DOT_SPACING_UM;
            chip.stamp(Place { across, along }, 1.8, |_, distance| {
                2.3 * edge((DOT_RADIUS_UM - distance) / soft) + 0.3 * bump((distance - 1.15) / 0.2)
                    - optics.halo * 0.3 * bump(distance / 1.8)
            });
        }
    }
    scatter_debris(&mut chip, layout, &mut rng);
    chip.image
}

/// A smooth random function of micrometres about 1, with this standard deviation.
fn unevenness(deviation: f32, rng: &mut ChaCha8Rng) -> impl Fn(f32) -> f32 + use<> {
    let waves = [0.15, 0.5, 1.3, 3.1].map(|rate| (rate * rng.factor(0.2), rng.within(PI)));
    move |um| {
        let sum: f32 = waves.iter().map(|(rate, phase)| (rate * um + phase).sin()).sum();
        1.0 + deviation * sum / SQRT_2
    }
}

/// The bright traps and the dark halo beside their walls. No two are moulded quite alike.
fn across_traps(layout: &Layout, optics: &Optics, rng: &mut ChaCha8Rng) -> Profile {
    let soft = softness_um(layout.pixel_size_um);
    let traps: Vec<(f32, f32)> = (0..layout.traps)
        .map(|trap| (layout.trap_centre(trap) as f32, rng.factor(0.025)))
        .collect();
    let [first, _, last] = layout.barcode_centres();
    Profile::new(first, last, |across| {
        let next = traps.partition_point(|trap| trap.0 + PITCH_UM as f32 / 2.0 < across);
        let (centre, depth) = traps[next.min(traps.len() - 1)];
        let outside = (across - centre).abs() - TRAP_WIDTH_UM / 2.0;
        let wall = edge(outside / soft);
        depth * ((1.0 - wall) * rounded(outside) - wall * optics.halo * 0.6 * bump(outside / 0.9))
    })
}

/// The depth of a trap, which is less in its rounded corners, by the distance outside its wall.
fn rounded(outside_um: f32) -> f32 {
    1.0 - 0.25 * bump(outside_um.min(0.0) / 0.35)
}

/// Faint specks all over the chip, and darker ones that the main channel has left at the mouths.
fn scatter_debris(chip: &mut Sheet, layout: &Layout, rng: &mut ChaCha8Rng) {
    let [first, _, last] = layout.barcode_centres();
    let length = layout.trap_length_um;
    let kinds = [(-5.0..length, 0.1), (length - 1.0..length + 5.0, 0.4)];
    for (along, strongest) in kinds {
        for _ in 0..layout.traps / 2 {
            let place = Place {
                across: rng.random_range(first..last),
                along: rng.random_range(along.clone()),
            };
            let (radius, strength) =
                (rng.random_range(0.25..0.7), rng.random_range(0.0..strongest));
            chip.stamp(place, 2.0 * radius, |_, distance| {
                strength * (0.3 * bump(2.0 * distance / radius - 3.0) - bump(distance / radius))
            });
        }
    }
}

struct Sheet {
    image: Array2<f32>,
    pose: Pose,
}

impl Sheet {
    /// Adds `shade` of each place within `reach_um` of `centre`, and of its distance from it.
    fn stamp(&mut self, centre: Place, reach_um: f32, shade: impl Fn(Place, f32) -> f32) {
        let middle = self.pose.point(centre);
        let reach = f64::from(reach_um) / self.pose.pixel_size_um;
        let span = |middle: f64, length: usize| {
            (middle - reach) as usize..((middle + reach + 1.0) as usize).min(length)
        };
        for y in span(middle.y, self.image.nrows()) {
            for x in span(middle.x, self.image.ncols()) {
                let place = self.pose.place(Point { x: x as f64, y: y as f64 });
                let (across, along) = (place.across - centre.across, place.along - centre.along);
                let distance = (across * across + along * along).sqrt() as f32;
                self.image[[y, x]] += shade(place, distance);
            }
        }
    }
}
