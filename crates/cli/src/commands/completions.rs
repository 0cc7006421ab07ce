//! `completions`.

use bactolens::Outcome;
use bactolens::core::Result;
use clap::CommandFactory;

use super::printed;

/// Print a script that makes a shell complete commands and options
#[derive(clap::Args)]
#[command(after_help = "Example: source <(bactolens completions bash)")]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut crate::Arguments::command(),
            "bactolens",
            &mut script,
        );
        Ok(printed([String::from_utf8(script)?]))
    }
}
