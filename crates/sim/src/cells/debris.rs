//! What is on a slide or in a microscope besides cells.

use std::f32::consts::TAU;

use ndarray::Array2;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::raster::{Raster, span};
use super::texture::bell;
use crate::random::Draw;

/// Dirt in units of a cell's contrast, to which pieces are added.
pub(super) struct Dirt<'a> {
    pub image: Array2<f32>,
    width: f32,
    /// From 0 to 1.
    amount: f32,
    rng: &'a mut ChaCha8Rng,
}

impl<'a> Dirt<'a> {
    pub fn new(raster: &Raster, amount: f32, rng: &'a mut ChaCha8Rng) -> Self {
        Self { image: Array2::zeros(raster.spots.dim()), width: raster.width, amount, rng }
    }

    /// How many pieces there are of a kind that has at most `density` in 100 square widths.
    fn count(&mut self, density: f32) -> usize {
        let area = self.image.len() as f32 / (100.0 * self.width * self.width);
        let mean = density * area * self.amount * self.rng.random::<f32>();
        (mean + self.rng.random::<f32>()) as usize
    }

    /// Adds `value` of the offset in cell widths, up to `reach` from a random place.
    fn stamp(&mut self, reach: f32, value: impl Fn(f32, f32) -> f32) {
        let ((rows, cols), width) = (self.image.dim(), self.width);
        let [y, x] = [rows, cols].map(|side| side as f32 * self.rng.random::<f32>());
        for row in span(y - reach * width, y + reach * width, rows) {
            for col in span(x - reach * width, x + reach * width, cols) {
                self.image[[row, col]] += value((col as f32 - x) / width, (row as f32 - y) / width);
            }
        }
    }

    /// Grains that are far smaller than a cell.
    pub fn specks(&mut self) {
        for _ in 0..self.count(14.0) {
            let size = self.rng.scale(0.05, 0.17);
            let height =
                self.rng.scale(0.15, 2.0) * if self.rng.random_bool(0.1) { 4.0 } else { 1.0 };
            self.stamp(4.0 * size, |x, y| height * bell(x.hypot(y) / size));
        }
    }

    /// Soft blots, out of focus. The small ones are faint.
    pub fn blots(&mut self) {
        for _ in 0..self.count(4.0) {
            let (size, edge) = (self.rng.scale(0.15, 2.5), self.rng.random_range(1.0..2.5_f32));
            let height = self.rng.scale(0.05, if size < 0.9 { 0.22 } else { 2.5 });
            let squash = self.rng.scale(0.7, 1.4);
            self.stamp(4.0 * size, |x, y| height * bell(((x * squash).hypot(y) / size).powf(edge)));
        }
    }

    /// Ragged lumps of precipitate.
    pub fn lumps(&mut self) {
        for _ in 0..self.count(0.4) {
            let (size, height) = (self.rng.scale(0.3, 1.2), self.rng.scale(0.3, 2.0));
            let rng = &mut *self.rng;
            let grains =
                Vec::from_iter((0..(40.0 * size) as usize).map(|_| {
                    [rng.normal(size / 2.0), rng.normal(size / 2.0), rng.scale(0.05, 0.15)]
                }));
            self.stamp(2.0 * size + 0.5, |x, y| {
                let sum: f32 =
                    grains.iter().map(|[a, b, size]| bell((x - a).hypot(y - b) / size)).sum();
                height * sum.min(1.5)
            });
        }
    }

    /// The diffraction rings of dust on the optics.
    pub fn rings(&mut self) {
        for _ in 0..self.count(1.2) {
            let (size, phase) = (self.rng.scale(0.6, 2.5), TAU * self.rng.random::<f32>());
            let (height, chirp) = (self.rng.scale(0.1, 0.7), self.rng.random_range(2.0..6.0));
            self.stamp(3.5 * size, |x, y| {
                let radius = x.hypot(y) / size;
                height * bell(radius) * (phase + chirp * radius * (1.0 + 0.4 * radius)).cos()
            });
        }
    }

    /// Straight scratches and the walls of chambers.
    pub fn edges(&mut self) {
        const REACH: f32 = 40.0;
        for _ in 0..self.count(0.15) {
            let (sin, cos) = (TAU * self.rng.random::<f32>()).sin_cos();
            let (size, line, step) =
                (self.rng.scale(0.05, 0.2), self.rng.within(1.5), self.rng.within(1.0));
            self.stamp(REACH, |x, y| {
                let (across, fade) =
                    ((x * cos + y * sin) / size, 1.0 - (x * x + y * y) / (REACH * REACH));
                (line * bell(across) + step * across.clamp(0.0, 1.0)) * fade.max(0.0).powi(2)
            });
        }
    }
}
