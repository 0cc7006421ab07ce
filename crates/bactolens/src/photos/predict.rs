//! Naming the colony of each close-up.

use std::collections::BTreeMap;
use std::path::Path;

use bactolens_core::{Classifier, Photo, Region, Result, Source};
use bactolens_io::Input;
use bactolens_learn::{Answer, Calibrated};
use bactolens_models::photos::{Doubt, Frame, PhotoClassifier, find_colony};
use bactolens_report::{Block, Width};
use serde::{Deserialize, Serialize};

use super::figures::close_up;
use super::kind::place;
use super::plates::{Finding, shows_plate};
use super::read::Still;
use crate::learning::{Place, Predictions};
use crate::run::{Run, counted};

/// The most photos that the report has a picture of.
const PICTURED: usize = 120;
/// The photos that may be looked at again, for a hint that they are plates.
const PLATES_TRIED: usize = 2;

pub(super) type Model = Calibrated<PhotoClassifier>;

/// One row of the predictions.
#[derive(Serialize, Deserialize)]
pub(super) struct Named {
    place: Place,
    pub answer: Answer,
    /// Why the answer is `unknown`, if it is.
    pub note: Option<String>,
}

impl Named {
    pub fn new(model: &Model, photo: &Photo, place: Place, answer: Answer) -> Result<Self> {
        let doubt = if answer.unknown { model.classifier.doubt(photo)? } else { None };
        let reason = |doubt: Option<Doubt>| {
            doubt.map_or("the colony is unlike those of the training photos".into(), |it| {
                it.to_string()
            })
        };
        Ok(Self { place, note: answer.unknown.then(|| reason(doubt)), answer })
    }
}

/// Writes rows, and counts the reasons for which they are `unknown`.
#[derive(Default)]
pub(super) struct Reasons(BTreeMap<String, usize>);

impl Reasons {
    pub fn add(&mut self, named: Named, predictions: &mut Predictions) -> Result<()> {
        let Named { mut place, answer, note } = named;
        place.cells.push(note.clone().unwrap_or_default());
        note.into_iter().for_each(|note| *self.0.entry(note).or_default() += 1);
        predictions.add(&place, &answer)
    }

    pub fn tell(self, run: &mut Run) {
        for (reason, count) in self.0 {
            run.warn(format!(
                "{} `unknown`: {reason}.",
                counted(count, "answer") + if count == 1 { " is" } else { " are" }
            ));
        }
    }
}

pub(super) fn answer_photos(
    model: &Model,
    inputs: &[&Path],
    predictions: &mut Predictions,
    run: &mut Run,
) -> Result<()> {
    let input = run.context.open_each(inputs)?;
    run.context.progress.start("Classifying", input.positions() as u64);
    let answer = |run: &mut Run, index| {
        run.context.progress.advance(1);
        answer_photo(model, &input, index, run)
    };
    let (mut reasons, mut pictures) = (Reasons::default(), Vec::new());
    run.stream(&input, answer, |(named, picture)| {
        pictures.extend(picture);
        reasons.add(named, predictions)
    })?;
    reasons.tell(run);
    run.section("Photos", [Block::grid(Width::Sixth, pictures)]);
    Ok(())
}

fn answer_photo(
    model: &Model,
    input: &Input,
    index: usize,
    run: &mut Run,
) -> Result<(Named, Option<Block>)> {
    let position = run.open(input, index)?;
    let still = Still::read(&*position.stack)?;
    let mut photo = still.photo(still.whole());
    drop(still);
    if model.classifier.recipe().view.frame == Frame::Colony {
        photo.subject = find_colony(&photo);
    }
    let circle = photo.subject.map(|Region { top, left, rows, cols }| {
        let [x, y] =
            [2 * left + cols, 2 * top + rows].map(|it| (it * photo.binning) as f64 / 2.0 - 0.5);
        [x, y, ((rows + cols) * photo.binning) as f64 / 4.0]
    });
    let photos = vec![photo];
    let answer = model.answer(&photos)?.swap_remove(0);
    if answer.unknown
        && run.rank() < PLATES_TRIED
        && shows_plate(&*position.stack, &Finding::default().counter(run.context)?)
    {
        run.warn("Some photos seem to be of whole plates. To name each colony, give --plate.");
    }
    let picture = (run.rank() < PICTURED).then(|| {
        let (label, file) =
            (answer.label(model.classes()), position.path.file_name().unwrap_or_default());
        let sureness =
            if answer.unknown { String::new() } else { format!(" ({:.2})", answer.probability()) };
        close_up(&photos[0], &format!("{label}{sureness}: {}", file.display()))
    });
    Ok((Named::new(model, &photos[0], place(input, index, None, circle), answer)?, picture))
}
