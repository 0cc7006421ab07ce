//! `study`.

use std::path::PathBuf;

use bactolens::core::Result;
use bactolens::{Context, Outcome};

/// Train and score a grid of recipes with several seeds. The same command resumes it
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens study examples/studies/hallstrom-minutes.toml --quick")]
pub struct Study {
    /// The study's TOML file
    study: PathBuf,
    /// Use the file's quick setting, which is sized for two cores
    #[arg(long)]
    quick: bool,
    /// Labelled data, in place of those that the file names or simulates
    #[arg(long)]
    data: Option<PathBuf>,
    /// The folder for the tables and the report [default: bactolens-study/ and the file's name]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Study {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let Self { study: path, quick, data, out } = self;
        let study = if quick {
            bactolens::Study::read_quick(&path)?
        } else {
            bactolens::Study::read(&path)?
        };
        let name = path.file_stem().unwrap_or_default();
        let out = out.unwrap_or_else(|| PathBuf::from("bactolens-study").join(name));
        data.into_iter().fold(study, bactolens::Study::with_data).run(&out, context)
    }
}
