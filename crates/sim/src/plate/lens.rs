//! What a camera does to the scene: banding, blur, noise, sharpening and rounding.

use bactolens_imaging::gaussian_blur;
use ndarray::{Array2, Array3, Zip};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::Settings;
use super::canvas::Canvas;
use super::colour::Rgb;
use super::dish::Dish;
use super::noise::Noise;
use crate::random::Draw;

#[derive(Debug)]
pub(super) struct Lens {
    /// The flicker of a lamp: its waves per millimetre and its depth.
    bands: (f32, Rgb),
    blur_mm: f32,
    /// Noise in brightness, and the coarser noise in colour that compression leaves.
    grain: (Noise, f32),
    blotches: (Noise, Rgb),
    sharpening: f32,
    /// What a camera without colour takes of each channel.
    grey: Option<Rgb>,
}

impl Lens {
    pub fn new(dish: &Dish, settings: &Settings, rng: &mut ChaCha8Rng) -> Self {
        let real = if dish.plain && rng.random_bool(0.5) { 0.0 } else { 1.0 };
        let any = if settings.extreme { real } else { 0.0 };
        let noise = real * rng.scale(0.002, 0.03);
        let bands =
            Rgb::grey(any * rng.sometimes(0.06, |rng| rng.scale(0.02, 0.1))).varied(1.0, rng);
        Self {
            bands: (rng.scale(0.5, 3.0), bands),
            blur_mm: real * rng.scale(0.015, 0.06 + 0.06 * any),
            grain: (Noise::new(rng.scale(0.7, 2.2), rng), noise),
            blotches: (
                Noise::new(rng.scale(2.0, 6.0), rng),
                Rgb([0.6, -0.3, 0.0].map(|part| noise * (part + rng.within(0.6)))),
            ),
            sharpening: real * rng.sometimes(0.4, |rng| rng.between(0.2, 1.2)),
            grey: (settings.extreme && rng.random_bool(0.06)).then_some(Rgb([0.3, 0.59, 0.11])),
        }
    }

    /// The photo (channel, row, column), in 256 steps from 0 to 1.
    pub fn expose(&self, Canvas { view, pixels, .. }: &Canvas) -> Array3<f32> {
        let size @ (rows, cols) = (view.rows, view.cols);
        // A photo that has been shrunk has had its noise averaged.
        let noisy = (view.pixels_per_mm / 12.0).min(1.0);
        let field = |noise: &Noise| {
            Array2::from_shape_fn(size, |(row, col)| noisy * noise.at([col as f32, row as f32]))
        };
        let (grain, blotches) = (field(&self.grain.0), field(&self.blotches.0));
        let wave = |row: usize| (self.bands.0 * (row as f32 - view.y) / view.pixels_per_mm).sin();
        let lamp: Vec<Rgb> = (0..rows).map(|row| Rgb::WHITE + self.bands.1 * wave(row)).collect();
        let mut photo = Array3::zeros((3, rows, cols));
        for (channel, plane) in photo.outer_iter_mut().enumerate() {
            let taken = self.grey.unwrap_or(Rgb([0, 1, 2].map(|own| f32::from(own == channel))));
            let sharp = Array2::from_shape_fn(size, |(row, col)| {
                (pixels[row * cols + col] * lamp[row] * taken).0.iter().sum::<f32>()
            });
            let mut seen = gaussian_blur(sharp.view(), self.blur_mm * view.pixels_per_mm);
            if self.sharpening > 0.0 {
                let wide = gaussian_blur(seen.view(), 1.2);
                seen.zip_mut_with(&wide, |own, wide| {
                    *own += noisy * self.sharpening * (*own - wide)
                });
            }
            let tint: f32 = (self.blotches.1 * taken).0.iter().sum();
            Zip::from(plane).and(&seen).and(&grain).and(&blotches).for_each(
                |out, seen, grain, blotch| {
                    let value = (seen + self.grain.1 * grain + tint * blotch).clamp(0.0, 1.0);
                    *out = (255.0 * value + 0.5) as i32 as f32 / 255.0;
                },
            );
        }
        photo
    }
}
