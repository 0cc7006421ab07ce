//! `info` and `convert`.

use std::path::PathBuf;

use bactolens::core::{Acquisition, Result, Source, StackInfo};
use bactolens::io::ZarrVersion;
use bactolens::{Context, ConvertOptions, Failure, Outcome};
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
                    let acquisition = stack.acquisition();
                    lines.extend(describe(stack.info(), &acquisition));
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
                        "slice_spacing_um": acquisition.slice_spacing_um,
                        "frame_times_s": acquisition.frame_times_s,
                        "stage_um": acquisition.stage_um,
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

fn describe(info: &StackInfo, acquisition: &Acquisition) -> impl Iterator<Item = String> {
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
    let times = &acquisition.frame_times_s;
    let span = times.first().zip(times.last()).filter(|_| times.len() > 1);
    let stated = [
        ("frame times", span.map(|(first, last)| format!("{first:.3} s to {last:.3} s"))),
        (
            "z step",
            acquisition.slice_spacing_um.filter(|_| shape.slices > 1).map(|um| format!("{um} µm")),
        ),
        ("stage", acquisition.stage_um.map(|[x, y]| format!("x {x:.1} µm, y {y:.1} µm"))),
        ("name", info.name.as_ref().map(|name| name.replace(char::is_control, " "))),
    ];
    let stated = stated.into_iter().filter_map(|(name, value)| Some((name, value?)));
    facts.into_iter().chain(stated).map(|(name, value)| format!("  {name:16}{value}"))
}

/// Write a file or folder as OME-TIFF, OME-Zarr or .npy, in its stored sample type
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens convert frames/ movie.ome.tif --pixel-size 0.065")]
pub struct Convert {
    /// An image file, or a folder of frames
    file: PathBuf,
    /// A name that ends in .ome.tif, .tif, .zarr or .npy
    out: PathBuf,
    /// Write only this position, counting from 0
    #[arg(long, value_name = "N")]
    position: Option<usize>,
    /// Write this version of OME-Zarr [default for .zarr: 0.5]
    #[arg(long, value_name = "VERSION", value_parser = ["0.4", "0.5"])]
    zarr_version: Option<String>,
}

impl Convert {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let version = |text| if text == "0.4" { ZarrVersion::V0_4 } else { ZarrVersion::V0_5 };
        let options = ConvertOptions {
            position: self.position,
            zarr_version: self.zarr_version.map(version),
        };
        bactolens::convert_with(&self.file, &self.out, options, context)?;
        Ok(written(self.out))
    }
}
