//! A user's changes to the labels of a data set.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::listing::{Entry, locate, spelling};
use crate::table::Table;

/// The correction that takes an input out of the data set.
pub const DISCARD: &str = "discard";

/// Applies a [`Table`] with the columns `path` and `correction`, and counts the entries changed.
///
/// A correction is [`DISCARD`], one of the entries' labels or one of the `other_labels`, in any
/// letter case; a row with none is passed over. Paths are found as in
/// [`read_listing`](crate::read_listing). A row that fits no entry is an error, as is a label that
/// is not known, since a slip of the finger would otherwise become a class.
pub fn correct_listing(
    entries: &mut Vec<Entry>,
    table: impl AsRef<Path>,
    other_labels: &[&str],
) -> Result<usize> {
    let path = table.as_ref();
    let table = Table::read(path, &["path", "correction"])?;
    let labels = entries.iter().map(|entry| entry.label.as_str());
    let mut known: Vec<&str> =
        labels.chain(other_labels.iter().copied()).chain([DISCARD]).collect();
    known.sort_unstable();
    known.dedup();
    let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let files: Vec<PathBuf> = entries.iter().map(|entry| identity(&entry.path)).collect();
    let mut corrections: HashMap<&PathBuf, Option<String>> =
        files.iter().map(|file| (file, None)).collect();

    for row in table.rows() {
        let Some(text) = row.text("correction") else { continue };
        let label =
            known.iter().find(|label| spelling(label) == spelling(text)).ok_or_else(|| {
                row.error(format!("the correction {text:?} is none of {}", known.join(", ")))
            })?;
        let file = row.text("path").unwrap_or_default();
        let found = locate(path.parent().unwrap_or(path), file);
        let correction = found
            .and_then(|found| corrections.get_mut(&identity(&found)))
            .ok_or_else(|| row.error(format!("the file {file:?} is not in the data set")))?;
        if let Some(earlier) = correction.replace(label.to_string()).filter(|it| it != label) {
            return Err(row.error(format!("{file} was already corrected to {earlier}")));
        }
    }

    let mut changed = 0;
    for (entry, file) in entries.iter_mut().zip(&files) {
        if let Some(label) = corrections[file].as_ref().filter(|&label| *label != entry.label) {
            entry.label.clone_from(label);
            changed += 1;
        }
    }
    entries.retain(|entry| entry.label != DISCARD);
    Ok(changed)
}
