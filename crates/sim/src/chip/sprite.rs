//! Drawing one cell.

use bactolens_imaging::simd;
use ndarray::Array2;

use super::cell::Body;
use super::layout::Place;
use super::optics::{Optics, bump, edge, softness_um};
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
}

impl Ink {
    pub fn phase(body: &Body, optics: &Optics) -> Self {
        let darkness = optics.contrast * body.density * (2.0 * body.radius).sqrt();
        Self { body: -darkness, thinning: 0.3, halo: optics.halo * darkness, texture: 0.1 }
    }

    pub fn fluorescence(body: &Body) -> Self {
        Self { body: 2.0 * body.radius * body.glow, thinning: 0.7, halo: 0.03, texture: 0.04 }
    }
}

/// A wave of period 1 between -1 and 1, made of parabolas because they vectorise.
#[inline(always)]
fn ripple(turns: f32) -> f32 {
    // Adding and removing 1.5 × 2²³ rounds to a whole number on every instruction set.
    let phase = turns - ((turns + 12_582_912.0) - 12_582_912.0);
    16.0 * phase * (0.5 - phase.abs())
}

/// Adds a cell of the trap whose centre line is `trap_centre` across the chip.
pub(super) fn draw(canvas: &mut Canvas, body: &Body, trap_centre: f64, pose: &Pose, ink: Ink) {
    let across = trap_centre + f64::from(body.poles[0] + body.poles[1]) / 2.0;
    let centre = pose.point(Place { across, along: body.along.into() });
    let (x, y, pixel) = (centre.x as f32, centre.y as f32, pose.pixel_size_um as f32);
    let spine = body.spine().max(1e-6);
    let lean = (body.poles[1] - body.poles[0]) / spine;
    let upright = (1.0 - lean * lean).sqrt();
    let (sin, cos) = (
        lean * pose.cos as f32 + upright * pose.sin as f32,
        upright * pose.cos as f32 - lean * pose.sin as f32,
    );
    let (half, radius) = (spine / 2.0, body.radius);
    let reach = radius + HALO_UM + (body.curvature * half * half / 2.0).abs();
    let [rows, cols] = canvas.around(
        [x, y],
        [sin, cos].map(|share| (half * share.abs() + reach * (sin.abs() + cos)) / pixel),
    );
    if rows.is_empty() || cols.is_empty() {
        return;
    }

    // The septum is drawn as the daughters' caps, which draw apart until they only touch.
    let (septum, cleft) = ((body.septum - 0.5) * body.length, body.constriction * radius);
    let (sharpness, per_radius) = (1.0 / softness_um(pose.pixel_size_um), 1.0 / radius);
    let (bend, [first, second, third]) = (body.curvature / 2.0, body.texture);
    let (top, left, width) = (canvas.top, canvas.left, canvas.brightness.ncols());
    let pixels = canvas.brightness.as_slice_mut().unwrap_or_default();
    simd(
        #[inline(always)]
        || {
            for start in cols.step_by(RUN) {
                let rights: [f32; RUN] = std::array::from_fn(|lane| {
                    ((left + (start + lane) as isize) as f32 - x) * pixel
                });
                for row in rows.clone() {
                    let down = ((top + row as isize) as f32 - y) * pixel;
                    let run = &mut pixels[row * width + start..][..RUN];
                    for (value, right) in run.iter_mut().zip(rights) {
                        let along = down * cos + right * sin;
                        let beyond = along.abs() - half;
                        let bow = bend * (along * along - half * half).min(0.0);
                        let aside = right * cos - down * sin - bow;
                        let past = beyond.max(cleft - (along - septum).abs()).max(0.0);
                        let distance = (past * past + aside * aside).sqrt();
                        let inside = edge((radius - distance) * sharpness);
                        let rim = (distance * per_radius).min(1.0).powi(4);
                        let texture = 0.5 * ripple(0.55 * along + first)
                            + ripple(0.8 * along + 0.5 * aside + second)
                                * ripple(0.3 * along - 0.7 * aside + third);
                        let shade = (1.0 - ink.thinning * rim) * (1.0 + ink.texture * texture);
                        let halo = bump((distance - radius) * (1.0 / HALO_UM));
                        *value += inside * ink.body * shade + (1.0 - inside) * ink.halo * halo;
                    }
                }
            }
        },
    );
}
