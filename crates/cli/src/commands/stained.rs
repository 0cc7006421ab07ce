//! `label` and `rates`.

use std::path::PathBuf;

use bactolens::core::Result;
use bactolens::mother_machine::{LabelSettings, RateSettings, growth_rates, label_traps};
use bactolens::{Context, Outcome};

use super::mother_machine::Finding;

/// Label the traps of mother-machine movies from their stain images, for training
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens label monday/ tuesday/ --out labelled")]
pub struct Label {
    /// A file, several files or a folder, with the movies and the stain images
    #[arg(required = true)]
    input: Vec<PathBuf>,
    /// The folder for labels.csv, the stacks and the report
    #[arg(long, value_name = "DIR", default_value = "bactolens-label")]
    out: PathBuf,
    /// A table with the columns species and channels, such as Cy3+Cy5 [default: the paper's]
    #[arg(long, value_name = "TABLE")]
    stains: Option<PathBuf>,
    /// A table with the columns position and species: what was loaded where [default: any]
    #[arg(long, value_name = "TABLE")]
    expected: Option<PathBuf>,
    /// A segmenter of fluorescent traps from `train --masks`, to decide which rows are stained
    #[arg(long)]
    model: Option<PathBuf>,
    #[command(flatten)]
    finding: Finding,
}

impl Label {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let Self { input, out, stains, expected, model, finding } = self;
        let settings = LabelSettings { stains, expected, model, traps: finding.settings() };
        label_traps(&input, &settings, &out, context)
    }
}

/// Measure each trap's growth rate, and treated positions against reference ones. For research
#[derive(clap::Args)]
#[command(
    after_help = "Example: bactolens rates experiment/ --labels labels.csv --treatments drugs.csv"
)]
pub struct Rates {
    /// A file, several files or a folder
    #[arg(required = true)]
    input: Vec<PathBuf>,
    /// The folder for rates.csv, ratios.csv and the report
    #[arg(long, value_name = "DIR", default_value = "bactolens-rates")]
    out: PathBuf,
    /// Each trap's species, as `label` or `predict` wrote it [default: all traps together]
    #[arg(long, value_name = "TABLE")]
    labels: Option<PathBuf>,
    /// A table with the columns position and treatment, where one treatment is `reference`
    #[arg(long, value_name = "TABLE")]
    treatments: Option<PathBuf>,
    #[command(flatten)]
    finding: Finding,
}

impl Rates {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let Self { input, out, labels, treatments, finding } = self;
        growth_rates(
            &input,
            &RateSettings { labels, treatments, traps: finding.settings() },
            &out,
            context,
        )
    }
}
