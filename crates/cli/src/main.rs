//! The `bactolens` command: arguments, progress bars and exit codes.

mod commands;
mod terminal;

use std::io::Write;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use bactolens::core::{Calibration, Result};
use bactolens::models::DeviceChoice;
use bactolens::{Context, Outcome};
use clap::Parser;

use crate::commands::Command;
use crate::terminal::Terminal;

/// Identify and count bacteria from images. For research; not a diagnostic device.
#[derive(Parser)]
#[command(name = "bactolens", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
struct Common {
    /// Where networks run: auto, cpu, wgpu or cuda
    #[arg(long, global = true, default_value_t)]
    device: DeviceChoice,
    /// The side of a pixel in micrometres, in place of what the images state
    #[arg(long, global = true, value_name = "UM", value_parser = positive)]
    pixel_size: Option<f64>,
    /// The seconds from frame to frame, in place of what the images state
    #[arg(long, global = true, value_name = "S", value_parser = positive)]
    frame_interval: Option<f64>,
    /// Replace the results of another run
    #[arg(long, global = true)]
    overwrite: bool,
    /// The number of threads [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Show no progress
    #[arg(long, short, global = true)]
    quiet: bool,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0);
    number.ok_or("expected a number above 0")
}

fn run(Arguments { command, common }: Arguments) -> Result<Outcome> {
    if let Some(threads) = common.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global()?;
    }
    let calibration =
        Calibration { pixel_size_um: common.pixel_size, frame_interval_s: common.frame_interval };
    let (device, overwrite) = (common.device, common.overwrite);
    let progress = &Terminal::new(common.quiet);
    command.run(&Context { progress, device, calibration, overwrite, ..Context::default() })
}

fn main() -> ExitCode {
    let Outcome { summary, failures, main_file } = match run(Arguments::parse()) {
        Ok(outcome) => outcome,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    };
    let written = main_file.map(|path| format!("Wrote {}", path.display()));
    let mut lines = summary.iter().chain(&written);
    // A reader that has seen enough, as `head` has, closes the pipe.
    let printed = lines.try_for_each(|line| writeln!(std::io::stdout(), "{line}"));
    let lost = printed.err().filter(|error| error.kind() != std::io::ErrorKind::BrokenPipe);
    lost.iter().for_each(|error| eprintln!("error: standard output: {error}"));
    failures.iter().for_each(|failure| eprintln!("error: {failure}"));
    if failures.is_empty() && lost.is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
