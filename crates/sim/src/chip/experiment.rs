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
        let Movie { stage, cells, .. } = self.movie(position)?;
        let Layout { trap_length_um, pixel_size_um, .. } = self.layout;
        let extent = |cells: &Vec<Body>| {
            cells
                .last()
                .map_or(0.0, |last| f64::from(last.tip()).min(trap_length_um) / pixel_size_um)
        };
        let traps = self.labels(position).iter().zip(&cells).enumerate();
        let traps = traps.map(|(trap, (&label, frames))| TrapTruth {
            closed_end: stage
                .pose
                .point(Place { across: self.layout.trap_centre(trap), along: 0.0 }),
            label,
            extent_px: frames.iter().map(extent).collect(),
        });
        Ok(PositionTruth { traps: traps.collect(), tilt_deg: stage.tilt_deg, drift: stage.drift })
    }

    fn labels(&self, position: usize) -> &[Label] {
        &self.labels[position * self.settings.traps..][..self.settings.traps]
    }

    /// How a species grows in this experiment.
    fn biology(&self, species: Species) -> Biology {
        let seed = self.seed.named("conditions");
        let shared = species.biology().vary(SHARED_SPREAD, &mut seed.stream());
        shared.vary(SPECIES_SPREAD, &mut seed.named(species.name()).stream())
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
            let kinds: Vec<_> = loaded.into_iter().map(|species| self.biology(species)).collect();
            grow(&kinds, settings, &mut rng)
        });
        Ok(Movie {
            info: self.info(),
            layout,
            optics,
            stage: Stage::new(settings, layout, seed.named("stage")),
            exposures: optics.exposures(settings.frames, seed.named("focus")),
            cells: cells.collect(),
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
