//! `simulate colonies`, and the options for photos of plates.

use std::path::PathBuf;

use bactolens::core::Result;
use bactolens::photos::{Finding, Simulation};
use bactolens::sim::colonies::{Light, Settings};
use bactolens::{Context, Outcome};

use super::named;

#[derive(clap::Args)]
#[command(next_help_heading = "Photos of colonies")]
pub struct PlateArguments {
    /// Each photo is of a whole plate, whose colonies are found and taken one by one
    #[arg(long)]
    pub plate: bool,
    /// A model of `train --masks` that finds the colonies [default: the bundled one]
    #[arg(long, value_name = "MODEL", requires = "plate")]
    finder: Option<PathBuf>,
    /// All of each photo is agar, as on a square plate
    #[arg(long, requires = "plate")]
    no_dish: bool,
}

impl PlateArguments {
    pub fn finding(self) -> Finding {
        let mut finding = Finding::default();
        (finding.finder, finding.no_dish) = (self.finder, self.no_dish);
        finding
    }
}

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
