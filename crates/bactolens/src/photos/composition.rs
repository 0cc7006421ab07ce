//! Naming every colony of a plate.

use std::path::Path;

use bactolens_core::{Classifier, Result, Source};
use bactolens_io::{Input, TableWriter};
use bactolens_learn::UNKNOWN;
use bactolens_models::photos::PhotoRecipe;
use bactolens_report::{Block, Colour, Mark, Width, bar_chart};
use rayon::prelude::*;
use serde::Serialize;

use super::kind::place;
use super::plates::{Finding, Surveyed, circle};
use super::predict::{Model, Named, Reasons};
use crate::learning::{PREDICTIONS, Predictions, tabulate};
use crate::masks::open_model;
use crate::plates::{Counter, picture};
use crate::run::{Plan, Run, rounded};
use crate::{Context, Error, Outcome, Recipe};

const COMPOSITION: &str = "composition.csv";
/// The most plates that the report shows.
const PICTURED: usize = 24;
/// The most colonies of a plate whose numbers can be read in its picture.
const NUMBERED: usize = 300;
/// The colonies that are cut out at a time.
const BATCH: usize = 64;

/// Finds and names the colonies in photos of whole plates. Writes `predictions.csv` with a row for
/// each colony, `composition.csv` with one for each plate and label, and a report.
pub fn predict_plates(
    model: &Path,
    inputs: &[impl AsRef<Path>],
    finding: &Finding,
    out: &Path,
    context: &Context,
) -> Result<Outcome> {
    #[derive(Serialize)]
    struct Settings<'a> {
        model: &'a Path,
        plate: &'a Finding,
    }
    let file = open_model(model)?;
    match Recipe::of_model(&file)? {
        Recipe::Photos(_) => {}
        other => {
            let problem = format!(
                "--plate needs a model of colony photos, but it is for {}",
                other.summary()
            );
            return Err(Error::at(model, problem).into());
        }
    }
    let (counter, input) = (finding.counter(context)?, context.open_each(inputs)?);
    let plan = Plan {
        command: "predict",
        title: "Composition of plates",
        inputs: inputs.iter().map(AsRef::as_ref).collect(),
        settings: Settings { model, plate: finding },
        outputs: &[PREDICTIONS, COMPOSITION],
    };
    let mut run = Run::start(plan, out, context)?;
    tabulate::<PhotoRecipe>(&file, &mut run, |model, predictions, run| {
        answer_plates(model, &input, &counter, predictions, run)
    })?;
    run.finish()
}

fn answer_plates(
    model: &Model,
    input: &Input,
    counter: &Counter,
    predictions: &mut Predictions,
    run: &mut Run,
) -> Result<()> {
    let header = ["input", "position", "label", "count", "share"];
    let (mut table, mut reasons) =
        (TableWriter::create(run.path(COMPOSITION), &header)?, Reasons::default());
    let answer =
        |run: &mut Run, index| Ok((index, answer_plate(model, input, index, counter, run)?));
    run.stream(input, answer, |(index, colonies)| {
        let plate = place(input, index, None, None);
        table.extend(composition(model, &colonies).map(|(label, count)| {
            let share =
                (!colonies.is_empty()).then(|| rounded(count as f64 / colonies.len() as f64, 4));
            (plate.input.display().to_string(), &plate.cells[0], label, count, share)
        }))?;
        colonies.into_iter().try_for_each(|named| reasons.add(named, predictions))
    })?;
    reasons.tell(run);
    Ok(table.finish()?)
}

/// The number of colonies of each class, and last of those that are unknown.
fn composition<'a>(
    model: &'a Model,
    colonies: &'a [Named],
) -> impl Iterator<Item = (&'a str, usize)> {
    let labels = model.classes().iter().map(String::as_str).chain([UNKNOWN]);
    labels.map(|label| {
        (label, colonies.iter().filter(|it| it.answer.label(model.classes()) == label).count())
    })
}

fn answer_plate(
    model: &Model,
    input: &Input,
    index: usize,
    counter: &Counter,
    run: &mut Run,
) -> Result<Vec<Named>> {
    let position = run.open(input, index)?;
    let (found, file) =
        (Surveyed::new(&*position.stack, counter)?, position.path.display().to_string());
    found.doubts.iter().for_each(|doubt| run.warn(format!("{file}: {doubt}.")));
    if found.plate.colonies.is_empty() {
        run.warn(format!("{file}: no colony was found."));
    }

    let (progress, mut named) = (run.context.progress, Vec::new());
    let task = format!("Naming colonies (plate {} of {})", index + 1, input.positions());
    progress.start(&task, found.plate.colonies.len() as u64);
    for colonies in found.plate.colonies.chunks(BATCH) {
        let photos: Vec<_> = colonies.par_iter().map(|colony| found.photo(colony)).collect();
        for ((colony, photo), answer) in colonies.iter().zip(&photos).zip(model.answer(&photos)?) {
            let place = place(input, index, Some(named.len() + 1), Some(circle(colony)));
            named.push(Named::new(model, photo, place, answer)?);
        }
        progress.advance(colonies.len() as u64);
    }
    if run.rank() < PICTURED {
        run.section(&file, figures(model, &found, &named));
    }
    Ok(named)
}

/// The plate with each colony outlined in its label's colour, and the labels' counts.
fn figures(model: &Model, found: &Surveyed, named: &[Named]) -> [Block; 2] {
    use Colour::{Blue, Green, Orange, Purple, Sky, Vermilion, Yellow};
    const COLOURS: [Colour; 6] = [Orange, Sky, Green, Purple, Yellow, Blue];
    let mut counts = Vec::from_iter(composition(model, named).filter(|&(_, count)| count > 0));
    counts.sort_by_key(|&(label, count)| (label == UNKNOWN, std::cmp::Reverse(count)));
    let colour = |label: &str| match counts.iter().position(|it| it.0 == label) {
        Some(rank) if label != UNKNOWN => COLOURS.get(rank).copied().unwrap_or(Vermilion),
        _ => Colour::Grey,
    };
    let marks = found.plate.colonies.iter().zip(named).zip(1..).map(
        |((colony, it), number): (_, usize)| {
            let corners = colony.outline.iter().copied().step_by(2);
            let mark = Mark::polygon(corners, colour(it.answer.label(model.classes())));
            if named.len() <= NUMBERED { mark.label(number) } else { mark }
        },
    );
    let outlined = picture("Each colony's number and label", &found.still.planes).marks(marks);
    let outlined = counts.iter().fold(outlined, |it, (label, _)| it.key(colour(label), label));
    let bars = bar_chart("Colonies", counts.iter().map(|&(label, count)| (label, count as f64)));
    [outlined.into(), Block::grid(Width::Half, [bars])]
}
