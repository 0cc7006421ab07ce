//! A user's changes to the labels of a data set.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::listing::{Entry, locate, spelling};
use crate::table::{Row, Table};

/// The correction that takes an input out of the data set.
pub const DISCARD: &str = "discard";

/// A row of a table of corrections that gives one.
pub struct Correction<'a> {
    /// For its other columns, and for errors that name its line.
    pub row: Row<'a>,
    /// The file that it names, in canonical form; `None` if there is none.
    pub file: Option<PathBuf>,
    /// The new label, spelt as the data spell it, or [`DISCARD`].
    pub label: String,
}

/// The corrections in a table with the columns `path` and `correction`, which was read from `path`.
///
/// A correction is [`DISCARD`] or one of the `labels`, in any letter case; a row with none is passed
/// over. Any other is an error, since a slip of the finger would otherwise become a class. Files
/// are found as in [`read_listing`](crate::read_listing).
pub fn corrections_in<'a, 'b>(
    table: &'a Table,
    path: &Path,
    labels: impl IntoIterator<Item = &'b str>,
) -> Result<Vec<Correction<'a>>> {
    let known = Vec::from_iter(BTreeSet::from_iter(labels.into_iter().chain([DISCARD])));
    let read = |(row, text): (Row<'a>, &str)| {
        let label =
            known.iter().find(|label| spelling(label) == spelling(text)).ok_or_else(|| {
                row.error(format!("the correction {text:?} is none of {}", known.join(", ")))
            })?;
        let file = locate(path.parent().unwrap_or(path), row.text("path").unwrap_or_default());
        Ok(Correction { row, file: file.map(|file| identity(&file)), label: label.to_string() })
    };
    table.rows().filter_map(|row| Some((row, row.text("correction")?))).map(read).collect()
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Applies the [corrections](corrections_in) in a table to a listing, and counts the entries changed.
///
/// They may give the entries' own labels or the `other_labels`. A row that fits no entry is an error.
///
/// The columns `position` and `trap` narrow a row. Where that makes it narrower than its entry, the
/// entry stays, and one is added for that part alone. A discarded trap stays too, labelled
/// [`DISCARD`], so that no wider entry takes it in again.
pub fn correct_listing(
    entries: &mut Vec<Entry>,
    table: impl AsRef<Path>,
    other_labels: &[&str],
) -> Result<usize> {
    let path = table.as_ref();
    let table = Table::read(path, &["path", "correction"])?;
    let labels = entries.iter().map(|entry| entry.label.as_str());
    let rows = corrections_in(&table, path, labels.chain(other_labels.iter().copied()))?;
    let mut by_file = HashMap::<PathBuf, Vec<&Entry>>::new();
    entries.iter().for_each(|entry| by_file.entry(identity(&entry.path)).or_default().push(entry));

    let mut corrections = BTreeMap::<Place, Entry>::new();
    for Correction { row, file: found, label } in rows {
        let (file, position, trap) =
            (row.text("path").unwrap_or_default(), row.index("position")?, row.index("trap")?);
        // A trap is known by its own file, though the listing may name a folder of movies.
        let reach = if position.is_some() { usize::MAX } else { 1 };
        let listed = found
            .iter()
            .flat_map(|found| found.ancestors().take(reach))
            .find_map(|it| by_file.get(it));
        let agree = |a: Option<usize>, b: Option<usize>| a.zip(b).is_none_or(|(a, b)| a == b);
        let fits = |entry: &&&Entry| agree(entry.position, position) && agree(entry.trap, trap);
        let fitting: Vec<&Entry> = listed.into_iter().flatten().filter(fits).copied().collect();
        if fitting.is_empty() {
            let part = trap.map_or_else(String::new, |trap| format!("trap {trap} of "));
            return Err(row.error(format!("{part}the file {file:?} is not in the data set")));
        }
        for entry in fitting {
            let (position, trap) = (entry.position.or(position), entry.trap.or(trap));
            let new = Entry { label: label.clone(), position, trap, ..entry.clone() };
            if let Some(old) = corrections.insert(place(&new), new).filter(|it| it.label != label) {
                return Err(row.error(format!("{file} was already corrected to {}", old.label)));
            }
        }
    }

    let (mut changed, mut whole) = (0, HashSet::new());
    for entry in entries.iter_mut() {
        if let Some(new) = corrections.get(&place(entry)) {
            changed += usize::from(new.label != entry.label);
            entry.label.clone_from(&new.label);
            whole.insert(place(entry));
        }
    }
    corrections.retain(|place, _| !whole.contains(place));
    entries.retain(|entry| entry.label != DISCARD || entry.trap.is_some());
    changed += corrections.len();
    entries.extend(corrections.into_values());
    Ok(changed)
}

/// An entry's path, position and trap.
type Place = (PathBuf, Option<usize>, Option<usize>);

fn place(entry: &Entry) -> Place {
    (entry.path.clone(), entry.position, entry.trap)
}
