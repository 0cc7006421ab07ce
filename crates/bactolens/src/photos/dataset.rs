//! Labelled photos of colonies.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bactolens_core::{Dataset, Photo, Result, Source};
use bactolens_io::{Entry, Input, Table, read_listing};
use bactolens_learn::Grouping;
use rayon::prelude::*;

use super::kind::{place, position_in_file};
use super::read::Still;
use super::shelf::{Scratch, Shelf, Shelved};
use crate::learning::{Claim, Gathered, Kind, Labelled, Place, read_claims};
use crate::run::{Position, is_simulated};
use crate::{Context, Data, Failure};

/// A photo of more pixels is read once, and not beside others.
const LARGE: usize = 32 << 20;

/// The photos that `data` lists, and what their groups are. They are loaded on demand. Files that
/// cannot be read are left out, with a note.
pub fn read_photos(data: &Data, context: &Context) -> Result<(Dataset<Photo>, Grouping)> {
    let labelled = bactolens_models::photos::PhotoRecipe::grouped(data, context)?;
    labelled.failures.iter().for_each(|it| context.progress.note(&format!("Left out: {it}")));
    Ok((labelled.dataset, labelled.grouping))
}

/// One image, and the rows of the listing that are about it.
pub(super) struct Listed<'a> {
    pub input: &'a Input,
    pub index: usize,
    pub claims: &'a [Claim],
}

/// What one image gave.
pub(super) struct Found<'a> {
    pub photos: Vec<(Shelved, &'a Entry, Place)>,
    pub simulated: bool,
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
        (0..input.positions()).map(move |index| Listed { input, index, claims })
    });
    let (listed, scratch) = (Vec::from_iter(listed), Scratch::new()?);

    context.progress.start("Reading photos", listed.len() as u64);
    let read = |image| close_up(image, &scratch).inspect(|_| context.progress.advance(1));
    let early: Vec<_> =
        listed.par_iter().map(|image| (!is_large(image)).then(|| read(image))).collect();
    for (image, found) in listed.iter().zip(early) {
        match found.unwrap_or_else(|| read(image)) {
            Ok(Found { photos, simulated }) => {
                gathered.simulated |= simulated;
                photos
                    .into_iter()
                    .for_each(|(photo, entry, place)| gathered.push(photo, entry, place, None));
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
fn close_up<'a>(image: &Listed<'a>, scratch: &Scratch) -> Result<Found<'a>> {
    let (position, number) =
        (Position::open(image.input, image.index)?, position_in_file(image.input, image.index));
    let simulated = is_simulated(&*position.stack);
    let is_about = |entry: &&Entry| entry.position.zip(number).is_none_or(|(a, b)| a == b);
    let mut entries = image.claims.iter().map(|(entry, _)| entry).filter(is_about);
    let Some(entry) = entries.next() else { return Ok(Found { photos: Vec::new(), simulated }) };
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

/// Whether the first image of a listing that can be opened is a photo, and not of a mother machine.
pub(crate) fn holds_photos(listing: &Path) -> Result<bool> {
    for entry in read_listing(listing)? {
        let Ok(input) = bactolens_io::open_each(&[&entry.path]) else { continue };
        let Ok(stack) = input.stack(0) else { continue };
        let info = stack.info();
        if info.shape.frames > 1
            || entry.trap.is_some()
            || crate::mother_machine::is_one_trap(&*stack)
        {
            return Ok(false);
        }
        if info.channel_names == ["red", "green", "blue"] {
            return Ok(true);
        }
        let chip = bactolens_traps::survey(&*stack, &Default::default(), &bactolens_core::Silent);
        return Ok(!chip.is_ok_and(|chip| chip.traps.len() >= 3));
    }
    Ok(false)
}
