//! Labelled traps, from their own stacks or from raw movies.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bactolens_core::{Calibration, Dataset, Result, Samples, Silent, Source, TrapMovie};
use bactolens_io::{DISCARD, Entry, Input};
use bactolens_learn::{Groups, Origin};
use bactolens_traps::{Settings, survey, trap_movie};
use tempfile::TempDir;

use super::kind::place;
use super::stacks::{TrapName, is_one_trap, write_stacks};
use super::{EMPTY, MIXED};
use crate::learning::{Labelled, Place};
use crate::run::{Position, is_simulated};
use crate::{Context, Data, Error, Failure};

/// Traps in files, each with its position there, which are read at every use.
struct Shelf {
    traps: Vec<(PathBuf, usize)>,
    calibration: Calibration,
    /// Holds the traps that were cut from raw movies.
    scratch: TempDir,
}

impl Samples<TrapMovie> for Shelf {
    fn count(&self) -> usize {
        self.traps.len()
    }

    fn load(&self, index: usize) -> Result<Cow<'_, TrapMovie>> {
        let (path, position) = &self.traps[index];
        let stack =
            bactolens_io::open(path)?.with_calibration(self.calibration).stack(*position)?;
        Ok(Cow::Owned(trap_movie(&*stack).map_err(|cause| Error::at(path, cause))?))
    }
}

/// The traps that have been found for the entries of a listing.
struct Collection<'a> {
    shelf: Shelf,
    /// For each trap on the shelf.
    entries: Vec<&'a Entry>,
    origins: Vec<Origin>,
    places: Vec<Place>,
    simulated: bool,
    /// The raw positions that have been cut.
    movies: usize,
}

/// Reads a listing whose paths are single traps or raw movies. A raw movie without a trap number
/// gives its label to every occupied trap that has no row of its own.
pub(super) fn labelled_traps(data: &Data, context: &Context) -> Result<Labelled<TrapMovie>> {
    let entries = data.entries(&[MIXED, EMPTY], context)?;
    let mut by_path = BTreeMap::<&Path, Vec<&Entry>>::new();
    entries.iter().for_each(|entry| by_path.entry(&entry.path).or_default().push(entry));
    by_path.retain(|_, entries| entries.iter().any(is_used));

    let (calibration, scratch) = (context.calibration, tempfile::tempdir()?);
    let mut found = Collection {
        shelf: Shelf { traps: Vec::new(), calibration, scratch },
        entries: Vec::new(),
        origins: Vec::new(),
        places: Vec::new(),
        simulated: false,
        movies: 0,
    };
    let mut failures = Vec::new();
    context.progress.start("Reading labelled traps", by_path.len() as u64);
    for (path, entries) in by_path {
        match context.open(&[path]) {
            Ok(input) => failures.extend(found.add_input(path, &input, &entries)),
            Err(cause) => {
                failures.push(Failure {
                    input: path.into(),
                    position: None,
                    cause: cause.to_string(),
                });
            }
        }
        context.progress.advance(1);
    }

    let Collection { shelf, entries, origins, places, simulated, .. } = found;
    if entries.is_empty() {
        let reasons = match &failures[..] {
            [] => format!(": every trap is {EMPTY} or {MIXED}"),
            all => all.iter().take(5).map(|failure| format!("\n  {failure}")).collect(),
        };
        return Err(Error::NoSamples { data: data.path.clone(), reasons }.into());
    }
    let groups = Groups::choose(&origins);
    let labels: Vec<&str> = entries.iter().map(|entry| &*entry.label).collect();
    let qualities = entries.iter().map(|entry| entry.quality.map(|quality| quality as f32));
    let dataset = Dataset::new(shelf, &labels, &groups.names)?.with_qualities(qualities);
    Ok(Labelled { dataset, grouping: groups.by, places, simulated, failures })
}

impl<'a> Collection<'a> {
    /// Adds the traps of the entries that name one path.
    fn add_input(&mut self, path: &Path, input: &Input, entries: &[&'a Entry]) -> Vec<Failure> {
        // In a file with one position, the table's number is that among all its files.
        let count = input.positions();
        let mut by_position = BTreeMap::<usize, Vec<&Entry>>::new();
        for &entry in entries {
            let chosen = entry.position.filter(|_| count > 1).map_or(0..count, |at| at..at + 1);
            chosen.for_each(|index| by_position.entry(index).or_default().push(entry));
        }
        by_position.retain(|_, entries| entries.iter().any(is_used));
        let failures = by_position.into_iter().filter_map(|(index, entries)| {
            let added = Position::open(input, index).and_then(|it| self.add(path, &it, &entries));
            let cause = added.err()?;
            Some(Failure { input: path.to_owned(), ..Position::failure(input, index, cause) })
        });
        failures.collect()
    }

    fn add(&mut self, path: &Path, position: &Position, entries: &[&'a Entry]) -> Result<()> {
        let stack = &*position.stack;
        if !is_one_trap(stack) {
            return self.add_movie(position, entries);
        }
        let Some(entry) = deciding(entries.iter().copied())? else { return Ok(()) };
        let name = TrapName::of(stack);
        let number = entry.position.or(name.as_ref().map(|name| name.position));
        let trap = entry.trap.or(name.as_ref().map(|name| name.trap));
        let whence = match name {
            Some(name) => Some(format!("{} of {}", name.position, name.movie)),
            None => number.map(|number| number.to_string()),
        };
        self.shelf.traps.push((path.to_owned(), position.index));
        self.push(entry, position, whence, place(position.path, number, trap));
        Ok(())
    }

    fn add_movie(&mut self, position: &Position, entries: &[&'a Entry]) -> Result<()> {
        let survey = survey(&*position.stack, &Settings::default(), &Silent)?;
        let count = survey.traps.len();
        let used = entries.iter().copied().filter(is_used);
        if let Some(trap) = used.filter_map(|entry| entry.trap).find(|&at| at >= count) {
            return Err(format!("the table names trap {trap}, but {count} were found").into());
        }
        let entry_of = |trap| {
            deciding(entries.iter().copied().filter(move |it| it.trap.is_none_or(|at| at == trap)))
        };
        let labelled = (0..count).map(entry_of).collect::<Result<Vec<_>>>()?;
        self.movies += 1;
        let folder = self.shelf.scratch.path().join(self.movies.to_string());
        let file = |trap: usize| labelled[trap].map(|_| folder.join(format!("{trap}.ome.tif")));
        let growth = write_stacks(position, &survey, file, |_| (), &Silent)?;

        let whence = format!("{} of {}", position.index, position.path.display());
        for (trap, growth) in growth.iter().enumerate() {
            if let Some((entry, file)) = labelled[trap].zip(file(trap))
                && (entry.trap.is_some() || growth.is_occupied())
            {
                self.shelf.traps.push((file, 0));
                let number = entry.position.unwrap_or(position.index);
                let place = place(position.path, Some(number), Some(trap));
                self.push(entry, position, Some(whence.clone()), place);
            }
        }
        Ok(())
    }

    fn push(
        &mut self,
        entry: &'a Entry,
        position: &Position,
        whence: Option<String>,
        place: Place,
    ) {
        self.simulated |= is_simulated(&*position.stack);
        self.entries.push(entry);
        self.places.push(place);
        self.origins.push(Origin {
            group: entry.group.clone(),
            experiment: entry.experiment.clone(),
            position: whence,
            source_file: None,
        });
    }
}

fn is_used(entry: &&Entry) -> bool {
    ![MIXED, EMPTY, DISCARD].contains(&&*entry.label.to_lowercase())
}

/// The entry by which a trap is used, if it is. Of those that cover it, the narrowest decide, and
/// must agree.
fn deciding<'a>(entries: impl Iterator<Item = &'a Entry> + Clone) -> Result<Option<&'a Entry>> {
    let narrowness = |entry: &Entry| (entry.trap.is_some(), entry.position.is_some());
    let most = entries.clone().map(narrowness).max();
    let mut narrowest = entries.filter(|entry| Some(narrowness(entry)) == most);
    let Some(first) = narrowest.next() else { return Ok(None) };
    match narrowest.find(|other| other.label != first.label) {
        Some(other) => {
            Err(format!("one trap is labelled both {} and {}", first.label, other.label).into())
        }
        None => Ok(Some(first).filter(is_used)),
    }
}
