//! The light that passes through cells, in bright field, phase contrast and DIC.
//!
//! Each is a filter of the cells' thickness, made of Gaussians of random sizes and weights.

use std::f32::consts::TAU;

use bactolens_imaging::gradients;
use ndarray::{Array2, Zip};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::debris::Dirt;
use super::field::Light;
use super::raster::Raster;
use super::texture::piled;
use super::{Imaging, Settings};
use crate::random::Draw;

pub(super) fn light(layers: &[Raster], settings: &Settings, rng: &mut ChaCha8Rng) -> Light {
    let (raster, cells) = (&layers[0], piled(layers, 0.7, matter, rng));
    let mut grains = Dirt::new(raster, settings.debris, rng);
    grains.specks();
    grains.lumps();
    let matter = cells + grains.image.mapv(|height| height.min(2.0));
    let seen = raster.lens(&matter, rng.random_range(0.05..0.17), 0.7 * settings.defocus, rng);
    let (mut image, contrast) = match settings.imaging {
        Imaging::Phase => (phase(raster, &seen, rng), rng.scale(0.2, 1.4)),
        Imaging::Dic => (
            relief(raster, &seen, rng) + rng.within(0.5) * fringes(raster, &seen, rng),
            rng.scale(0.1, 0.4),
        ),
        _ => (bright_field(raster, &seen, rng), rng.scale(0.08, 0.5)),
    };

    let mut dirt = Dirt::new(raster, settings.debris, rng);
    dirt.blots();
    dirt.rings();
    dirt.edges();
    image -= &dirt.image;
    for (grain, most) in [((0.3, 0.8), 0.09), ((1.0, 4.0), 0.18), ((5.0, 25.0), 0.7)] {
        let height = most * settings.uneven * rng.random::<f32>();
        image.scaled_add(height, &raster.clouds(rng.scale(grain.0, grain.1), rng));
    }
    // Darkness saturates, and so does glare.
    image.mapv_inplace(
        |value| if value < 0.0 { (contrast * value).exp() } else { 1.0 + contrast * value },
    );
    Light { image, level: 1.0, contrast: contrast.min(0.7) }
}

/// What delays the light: the cells of one layer, and what is in them.
fn matter(raster: &Raster, rng: &mut ChaCha8Rng) -> Array2<f32> {
    let (power, variety, mottle) =
        (rng.random_range(0.4..1.4), rng.scale(0.03, 0.2), rng.scale(0.01, 0.15));
    let each = Vec::from_iter(raster.bodies.iter().map(|_| rng.factor(variety)));
    let grain = raster.clouds(rng.scale(0.3, 0.9), rng);
    let mut matter = raster.paint(|spot, at| {
        raster.thickness(spot).powf(power) * each[spot.body] * (1.0 + mottle * grain[at])
    });
    if rng.random_bool(0.25) {
        matter.scaled_add(rng.random_range(-0.9..0.6), &raster.granules(2, rng));
    }
    matter
}

/// Dark matter in a halo, which also lightens the middle of a colony.
fn phase(raster: &Raster, seen: &Array2<f32>, rng: &mut ChaCha8Rng) -> Array2<f32> {
    let (halo, near) = (rng.random_range(0.5..1.3), rng.random_range(0.0..0.7));
    let [close, wide] =
        [rng.scale(0.25, 0.6), rng.scale(0.7, 2.0)].map(|sigma| raster.blur(seen, sigma));
    let gain = 1.0 + halo * near;
    Zip::from(seen).and(&close).and(&wide).map_collect(|seen, close, wide| {
        gain * (halo * (near * close + (1.0 - near) * wide) - seen)
    })
}

fn bright_field(raster: &Raster, seen: &Array2<f32>, rng: &mut ChaCha8Rng) -> Array2<f32> {
    let (focus, absorbed) = match rng.random_range(0..5) {
        0 => (rng.within(0.3), 1.0),
        1 | 2 => (1.0, rng.random_range(-0.1..0.3)),
        _ => (-1.0, rng.random_range(0.0..0.4)),
    };
    let mut image = focus * fringes(raster, seen, rng);
    image.scaled_add(-absorbed, seen);
    image.scaled_add(rng.normal(0.15), &relief(raster, seen, rng));
    image
}

/// What a clear object shows out of focus: a bright middle, a dark rim and fainter rings.
fn fringes(raster: &Raster, seen: &Array2<f32>, rng: &mut ChaCha8Rng) -> Array2<f32> {
    let (sigma, ringing) = (rng.scale(0.13, 0.4), rng.random_range(0.0..1.0));
    let band = seen - raster.blur(seen, sigma);
    let rung = &band - ringing * raster.blur(&band, 1.3 * sigma);
    raster.blur(&rung, rng.random_range(0.0..0.5) * sigma) * (1.0 + ringing) * (0.6 + 0.5 / sigma)
}

/// The slope along one direction.
fn relief(raster: &Raster, seen: &Array2<f32>, rng: &mut ChaCha8Rng) -> Array2<f32> {
    let ([down, across], (sin, cos)) =
        (gradients(seen.view()), (TAU * rng.random::<f32>()).sin_cos());
    (sin * down + cos * across) * (0.4 * raster.width)
}
