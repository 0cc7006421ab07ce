//! One chip, loaded and filmed.

use std::iter::repeat_n;
use std::sync::OnceLock;

use bactolens_core::{Calibration, SampleType, Shape, Source, Stack, StackError, StackInfo};
use rand::seq::{IndexedRandom, SliceRandom};

use super::cell::Body;
use super::growth::grow;
use super::layout::{Layout, Place};
use super::movie::{CHANNELS, Movie};
use super::optics::Optics;
use super::species::Biology;
use super::stage::Stage;
use super::stains::{Stains, dyes_of};
use super::{Label, PositionTruth, Settings, SettingsError, Species, TrapTruth};
use crate::random::Seed;

/// How much the day's medium and temperature change all species alike, and each on its own.
const SHARED_SPREAD: f32 = 0.04;
const SPECIES_SPREAD: f32 = 0.02;

/// A simulated experiment: a [`Source`] of calibrated `u16` movies, with their ground truth.
///
/// Opening a position grows its cells, and its first plane draws the bare chip, so keep a position
/// open while reading its planes.
#[derive(Debug)]
pub struct Experiment {
    settings: Settings,
    seed: Seed,
    layout: Layout,
    optics: Optics,
    /// By position, then trap.
    labels: Vec<Label>,
}

impl Experiment {
    /// Loads a chip. Each seed has its own light, contrast, focus and growth conditions.
    ///
    /// # Errors
    /// If a setting is outside the range that its documentation gives.
    pub fn new(settings: Settings, seed: u64) -> Result<Self, SettingsError> {
        settings.check()?;
        let (seed, layout) = (Seed(seed), Layout::new(&settings));
        let optics = Optics::new(&layout, seed.named("optics"));
        let labels = deal(&settings, seed.named("labels"));
        Ok(Self { settings, seed, layout, optics, labels })
    }

    /// The settings that it was made from.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The ground truth of one position, found without drawing it.
    ///
    /// # Errors
    /// If there is no such position.
    pub fn truth(&self, position: usize) -> Result<PositionTruth, StackError> {
        let movie = self.movie(position)?;
        let Movie { stage, cells, growth, .. } = &movie;
        let frames_per_h = 3600.0 / self.settings.frame_interval_s;
        let Layout { trap_length_um, pixel_size_um, .. } = self.layout;
        let extent = |cells: &Vec<Body>| {
            cells
                .last()
                .map_or(0.0, |last| f64::from(last.tip()).min(trap_length_um) / pixel_size_um)
        };
        let traps = self.labels(position).iter().zip(cells).enumerate();
        let traps = traps.map(|(trap, (&label, frames))| TrapTruth {
            closed_end: stage
                .pose
                .point(Place { across: self.layout.trap_centre(trap), along: 0.0 }),
            label,
            extent_px: frames.iter().map(extent).collect(),
            rates_per_h: growth[trap].iter().map(|&step| f64::from(step) * frames_per_h).collect(),
        });
        Ok(PositionTruth {
            traps: traps.collect(),
            tilt_deg: stage.tilt_deg,
            drift: stage.drift.clone(),
            stain_offsets: Stains::new(movie, self.seed).offsets(),
        })
    }

    /// The images that are taken of a position after its last frame, once its cells are fixed and
    /// stained: one frame, with a channel for each of the [`DYES`](super::DYES).
    ///
    /// # Errors
    /// If there is no such position.
    pub fn stains(&self, position: usize) -> Result<impl Stack + '_, StackError> {
        Ok(Stains::new(self.movie(position)?, self.seed))
    }

    fn labels(&self, position: usize) -> &[Label] {
        &self.labels[position * self.settings.traps..][..self.settings.traps]
    }

    /// How a species grows and stains at one position of this experiment.
    fn biology(&self, species: Species, position: usize) -> Biology {
        let seed = self.seed.named("conditions");
        let shared = species.biology().vary(SHARED_SPREAD, &mut seed.stream());
        let Settings { treated, resistant, inhibition, .. } = &self.settings;
        let is_slowed = treated.contains(&position) && !resistant.contains(&species);
        Biology {
            inhibition: if is_slowed { *inhibition as f32 } else { 0.0 },
            dyes: dyes_of(species, self.seed),
            ..shared.vary(SPECIES_SPREAD, &mut seed.named(species.name()).stream())
        }
    }

    fn movie(&self, index: usize) -> Result<Movie<'_>, StackError> {
        let Self { settings, layout, optics, .. } = self;
        if index >= settings.positions {
            return Err(StackError::NoSuchPosition { index, positions: settings.positions });
        }
        let seed = self.seed.named("position").branch(index);
        let cells = self.labels(index).iter().enumerate().map(|(trap, label)| {
            let mut rng = seed.named("cells").branch(trap).stream();
            let loaded = match *label {
                Label::Species(species) => vec![species],
                Label::Mixed => settings.species.sample(&mut rng, 2).copied().collect(),
                Label::Empty => Vec::new(),
            };
            let kinds: Vec<_> =
                loaded.into_iter().map(|species| self.biology(species, index)).collect();
            grow(&kinds, settings, &mut rng)
        });
        let (cells, growth) = cells.unzip();
        Ok(Movie {
            info: self.info(),
            layout,
            optics,
            stage: Stage::new(settings, layout, seed.named("stage")),
            exposures: optics.exposures(settings.frames, seed.named("focus")),
            cells,
            growth,
            seed,
            chip: OnceLock::new(),
        })
    }

    fn info(&self) -> StackInfo {
        let Settings { frames, pixel_size_um, frame_interval_s, fluorescence, .. } = self.settings;
        let Layout { rows, cols, .. } = self.layout;
        let channels = 1 + usize::from(fluorescence);
        StackInfo {
            name: Some(format!("simulated chip {}", self.seed.0)),
            shape: Shape { frames, channels, slices: 1, rows, cols },
            sample_type: SampleType::U16,
            calibration: Calibration {
                pixel_size_um: Some(pixel_size_um),
                frame_interval_s: Some(frame_interval_s),
            },
            channel_names: CHANNELS[..channels].iter().map(|&name| name.into()).collect(),
        }
    }
}

impl Source for Experiment {
    fn positions(&self) -> usize {
        self.settings.positions
    }

    fn position(&self, index: usize) -> bactolens_core::Result<Box<dyn Stack + '_>> {
        Ok(Box::new(self.movie(index)?))
    }
}

/// Every trap's label, shuffled, with the species' counts within one of each other.
fn deal(settings: &Settings, seed: Seed) -> Vec<Label> {
    let mut rng = seed.stream();
    let traps = settings.positions * settings.traps;
    let count = |share: f64| (share * traps as f64).round() as usize;
    let mixed = if settings.species.len() > 1 { count(settings.mixed_share) } else { 0 };
    let mut species = settings.species.clone();
    species.shuffle(&mut rng);
    let mut labels: Vec<Label> = repeat_n(Label::Empty, count(settings.empty_share))
        .chain(repeat_n(Label::Mixed, mixed))
        .chain(species.into_iter().map(Label::Species).cycle())
        .take(traps)
        .collect();
    labels.shuffle(&mut rng);
    labels
}
