//! Moving, zooming and turning.

use ndarray::Array3;
use rand::Rng;
use serde::{Deserialize, Serialize};

use super::{mirror, within};

/// A turn and zoom about the centre, then a shift, each drawn uniformly within its limit. Pixels
/// are interpolated bilinearly, and the image is mirrored at its edges.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ShiftScaleRotate {
    /// How often; 0.5.
    pub probability: f64,
    /// The largest shift along each axis, as a share of its length; 0.0625.
    pub shift: f64,
    /// The largest relative change of size; 0.1.
    pub scale: f64,
    /// The largest turn either way; 45.
    pub degrees: f64,
}

impl Default for ShiftScaleRotate {
    fn default() -> Self {
        Self { probability: 0.5, shift: 0.0625, scale: 0.1, degrees: 45.0 }
    }
}

/// The four source pixels of one result pixel, and how far down and right it lies among them.
struct Neighbours {
    places: [u32; 4],
    down: f32,
    right: f32,
}

impl ShiftScaleRotate {
    pub(super) fn apply(&self, clip: &mut Array3<f32>, rng: &mut impl Rng) {
        let (degrees, zoom) = (within(self.degrees, rng), 1.0 + within(self.scale, rng));
        warp(clip, degrees, zoom, [within(self.shift, rng), within(self.shift, rng)]);
    }
}

/// Turns each frame (frame, row, column) about its centre, as [`ShiftScaleRotate`] does.
pub fn turn(clip: &mut Array3<f32>, degrees: f64) {
    warp(clip, degrees, 1.0, [0.0; 2]);
}

/// The shift is down and right, as shares of the sides.
fn warp(clip: &mut Array3<f32>, degrees: f64, zoom: f64, shift: [f64; 2]) {
    let (_, rows, cols) = clip.dim();
    let (sin, cos) = degrees.to_radians().sin_cos();
    let (sin, cos) = (sin / zoom, cos / zoom);
    let (shift_y, shift_x) = (shift[0] * rows as f64, shift[1] * cols as f64);
    let (centre_y, centre_x) = ((rows - 1) as f64 / 2.0, (cols - 1) as f64 / 2.0);

    // All frames move alike, so where each pixel comes from is worked out once.
    let mut sources = Vec::with_capacity(rows * cols);
    for (row, col) in ndarray::indices((rows, cols)) {
        let (dy, dx) = (row as f64 - centre_y - shift_y, col as f64 - centre_x - shift_x);
        let (top, down) = split(centre_y + sin * dx + cos * dy);
        let (left, right) = split(centre_x + cos * dx - sin * dy);
        let [upper, lower] = [top, top + 1].map(|row| mirror(row, rows) * cols);
        let [near, far] = [left, left + 1].map(|col| mirror(col, cols));
        let places = [upper + near, upper + far, lower + near, lower + far].map(|i| i as u32);
        sources.push(Neighbours { places, down, right });
    }

    let (before, _) = clip.as_standard_layout().into_owned().into_raw_vec_and_offset();
    let mut after = Vec::with_capacity(before.len());
    for frame in before.chunks_exact(rows * cols) {
        after.extend(sources.iter().map(|Neighbours { places, down, right }| {
            let [a, b, c, d] = places.map(|place| frame[place as usize]);
            let (upper, lower) = (a + (b - a) * right, c + (d - c) * right);
            upper + (lower - upper) * down
        }));
    }
    *clip = Array3::from_shape_vec(clip.dim(), after).expect("one value for each pixel");
}

/// The floor and the fraction. `floor` itself is a library call on baseline x86-64.
fn split(position: f64) -> (isize, f32) {
    let towards_zero = position as isize;
    let whole = towards_zero - isize::from(position < towards_zero as f64);
    (whole, (position - whole as f64) as f32)
}
