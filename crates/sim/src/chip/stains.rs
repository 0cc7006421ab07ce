//! The four images of fluorescent probes that are taken after the last frame.

use bactolens_core::{Plane, PlaneIndex, Region, Result, Shape, Stack, StackInfo};
use bactolens_imaging::Shift;
use ndarray::Array2;
use rand::RngExt;

use super::Species;
use super::cell::Body;
use super::movie::{GLOW_BLUR, Movie, Shot};
use super::optics::Exposure;
use super::sprite::Ink;
use crate::random::{Draw, Seed};

/// The dyes, in the order of their wavelengths.
pub const DYES: [&str; 4] = ["Alexa488", "Cy3", "TxR", "Cy5"];

/// How much of each dye a species takes up in a typical experiment. The paper finds Cy5 dim in
/// *K. pneumoniae*, and the thick walls of the two cocci let in less probe.
fn uptake(species: Species) -> [f32; 4] {
    match species {
        Species::EColi => [0.0, 1.0, 0.0, 0.0],
        Species::KPneumoniae => [0.0, 0.9, 0.0, 0.45],
        Species::PAeruginosa => [0.8, 0.0, 0.9, 0.0],
        Species::EFaecalis => [0.6, 0.0, 0.0, 0.7],
        Species::ABaumannii => [0.8, 0.9, 0.0, 0.0],
        Species::PMirabilis => [0.9, 0.0, 0.0, 0.0],
        Species::SAureus => [0.0, 0.0, 0.6, 0.6],
    }
}

/// How much a species' uptake of a dye differs between experiments, and between its cells.
const EXPERIMENT_SPREAD: f32 = 0.2;
const CELL_SPREAD: f32 = 0.2;
/// How much the uptake of all dyes differs between traps.
const TRAP_SPREAD: f32 = 0.3;
/// The share of cells that stay closed to the probes, and what they still take up.
const CLOSED_SHARE: f64 = 0.04;
const CLOSED_UPTAKE: f32 = 0.05;
/// The light of a full uptake, as a share of phase contrast's.
const LIGHT: f32 = 0.12;
/// The most that the stage misses its place after staining, and that a filter shifts its image.
const OFFSET_UM: f32 = 2.0;
const FILTER_OFFSET_UM: f32 = 0.15;

/// What a species takes up in one experiment.
pub(super) fn dyes_of(species: Species, seed: Seed) -> [f32; 4] {
    let mut rng = seed.named("uptake").named(species.name()).stream();
    uptake(species).map(|dye| dye * rng.factor(EXPERIMENT_SPREAD))
}

/// How one dye is imaged.
struct Filter {
    /// The share of each dye's light that it passes.
    passes: [f32; 4],
    light: f32,
    /// The glow of unbound probe.
    background: f32,
    offset_um: [f32; 2],
}

impl Filter {
    fn new(dye: usize, experiment: Seed) -> Self {
        let mut rng = experiment.named("filter").branch(dye).stream();
        Self {
            passes: std::array::from_fn(|other| match dye as isize - other as isize {
                0 => 1.0,
                // Emission has a long tail towards the red.
                1 => rng.random_range(0.03..0.12),
                -1 => rng.random_range(0.0..0.04),
                _ => 0.0,
            }),
            light: LIGHT * rng.factor(0.2),
            background: rng.random_range(0.1..0.5),
            offset_um: [(); 2].map(|()| rng.within(FILTER_OFFSET_UM)),
        }
    }
}

/// The stain images of one position: one frame with a channel for each dye.
pub(super) struct Stains<'a> {
    info: StackInfo,
    movie: Movie<'a>,
    filters: [Filter; 4],
    /// Each trap's cells after fixing.
    cells: Vec<Vec<Body>>,
    stage_offset_um: [f32; 2],
}

impl<'a> Stains<'a> {
    pub fn new(movie: Movie<'a>, experiment: Seed) -> Self {
        let mut rng = movie.seed.named("stains").stream();
        let stage_offset_um = [(); 2].map(|()| rng.within(OFFSET_UM));
        let fix = |frames: &Vec<Vec<Body>>| {
            let (shrinkage, probe) = (rng.random_range(0.82..0.97), rng.factor(TRAP_SPREAD));
            let fixed = frames.last().into_iter().flatten().map(|body| {
                let open = if rng.random_bool(CLOSED_SHARE) { CLOSED_UPTAKE } else { 1.0 };
                let length = shrinkage * body.length;
                Body {
                    along: shrinkage * body.along,
                    length,
                    radius: shrinkage * body.radius,
                    poles: body.poles.map(|pole| shrinkage * pole),
                    dyes: body.dyes.map(|dye| dye * probe * open * rng.factor(CELL_SPREAD)),
                    ..*body
                }
            });
            fixed.collect()
        };
        Self {
            cells: movie.cells.iter().map(fix).collect(),
            info: StackInfo {
                shape: Shape { frames: 1, channels: DYES.len(), ..movie.info.shape },
                channel_names: DYES.map(str::to_owned).into(),
                ..movie.info.clone()
            },
            filters: std::array::from_fn(|dye| Filter::new(dye, experiment)),
            stage_offset_um,
            movie,
        }
    }

    /// How far each dye's image lies from the last frame, in pixels.
    pub fn offsets(&self) -> [Shift; 4] {
        self.filters.each_ref().map(|filter| {
            let um = |axis: usize| f64::from(self.stage_offset_um[axis] + filter.offset_um[axis]);
            Shift { rows: um(0), cols: um(1) } * self.movie.layout.pixel_size_um.recip()
        })
    }
}

impl Stack for Stains<'_> {
    fn info(&self) -> &StackInfo {
        &self.info
    }

    fn region(&self, index: PlaneIndex, region: Region) -> Result<Plane> {
        self.info.shape.check(index, region)?;
        let (movie, filter) = (&self.movie, &self.filters[index.channel]);
        let last = movie.exposures.len() - 1;
        let ink = |body: &Body| {
            let passed: f32 = body.dyes.iter().zip(filter.passes).map(|(dye, p)| dye * p).sum();
            Ink::fluorescence(&Body { glow: body.glow * passed, ..*body })
        };
        let shift = movie.stage.drift[last] + self.offsets()[index.channel];
        let Exposure { blur_um, lamp } = movie.exposures[last];
        let shot = Shot {
            sprites: movie.sprites(self.cells.iter(), shift, ink),
            exposure: Exposure { blur_um: GLOW_BLUR * blur_um, lamp: lamp * filter.light },
            noise: movie.seed.named(DYES[index.channel]),
        };
        movie.record(&shot, region, |_, size| Array2::from_elem(size, filter.background))
    }
}
