//! The light that stained cells give off.

use ndarray::{Array2, Zip};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::debris::Dirt;
use super::field::Light;
use super::raster::Raster;
use super::texture::{bell, piled};
use super::{Imaging, Settings};
use crate::random::Draw;

/// What the cells of one layer give off.
fn stain(raster: &Raster, settings: &Settings, rng: &mut ChaCha8Rng) -> Array2<f32> {
    let mut glow = match settings.imaging {
        Imaging::Membrane => membranes(raster, rng),
        Imaging::Nucleoid => nucleoids(raster, rng),
        _ => cytoplasm(raster, rng),
    };
    if rng.random_bool(0.2) {
        glow.scaled_add(rng.scale(0.3, 2.5), &raster.granules(3, rng));
    }
    let (variety, mottle) = (rng.scale(0.08, 0.6), rng.scale(0.02, 0.2));
    // No cell is so dim that the noise hides it.
    let dimmest = (2.0 * settings.noise).clamp(0.2, 0.8);
    let mut brightness = || {
        (rng.factor(variety) * if rng.random_bool(0.03) { 2.5 } else { 1.0 }).clamp(dimmest, 6.0)
    };
    let each = Vec::from_iter(raster.bodies.iter().map(|_| brightness()));
    let grain = raster.clouds(rng.scale(0.25, 0.8), rng);
    Zip::from(&mut glow).and(&raster.spots).and(&grain).for_each(|glow, spot, grain| {
        *glow *= spot.map_or(0.0, |spot| each[spot.body] * (1.0 + mottle * grain));
    });
    glow
}

pub(super) fn light(layers: &[Raster], settings: &Settings, rng: &mut ChaCha8Rng) -> Light {
    // A projection of focal planes shows the brighter of two cells, and a wide field their sum.
    let (raster, both) = (&layers[0], rng.random::<f32>());
    let mut glow = piled(layers, both, |layer, rng| stain(layer, settings, rng), rng);
    let mut dirt = Dirt::new(raster, settings.debris, rng);
    dirt.specks();
    dirt.blots();
    dirt.lumps();
    glow += &dirt.image;
    let widest = if settings.imaging == Imaging::Membrane { 0.18 } else { 0.22 };
    let mut image = raster.lens(&glow, rng.random_range(0.04..widest), 0.8 * settings.defocus, rng);
    image.scaled_add(rng.scale(0.08, 1.6), &raster.blur(&glow, rng.scale(0.25, 1.5)));

    let ground = rng.scale(0.02, 2.0);
    let (shade, cloud) =
        (raster.clouds(rng.scale(8.0, 30.0), rng), raster.clouds(rng.scale(1.0, 8.0), rng));
    let cloudiness = settings.uneven * rng.scale(0.01, 0.1);
    Zip::from(&mut image).and(&shade).and(&cloud).for_each(|value, shade, cloud| {
        *value =
            (*value + ground + cloudiness * (cloud + 2.0)) * (0.25 * settings.uneven * shade).exp();
    });
    Light { image, level: 1.0 + ground, contrast: 1.0 }
}

fn cytoplasm(raster: &Raster, rng: &mut ChaCha8Rng) -> Array2<f32> {
    // A confocal section is flat, and the stain may stop short of the wall.
    let (power, wall) = (rng.scale(0.25, 1.6), rng.random_range(-0.15..0.13));
    let hollow = if rng.random_bool(0.15) { rng.random_range(0.2..0.7) } else { 0.0 };
    let band = if rng.random_bool(0.2) { rng.scale(0.4, 4.0) } else { 0.0 };
    let holes = raster.granules(2, rng);
    raster.paint(|spot, at| {
        let within = ((spot.depth() - wall) * raster.width + 0.5).clamp(0.0, 1.0);
        // The ring of a division protein, in two cells of three.
        let ring = if spot.body % 3 > 0 {
            band * bell(spot.along / 0.08) * (0.4 + 2.0 * spot.across.abs())
        } else {
            0.0
        };
        within * raster.thickness(spot).powf(power) * (1.0 - hollow * holes[at].min(1.0)) + ring
    })
}

fn nucleoids(raster: &Raster, rng: &mut ChaCha8Rng) -> Array2<f32> {
    let (faint, period) = (rng.random_range(0.2..0.6), rng.random_range(1.2..2.2));
    let (size, lobed) = (rng.random_range(0.18..0.3), rng.random_range(0.2..0.9));
    raster.paint(|spot, _| {
        let length = raster.reaches[spot.body] + 0.7;
        let lobes = (length / period).round().max(1.0);
        let place = (spot.along / length + 0.5).clamp(0.0, 1.0);
        let wave = (std::f32::consts::PI * lobes * place).sin().abs();
        let poles = (6.0 * place.min(1.0 - place)).min(1.0);
        let dna = bell(spot.across / size) * poles * (1.0 - lobed + lobed * wave);
        raster.thickness(spot) * (faint + dna)
    })
}

fn membranes(raster: &Raster, rng: &mut ChaCha8Rng) -> Array2<f32> {
    let (rim, fill) = (rng.random_range(0.05..0.09), rng.random_range(0.05..0.9));
    let septated = rng.random_range(0.0..0.7);
    // Each septum's brightness, and the share of the radius that it has yet to close. A rod whose
    // septum has closed is two cells, and a coccus is one until its halves part.
    let mut septum = |reach: &f32| match (rng.random_bool(septated), *reach < 0.5) {
        (false, _) => (0.0, 0.0),
        (true, true) => (rng.random_range(0.8..2.5), rng.random_range(-0.8..0.7)),
        (true, false) => (rng.random_range(0.0..1.2), rng.random_range(0.5..0.9)),
    };
    let septa: Vec<_> = raster.reaches.iter().map(&mut septum).collect();
    raster.paint(|spot, _| {
        let ((height, open), radius) = (septa[spot.body], raster.bodies[spot.body].radius);
        let septum =
            if spot.across.abs() > open * radius { height * bell(spot.along / rim) } else { 0.0 };
        1.6 * (bell((spot.depth() - rim) / rim).max(septum)
            + fill * (0.6 + 0.1 * raster.thickness(spot)))
    })
}
