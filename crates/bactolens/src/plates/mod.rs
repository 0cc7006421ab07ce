//! Counting and measuring the colonies in photos of agar plates.
//!
//! ```
//! use bactolens::plates::{Settings, Simulation, count_colonies};
//!
//! let folder = tempfile::tempdir()?;
//! let (raw, out, context) = (folder.path().join("raw"), folder.path().join("out"), Default::default());
//! Simulation::default().write(&raw, &context)?;
//! count_colonies(&[raw.join("images")], &Settings::default(), &out, &context)?;
//! assert!(out.join("colonies.csv").is_file());
//! # Ok::<(), bactolens::core::Error>(())
//! ```

mod counter;
mod dilutions;
mod figures;
mod learning;
mod simulate;
mod tables;
mod tiles;

use std::path::{Path, PathBuf};

use bactolens_core::Result;
use bactolens_io::open_each;
use bactolens_models::plates;
use serde::Serialize;

pub use self::counter::{Counted, Counter};
use self::dilutions::Dilutions;
pub use self::figures::{outlined, picture};
pub(crate) use self::learning::shows_dishes;
pub use self::simulate::Simulation;
use self::tables::Tables;
pub use self::tiles::training_tile;
use crate::masks::MASKS;
use crate::run::{Plan, Run, unique_stems};
use crate::{Context, Outcome};

/// How plates are read.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Settings {
    /// A model file of `train --masks`, in place of the bundled finder.
    pub model: Option<PathBuf>,
    /// The dish's outer diameter, which gives sizes in micrometres unless the pixel size is known.
    /// 90 by default, the usual Petri dish.
    pub dish_mm: f64,
    /// Takes all of each photo for agar: for a square plate, or a view inside the dish.
    pub no_dish: bool,
    /// What counts as a colony.
    #[serde(flatten)]
    pub colonies: plates::Settings,
    /// A table with the columns `image`, `dilution`, `volume_ml` and optionally `sample`.
    pub dilutions: Option<PathBuf>,
    /// Also writes each photo's label image under `masks/`.
    pub keep_masks: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let colonies = plates::Settings::default();
        Self {
            model: None,
            dish_mm: 90.0,
            no_dish: false,
            colonies,
            dilutions: None,
            keep_masks: false,
        }
    }
}

/// Counts the colonies in each photo, and writes `counts.csv`, `colonies.csv` and a report. With
/// dilutions it also writes `samples.csv`.
pub fn count_colonies(
    inputs: &[impl AsRef<Path>],
    settings: &Settings,
    out: &Path,
    context: &Context,
) -> Result<Outcome> {
    let counter = Counter::open(settings, context)?;
    let input = open_each(inputs)?.with_calibration(context.calibration);
    let dilutions =
        settings.dilutions.as_deref().map(|table| Dilutions::read(table, &input)).transpose()?;
    let plan = Plan {
        command: "plates",
        title: "Colony counts",
        inputs: inputs.iter().map(AsRef::as_ref).collect(),
        settings,
        outputs: &[&tables::FILES[..], &[MASKS]].concat(),
    };
    let mut run = Run::start(plan, out, context)?;
    let (stems, mut tables) = (unique_stems(&input), Tables::create(&run, dilutions)?);
    context.progress.start("Counting colonies", stems.len() as u64);
    let each = |run: &mut Run, index| {
        context.progress.advance(1);
        let position = run.open(&input, index)?;
        let mask = settings.keep_masks.then(|| format!("{MASKS}/{}.tif", stems[index]));
        counter.analyse(&position, mask, run)
    };
    run.stream(&input, each, |found| tables.add(found))?;
    tables.finish(settings, &mut run)?;
    run.finish()
}
