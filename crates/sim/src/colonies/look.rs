//! The shape, relief and pigment of one colony.

use std::f32::consts::TAU;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::Strain;
use crate::random::{Draw, Seed};

/// Lengths are in radii of the colony, and heights are 1 for a usual one.
pub(super) struct Look {
    /// As a share of the photo's side.
    pub radius: f32,
    /// The absorbance of red, green and blue at a height of 1.
    pub pigment: [f32; 3],
    /// 0 is a flat disk, and 1 a dome.
    dome: f32,
    /// The height that the spot of the inoculum adds.
    spot: f32,
    lobes: Ripple,
    rings: Ripple,
    spokes: Ripple,
    grain: Ripple,
    noise: Seed,
}

/// An unevenness.
struct Ripple {
    depth: f32,
    /// The waves to a radius, or for spokes, to a turn.
    frequency: f32,
}

impl Look {
    /// Each trait is the strain's own draw from a range, moved by the colony's.
    pub fn new(strain: Strain, variation: f32, rng: &mut ChaCha8Rng) -> Self {
        let noise = Seed(rng.random());
        let mut genes = Seed(0).named("strain").branch(strain.0).stream();
        let mut draw = |low: f32, high: f32| {
            let share = genes.random::<f32>() + rng.within(variation / 2.0);
            low + (high - low) * share.clamp(0.0, 1.0)
        };
        // The part of a range below zero stands for the strains that lack the trait.
        let mut ripple = |depth: f32, [least, most]: [f32; 2]| Ripple {
            depth: draw(-0.6 * depth, depth).max(0.0),
            frequency: draw(least, most),
        };
        let (lobes, rings) = (ripple(0.22, [1.0, 7.0]), ripple(0.3, [2.0, 7.0]));
        let (spokes, grain) = (ripple(0.4, [8.0, 36.0]), ripple(0.45, [5.0, 20.0]));
        let (density, red, yellow) = (draw(0.5, 1.1), draw(0.0, 1.2), draw(-0.2, 0.6));
        Self {
            radius: draw(0.22, 0.34),
            pigment: [density, density + red, density + red + yellow],
            dome: draw(0.1, 0.8),
            spot: draw(-0.3, 0.6),
            lobes,
            rings,
            spokes,
            grain,
            noise,
        }
    }

    /// The height at a place that is measured from the centre; 0 outside.
    pub fn height(&self, x: f32, y: f32) -> f32 {
        let distance = x.hypot(y).max(1e-6);
        if distance > 1.3 {
            return 0.0;
        }
        let noise = |layer, frequency: f32, [x, y]: [f32; 2]| {
            smooth_noise(self.noise.branch(layer), frequency * x, frequency * y)
        };
        let (place, direction) = ([x, y], [x / distance, y / distance]);
        let lobes = self.lobes.depth * noise(0, self.lobes.frequency, direction);
        let out = distance / (1.0 + 0.04 * noise(1, 0.8, direction) + lobes);
        if out >= 1.0 {
            return 0.0;
        }
        let wander = noise(2, 2.5, place);
        let rings = self.rings.depth * (TAU * self.rings.frequency * out + wander).cos();
        let spokes = (self.spokes.frequency.round() * y.atan2(x) + 3.0 * wander).cos();
        let grain = self.grain.depth * noise(3, self.grain.frequency, place);
        let relief = 1.0 + rings + self.spokes.depth * spokes * out + grain;
        let body = 1.0 - self.dome * out * out + self.spot * (-(out / 0.35).powi(4)).exp();
        (body * relief.max(0.15) * ((1.0 - out) / 0.05).min(1.0).sqrt()).max(1e-3)
    }
}

/// Random values from -1 to 1 at whole numbers, joined smoothly.
fn smooth_noise(seed: Seed, x: f32, y: f32) -> f32 {
    let [(left, right), (top, down)] = [x, y].map(|at| {
        let part = at - at.floor();
        (at.floor() as isize, part * part * (3.0 - 2.0 * part))
    });
    let corner = |col: isize, row: isize| {
        let hash = seed.branch((col * 4099 + row) as usize).0;
        (hash >> 40) as f32 / (1 << 23) as f32 - 1.0
    };
    let along = |row| corner(left, row) + (corner(left + 1, row) - corner(left, row)) * right;
    along(top) + (along(top + 1) - along(top)) * down
}
