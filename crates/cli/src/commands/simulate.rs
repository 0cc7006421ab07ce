//! `simulate`.

use std::path::PathBuf;

use bactolens::core::Result;
use bactolens::mother_machine::Simulation;
use bactolens::sim::chip::{Settings, Species};
use bactolens::{Context, Outcome};

/// Write simulated raw files under images/, and their truth.csv
#[derive(clap::Subcommand)]
pub enum Simulate {
    Chip(Chip),
    Cube(super::hyperspectral::Cube),
    Colonies(super::photos::Colonies),
    Plate(super::plates::Plate),
    Cells(super::cells::Slides),
}

impl Simulate {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        match self {
            Self::Chip(command) => command.run(context),
            Self::Cube(command) => command.run(context),
            Self::Colonies(command) => command.run(context),
            Self::Plate(command) => command.run(context),
            Self::Cells(command) => command.run(context),
        }
    }
}

/// Mother-machine movies of seven species. --pixel-size and --frame-interval set the camera's
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens simulate chip --seed 1 --experiments 5 --out training")]
pub struct Chip {
    /// Each seed has its own cells, light and focus
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// The folder to write
    #[arg(long, value_name = "DIR", default_value = "bactolens-simulate")]
    out: PathBuf,
    /// The number of experiments, which differ in light, focus and growth
    #[arg(long, default_value_t = 1)]
    experiments: usize,
    /// The stage positions of each experiment
    #[arg(long, default_value_t = Settings::default().positions)]
    positions: usize,
    /// The traps at each position
    #[arg(long, default_value_t = Settings::default().traps)]
    traps: usize,
    /// The frames of each movie
    #[arg(long, default_value_t = Settings::default().frames)]
    frames: usize,
    /// The species to load, with commas between [default: all seven]
    #[arg(long, value_delimiter = ',')]
    species: Option<Vec<Species>>,
    /// Add a channel in which all cytoplasm glows
    #[arg(long)]
    fluorescence: bool,
    /// Leave out the four stain images of each position
    #[arg(long)]
    no_stains: bool,
    /// The positions of each experiment that get a drug, with commas between
    #[arg(long, value_delimiter = ',')]
    treated: Vec<usize>,
    /// The species that the drug does not slow, with commas between
    #[arg(long, value_delimiter = ',', requires = "treated")]
    resistant: Vec<Species>,
}

impl Chip {
    fn run(self, context: &Context) -> Result<Outcome> {
        let Self {
            seed, out, experiments, positions, traps, frames, species, fluorescence, ..
        } = self;
        let (usual, camera) = (Settings::default(), context.calibration);
        let chip = Settings {
            positions,
            traps,
            frames,
            fluorescence,
            treated: self.treated,
            resistant: self.resistant,
            species: species.unwrap_or(usual.species),
            pixel_size_um: camera.pixel_size_um.unwrap_or(usual.pixel_size_um),
            frame_interval_s: camera.frame_interval_s.unwrap_or(usual.frame_interval_s),
            ..usual
        };
        Simulation { seed: seed.into(), experiments, stains: !self.no_stains, chip }
            .write(&out, context)
    }
}
