//! The shape and complexity of the colonies in photos, and of the objects in label images.

mod figures;
mod measure;
mod sources;
mod tables;

use std::path::{Path, PathBuf};

use bactolens_core::{Result, Source};
use serde::{Deserialize, Serialize};

use self::sources::Sources;
use crate::run::{Plan, Run};
use crate::{Context, Outcome};

/// What an image shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Subject {
    /// One colony.
    Colony,
    /// A dish with its colonies, which are found as by [`plates`](crate::plates).
    Plate,
    /// Objects, each with a value of its own on a background of 0.
    Labels,
}

/// What [`measure_colonies`] would otherwise decide by itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Settings {
    /// By default each image is taken for a label image if it looks like one, else for one colony.
    pub subject: Option<Subject>,
    /// The label images of the photos, whose objects are then measured: a file, or a folder in
    /// which they have the photos' names.
    pub masks: Option<PathBuf>,
    /// A table with the columns `path` and `label`, which gives each image's strain. By default
    /// that comes from the input, if it is such a table or a folder per strain.
    pub labels: Option<PathBuf>,
}

/// Measures every colony in `inputs`, and writes `metrics.csv` and a report. With three colonies or
/// more it writes `correlations.csv`, and with strains `variation.csv`.
pub fn measure_colonies(
    inputs: &[impl AsRef<Path>],
    settings: &Settings,
    out: &Path,
    context: &Context,
) -> Result<Outcome> {
    let inputs: Vec<&Path> = inputs.iter().map(AsRef::as_ref).collect();
    let sources = Sources::open(&inputs, settings, context)?;
    let plan = Plan {
        command: "morphology",
        title: "Morphology",
        inputs: inputs.into_iter().chain(settings.masks.as_deref()).collect(),
        settings,
        outputs: &tables::FILES,
    };
    let mut run = Run::start(plan, out, context)?;
    context.progress.start("Measuring", sources.input.positions() as u64);
    let mut images = run.each_position(&sources.input, |run, position| {
        context.progress.advance(1);
        measure::image(position, &sources, settings, run)
    })?;
    images.iter_mut().for_each(|image| image.strain = sources.strain(image.position));
    let comparison = tables::write(&images, &run)?;
    figures::report(&images, &comparison, &mut run);
    run.finish()
}
