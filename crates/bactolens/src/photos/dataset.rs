//! Labelled photos of colonies.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bactolens_core::{Dataset, Photo, Result, Source};
use bactolens_io::{Entry, Input, Table};
use bactolens_learn::Grouping;
use rayon::prelude::*;

use super::kind::{place, position_in_file};
use super::plates::{Finding, Shows, Surveyed, circle, shows_plate};
use super::read::Still;
use super::shelf::{Scratch, Shelf, Shelved};
use crate::learning::{Claim, Gathered, Kind, Labelled, Place, read_claims, settle_claims};
use crate::plates::Counter;
use crate::run::{Position, is_simulated};
use crate::{Context, Data, Failure};

/// A photo of more pixels is read once, and not beside others.
const LARGE: usize = 32 << 20;
/// The colonies of one plate are so alike that more add time, and only weigh its class.
const MOST_OF_A_PLATE: usize = 60;

/// The photos that `data` lists, and what their groups are. They are loaded on demand. Files that
/// cannot be read are left out, with a note.
pub fn read_photos(data: &Data, context: &Context) -> Result<(Dataset<Photo>, Grouping)> {
    bactolens_models::photos::PhotoRecipe::dataset(data, context)
}

/// One image, and the rows of the listing that are about it.
struct Listed<'a> {
    input: &'a Input,
    index: usize,
    claims: Vec<Claim>,
}

impl<'a> Listed<'a> {
    fn new(input: &'a Input, index: usize, claims: &[Claim]) -> Self {
        let number = position_in_file(input, index);
        let is_about = |(entry, _): &&Claim| entry.position.zip(number).is_none_or(|(a, b)| a == b);
        Self { input, index, claims: claims.iter().filter(is_about).cloned().collect() }
    }
}

/// What one image gave.
struct Found<'a> {
    photos: Vec<(Shelved, &'a Entry, Place)>,
    simulated: bool,
}

pub(super) fn labelled_photos(data: &Data, context: &Context) -> Result<Labelled<Photo>> {
    let (mut gathered, mut inputs) = (Gathered::default(), Vec::new());
    for (path, claims) in claims_by_path(data)? {
        match context.open_each(&[&path]) {
            Ok(input) => inputs.push((input, claims)),
            Err(cause) => {
                gathered.failures.push(Failure {
                    input: path,
                    position: None,
                    cause: cause.to_string(),
                });
            }
        }
    }
    let listed = inputs.iter().flat_map(|(input, claims)| {
        (0..input.positions()).map(move |index| Listed::new(input, index, claims))
    });
    let (listed, scratch) =
        (Vec::from_iter(listed.filter(|it| !it.claims.is_empty())), Scratch::new()?);

    let counter = counter_for(data, &listed, context)?;
    context.progress.start("Reading photos", listed.len() as u64);
    let read = |image| {
        context.progress.advance(1);
        match &counter {
            Some(counter) => plate(image, counter, &scratch, context),
            None => close_up(image, &scratch),
        }
    };
    // A plate keeps all cores busy by itself.
    let is_small = |image| counter.is_none() && !is_large(image);
    let early: Vec<_> =
        listed.par_iter().map(|image| is_small(image).then(|| read(image))).collect();
    for (number, (image, found)) in listed.iter().zip(early).enumerate() {
        match found.unwrap_or_else(|| read(image)) {
            Ok(Found { photos, simulated }) => {
                gathered.simulated |= simulated;
                for (photo, entry, place) in photos {
                    gathered.push(
                        photo,
                        entry,
                        place,
                        counter.as_ref().map(|_| number.to_string()),
                    );
                }
            }
            Err(cause) => {
                gathered.failures.push(Position::failure(image.input, image.index, cause))
            }
        }
    }
    let shelve = |photos| Shelf { photos, scratch, calibration: context.calibration };
    let labelled = gathered.finish(data, ["position", "colony"], shelve, context)?;
    tell_of_lone_classes(&labelled, context);
    Ok(labelled)
}

/// The listing's rows by their path, with the labels and groups of the columns that were asked for.
fn claims_by_path(data: &Data) -> Result<BTreeMap<PathBuf, Vec<Claim>>> {
    let columns = &data.reading.columns;
    let asked = Vec::from_iter(columns.label.iter().chain(&columns.group).map(String::as_str));
    let table = match data.path.is_dir() {
        true if asked.is_empty() => None,
        true => return Err("--label and --group name columns, but the data are a folder".into()),
        false => Some(bactolens_io::listing_table(&data.path, &asked)?),
    };
    let mut rows = table.iter().flat_map(Table::rows);
    let mut by_path = BTreeMap::<_, Vec<_>>::new();
    for (mut entry, place) in read_claims(data, table.as_ref())? {
        if let Some(row) = rows.next() {
            let cell = |column: &String| {
                row.text(column)
                    .map(str::to_owned)
                    .ok_or_else(|| row.error(format!("the {column} is empty")))
            };
            entry.label = columns.label.as_ref().map_or(Ok(entry.label), cell)?;
            entry.group = columns.group.as_ref().map(cell).transpose()?.or(entry.group);
        }
        by_path.entry(entry.path.clone()).or_default().push((entry, place));
    }
    Ok(by_path)
}

fn is_large(image: &Listed) -> bool {
    let shape = image.input.stack(image.index).map(|stack| stack.info().shape);
    shape.is_ok_and(|shape| shape.rows * shape.cols > LARGE)
}

/// The one colony of an image.
fn close_up<'a>(image: &'a Listed, scratch: &Scratch) -> Result<Found<'a>> {
    let (position, number) =
        (Position::open(image.input, image.index)?, position_in_file(image.input, image.index));
    let simulated = is_simulated(&*position.stack);
    let mut entries = image.claims.iter().map(|(entry, _)| entry);
    let entry = entries.next().ok_or("the photo has no label")?;
    if let Some(other) = entries.find(|other| other.label != entry.label) {
        return Err(
            format!("the photo is labelled both {} and {}", entry.label, other.label).into()
        );
    }
    // Read now in any case, so that a damaged file is left out and does not end the training.
    let still = Still::read(&*position.stack)?;
    let shelved = match still.whole() {
        whole if whole.rows * whole.cols > LARGE => scratch.keep(still.photo(whole))?,
        _ => Shelved::File(position.path.to_owned(), number.unwrap_or(0)),
    };
    let place = place(image.input, image.index, None, None);
    Ok(Found { photos: vec![(shelved, entry, place)], simulated })
}

/// What finds the colonies, if the photos are of plates.
fn counter_for(data: &Data, listed: &[Listed], context: &Context) -> Result<Option<Counter>> {
    /// The photos that decide it.
    const TRIED: usize = 7;
    if data.shows == Shows::Colony {
        return Ok(None);
    }
    let counter = data.finding.counter(context)?;
    if data.shows == Shows::Plate || data.finding != Finding::default() {
        return Ok(Some(counter));
    }
    let tried = Vec::from_iter(listed.iter().step_by(listed.len().div_ceil(TRIED).max(1)));
    let is_plate = |image: &&&Listed| {
        image.input.stack(image.index).is_ok_and(|stack| shows_plate(&*stack, &counter))
    };
    let are_plates = 2 * tried.iter().filter(is_plate).count() > tried.len();
    context.progress.note(if are_plates {
        "The photos are taken as whole plates. If each is of one colony, give --single."
    } else {
        "Each photo is taken as one colony. If they are of whole plates, give --plate."
    });
    Ok(are_plates.then_some(counter))
}

/// The labelled colonies of a plate, from all over it.
fn plate<'a>(
    image: &'a Listed,
    counter: &Counter,
    scratch: &Scratch,
    context: &Context,
) -> Result<Found<'a>> {
    let position = Position::open(image.input, image.index)?;
    let found = Surveyed::new(&*position.stack, counter)?;
    let (colonies, file) = (&found.plate.colonies, position.path.display());
    let (entries, missed) =
        settle_claims(&Vec::from_iter(colonies.iter().map(circle)), &image.claims);
    let doubts = found.doubts.iter().map(|doubt| format!("{doubt}."));
    doubts.chain(missed).for_each(|note| context.progress.note(&format!("{file}: {note}")));
    let labelled =
        Vec::from_iter(entries.into_iter().enumerate().filter_map(|(at, it)| Some((at, it?))));
    if labelled.is_empty() {
        return Err(match colonies.len() {
            0 => "no colony was found on the plate".into(),
            _ => "no colony has one label; expected one label for the plate, or x and y for each"
                .into(),
        });
    }
    let taken = labelled.len().min(MOST_OF_A_PLATE);
    let keep = |step: usize| {
        let (at, entry) = labelled[step * labelled.len() / taken];
        let place = place(image.input, image.index, Some(at + 1), Some(circle(&colonies[at])));
        Ok((scratch.keep(found.photo(&colonies[at]))?, entry, place))
    };
    let photos = (0..taken).map(keep).collect::<Result<_>>()?;
    Ok(Found { photos, simulated: is_simulated(&*position.stack) })
}

fn tell_of_lone_classes(labelled: &Labelled<Photo>, context: &Context) {
    let Labelled { dataset, places, .. } = labelled;
    for (class, name) in dataset.classes().iter().enumerate() {
        let own = places.iter().zip(dataset.labels()).filter(|(_, label)| **label == class);
        let images = Vec::from_iter(own.map(|(place, _)| (&*place.input, &place.cells[0])));
        if images.iter().min() == images.iter().max() {
            context.progress.note(&format!(
                "The class {name} has only one image, so a model cannot both learn it and be tested \
                 on it, and will often miss it. Give each class at least three."
            ));
        }
    }
}
