//! All on a plate that is not growth: writing, print, labels, bubbles, glare, scratches and dust.

use std::f32::consts::{FRAC_PI_2, PI};

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::DISH_RADIUS_MM;
use super::canvas::{Place, anywhere, around, step};
use super::colour::{Paint, Rgb};
use super::dish::Dish;
use super::marks::{Mark, Shape};
use super::noise::Noise;
use super::writing::{Pieces, curve, print, scrawl};
use crate::random::Draw;

#[derive(Debug, Default)]
pub(super) struct Clutter {
    /// What colonies grow over.
    pub below: Vec<Mark>,
    pub above: Vec<Mark>,
}

type Kind = fn(&mut Clutter, &Dish, &mut ChaCha8Rng);

/// Each kind, the share of extreme plates that have it, and the most times that they do.
const KINDS: [(Kind, f64, f32); 13] = [
    (Clutter::label, 0.06, 1.0),
    (Clutter::printing, 0.4, 2.0),
    (Clutter::handwriting, 0.45, 6.0),
    (Clutter::grid, 0.04, 1.0),
    (Clutter::bubbles, 0.45, 10.0),
    (Clutter::reflection, 0.45, 4.0),
    (Clutter::glare, 0.3, 4.0),
    (Clutter::scratch, 0.4, 12.0),
    (Clutter::dust, 0.6, 150.0),
    (Clutter::blemish, 0.85, 25.0),
    (Clutter::ridge, 0.4, 5.0),
    (Clutter::smudge, 0.3, 6.0),
    (Clutter::mist, 0.1, 3.0),
];

fn strokes(pieces: Pieces, width: f32, soft: f32, paint: Paint) -> Mark {
    Mark { shape: Shape::Strokes { pieces, width }, soft, paint }
}

fn marker(rng: &mut ChaCha8Rng) -> Rgb {
    match rng.random_range(0..11) {
        0..6 => Rgb::grey(rng.between(0.0, 0.3)),
        6 | 7 => Rgb([0.15, 0.25, 0.75]).varied(0.3, rng),
        8 | 9 => Rgb([1.0, 0.35, 0.5]).varied(0.25, rng),
        _ => Rgb::any(rng),
    }
}

/// Dark against a bright field, and mostly bright against a dark one.
fn scatter(dish: &Dish, strength: f32, rng: &mut ChaCha8Rng) -> Paint {
    if rng.random_bool(if dish.backlit { 0.85 } else { 0.25 }) {
        Paint::ink(Rgb::grey(1.0 - strength))
    } else {
        Paint::light(Rgb([1.0, 0.95, 0.8]).varied(0.1, rng) * strength)
    }
}

impl Clutter {
    pub fn new(dish: &Dish, extreme: bool, rng: &mut ChaCha8Rng) -> Self {
        let mut clutter = Self::default();
        for (add, share, most) in KINDS {
            let (share, most) = if extreme { (share, most) } else { (share / 2.0, most.sqrt()) };
            if rng.random_bool(if dish.plain { share / 4.0 } else { share }) {
                (0..rng.between(1.0, most + 1.0) as usize)
                    .for_each(|_| add(&mut clutter, dish, rng));
            }
        }
        clutter
    }

    /// A place on each mark, or more often for one of many strokes, but none for specks.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        let weight = |mark: &Mark| match &mark.shape {
            Shape::Strokes { width, .. } if *width < 0.075 => 0,
            Shape::Strokes { pieces, .. } => 1 + pieces.len().min(600) / 14,
            Shape::Patch { .. } => 4,
            Shape::Circle { width, .. } => 1 + 2 * usize::from(*width > 0.04),
        };
        let marks = self.below.iter().chain(&self.above);
        marks.flat_map(move |mark| std::iter::repeat_n(mark.place(), weight(mark))).flatten()
    }

    /// Ink on the lid, or on the base, where agar dims and blurs it.
    fn write(&mut self, pieces: Pieces, width: f32, dish: &Dish, rng: &mut ChaCha8Rng) {
        let ink = marker(rng);
        if rng.random_bool(0.25) {
            let white = Paint::cover(Rgb::WHITE, rng.between(0.6, 1.0));
            let paint = if rng.random_bool(0.15) { white } else { Paint::ink(ink) };
            return self.above.push(strokes(pieces, width, 0.0, paint));
        }
        let soft = if dish.opaque { rng.scale(0.6, 4.0) } else { rng.scale(0.02, 0.9) };
        let soft = soft.min(5.0 * width);
        let ink = Rgb::WHITE.towards(ink, rng.between(0.2, 1.0));
        self.below.push(strokes(pieces, width, soft, Paint::ink(ink)));
    }

    fn handwriting(&mut self, dish: &Dish, rng: &mut ChaCha8Rng) {
        let (start, height) = (anywhere(40.0, rng), rng.scale(1.5, 9.0));
        let width = rng.scale(0.07, if dish.opaque { 1.0 } else { 0.6 }).min(height / 7.0);
        let pieces = match rng.random_range(0..4) {
            0 => curve(start, rng.scale(1.2, 40.0), rng.scale(0.2, 5.0), rng),
            _ => scrawl(start, height, rng),
        };
        let width = if pieces.len() > 24 && rng.random_bool(0.3) { 1.8 * width } else { width };
        self.write(pieces, width, dish, rng);
    }

    fn printing(&mut self, dish: &Dish, rng: &mut ChaCha8Rng) {
        let (size, pitch) =
            ([rng.random_range(1..5), rng.random_range(4..16)], rng.scale(0.25, 0.8));
        let (middle, angle, dotted) = (anywhere(25.0, rng), rng.within(PI), rng.random_bool(0.75));
        let mut pieces = print(middle, angle, size, pitch, dotted, rng);
        if rng.random_bool(0.5) {
            // Bold, or printed twice.
            let (shift, along) = (pitch * rng.between(0.6, 1.1), angle + rng.within(0.6));
            let again = pieces.iter().map(|piece| piece.map(|end| step(end, shift, along)));
            pieces.extend(Vec::from_iter(again));
        }
        self.write(pieces, (pitch * rng.between(0.3, 0.62)).min(0.3), dish, rng);
    }

    fn label(&mut self, _: &Dish, rng: &mut ChaCha8Rng) {
        let (centre, angle) = (anywhere(30.0, rng), rng.within(PI));
        let (half, noise) = ([rng.between(9.0, 16.0), rng.between(3.5, 7.0)], Noise::new(1.0, rng));
        let shape = Shape::Patch { centre, half, corner: 0.7, angle, noise, ragged: 0.0 };
        let paint =
            Paint::cover(Rgb::grey(rng.between(0.3, 0.9)).varied(0.1, rng), rng.between(0.3, 0.9));
        self.below.push(Mark { shape, soft: 0.05, paint });
        let pieces = print(centre, angle, [2, 8], 0.35, false, rng);
        self.below.push(strokes(pieces, 0.13, 0.05, Paint::ink(marker(rng))));
    }

    /// The squares of a counting grid or a membrane filter.
    fn grid(&mut self, dish: &Dish, rng: &mut ChaCha8Rng) {
        let (pitch, mut pieces) = (rng.scale(3.0, 11.0), Vec::new());
        let lines = (dish.radius / pitch) as i32;
        for off in (-lines..=lines).map(|line| line as f32 * pitch) {
            let half = (dish.radius.powi(2) - off * off).max(0.0).sqrt();
            pieces.extend([[[off, -half], [off, half]], [[-half, off], [half, off]]]);
        }
        let paint = scatter(dish, rng.scale(0.1, 0.7), rng);
        self.below.push(strokes(pieces, rng.scale(0.05, 0.2), 0.1, paint));
    }

    /// A few bubbles in the agar or along the wall, some with smaller ones against them.
    fn bubbles(&mut self, dish: &Dish, rng: &mut ChaCha8Rng) {
        let (middle, at_wall) = (anywhere(dish.radius - 4.0, rng), rng.random_bool(0.25));
        let paint = scatter(dish, rng.between(0.25, 0.9), rng);
        let clear = Paint::light(Rgb::grey(rng.sometimes(0.6, |rng| rng.scale(0.05, 0.9))));
        let (fading, share) = (anywhere(0.3, rng), rng.scale(0.06, 0.3));
        for _ in 0..rng.random_range(1..7) {
            let mut centre = around(middle, rng.between(0.0, 5.0), rng);
            let mut radius = rng.scale(0.22, 0.6) * rng.scale(1.0, 2.5);
            if at_wall {
                let out = dish.radius + rng.within(0.8 * radius);
                centre = step([0.0; 2], out, centre[1].atan2(centre[0]));
            }
            for _ in 0..1 + rng.random_range(0..9u32).saturating_sub(5) {
                if dish.backlit {
                    self.below.push(strokes(vec![[centre; 2]], 0.9 * radius, 0.0, clear));
                }
                let (width, soft) = ((share * radius).clamp(0.041, 0.18), rng.scale(0.01, 0.12));
                let half_hidden = centre.map(|part| -0.6 * part / dish.radius);
                let fading = if at_wall && rng.random_bool(0.6) { half_hidden } else { fading };
                let shape = Shape::Circle { centre, radius, width, fading };
                self.below.push(Mark { shape, soft, paint });
                let next = (radius * rng.between(0.4, 1.1)).max(0.18);
                (centre, radius) = (around(centre, radius + next + width, rng), next);
            }
        }
    }

    /// The room or the camera mirrored in the agar, or a shadow.
    fn reflection(&mut self, dish: &Dish, rng: &mut ChaCha8Rng) {
        let half = [rng.scale(8.0, 35.0), rng.scale(3.0, 25.0)];
        let shape = Shape::Patch {
            centre: anywhere(40.0, rng),
            half,
            corner: half[0].min(half[1]) * rng.between(0.05, 1.0),
            angle: rng.within(PI),
            noise: Noise::new(rng.scale(4.0, 20.0), rng),
            ragged: rng.sometimes(0.5, |rng| rng.scale(0.3, 3.0)),
        };
        let strength = rng.scale(0.02, 0.3);
        let paint = if dish.backlit || rng.random_bool(0.4) {
            Paint::ink(Rgb::grey(1.0 - strength).varied(0.05, rng))
        } else {
            Paint::light(Rgb::grey(0.7 * strength).varied(0.3, rng))
        };
        self.below.push(Mark { shape, soft: rng.scale(0.3, 6.0), paint });
    }

    /// A lamp mirrored in the agar or the lid.
    fn glare(&mut self, _: &Dish, rng: &mut ChaCha8Rng) {
        let size = rng.scale(0.6, 7.0);
        let half = [size * rng.scale(1.0, 3.5), size * rng.scale(0.3, 0.9)];
        let shape = Shape::Patch {
            centre: anywhere(42.0, rng),
            half,
            corner: half[1] * rng.between(0.2, 1.0),
            angle: rng.within(PI),
            noise: Noise::streaked(rng.scale(0.15, 1.5), rng.scale(1.5, 6.0), rng),
            ragged: half[1] * rng.between(0.0, 0.7),
        };
        let lamp = Rgb::WHITE.towards(Rgb([1.0, 0.85, 0.45]), rng.between(0.0, 1.0));
        let paint = Paint::light(lamp * rng.scale(0.2, 1.3).min(1.0));
        self.below.push(Mark { shape, soft: half[1] * rng.scale(0.1, 2.0), paint });
    }

    /// A scratch, a hair, or the dent that a spreader leaves.
    fn scratch(&mut self, dish: &Dish, rng: &mut ChaCha8Rng) {
        let (width, length) = (rng.scale(0.02, 0.4), rng.scale(2.0, 25.0));
        let pieces = curve(anywhere(42.0, rng), length, rng.scale(0.2, 4.0), rng);
        let paint = scatter(dish, rng.scale(0.04, 0.45), rng);
        self.below.push(strokes(pieces, width, width * rng.scale(0.3, 4.0), paint));
    }

    fn dust(&mut self, dish: &Dish, rng: &mut ChaCha8Rng) {
        let place = anywhere(60.0, rng);
        let piece = [place, around(place, rng.scale(0.02, 0.45), rng)];
        let paint = scatter(dish, rng.scale(0.08, 0.8), rng);
        self.above.push(strokes(vec![piece], rng.scale(0.02, 0.085), 0.03, paint));
    }

    /// At the wall: a glint, a lug, moulded letters, a drop, or writing on the side.
    fn blemish(&mut self, dish: &Dish, rng: &mut ChaCha8Rng) {
        let (angle, distance) = (rng.within(PI), rng.between(dish.radius - 4.0, DISH_RADIUS_MM));
        let (centre, paint) =
            (step([0.0; 2], distance, angle), scatter(dish, rng.scale(0.15, 0.9), rng));
        let along = angle + FRAC_PI_2;
        self.below.push(match rng.random_range(0..6) {
            0 | 1 => {
                let width = rng.scale(0.06, 0.4);
                let end = step(centre, width * rng.scale(2.5, 15.0), along);
                strokes(vec![[centre, end]], width, rng.scale(0.02, 0.4), paint)
            }
            2 => {
                let (radius, fading) = (rng.scale(0.25, 1.1), anywhere(0.5, rng));
                let shape = Shape::Circle {
                    centre,
                    radius,
                    width: radius * rng.between(0.08, 0.25),
                    fading,
                };
                Mark { shape, soft: 0.05, paint }
            }
            3 => {
                let (size, pitch) = ([1, rng.random_range(1..7)], rng.scale(0.1, 0.3));
                strokes(
                    print(centre, along, size, pitch, false, rng),
                    rng.scale(0.05, 0.11),
                    0.08,
                    paint,
                )
            }
            _ => {
                let mut pieces = scrawl([0.0; 2], rng.scale(0.8, 3.0), rng);
                for place in pieces.iter_mut().flatten() {
                    *place =
                        step([0.0; 2], distance + 0.25 * place[1], angle + place[0] / distance);
                }
                let paint = if rng.random_bool(0.6) { Paint::ink(marker(rng)) } else { paint };
                strokes(pieces, rng.scale(0.06, 0.25), 0.1, paint)
            }
        });
    }

    /// The round end of one of the ridges that a dish stands on.
    fn ridge(&mut self, dish: &Dish, rng: &mut ChaCha8Rng) {
        let (angle, distance) = (rng.within(PI), dish.radius - rng.between(0.5, 5.0));
        let (radius, side) = (rng.scale(0.2, 0.6), if rng.random() { 1.0 } else { -1.0 });
        let place = |piece: usize, out: f32| {
            step([0.0; 2], distance + out, angle + side * 0.04 * piece as f32)
        };
        let walls =
            (0..8).flat_map(|at| [radius, -radius].map(|out| [place(at, out), place(at + 1, out)]));
        let paint = scatter(dish, rng.between(0.2, 0.8), rng);
        self.below.push(strokes(walls.collect(), rng.scale(0.02, 0.07), 0.05, paint));
        let fading = step([0.0; 2], rng.between(0.4, 0.6), angle - side * FRAC_PI_2);
        let width = radius * rng.between(0.2, 0.55);
        let shape =
            Shape::Circle { centre: place(0, 0.0), radius: radius - width / 2.0, width, fading };
        self.below.push(Mark { shape, soft: 0.08, paint });
    }

    /// Dust on the sensor, or the mark of the mould: round, but far fainter than a colony so small.
    fn smudge(&mut self, dish: &Dish, rng: &mut ChaCha8Rng) {
        let (place, radius) = (anywhere(dish.radius, rng), rng.scale(0.3, 0.9));
        let paint = scatter(dish, rng.scale(0.015, 0.05), rng);
        self.above.push(strokes(vec![[place; 2]], radius, radius * rng.between(0.3, 1.5), paint));
    }

    /// Droplets that have condensed on the lid.
    fn mist(&mut self, dish: &Dish, rng: &mut ChaCha8Rng) {
        let (middle, spread) = (anywhere(44.0, rng), rng.scale(2.0, 8.0));
        let (paint, fading) = (scatter(dish, rng.scale(0.1, 0.4), rng), anywhere(0.5, rng));
        for _ in 0..rng.random_range(10..80) {
            let centre = around(middle, rng.normal(spread), rng);
            let shape = Shape::Circle { centre, radius: rng.scale(0.1, 0.5), width: 0.04, fading };
            self.above.push(Mark { shape, soft: 0.05, paint });
        }
    }
}
