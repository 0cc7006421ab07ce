//! `demo` and `traps`.

use std::path::PathBuf;

use bactolens::core::Result;
use bactolens::traps::{Contrast, Opening, Settings};
use bactolens::{Context, Outcome, mother_machine};

use super::named;

/// Train on simulated experiments, and analyse another from raw frames to species
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens demo --out demo")]
pub struct Demo {
    /// The seed of the experiments and of the training
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// The folder for the experiment, the model, the tables and the report
    #[arg(long, value_name = "DIR", default_value = "bactolens-demo")]
    out: PathBuf,
}

impl Demo {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let mut demo = mother_machine::Demo::default();
        demo.simulation.seed = self.seed.into();
        demo.recipe.training.seed = self.seed.into();
        demo.run(&self.out, context)
    }
}

/// Find, stabilise and measure the traps of mother-machine movies
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens traps experiment/ --out results")]
pub struct Traps {
    /// A file, several files or a folder
    #[arg(required = true)]
    input: Vec<PathBuf>,
    /// The folder for the tables, the stacks and the report
    #[arg(long, value_name = "DIR", default_value = "bactolens-traps")]
    out: PathBuf,
    #[command(flatten)]
    finding: Finding,
    /// Measure the cells with a segmenter and write its masks: `phase` for the bundled one, or a
    /// file that `train --masks` wrote
    #[arg(long)]
    model: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Finding {
    /// The channel to work in, from 0 [default: phase contrast, if there is any]
    #[arg(long)]
    channel: Option<usize>,
    /// How cells show in that channel: phase or fluorescence [default: found from the images]
    #[arg(long, value_parser = named::<Contrast>)]
    contrast: Option<Contrast>,
    /// Where the traps open: top, bottom, left or right [default: found from the images]
    #[arg(long, value_parser = named::<Opening>)]
    opening: Option<Opening>,
}

impl Finding {
    pub fn settings(self) -> Settings {
        let Self { channel, contrast, opening } = self;
        Settings { channel, contrast, opening }
    }
}

impl Traps {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let Self { input, out, finding, model } = self;
        let settings = finding.settings();
        match model {
            Some(model) => mother_machine::segment_traps(&input, &settings, &model, &out, context),
            None => mother_machine::find_traps(&input, &settings, &out, context),
        }
    }
}
