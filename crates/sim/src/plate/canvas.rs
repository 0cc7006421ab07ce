//! From millimetres on the dish to pixels.

use std::f32::consts::PI;

use rand_chacha::ChaCha8Rng;

use super::colour::Rgb;
use crate::random::Draw;

/// `[x, y]` in millimetres from the dish's centre.
pub(super) type Place = [f32; 2];

#[inline(always)]
pub(super) fn length([x, y]: Place) -> f32 {
    (x * x + y * y).sqrt()
}

#[inline(always)]
pub(super) fn offset(from: Place, to: Place) -> Place {
    [to[0] - from[0], to[1] - from[1]]
}

/// The place at a distance from another, in the direction of an angle.
pub(super) fn step([x, y]: Place, distance: f32, angle: f32) -> Place {
    let (sin, cos) = angle.sin_cos();
    [x + distance * cos, y + distance * sin]
}

/// The place at a distance from another, in any direction.
pub(super) fn around(place: Place, distance: f32, rng: &mut ChaCha8Rng) -> Place {
    step(place, distance, rng.within(PI))
}

/// Any place within a radius of the dish's centre.
pub(super) fn anywhere(radius: f32, rng: &mut ChaCha8Rng) -> Place {
    around([0.0; 2], radius * rng.between(0.0, 1.0).sqrt(), rng)
}

/// An image's size, and where the dish lies in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// The height.
    pub rows: usize,
    /// The width.
    pub cols: usize,
    /// The column of the dish's centre, which may be outside the image.
    pub x: f32,
    /// Its row.
    pub y: f32,
    /// The scale along a row.
    pub pixels_per_mm: f32,
    /// The dish's height over its width: below 1 if the camera leans.
    pub squash: f32,
}

impl View {
    pub(super) fn pixel(&self, [x, y]: Place) -> [f32; 2] {
        [self.x + x * self.pixels_per_mm, self.y + y * self.pixels_per_mm * self.squash]
    }

    /// The width in millimetres over which a sharp edge rises.
    pub(super) fn blur(&self) -> f32 {
        1.4 / self.pixels_per_mm
    }

    /// Visits the pixels within `reach` of the rectangle between two places, each with its index.
    #[inline(always)]
    pub(super) fn each(&self, ends: [Place; 2], reach: f32, mut visit: impl FnMut(usize, Place)) {
        let [a, b] = ends.map(|end| self.pixel(end));
        let reach = reach * self.pixels_per_mm + 1.0;
        let span = |axis: usize, count: usize| {
            let (low, high) = (a[axis].min(b[axis]) - reach, a[axis].max(b[axis]) + reach);
            (low + 1.0) as usize..((high + 1.0) as usize).min(count)
        };
        let (cols, size) = (span(0, self.cols), 1.0 / self.pixels_per_mm);
        for row in if cols.is_empty() { 0..0 } else { span(1, self.rows) } {
            let y = (row as f32 - self.y) * size / self.squash;
            for col in cols.clone() {
                visit(row * self.cols + col, [(col as i32 as f32 - self.x) * size, y]);
            }
        }
    }

    /// Visits every pixel.
    #[inline(always)]
    pub(super) fn all(&self, visit: impl FnMut(usize, Place)) {
        self.each([[0.0; 2]; 2], 1e6, visit);
    }
}

/// A view that is being painted.
pub(super) struct Canvas {
    pub view: View,
    pub pixels: Vec<Rgb>,
    /// Zeros, in which a mark of many strokes gathers how much of each pixel it covers.
    pub stencil: Vec<f32>,
}

impl Canvas {
    pub fn new(view: View) -> Self {
        let count = view.rows * view.cols;
        Self { view, pixels: vec![Rgb::default(); count], stencil: vec![0.0; count] }
    }
}
