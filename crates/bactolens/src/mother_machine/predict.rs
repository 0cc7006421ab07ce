//! Naming the traps of raw movies and of single stacks.

use bactolens_core::{Classifier, Result, Stack, TrapMovie};
use bactolens_io::Input;
use bactolens_learn::{Answer, Calibrated};
use bactolens_models::clips::ClipClassifier;
use bactolens_report::Picture;
use bactolens_traps::{Settings, Survey, survey, trap_movie};

use super::EMPTY;
use super::figures::{PICTURED, labelled_frame, usable_frames};
use super::find::warn_of_unusable_frames;
use super::kind::place;
use super::stacks::{TrapName, is_one_trap};
use crate::learning::{Place, Predictions};
use crate::run::{Position, Run};

/// The pixels of the traps that are classified together: 256 MB.
const BATCH_PIXELS: usize = 1 << 26;

/// Collects traps, so that the network gets full batches of tiles.
struct Namer<'a> {
    model: &'a Calibrated<ClipClassifier>,
    predictions: &'a mut Predictions,
    places: Vec<Place>,
    traps: Vec<TrapMovie>,
    pixels: usize,
}

pub(super) fn answer_traps(
    model: &Calibrated<ClipClassifier>,
    input: &Input,
    predictions: &mut Predictions,
    run: &mut Run,
) -> Result<()> {
    let mut namer = Namer { model, predictions, places: Vec::new(), traps: Vec::new(), pixels: 0 };
    let (progress, mut pictured, mut in_stacks) = (run.context.progress, 0, false);
    run.each_position(input, |run, position| {
        let stack = &*position.stack;
        if is_one_trap(stack) {
            if !std::mem::replace(&mut in_stacks, true) {
                progress.start("Classifying", (position.count - position.index) as u64);
            }
            progress.advance(1);
            let numbers = TrapName::of(stack).map(|name| (name.position, name.trap)).unzip();
            return namer.wait(place(position.path, numbers.0, numbers.1), trap_movie(stack)?, run);
        }
        in_stacks = false;
        progress.start(&position.task("Finding traps"), stack.info().shape.frames as u64);
        let survey = survey(stack, &Settings::default(), progress)?;
        warn_of_unusable_frames(position, &survey, run);
        let answers = namer.name_position(position, &survey, run)?;
        if pictured < PICTURED {
            pictured += 1;
            let picture = picture(stack, &survey, &answers, model.classes())?;
            run.section(&format!("Labels at position {}", position.index), [picture.into()]);
        }
        Ok(())
    });
    namer.flush()
}

/// A trap's answer, and whether it holds cells.
pub(super) struct Named {
    pub answer: Answer,
    pub occupied: bool,
}

impl Namer<'_> {
    /// Fails for a trap that cannot be brought to the model's scale, and says what is assumed.
    fn check(&self, trap: &TrapMovie, run: &mut Run) -> Result<()> {
        let resampling = self.model.classifier.resampling(trap);
        let resampling = resampling.map_err(|problem| format!("a trap {problem}"))?;
        resampling.notes().into_iter().for_each(|note| run.warn(note));
        Ok(())
    }

    fn name(&self, traps: Vec<TrapMovie>) -> Result<Vec<Named>> {
        let answers = self.model.answer(&traps)?.into_iter().zip(&traps);
        let named = |(answer, trap): (_, &TrapMovie)| Named {
            answer,
            occupied: !trap.occupied_rows().is_empty(),
        };
        Ok(answers.map(named).collect())
    }

    /// Keeps a single trap until there are enough.
    fn wait(&mut self, place: Place, trap: TrapMovie, run: &mut Run) -> Result<()> {
        self.check(&trap, run)?;
        self.pixels += trap.frames.len();
        self.places.push(place);
        self.traps.push(trap);
        if self.pixels >= BATCH_PIXELS { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let (places, traps) = (std::mem::take(&mut self.places), std::mem::take(&mut self.traps));
        self.pixels = 0;
        let named = self.name(traps)?;
        places
            .into_iter()
            .zip(&named)
            .try_for_each(|(place, named)| write_named(self.predictions, place, named))
    }

    /// Writes a row for every trap of a position, or for none.
    fn name_position(
        &mut self,
        position: &Position,
        survey: &Survey,
        run: &mut Run,
    ) -> Result<Vec<Named>> {
        self.flush()?;
        let (count, progress) = (survey.traps.len(), run.context.progress);
        let largest = survey.traps.iter().map(|trap| trap.crop_rows * trap.crop_cols).max();
        let together = (BATCH_PIXELS / (largest.unwrap_or(1) * survey.frames.len())).max(1);
        progress.start(&position.task("Classifying"), count as u64);
        let mut all = Vec::new();
        for first in (0..count).step_by(together) {
            let traps = survey.movies(&*position.stack, first..count.min(first + together))?;
            traps.iter().try_for_each(|trap| self.check(trap, run))?;
            all.extend(self.name(traps)?);
            progress.advance((all.len() - first) as u64);
        }
        for (trap, named) in all.iter().enumerate() {
            write_named(
                self.predictions,
                place(position.path, Some(position.index), Some(trap)),
                named,
            )?;
        }
        Ok(all)
    }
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
