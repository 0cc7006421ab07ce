//! Counting and outlining the cells of microscope images.
//!
//! ```
//! use bactolens::cells::{Settings, Simulation, count_cells};
//!
//! let folder = tempfile::tempdir()?;
//! let (raw, out, context) = (folder.path().join("raw"), folder.path().join("out"), Default::default());
//! Simulation::default().write(&raw, &context)?;
//! count_cells(&[raw.join("images")], &Settings::default(), &out, &context)?;
//! assert!(out.join("masks/field000.tif").is_file());
//! # Ok::<(), bactolens::core::Error>(())
//! ```

mod figures;
mod finder;
mod frames;
mod learning;
mod simulate;
mod tables;
mod view;

use std::path::{Path, PathBuf};

use bactolens_core::Result;
use bactolens_io::open_each;
use serde::Serialize;

use self::figures::Summary;
pub(crate) use self::finder::Finder;
use self::frames::analyse;
pub(crate) use self::learning::numbers_objects;
pub use self::simulate::Simulation;
use self::tables::Tables;
pub(crate) use self::view::View;
use crate::masks::MASKS;
use crate::run::{Plan, Run, unique_stems};
use crate::{Context, Outcome};

/// The name that stands for the bundled segmenter of cells.
pub const BUNDLED: &str = "cells";
/// The name that stands for ImageJ's way to count bright cells: a threshold and a watershed.
pub const WATERSHED: &str = "watershed";

/// What [`count_cells`] would otherwise decide by itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Settings {
    /// A model file of `train`, or [`WATERSHED`], in place of the bundled segmenter.
    pub model: Option<PathBuf>,
    /// The channel to find cells in, from 0. By default it is the mean of a photo's colours, or the
    /// channel that shows most of them.
    pub channel: Option<usize>,
    /// The usual width of a cell in pixels. By default it is found in each image.
    pub cell_width_px: Option<f32>,
}

/// Finds the cells in every frame of `inputs`, and writes their masks, tables and a report.
pub fn count_cells(
    inputs: &[impl AsRef<Path>],
    settings: &Settings,
    out: &Path,
    context: &Context,
) -> Result<Outcome> {
    let finder = Finder::open(settings, context)?;
    let input = open_each(inputs)?.with_calibration(context.calibration);
    let plan = Plan {
        command: "cells",
        title: "Cells",
        inputs: inputs.iter().map(AsRef::as_ref).collect(),
        settings,
        outputs: &[&tables::FILES[..], &[MASKS]].concat(),
    };
    let mut run = Run::start(plan, out, context)?;
    let (mut tables, mut summary) = (Tables::create(&run)?, Summary::default());
    let stems = unique_stems(&input);
    let each = |run: &mut Run, index| {
        let position = run.open(&input, index)?;
        analyse(&finder, &position, &format!("{MASKS}/{}.tif", stems[index]), run)
    };
    run.stream(&input, each, |found| {
        tables.add(&found)?;
        summary.add(found);
        Ok(())
    })?;
    tables.finish()?;
    summary.report(&mut run);
    run.finish()
}
