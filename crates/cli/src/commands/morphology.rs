//! `morphology`.

use std::path::PathBuf;

use bactolens::core::Result;
use bactolens::metrics::{Settings, Subject, measure_colonies};
use bactolens::{Context, Outcome};

use super::named;

/// Measure the shape and complexity of colonies, or of the objects in label images
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens morphology photos/ --out results")]
pub struct Morphology {
    /// Files, a folder, a folder per strain, or a table with the columns path and label
    #[arg(required = true)]
    input: Vec<PathBuf>,
    /// The folder for the tables and the report
    #[arg(long, value_name = "DIR", default_value = "bactolens-morphology")]
    out: PathBuf,
    /// What each image shows: colony, plate or labels [default: told from the image]
    #[arg(long, value_parser = named::<Subject>, conflicts_with = "masks")]
    subject: Option<Subject>,
    /// Measure every colony of each plate: short for --subject plate
    #[arg(long, conflicts_with_all = ["subject", "masks"])]
    plate: bool,
    /// Measure the objects of these label images: a file, or a folder of files named as the input's
    #[arg(long, value_name = "PATH")]
    masks: Option<PathBuf>,
    /// A table with the columns path and label, which gives each image's strain
    #[arg(long, value_name = "TABLE")]
    labels: Option<PathBuf>,
}

impl Morphology {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let Self { input, out, subject, plate, masks, labels } = self;
        let subject = subject.or(plate.then_some(Subject::Plate));
        measure_colonies(&input, &Settings { subject, masks, labels }, &out, context)
    }
}
