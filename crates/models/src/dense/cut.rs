//! Cutting a turned, mirrored and zoomed tile from an image.

use std::f32::consts::TAU;

use bactolens_core::Sample;
use bactolens_imaging::Point;
use ndarray::{Array2, ArrayView2};
use rand::{Rng, RngExt};

/// Where a square tile lies in an image. It may reach past the edges, at which the image is mirrored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cut {
    side: usize,
    /// Places and steps in the image are x and y.
    centre: [f32; 2],
    across: [f32; 2],
    down: [f32; 2],
}

impl Cut {
    /// A tile of `side` pixels about `centre`, at any angle and mirrored half of the time. It shows
    /// the image `zoom` times as large.
    pub fn random(centre: Point, side: usize, zoom: f32, rng: &mut impl Rng) -> Self {
        let (sin, cos) = (TAU * rng.random::<f32>()).sin_cos();
        let mirror = if rng.random() { 1.0 } else { -1.0 };
        Self {
            side,
            centre: [centre.x as f32, centre.y as f32],
            across: [cos / zoom, sin / zoom],
            down: [-mirror * sin / zoom, mirror * cos / zoom],
        }
    }

    /// The same tile with its rows `factor` times as long and its columns as much shorter.
    pub fn stretched(self, factor: f32) -> Self {
        let (across, down) = (self.across.map(|it| it / factor), self.down.map(|it| it * factor));
        Self { across, down, ..self }
    }

    /// Where a place of the image lies in the tile, leaving its mirror images aside.
    pub fn place(&self, point: Point) -> Point {
        let ([a, b], [c, d]) = (self.across, self.down);
        let (x, y) = (point.x as f32 - self.centre[0], point.y as f32 - self.centre[1]);
        let (determinant, middle) = (a * d - b * c, (self.side as f32 - 1.0) / 2.0);
        let (col, row) = ((x * d - y * c) / determinant, (y * a - x * b) / determinant);
        Point { x: f64::from(middle + col), y: f64::from(middle + row) }
    }

    /// The tile of a plane (row, column), interpolated linearly. Where the tile shrinks the plane
    /// by more than half again, each pixel is the mean of several places, so that little aliases.
    pub fn sample<T: Sample>(&self, plane: ArrayView2<'_, T>) -> Array2<f32> {
        let ((rows, cols), mut tile) = (plane.dim(), Array2::zeros((self.side, self.side)));
        if plane.is_empty() {
            return tile;
        }
        let taps = (self.across[0].hypot(self.across[1]).round() as usize).clamp(1, 8);
        let share = 1.0 / (taps * taps) as f32;
        let offset = |tap: usize| (tap as f32 + 0.5) / taps as f32 - self.side as f32 / 2.0;
        for tap in 0..taps * taps {
            let (first_row, first_col) = (offset(tap / taps), offset(tap % taps));
            for (row, line) in tile.rows_mut().into_iter().enumerate() {
                let [x, y] = [0, 1].map(|axis| {
                    let down = (first_row + row as f32) * self.down[axis];
                    self.centre[axis] + down + first_col * self.across[axis]
                });
                for (col, value) in line.into_iter().enumerate() {
                    let (left, right, s) = between(x + col as f32 * self.across[0], cols);
                    let (top, bottom, t) = between(y + col as f32 * self.across[1], rows);
                    let along = |row| {
                        let from = plane[[row, left]].to_f32();
                        from + s * (plane[[row, right]].to_f32() - from)
                    };
                    let upper = along(top);
                    *value += share * (upper + t * (along(bottom) - upper));
                }
            }
        }
        tile
    }
}

/// The two pixels around a place on a mirrored axis, and the share of the second.
#[inline(always)]
fn between(place: f32, length: usize) -> (usize, usize, f32) {
    let (last, mut place) = ((length - 1) as f32, place.abs());
    if place > last {
        place = last - (place % (2.0 * last).max(f32::EPSILON) - last).abs();
    }
    let first = (place as i32).max(0);
    (first as usize, (first as usize + 1).min(length - 1), place - first as f32)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn a_point_is_sampled_where_it_is_placed() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
        let spot = Point { x: 108.0, y: 95.0 };
        let image = Array2::from_shape_fn((200, 220), |(row, col)| {
            (-((col as f64 - spot.x).powi(2) + (row as f64 - spot.y).powi(2)) / 18.0).exp() as f32
        });
        for zoom in [0.4, 1.0, 1.4] {
            let cut = Cut::random(Point { x: 100.0, y: 100.0 }, 80, zoom, &mut rng).stretched(1.1);
            let (tile, place) = (cut.sample(image.view()), cut.place(spot));
            let mean = |axis: fn((usize, usize)) -> usize| {
                let moments = tile.indexed_iter().map(|(at, value)| axis(at) as f32 * value);
                f64::from(moments.sum::<f32>() / tile.sum())
            };
            assert!((mean(|at| at.1) - place.x).hypot(mean(|at| at.0) - place.y) < 0.05);
        }
    }

    #[test]
    fn a_tile_may_be_larger_than_its_image() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
        let cut = Cut::random(Point::default(), 40, 1.0, &mut rng);
        for size in [(1, 1), (2, 7)] {
            let tile = cut.sample(Array2::from_elem(size, 3_u8).view());
            assert!(tile.iter().all(|value| (value - 3.0).abs() < 1e-5));
        }
    }
}
