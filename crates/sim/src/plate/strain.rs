//! What the colonies of one strain look like.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::colour::{Paint, Rgb};
use super::dish::Dish;
use super::noise::Noise;
use crate::cube::Species;
use crate::random::{Draw, Seed};

/// Lengths are shares of a colony's radius, unless they say otherwise.
#[derive(Debug)]
pub(super) struct Strain {
    pub species: Option<Species>,
    /// The typical radius, and its coefficient of variation.
    pub radius_mm: f32,
    pub variation: f32,
    pub colour: Rgb,
    /// The colour of the middle, and how far out it reaches.
    pub core: (Rgb, f32),
    /// How much of its contrast is lost from the centre to the margin.
    pub thinning: f32,
    /// A ring's radius, half width and added contrast.
    pub ring: [f32; 3],
    /// The width over which the margin fades.
    pub soft: f32,
    /// Lobes and a fringe on the margin, each with its depth.
    pub margin: [(Noise, f32); 2],
    pub texture: (Noise, f32),
    /// How much of what lies under it shows.
    pub clear: f32,
    /// The shading of its slopes, and the brightness of the lamps in it.
    pub relief: f32,
    pub gloss: f32,
    /// The contrast that is lost where two colonies meet.
    pub seam: f32,
    /// How far the neck between two colonies fills out.
    pub fusion: f32,
    /// The coefficient of variation of the colonies' contrasts.
    pub unevenness: f32,
    /// Haemolysis or a shadow: its paint, radius and the width of its edge.
    pub halo: Option<(Paint, f32, f32)>,
}

fn pigment(dish: &Dish, rng: &mut ChaCha8Rng) -> Rgb {
    let yellow = rng.between(0.0, 1.0);
    if rng.random_bool(0.1) {
        Rgb::any(rng)
    } else if rng.random_bool(if dish.backlit { 0.88 } else { 0.04 }) {
        let passed = Rgb([0.72, 0.66, 0.62]).towards(Rgb([0.85, 0.68, 0.05]), yellow);
        dish.agar * passed.varied(0.1, rng) * rng.between(0.55, 1.1)
    } else {
        let cream = Rgb([0.97, 0.95, 0.95]).towards(Rgb([1.0, 0.8, 0.25]), yellow * yellow);
        (cream.varied(0.07, rng) * rng.between(0.75, 1.0).max(dish.agar.brightness() + 0.15))
            .clamped()
    }
}

impl Strain {
    /// Any strain that can be seen on this dish; if `extreme`, perhaps only just.
    pub fn any(radius_mm: f32, dish: &Dish, extreme: bool, rng: &mut ChaCha8Rng) -> Self {
        let large = (radius_mm / 1.5).min(1.0);
        let least = if extreme { 0.09 - 0.068 * large } else { 0.15 };
        let mut full = pigment(dish, rng);
        // A hue alone would vanish from a grey photo, and is more often noise than growth.
        let lighter = (full.brightness() - dish.agar.brightness()).abs();
        if full.distance(dish.agar) < least || lighter < 0.4 * full.distance(dish.agar) {
            full = Rgb::grey(if dish.agar.brightness() > 0.5 { 0.3 } else { 0.9 });
        }
        let faintest = (least / full.distance(dish.agar)).min(1.0);
        let strength = if rng.random_bool(0.25 + 0.35 * f64::from(large)) {
            rng.scale(faintest, 1.0)
        } else {
            rng.between(faintest.max(0.4), 1.0)
        };
        let colour = dish.agar.towards(full, strength);
        let core = dish.agar.towards(colour, rng.scale(0.7, 1.5)).varied(0.1 * strength, rng);
        let detail = if dish.plain { 0.0 } else { 1.0 };
        let rough =
            detail * rng.sometimes(0.2 + 0.6 * f64::from(large), |rng| rng.scale(0.03, 0.17));
        let halo = match rng.random_range(0..12) {
            0 | 1 if dish.opaque => {
                Paint::cover(Rgb([0.8, 0.6, 0.35]), rng.scale(0.08, 0.5) * strength)
            }
            2..5 if dish.opaque => {
                Paint::ink(Rgb::WHITE.towards(Rgb([0.4, 0.8, 0.7]), rng.between(0.2, 1.0)))
            }
            _ => Paint::ink(Rgb::grey(1.0 - rng.scale(0.03, 0.3) * strength)),
        };
        let halo =
            (halo, rng.scale(1.15, if dish.opaque { 2.4 } else { 1.4 }), rng.scale(0.3, 1.2));
        let lit = if dish.lamps.is_empty() { 0.0 } else { detail };
        Self {
            species: None,
            radius_mm,
            variation: rng.scale(0.05, 0.28),
            colour,
            core: (
                if rng.random_bool(0.6) { colour.towards(core, detail) } else { colour },
                rng.between(0.15, 0.75),
            ),
            thinning: detail * rng.between(-0.25 * large * large, 0.65) * rng.between(0.3, 1.0),
            ring: [
                rng.between(0.45, 0.95),
                rng.between(0.06, 0.25),
                detail * large * large * rng.sometimes(0.5, |rng| rng.between(-0.25, 0.6)),
            ],
            soft: detail * rng.scale(0.04, 0.6),
            margin: [
                (Noise::new(rng.scale(0.5, 1.3), rng), rough + 0.03 * detail),
                (Noise::new(rng.scale(0.08, 0.3), rng), rough * rng.between(0.0, 0.6)),
            ],
            texture: (
                Noise::new(rng.scale(0.06, 0.4), rng),
                detail * rng.scale(0.01, 0.05 + rough),
            ),
            clear: if dish.backlit { 1.0 } else { (1.0 - strength) * rng.between(0.5, 1.0) },
            relief: lit * rng.sometimes(0.6, |rng| rng.scale(0.03, 0.35)) * (0.3 + 0.7 * strength),
            gloss: lit * rng.sometimes(0.6, |rng| rng.scale(0.15, 1.0)),
            seam: detail
                * rng.sometimes(0.45 + 0.35 * f64::from(large), |rng| rng.scale(0.06, 0.55)),
            fusion: rng.sometimes(0.5, |rng| rng.between(0.02, 0.1)),
            unevenness: rng.scale(0.005, 0.12),
            halo: (!dish.plain
                && !dish.backlit
                && rng.random_bool(if dish.opaque { 0.5 } else { 0.15 }))
            .then_some(halo),
        }
    }

    /// The one look of a species.
    pub fn of(species: Species, dish: &Dish) -> Self {
        let (radius_mm, colour) = match species {
            Species::EColi => (1.3, [0.72, 0.64, 0.58]),
            Species::EFaecalis => (0.55, [0.8, 0.76, 0.76]),
            Species::SAureus => (1.0, [0.95, 0.8, 0.4]),
            Species::PMirabilis => (1.6, [0.66, 0.45, 0.36]),
            Species::PVulgaris => (1.4, [0.6, 0.5, 0.5]),
            Species::KPneumoniae => (1.7, [0.92, 0.88, 0.8]),
            Species::PAeruginosa => (1.3, [0.45, 0.56, 0.46]),
            Species::SAgalactiae => (0.5, [0.82, 0.6, 0.5]),
        };
        let rng = &mut Seed(0).named(species.name()).stream();
        let (colour, margin) = (Rgb(colour), Noise::new(0.8, rng));
        Self {
            species: Some(species),
            radius_mm,
            variation: 0.12,
            colour,
            core: (colour * rng.between(0.9, 1.1), rng.between(0.3, 0.6)),
            thinning: rng.between(0.05, 0.4),
            ring: [0.8, 0.15, rng.between(-0.1, 0.2)],
            soft: rng.scale(0.05, 0.25),
            margin: [
                (margin, rng.scale(0.02, 0.12)),
                (Noise::new(0.2, rng), rng.scale(0.005, 0.05)),
            ],
            texture: (Noise::new(0.2, rng), rng.scale(0.01, 0.1)),
            clear: 0.2,
            relief: if dish.lamps.is_empty() { 0.0 } else { 0.1 },
            gloss: rng.between(0.0, 0.6),
            seam: 0.25,
            fusion: 0.03,
            unevenness: 0.04,
            halo: rng
                .random_bool(0.4)
                .then(|| (Paint::cover(Rgb([0.8, 0.6, 0.35]), 0.2), 1.7, 0.6)),
        }
    }
}
