//! `simulate colonies`.

use std::path::PathBuf;

use bactolens::core::Result;
use bactolens::photos::Simulation;
use bactolens::sim::colonies::{Light, Settings};
use bactolens::{Context, Outcome};

use super::named;

/// Close-ups of single colonies of invented strains
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  bactolens simulate colonies --seed 1 --strains 10 --out training"
)]
pub struct Colonies {
    /// Each seed has its own colonies, agar and lamp, of the same strains
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// The folder to write
    #[arg(long, value_name = "DIR", default_value = "bactolens-simulate")]
    out: PathBuf,
    /// The number of strains
    #[arg(long, default_value_t = Simulation::default().strains)]
    strains: usize,
    /// The photos of each strain in each batch
    #[arg(long, default_value_t = Simulation::default().replicates)]
    replicates: usize,
    /// The number of batches, which differ a little in agar, lamp and growth
    #[arg(long, default_value_t = Simulation::default().batches)]
    batches: usize,
    /// The side of a photo
    #[arg(long, value_name = "PX", default_value_t = Settings::default().size)]
    size: usize,
    /// bright-field or dark-field
    #[arg(long, default_value = "bright-field", value_parser = named::<Light>)]
    light: Light,
}

impl Colonies {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let Self { seed, out, strains, replicates, batches, size, light } = self;
        let batch = Settings { size, light, ..Settings::default() };
        Simulation { seed, strains, replicates, batches, batch }.write(&out, context)
    }
}
