//! Traps whose cells a network outlines.

use std::path::Path;

use bactolens_core::Result;
use bactolens_traps::Settings;
use serde::Serialize;

use super::find::{Measure, OUTPUTS, find};
use crate::masks::{MASKS, check_contrast, measure_traps, open_segmenter};
use crate::run::{Plan, Run};
use crate::{Context, Outcome};

/// Does what [`find_traps`](super::find_traps) does, but takes the extents from a segmenter, whose masks it writes
/// under `masks/`. `model` is the segmenter's file, or [`PHASE`](crate::masks::PHASE).
pub fn segment_traps(
    inputs: &[impl AsRef<Path>],
    settings: &Settings,
    model: &Path,
    out: &Path,
    context: &Context,
) -> Result<Outcome> {
    #[derive(Serialize)]
    struct WithModel<'a> {
        model: &'a Path,
        #[serde(flatten)]
        settings: &'a Settings,
    }
    let (segmenter, input) = (open_segmenter(model, context)?, context.open(inputs)?);
    let plan = Plan {
        command: "traps",
        title: "Traps",
        inputs: inputs.iter().map(AsRef::as_ref).collect(),
        settings: WithModel { model, settings },
        outputs: &[OUTPUTS, &[MASKS]].concat(),
    };
    let mut run = Run::start(plan, out, context)?;
    let measure: &Measure = &|position, survey, growth, shown, run| {
        check_contrast(survey, segmenter.recipe().subject, "--channel")?;
        measure_traps(&segmenter, position, survey, growth, shown, run)
    };
    find(&input, settings, Some(measure), &mut run)?;
    run.finish()
}
