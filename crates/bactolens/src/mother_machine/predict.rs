//! Naming the traps of raw movies and of single stacks.

use bactolens_core::{Classifier, Result, Stack, TrapMovie};
use bactolens_io::Input;
use bactolens_learn::{Answer, Calibrated};
use bactolens_models::clips::ClipClassifier;
use bactolens_report::Picture;
use bactolens_traps::{Settings, Survey, survey, trap_movie};
use serde::{Deserialize, Serialize};

use super::EMPTY;
use super::figures::{PICTURED, labelled_frame, usable_frames};
use super::find::warn_of_unusable_frames;
use super::kind::place;
use super::stacks::{TrapName, is_one_trap};
use crate::learning::{Place, Predictions};
use crate::run::{Position, Run};

/// The pixels of the traps that are classified together: 256 MB.
const BATCH_PIXELS: usize = 1 << 26;

/// A trap's answer, and whether it holds cells.
#[derive(Serialize, Deserialize)]
pub(super) struct Named {
    pub answer: Answer,
    pub occupied: bool,
}

type Model = Calibrated<ClipClassifier>;

pub(super) fn answer_traps(
    model: &Model,
    input: &Input,
    predictions: &mut Predictions,
    run: &mut Run,
) -> Result<()> {
    let (progress, mut in_stacks) = (run.context.progress, false);
    let answer = |run: &mut Run, index| -> Result<Vec<(Place, Named)>> {
        let position = &run.open(input, index)?;
        let stack = &*position.stack;
        if is_one_trap(stack) {
            if !std::mem::replace(&mut in_stacks, true) {
                progress.start("Classifying", (position.count - index) as u64);
            }
            progress.advance(1);
            let numbers = TrapName::of(stack).map(|name| (name.position, name.trap)).unzip();
            let named = name(model, vec![trap_movie(stack)?], run)?;
            return Ok([place(position.path, numbers.0, numbers.1)]
                .into_iter()
                .zip(named)
                .collect());
        }
        in_stacks = false;
        progress.start(&position.task("Finding traps"), stack.info().shape.frames as u64);
        let survey = survey(stack, &Settings::default(), progress)?;
        warn_of_unusable_frames(position, &survey, run);
        let named = name_position(model, position, &survey, run)?;
        if run.rank() < PICTURED {
            let picture = picture(stack, &survey, &named, model.classes())?;
            run.section(&format!("Labels at position {index}"), [picture.into()]);
        }
        Ok((0..).map(|trap| place(position.path, Some(index), Some(trap))).zip(named).collect())
    };
    run.stream(input, answer, |traps| {
        traps.into_iter().try_for_each(|(place, named)| write_named(predictions, place, &named))
    })
}

/// Fails for a trap that cannot be brought to the model's scale, and says what is assumed.
fn name(model: &Model, traps: Vec<TrapMovie>, run: &mut Run) -> Result<Vec<Named>> {
    for trap in &traps {
        let resampling = model.classifier.resampling(trap);
        let resampling = resampling.map_err(|problem| format!("a trap {problem}"))?;
        resampling.notes().into_iter().for_each(|note| run.warn(note));
    }
    let named = |(answer, trap): (_, &TrapMovie)| Named {
        answer,
        occupied: !trap.occupied_rows().is_empty(),
    };
    Ok(model.answer(&traps)?.into_iter().zip(&traps).map(named).collect())
}

fn name_position(
    model: &Model,
    position: &Position,
    survey: &Survey,
    run: &mut Run,
) -> Result<Vec<Named>> {
    let (count, progress) = (survey.traps.len(), run.context.progress);
    let largest = survey.traps.iter().map(|trap| trap.crop_rows * trap.crop_cols).max();
    let together = (BATCH_PIXELS / (largest.unwrap_or(1) * survey.frames.len())).max(1);
    progress.start(&position.task("Classifying"), count as u64);
    let mut all = Vec::new();
    for first in (0..count).step_by(together) {
        let traps = survey.movies(&*position.stack, first..count.min(first + together))?;
        all.extend(name(model, traps, run)?);
        progress.advance((all.len() - first) as u64);
    }
    Ok(all)
}

pub(super) fn write_named(table: &mut Predictions, mut place: Place, named: &Named) -> Result<()> {
    place.cells.push(named.occupied.to_string());
    if named.occupied {
        table.add(&place, &named.answer)
    } else {
        table.add_uncounted(&place, &named.answer)
    }
}

/// The last frame, with each trap in the colour of its label.
pub(super) fn picture(
    stack: &dyn Stack,
    survey: &Survey,
    traps: &[Named],
    classes: &[String],
) -> Result<Picture> {
    let labels = traps.iter().map(|it| if it.occupied { it.answer.label(classes) } else { EMPTY });
    labelled_frame(stack, survey, usable_frames(survey)[1], &Vec::from_iter(labels), classes)
}
