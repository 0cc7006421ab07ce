//! Labelled samples as they are collected from files, some of which hold many colonies.

use std::collections::HashMap;
use std::path::Path;

use bactolens_core::{Dataset, Result, Samples};
use bactolens_io::{Correction, DISCARD, Entry, Table, corrections_in, read_listing};
use bactolens_learn::{Groups, Origin};

use super::{Labelled, Place};
use crate::run::counted;
use crate::{Context, Data, Error, Failure};

/// One row of a listing: all colonies of a file, or the one at `[x, y]`.
pub(crate) type Claim = (Entry, Option<[f64; 2]>);

/// The rows of a listing, whose `table` is given if it is one.
pub(crate) fn read_claims(data: &Data, table: Option<&Table>) -> Result<Vec<Claim>> {
    let mut rows = table.into_iter().flat_map(Table::rows);
    let claim = |entry| {
        let Some(row) = rows.next() else { return Ok((entry, None)) };
        Ok((entry, row.number("x")?.zip(row.number("y")?).map(<[f64; 2]>::from)))
    };
    read_listing(&data.path)?.into_iter().map(claim).collect()
}

/// For each colony (x, y, radius) of a file, the entry that labels it, if all its claims agree.
/// Also a sentence on the places that thus give no sample, if there are any.
pub(crate) fn settle_claims<'a>(
    colonies: &[[f64; 3]],
    claims: &'a [Claim],
) -> (Vec<Option<&'a Entry>>, Option<String>) {
    let mut entries = vec![Vec::new(); colonies.len()];
    for (entry, place) in claims {
        let Some([x, y]) = *place else {
            entries.iter_mut().for_each(|own| own.push((entry, false)));
            continue;
        };
        let apart = |&at: &usize| (colonies[at][0] - x).hypot(colonies[at][1] - y);
        let nearest = (0..colonies.len()).min_by(|a, b| apart(a).total_cmp(&apart(b)));
        if let Some(number) = nearest.filter(|at| apart(at) <= colonies[*at][2] + 2.0) {
            entries[number].push((entry, true));
        }
    }
    let mut missed = claims.iter().filter(|(_, place)| place.is_some()).count();
    let settle = |own: Vec<(&'a Entry, bool)>| {
        let (entry, _) = *own.first()?;
        own.iter().all(|(other, _)| other.label == entry.label).then(|| {
            missed -= usize::from(own.iter().any(|&(_, is_placed)| is_placed));
            entry
        })
    };
    let entries = entries.into_iter().map(settle).collect();
    (
        entries,
        (missed > 0).then(|| format!("{missed} listed place(s) hold no colony of their own.")),
    )
}

/// Lists with one item for each sample, and the inputs that gave none.
pub(crate) struct Gathered<T> {
    pub samples: Vec<T>,
    pub labels: Vec<String>,
    pub origins: Vec<Origin>,
    pub places: Vec<Place>,
    pub simulated: bool,
    pub failures: Vec<Failure>,
}

impl<T> Default for Gathered<T> {
    fn default() -> Self {
        let (samples, labels, origins, places, simulated, failures) = Default::default();
        Self { samples, labels, origins, places, simulated, failures }
    }
}

impl<T> Gathered<T> {
    /// Adds a sample. One that shares its `source_file` with others is never split from them.
    pub fn push(&mut self, sample: T, entry: &Entry, place: Place, source_file: Option<String>) {
        let (group, experiment) = (entry.group.clone(), entry.experiment.clone());
        self.samples.push(sample);
        self.labels.push(entry.label.clone());
        self.origins.push(Origin { group, experiment, source_file, position: None });
        self.places.push(place);
    }

    /// Applies the data's corrections, and chooses the groups. The `keys` are the columns of the
    /// first two cells of a place, and `shelve` makes the samples loadable.
    pub fn finish<S: Clone, L: Samples<S> + 'static>(
        mut self,
        data: &Data,
        keys: [&str; 2],
        shelve: impl FnOnce(Vec<T>) -> L,
        context: &Context,
    ) -> Result<Labelled<S>> {
        if let Some(table) = &data.corrections {
            let changed = self.correct(table, keys)?;
            context.progress.note(&format!("Corrected {}.", counted(changed, "label")));
        }
        let Self { samples, labels, origins, places, simulated, failures } = self;
        if samples.is_empty() {
            let reasons = failures.iter().take(3).map(|failure| format!("; {failure}")).collect();
            return Err(Error::NoSamples { data: data.path.clone(), reasons }.into());
        }
        let Groups { by: grouping, names } = Groups::choose(&origins);
        let dataset = Dataset::new(shelve(samples), &labels, &names)?;
        Ok(Labelled { dataset, grouping, places, simulated, failures })
    }

    /// Applies a table such as `mislabels.csv`, whose rows each name one sample or colony.
    fn correct(&mut self, path: &Path, keys: [&str; 2]) -> Result<usize> {
        let is_used = |&at: &usize| self.places.iter().any(|place| !place.cells[at].is_empty());
        let needed = Vec::from_iter((0..2).filter(is_used).map(|at| keys[at]));
        let table = Table::read(path, &[&["path"], &needed[..], &["correction"]].concat())?;
        let (mut files, mut by_place) = (HashMap::new(), HashMap::new());
        for (at, Place { input, cells }) in self.places.iter().enumerate() {
            let file = files.entry(input).or_insert_with(|| input.canonicalize().ok());
            by_place.entry((file.clone(), [&*cells[0], &*cells[1]])).or_insert(at);
        }
        let (labels, mut new) = (self.labels.iter().map(String::as_str), HashMap::new());
        for Correction { row, file, label } in corrections_in(&table, path, labels)? {
            let at = by_place.get(&(file, keys.map(|it| row.text(it).unwrap_or_default())));
            let at = *at.ok_or_else(|| row.error("the sample is not in the data set"))?;
            if let Some(old) = new.insert(at, label.clone()).filter(|old| *old != label) {
                return Err(row.error(format!("the sample was already corrected to {old}")).into());
            }
        }
        new.retain(|&at, label| self.labels[at] != *label);
        new.iter().for_each(|(&at, label)| self.labels[at].clone_from(label));

        fn keep<T>(items: &mut Vec<T>, labels: &[String]) {
            let mut labels = labels.iter();
            items.retain(|_| labels.next().is_some_and(|label| label != DISCARD));
        }
        keep(&mut self.samples, &self.labels);
        keep(&mut self.origins, &self.labels);
        keep(&mut self.places, &self.labels);
        self.labels.retain(|label| label != DISCARD);
        Ok(new.len())
    }
}
