//! `info` and `convert`.

use std::path::PathBuf;

use bactolens::core::{Result, Source, StackInfo};
use bactolens::{Context, Failure, Outcome};
use serde_json::json;

use super::{printed, written};

/// Show the axes and calibration of a file or folder
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens info movie.ome.tif --json")]
pub struct Info {
    /// An image file, or a folder of frames
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Info {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let input = bactolens::io::open(&self.file)?.with_calibration(context.calibration);
        let (mut lines, mut positions, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        for index in 0..input.positions() {
            let path = input.path(index).unwrap_or(&self.file);
            match input.stack(index) {
                Ok(stack) => {
                    let StackInfo { name, shape, sample_type, calibration, channel_names } =
                        stack.info();
                    lines.push(format!("Position {index}: {}", path.display()));
                    lines.extend(describe(stack.info()));
                    positions.push(json!({
                        "position": index,
                        "input": path.to_string_lossy(),
                        "name": name,
                        "axes": "TCZYX",
                        "shape": shape.to_array(),
                        "dtype": sample_type,
                        "pixel_size_um": calibration.pixel_size_um,
                        "frame_interval_s": calibration.frame_interval_s,
                        "channel_names": channel_names,
                    }));
                }
                Err(cause) => {
                    let position = (input.positions() > 1).then_some(index);
                    failures.push(Failure {
                        input: path.into(),
                        position,
                        cause: cause.to_string(),
                    });
                }
            }
        }
        if self.json && !positions.is_empty() {
            lines = vec![serde_json::to_string_pretty(&json!({ "positions": positions }))?];
        }
        Ok(Outcome { failures, ..printed(lines) })
    }
}

fn describe(info: &StackInfo) -> impl Iterator<Item = String> {
    let StackInfo { shape, calibration, channel_names: names, .. } = info;
    let amount =
        |value: Option<f64>, unit| value.map_or("unknown".into(), |v| format!("{v} {unit}"));
    let names = if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) };
    let facts = [
        ("frames", shape.frames.to_string()),
        ("channels", format!("{}{names}", shape.channels)),
        ("slices", shape.slices.to_string()),
        ("size", format!("{} rows by {} columns", shape.rows, shape.cols)),
        ("samples", info.sample_type.to_string()),
        ("pixel size", amount(calibration.pixel_size_um, "µm")),
        ("frame interval", amount(calibration.frame_interval_s, "s")),
    ];
    facts.into_iter().map(|(name, value)| format!("  {name:16}{value}"))
}

/// Write a file or folder as OME-TIFF or .npy, in its stored sample type
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens convert frames/ movie.ome.tif --pixel-size 0.065")]
pub struct Convert {
    /// An image file, or a folder of frames
    file: PathBuf,
    /// A name that ends in .ome.tif, .tif or .npy
    out: PathBuf,
}

impl Convert {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        bactolens::convert(&self.file, &self.out, context)?;
        Ok(written(self.out))
    }
}
