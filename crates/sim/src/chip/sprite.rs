//! Drawing one cell.

use bactolens_imaging::simd;
use ndarray::Array2;

use super::cell::Body;
use super::layout::Place;
use super::optics::{Optics, bump, edge, positive, shade_off, softness_um};
use super::stage::Pose;

/// Pixels are drawn in runs of this many, so a canvas needs as many spare columns on its right.
pub(super) const RUN: usize = 16;
/// How far the halo reaches from a cell's outline.
const HALO_UM: f32 = 0.45;

/// Part of a frame before blur.
pub(super) struct Canvas {
    pub brightness: Array2<f32>,
    /// The frame's row and column at the first pixel, which may lie outside the frame.
    pub top: isize,
    pub left: isize,
}

impl Canvas {
    /// The canvas's own rows and columns that lie within reach of a point of the frame.
    pub fn around(&self, [x, y]: [f32; 2], [wide, tall]: [f32; 2]) -> [std::ops::Range<usize>; 2] {
        let span = |middle: f32, reach: f32, start: isize, length: usize| {
            let index = |at: f32| (at as isize - start).clamp(0, length as isize) as usize;
            index(middle - reach - 1.0)..index(middle + reach + 1.0)
        };
        let (rows, cols) = self.brightness.dim();
        [span(y, tall, self.top, rows), span(x, wide, self.left, cols - RUN)]
    }
}

/// How a cell shows in one channel.
#[derive(Clone, Copy)]
pub(super) struct Ink {
    /// The brightness that the cell adds.
    body: f32,
    /// The share of that which is missing at the outline, where the cell is thin.
    thinning: f32,
    /// The brightness added just outside the outline.
    halo: f32,
    /// The share of the body's brightness that varies with its texture.
    texture: f32,
    /// The share of all this that is left beyond the mouth, in the deep channel.
    outside: f32,
}

impl Ink {
    pub fn phase(body: &Body, optics: &Optics) -> Self {
        let darkness = optics.contrast * body.density * (0.7 + 0.6 * body.radius);
        Self {
            body: -darkness,
            thinning: 0.15,
            halo: optics.halo * darkness,
            texture: 0.08,
            outside: 0.4,
        }
    }

    pub fn fluorescence(body: &Body) -> Self {
        Self {
            body: 2.0 * body.radius * body.glow,
            thinning: 0.7,
            halo: 0.03,
            texture: 0.04,
            outside: 1.0,
        }
    }
}

/// A wave of period 1 between -1 and 1, made of parabolas because they vectorise.
#[inline(always)]
fn ripple(turns: f32) -> f32 {
    // Adding and removing 1.5 × 2²³ rounds to a whole number on every instruction set.
    let phase = turns - ((turns + 12_582_912.0) - 12_582_912.0);
    16.0 * phase * (0.5 - phase.abs())
}

/// A cell as it lies in one frame. Lengths are in micrometres.
#[derive(Clone, Copy)]
pub(super) struct Sprite {
    /// The centre's column and row in the frame.
    centre: [f32; 2],
    /// How many columns and rows its halo reaches from there.
    reach: [f32; 2],
    pixel: f32,
    /// Of the angle between the spine and the columns.
    sin: f32,
    cos: f32,
    half_spine: f32,
    radius: f32,
    curvature: f32,
    /// The septum's distance from the centre.
    septum: f32,
    /// How far the daughters' caps have drawn back from the septum. At one radius they only touch.
    cleft: f32,
    softness: f32,
    past_mouth: f32,
    texture: [f32; 3],
    ink: Ink,
}

impl Sprite {
    /// A cell of the trap that opens at `mouth`.
    pub fn new(body: &Body, mouth: Place, pose: &Pose, ink: Ink) -> Self {
        let across = mouth.across + f64::from(body.poles[0] + body.poles[1]) / 2.0;
        let centre = pose.point(Place { across, along: body.along.into() });
        let pixel = pose.pixel_size_um as f32;
        let half_spine = body.spine().max(1e-6) / 2.0;
        let lean = (body.poles[1] - body.poles[0]) / (2.0 * half_spine);
        let upright = (1.0 - lean * lean).sqrt();
        let sin = lean * pose.cos as f32 + upright * pose.sin as f32;
        let cos = upright * pose.cos as f32 - lean * pose.sin as f32;
        let girth = body.radius + HALO_UM + (body.curvature * half_spine * half_spine / 2.0).abs();
        Self {
            centre: [centre.x as f32, centre.y as f32],
            reach: [sin, cos].map(|share| (half_spine * share.abs() + girth) / pixel),
            pixel,
            sin,
            cos,
            half_spine,
            radius: body.radius,
            curvature: body.curvature,
            septum: (body.septum - 0.5) * body.length,
            cleft: body.constriction * body.radius,
            softness: softness_um(pose.pixel_size_um),
            past_mouth: body.along - mouth.along as f32,
            texture: body.texture,
            ink,
        }
    }

    /// The brightness added at a distance from the centre; exactly 0 beyond the halo.
    #[inline(always)]
    fn shade(&self, right: f32, down: f32) -> f32 {
        let Self { sin, cos, half_spine, radius, ink, texture: [first, second, third], .. } = *self;
        let along = down * cos + right * sin;
        let bow = 0.5 * self.curvature * positive(half_spine * half_spine - along * along);
        let aside = right * cos - down * sin + bow;
        let in_cap =
            positive(along.abs() - half_spine) + positive(self.cleft - (along - self.septum).abs());
        let distance = (in_cap * in_cap + aside * aside).sqrt();
        let inside = edge((radius - distance) * self.softness.recip());
        let rim = 1.0 - bump(distance * distance * radius.powi(-2));
        let texture = 0.5 * ripple(0.55 * along + first)
            + ripple(0.8 * along + 0.5 * aside + second)
                * ripple(0.3 * along - 0.7 * aside + third);
        let body = ink.body * (1.0 - ink.thinning * rim) * (1.0 + ink.texture * texture);
        let halo = ink.halo * bump((distance - radius) * HALO_UM.recip());
        halo + inside * (body - halo)
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let [rows, cols] = canvas.around(self.centre, self.reach);
        if rows.is_empty() || cols.is_empty() {
            return;
        }
        let (top, left, width) = (canvas.top, canvas.left, canvas.brightness.ncols());
        let pixels = canvas.brightness.as_slice_mut().unwrap_or_default();
        simd(
            #[inline(always)]
            || {
                // A copy cannot alias the pixels, so its fields stay in registers.
                let sprite = *self;
                let Self { centre: [x, y], pixel, past_mouth, ink, .. } = sprite;
                let first = (left + cols.start as isize) as i32;
                for row in rows {
                    let down = ((top + row as isize) as f32 - y) * pixel;
                    let strength = ink.outside + (1.0 - ink.outside) * shade_off(past_mouth + down);
                    let line = &mut pixels[row * width + cols.start..];
                    for (i, value) in line[..cols.len().div_ceil(RUN) * RUN].iter_mut().enumerate()
                    {
                        let right = ((first + i as i32) as f32 - x) * pixel;
                        *value += strength * sprite.shade(right, down);
                    }
                }
            },
        );
    }
}
