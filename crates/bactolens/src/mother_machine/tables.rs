//! The tables of traps, frames and growth.

use bactolens_core::{Calibration, Result};
use bactolens_io::TableWriter;
use bactolens_traps::{Growth, Survey};
use serde::{Deserialize, Serialize};
use serde_json::{Value, to_value};

use super::stacks::stack_file;
use crate::run::{Position, Run, rounded};

/// Each table's file and columns.
#[rustfmt::skip]
pub(super) const TABLES: [(&str, &[&str]); 4] = [
    ("positions.csv", &[
        "position", "input", "traps", "occupied", "frames", "channel", "contrast", "tilt_deg",
        "pitch", "pixel_size_um", "frame_interval_s",
    ]),
    ("traps.csv", &[
        "position", "trap", "x", "y", "occupied", "row", "opening", "length", "length_um", "width",
        "width_um", "path",
    ]),
    ("frames.csv", &["position", "frame", "tilt_deg", "dx", "dy", "dx_um", "dy_um", "time_s", "usable"]),
    ("growth.csv", &["position", "trap", "frame", "extent_px", "extent_um", "time_s"]),
];

/// The [`TABLES`], while they are written.
pub(super) struct Tables([TableWriter; 4]);

impl Tables {
    pub fn create(run: &Run) -> Result<Self> {
        let [a, b, c, d] = TABLES.map(|(name, header)| TableWriter::create(run.path(name), header));
        Ok(Self([a?, b?, c?, d?]))
    }

    pub fn add(&mut self, rows: Rows) -> Result<()> {
        Ok(self.0.iter_mut().zip(rows.0).try_for_each(|(table, rows)| table.extend(rows))?)
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.0.into_iter().try_for_each(TableWriter::finish)?)
    }
}

/// One position's rows in each of the [`TABLES`].
#[derive(Serialize, Deserialize)]
pub(super) struct Rows([Vec<Value>; 4]);

fn values(rows: impl IntoIterator<Item: Serialize>) -> serde_json::Result<Vec<Value>> {
    rows.into_iter().map(to_value).collect()
}

impl Rows {
    pub fn new(position: &Position, survey: &Survey, growth: &[Growth]) -> Result<Self> {
        let Calibration { pixel_size_um, frame_interval_s } = position.stack.info().calibration;
        let px = |pixels: f64| rounded(pixels, 3);
        let um = |pixels: f64| pixel_size_um.map(|size| rounded(pixels * size, 4));
        let time = |frame: usize| frame_interval_s.map(|step| rounded(frame as f64 * step, 3));
        let (index, tilt) = (position.index, rounded(survey.tilt_deg, 4));

        let positions = values([(
            index,
            position.path.display().to_string(),
            survey.traps.len(),
            growth.iter().filter(|growth| growth.is_occupied()).count(),
            survey.frames.len(),
            survey.channel,
            survey.contrast,
            tilt,
            px(survey.pitch),
            pixel_size_um,
            frame_interval_s,
        )])?;
        let traps =
            values(survey.traps.iter().zip(growth).enumerate().map(|(number, (trap, growth))| {
                let place = (index, number, px(trap.closed_end.x), px(trap.closed_end.y));
                let size =
                    (trap.crop_rows, um(trap.crop_rows as f64), px(trap.width), um(trap.width));
                (
                    place,
                    growth.is_occupied(),
                    trap.row,
                    trap.opening,
                    size,
                    stack_file(index, number),
                )
            }))?;
        let frames = values(survey.frames.iter().enumerate().map(|(number, frame)| {
            let (dx, dy) = (frame.drift.cols, frame.drift.rows);
            (index, number, tilt, px(dx), px(dy), um(dx), um(dy), time(number), frame.usable)
        }))?;
        let extents = values(growth.iter().enumerate().flat_map(|(trap, growth)| {
            (0..survey.frames.len()).map(move |frame| {
                let extent = growth.extent(frame);
                (index, trap, frame, extent, extent.and_then(|rows| um(rows as f64)), time(frame))
            })
        }))?;
        Ok(Self([positions, traps, frames, extents]))
    }
}
