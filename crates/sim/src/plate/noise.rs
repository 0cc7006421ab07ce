//! Smooth random fields that can be read anywhere.

use std::sync::LazyLock;

use rand_chacha::ChaCha8Rng;

use crate::random::{Draw, Seed};

const SIDE: usize = 128;

static LATTICE: LazyLock<[[f32; SIDE]; SIDE]> = LazyLock::new(|| {
    let mut rng = Seed(0).named("lattice").stream();
    [(); SIDE].map(|()| [(); SIDE].map(|()| rng.within(1.0)))
});

/// Value noise from -1 to 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct Noise {
    lattice: &'static [[f32; SIDE]; SIDE],
    /// From a place and a constant 1 to the lattice's column and row.
    map: [[f32; 3]; 2],
}

impl Noise {
    /// With bumps of about this size.
    pub fn new(grain: f32, rng: &mut ChaCha8Rng) -> Self {
        Self::streaked(grain, grain, rng)
    }

    /// With bumps of this width and length, in a random direction.
    pub fn streaked(width: f32, length: f32, rng: &mut ChaCha8Rng) -> Self {
        let (sin, cos) = rng.within(std::f32::consts::PI).sin_cos();
        // Far enough from 0 that a cast rounds down.
        let mut origin = || 4096.0 + rng.within(SIDE as f32);
        let map = [[cos / width, sin / width, origin()], [-sin / length, cos / length, origin()]];
        Self { lattice: &LATTICE, map }
    }

    #[inline(always)]
    pub fn at(&self, [x, y]: [f32; 2]) -> f32 {
        let [(col, right), (row, down)] = self.map.map(|[a, b, c]| {
            let at = a * x + b * y + c;
            (at as i32 as usize, ease(at - at as i32 as f32))
        });
        let along = |row: usize| {
            let line = &self.lattice[row % SIDE];
            line[col % SIDE] + (line[col.wrapping_add(1) % SIDE] - line[col % SIDE]) * right
        };
        let upper = along(row);
        upper + (along(row.wrapping_add(1)) - upper) * down
    }
}

#[inline(always)]
fn ease(share: f32) -> f32 {
    share * share * (3.0 - 2.0 * share)
}

/// Rises smoothly from 0 to 1 over this `width` about a `depth` of 0.
#[inline(always)]
pub(super) fn edge(depth: f32, width: f32) -> f32 {
    ease((depth / width + 0.5).clamp(0.0, 1.0))
}

/// The share of a pixel that a line of this half `width` covers, at a `distance` from its middle.
#[inline(always)]
pub(super) fn line(distance: f32, width: f32, blur: f32) -> f32 {
    edge(width - distance, blur) - edge(-width - distance, blur)
}
