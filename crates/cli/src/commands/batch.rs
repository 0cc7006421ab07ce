//! The options of every command that works through a list of inputs.

use std::path::PathBuf;

use bactolens::core::Result;
use bactolens::{Context, Only, Outcome};

// A doc comment here would replace the command's own in its help.
#[derive(clap::Args)]
pub struct Batch<T: clap::Args> {
    #[command(flatten)]
    command: T,
    /// Take only these positions, images, cubes or runs, counted from 0: a list such as 0,3-5, or
    /// one job's share, as 2/8 is for the third of eight jobs
    #[arg(long, value_name = "WHICH", help_heading = "Sharing the work")]
    only: Option<Only>,
    /// Take the results that this command with --only has left in these folders or their
    /// subfolders, and analyse only what they lack
    #[arg(long, value_name = "DIR", num_args = 1.., help_heading = "Sharing the work")]
    merge: Vec<PathBuf>,
}

impl<T: clap::Args> Batch<T> {
    pub fn run(
        self,
        run: fn(T, &Context) -> Result<Outcome>,
        context: &Context,
    ) -> Result<Outcome> {
        run(self.command, &Context { only: self.only.as_ref(), merge: &self.merge, ..*context })
    }
}
