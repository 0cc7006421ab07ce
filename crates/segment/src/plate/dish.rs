//! Finding dishes by their walls, whatever their colour and whatever they stand on.

use std::f64::consts::{FRAC_PI_2, TAU};

use bactolens_core::{Plane, with_samples};
use bactolens_imaging::bin;
use rayon::prelude::*;

use super::edges::{centres, edges};
use super::rings::{Ring, wall};

/// The photo is shrunk until its shorter side has at most this many pixels.
const OVERVIEW: usize = 480;
/// The least radius of a dish, as a share of the photo's shorter side, and in pixels.
const SMALLEST: (f32, f32) = (0.1, 24.0);
/// The most places that are tried for a dish's centre.
const TRIES: usize = 8;

/// The outer edge of a dish, in pixels of the photo. It is an ellipse if the camera leant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dish {
    /// The column of its centre.
    pub x: f64,
    /// The row of its centre.
    pub y: f64,
    /// Half its longest diameter.
    pub radius: f64,
    /// Its shortest diameter over its longest.
    pub squash: f64,
    /// A unit vector along the longest diameter: x and y.
    pub axis: [f64; 2],
}

impl Dish {
    /// A dish seen from straight above.
    pub fn round(x: f64, y: f64, radius: f64) -> Self {
        Self { x, y, radius, squash: 1.0, axis: [1.0, 0.0] }
    }

    /// An imagined dish whose agar holds all of a photo of this size.
    pub fn around(rows: usize, cols: usize) -> Self {
        let [x, y] = [cols, rows].map(|length| length as f64 / 2.0);
        Self::round(x - 0.5, y - 0.5, x.hypot(y) / super::AGAR)
    }

    /// How far out a place is: 0 at the centre and 1 on the edge.
    #[inline]
    pub fn distance(&self, x: f64, y: f64) -> f64 {
        let ([cos, sin], x, y) = (self.axis, x - self.x, y - self.y);
        let (along, across) = (x * cos + y * sin, (y * cos - x * sin) / self.squash);
        (along * along + across * across).sqrt() / self.radius
    }

    /// The side of a square of a pixel's area on a dish of this outer diameter.
    pub fn pixel_size_um(&self, diameter_mm: f64) -> f64 {
        500.0 * diameter_mm / (self.radius * self.squash.sqrt())
    }

    /// Places `[x, y]` along the edge.
    pub fn outline(&self) -> Vec<[f64; 2]> {
        const CORNERS: u32 = 120;
        let corner = |corner| {
            let ([a, b], (sin, cos)) =
                (self.axis, (TAU * f64::from(corner) / f64::from(CORNERS)).sin_cos());
            let (along, across) = (self.radius * cos, self.radius * self.squash * sin);
            [self.x + along * a - across * b, self.y + along * b + across * a]
        };
        (0..CORNERS).map(corner).collect()
    }

    /// The share of the agar that lies outside a photo of this size (rows, columns).
    pub fn cut_off(&self, (rows, cols): (usize, usize)) -> f64 {
        const STEPS: u32 = 20;
        let (mut outside, outline) = (0.0, self.outline());
        for (step, [x, y]) in (0..STEPS).flat_map(|step| outline.iter().map(move |at| (step, at))) {
            // Rings of equal area, inside the wall.
            let out = 0.95 * ((f64::from(step) + 0.5) / f64::from(STEPS)).sqrt();
            let (x, y) = (self.x + out * (x - self.x), self.y + out * (y - self.y));
            outside += f64::from(x < 0.0 || y < 0.0 || x > cols as f64 || y > rows as f64);
        }
        outside / (f64::from(STEPS) * outline.len() as f64)
    }

    /// Of a ring in an image that was binned by `factor`.
    fn of(Ring { shape, radius, .. }: Ring, factor: f64) -> Self {
        let [x, y, along, aslant] = shape.0.map(f64::from);
        let (stretch, angle) = (along.hypot(aslant), aslant.atan2(along) / 2.0 + FRAC_PI_2);
        let [x, y] = [x, y].map(|at| (at + 0.5) * factor - 0.5);
        let (radius, squash) =
            (factor * f64::from(radius) / (1.0 - stretch), (1.0 - stretch) / (1.0 + stretch));
        Self { x, y, radius, squash, axis: [angle.cos(), angle.sin()] }
    }
}

/// The dishes in the channels of a photo, the plainest first; none if the channels differ in size.
///
/// A dish spans a fifth of the photo's shorter side or more, and two thirds of its wall show.
pub fn find_dishes(channels: &[Plane]) -> Vec<Dish> {
    let (rows, cols) = channels.first().map_or((0, 0), Plane::dim);
    if (rows.min(cols) as f32) < 2.0 * SMALLEST.1
        || channels.iter().any(|it| it.dim() != (rows, cols))
    {
        return Vec::new();
    }
    let factor = rows.min(cols).div_ceil(OVERVIEW);
    let binned = |plane: &Plane| with_samples!(plane, samples => bin(samples.view(), factor));
    let small: Vec<_> = channels.par_iter().map(binned).collect();
    let size = small[0].dim();
    let (edges, nearest) =
        (edges(&small), (SMALLEST.0 * size.0.min(size.1) as f32).max(SMALLEST.1));
    let mut dishes = Vec::<Dish>::new();
    for centre in centres(&edges, size, nearest).into_iter().take(TRIES) {
        let [x, y] = centre.map(|at| f64::from(at) * factor as f64);
        if dishes.iter().all(|dish| dish.distance(x, y) > 1.0) {
            dishes.extend(
                wall(&edges, centre, size, nearest).map(|ring| Dish::of(ring, factor as f64)),
            );
        }
    }
    // A large colony may have been taken for one before the dish that it lies in.
    let largest = dishes.iter().map(|dish| dish.radius).fold(0.0, f64::max);
    dishes.retain(|dish| dish.radius > 0.6 * largest);
    dishes
}
