//! The agar, the dish's wall, the table under it, and the light.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::canvas::{Canvas, Place, anywhere, around, length};
use super::colour::{Paint, Rgb};
use super::noise::{Noise, edge, line};
use super::{DISH_RADIUS_MM, Settings};
use crate::random::Draw;

const BLOOD: Rgb = Rgb([0.56, 0.07, 0.07]);
/// Blood, chocolate, MacConkey and eosin agars.
const OPAQUE: [Rgb; 5] =
    [BLOOD, BLOOD, Rgb([0.45, 0.2, 0.11]), Rgb([0.7, 0.3, 0.35]), Rgb([0.3, 0.1, 0.17])];

/// One circle of the wall, the meniscus or the ridges that dishes are stacked by.
#[derive(Debug)]
struct Ring {
    /// Circles at different heights have different centres in a photo.
    centre: Place,
    radius: f32,
    width: f32,
    soft: f32,
    paint: Paint,
    /// Along its length, the paint is `steady` plus this noise times `flicker`.
    noise: Noise,
    steady: f32,
    flicker: f32,
}

#[derive(Debug)]
pub(super) struct Dish {
    pub agar: Rgb,
    /// How far out the agar reaches.
    pub radius: f32,
    /// Whether what is under the dish shows only as a blur.
    pub opaque: bool,
    /// Whether light comes through the agar, so that colonies are darker than it.
    pub backlit: bool,
    /// Flat colours and nothing else, as in a diagram or a thresholded scan.
    pub plain: bool,
    /// Where a dome of radius 1 mirrors each lamp, and the size of that spot.
    pub lamps: Vec<(Place, f32)>,
    meniscus: (Rgb, f32),
    clouds: [(Noise, Rgb); 2],
    wall: Paint,
    rings: Vec<Ring>,
    table: (Rgb, Noise, f32),
}

/// The agar's colour, and whether it is opaque and whether backlit.
fn medium(settings: &Settings, rng: &mut ChaCha8Rng) -> (Rgb, bool, bool) {
    if !settings.species.is_empty() {
        return (BLOOD.varied(0.05, rng), true, false);
    }
    let straw = Rgb([1.0, 0.97, 0.95]).towards(Rgb([1.0, 0.9, 0.42]), rng.between(0.0, 1.0));
    let (agar, opaque, backlit) = match rng.random_range(0..20) {
        0..7 => (straw.varied(0.16, rng) * rng.scale(0.12, 0.62), false, false),
        7..13 => (straw.varied(0.13, rng) * rng.between(0.5, 0.95), false, true),
        13..17 => {
            let agar = OPAQUE.choose(rng).copied().unwrap_or(BLOOD).varied(0.3, rng);
            (agar.towards(straw * 0.5, rng.scale(0.01, 0.4)), true, false)
        }
        _ => (Rgb::any(rng), rng.random_bool(0.4), rng.random_bool(0.3)),
    };
    (agar.clamped(), opaque, backlit && agar.brightness() > 0.35)
}

impl Ring {
    fn new(radius: f32, lean: Place, backlit: bool, rng: &mut ChaCha8Rng) -> Self {
        let height = (DISH_RADIUS_MM - radius).min(3.0) * rng.between(0.2, 0.4);
        let paint = if rng.random_bool(if backlit { 0.8 } else { 0.35 }) {
            Paint::ink(Rgb::grey(rng.between(0.25, 0.9)).varied(0.08, rng))
        } else {
            Paint::light(Rgb([1.0, 0.95, 0.75]).varied(0.15, rng) * rng.scale(0.05, 0.7))
        };
        let broken = rng.random_bool(0.3) && radius < DISH_RADIUS_MM - 0.5;
        Self {
            centre: lean.map(|part| part * height),
            radius,
            width: rng.scale(0.03, 0.4),
            soft: rng.scale(0.02, 0.4),
            paint,
            noise: Noise::new(if broken { rng.scale(0.5, 30.0) } else { 30.0 }, rng),
            steady: if broken { rng.between(-0.4, 0.7) } else { 0.75 },
            flicker: if broken { rng.scale(0.4, 3.0) } else { rng.between(0.0, 0.5) },
        }
    }
}

impl Dish {
    pub fn new(settings: &Settings, rng: &mut ChaCha8Rng) -> Self {
        let (agar, opaque, backlit) = medium(settings, rng);
        let plain = settings.extreme && rng.random_bool(0.04);
        let busy = if plain { 0.0 } else { 1.0 };
        let radius = DISH_RADIUS_MM - busy * rng.between(0.8, 4.0);
        let lean = anywhere(1.3, rng);
        let mut rings = vec![Ring::new(DISH_RADIUS_MM - 0.15, lean, backlit, rng)];
        let inmost = if opaque { radius - 1.5 } else { rng.between(36.0, 41.0) };
        for _ in 0..rng.random_range(2..11) {
            rings.push(Ring::new(rng.between(inmost, DISH_RADIUS_MM), lean, backlit, rng));
        }
        rings.truncate(if plain { rng.random_range(0..2) } else { usize::MAX });
        let cloud = |grain: f32, most: f32, rng: &mut ChaCha8Rng| {
            let colour = Rgb::grey(busy * rng.scale(0.1 * most, most))
                .varied(if grain < 10.0 { 1.5 } else { 0.4 }, rng);
            (Noise::new(grain, rng), colour * (0.25 + agar.brightness()))
        };
        let table = match rng.random_range(0..10) {
            0..5 => Rgb::grey(rng.scale(0.02, 0.3)).varied(0.15, rng),
            5..9 => Rgb::grey(rng.between(0.6, 0.95)).varied(0.06, rng),
            _ => Rgb::any(rng),
        };
        let rough = busy * rng.sometimes(0.4, |rng| rng.scale(0.03, 0.5));
        let lamp = |rng: &mut ChaCha8Rng| {
            (around([0.0; 2], rng.between(0.15, 0.8), rng), rng.scale(0.08, 0.3))
        };
        let lamps =
            if backlit || plain { rng.random_range(0..6) / 5 } else { rng.random_range(0..4) };
        Self {
            agar,
            radius,
            opaque,
            backlit,
            plain,
            lamps: (0..lamps).map(|_| lamp(rng)).collect(),
            meniscus: (
                agar.towards(agar.varied(0.15, rng) * rng.scale(0.65, 1.4), busy),
                rng.scale(0.6, 8.0),
            ),
            clouds: [
                cloud(rng.scale(15.0, 50.0), 0.14, rng),
                cloud(rng.scale(0.5, 6.0), 0.022, rng),
            ],
            wall: Paint::cover(
                agar.towards(Rgb::grey(0.6), rng.between(0.0, 0.8)),
                rng.between(0.2, 0.9),
            ),
            rings,
            table: (table, Noise::streaked(rng.scale(0.25, 1.2), rng.scale(0.4, 3.0), rng), rough),
        }
    }

    pub fn paint(&self, Canvas { view, pixels, .. }: &mut Canvas) {
        let blur = view.blur();
        let inmost = self.rings.iter().map(|ring| ring.radius - 2.0).fold(self.radius, f32::min);
        view.all(|index, place| {
            let distance = length(place);
            let (meniscus, width) = self.meniscus;
            let mut colour = self.agar.towards(meniscus, edge(distance - self.radius, 2.0 * width));
            for (noise, tint) in &self.clouds {
                colour = colour + *tint * noise.at(place);
            }
            if distance > inmost - blur {
                self.paint_rim(&mut colour, place, distance, blur);
            }
            pixels[index] = colour;
        });
    }

    fn paint_rim(&self, colour: &mut Rgb, place: Place, distance: f32, blur: f32) {
        let (table, grain, rough) = &self.table;
        if distance > self.radius - blur {
            let mut outside = *table * (1.0 + rough * grain.at(place));
            self.wall.apply(&mut outside, edge(DISH_RADIUS_MM - distance, blur));
            *colour = colour.towards(outside, edge(distance - self.radius, blur));
        }
        let direction = place.map(|part| part / distance);
        for ring in &self.rings {
            let shift = ring.centre[0] * direction[0] + ring.centre[1] * direction[1];
            let (off, blur) = ((distance - shift - ring.radius).abs(), blur + ring.soft);
            if off < ring.width + blur / 2.0 {
                let noise = ring.noise.at(direction.map(|part| part * ring.radius));
                let strength = (ring.steady + ring.flicker * noise).clamp(0.0, 1.0);
                ring.paint.apply(colour, strength * line(off, ring.width, blur));
            }
        }
    }
}
