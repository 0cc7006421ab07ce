//! Training tiles from marked photos and from the simulator.

use std::f32::consts::TAU;

use bactolens_core::Result;
use bactolens_models::plates::{MarkedPlate, PlateRecipe, SCALES, Tile, scale_for};
use bactolens_segment::plate::{Disc, Dish};
use bactolens_sim::plate::{ColonyTruth, DISH_RADIUS_MM, Picture, Plate, Settings, View};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

/// A tile for [`PlateRecipe::fit`]: of a new simulated plate, or of one of the marked `plates`, of
/// which those with more colonies are taken more often.
pub fn training_tile(
    recipe: &PlateRecipe,
    plates: &[MarkedPlate],
    rng: &mut ChaCha8Rng,
) -> Result<Tile> {
    let plate = plates.choose_weighted(rng, |plate| (plate.count() as f64 + 20.0).sqrt());
    match plate.ok().filter(|_| !rng.random_bool(recipe.simulated_share)) {
        Some(plate) => Ok(plate.tile(recipe.tile, rng)),
        None => simulated(recipe.tile, rng),
    }
}

/// A place worth learning from, on a dish of radius 1, and the dish's diameter in pixels to show it
/// at: a colony at its own scale or the next, something like one, the wall, or anywhere.
fn subject(plate: &Plate, rng: &mut ChaCha8Rng) -> ([f32; 2], f64) {
    let unit = View { x: 0.0, y: 0.0, pixels_per_mm: 1.0 / DISH_RADIUS_MM, ..plate.frame() };
    let any = SCALES[[0, 0, 0, 0, 0, 0, 0, 1, 1, 2][rng.random_range(0..10)]];
    let (kind, (sin, cos)) = (rng.random_range(0..20), (TAU * rng.random::<f32>()).sin_cos());
    // Of two, the larger, or the few large colonies of a mixed plate would seldom be seen.
    let colonies = plate.colonies(&unit);
    let colony = colonies.sample(rng, 2).max_by(|a, b| a.radius.total_cmp(&b.radius));
    if let Some(&ColonyTruth { x, y, radius, .. }) = colony.filter(|_| kind < 10) {
        let own = scale_for(f64::from(radius) * rng.random_range(0.9..1.6));
        let diameter = match rng.random_range(0..10) {
            0 | 1 if own > 0 => SCALES[own - 1],
            0..3 if radius < 0.007 => 2.0 * SCALES[0],
            3 => SCALES[(own + 1).min(SCALES.len() - 1)],
            _ => SCALES[own],
        };
        return ([x, y], diameter);
    }
    match plate.decoys(&unit).choose(rng).filter(|_| kind < 16) {
        Some(&place) => (place, any),
        None => {
            let out = if kind < 19 { 0.92 } else { rng.random::<f32>().sqrt() };
            ([out * cos, out * sin], any)
        }
    }
}

fn simulated(side: usize, rng: &mut ChaCha8Rng) -> Result<Tile> {
    let plate = Plate::new(&Settings { extreme: true, ..Settings::default() }, rng.random())?;
    let (place, diameter) = subject(&plate, rng);
    let radius = diameter as f32 / 2.0 * rng.random_range(0.88..1.14);
    let squash = 1.0 - 0.22 * rng.random::<f32>().powi(6);
    let [x, y] = [place[0], place[1] * squash]
        .map(|at| side as f32 * rng.random_range(0.2..0.8) - at * radius);
    let view =
        View { rows: side, cols: side, x, y, pixels_per_mm: radius / DISH_RADIUS_MM, squash };
    let Picture { colours, growth, .. } = plate.draw(&view);
    let disc = |it: &ColonyTruth| Disc { x: it.x.into(), y: it.y.into(), radius: it.radius.into() };
    let dish = Dish { squash: squash.into(), ..Dish::round(x.into(), y.into(), radius.into()) };
    Ok(Tile { colours, growth, colonies: plate.colonies(&view).iter().map(disc).collect(), dish })
}
