//! The labelled files of a data set.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::error::{Cause, Result};
use crate::folder::find_images;
use crate::table::{Row, Table};

/// One labelled input.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    /// A file or folder that exists.
    pub path: PathBuf,
    /// The class, spelt the same in all its entries.
    pub label: String,
    /// The group that a split must keep together.
    pub group: Option<String>,
    /// The experiment that the input comes from.
    pub experiment: Option<String>,
    /// The stage position, counting from 0.
    pub position: Option<usize>,
    /// The trap within the position, counting from 0.
    pub trap: Option<usize>,
    /// How fit for training the input is; higher is better.
    pub quality: Option<f64>,
}

/// Lists a data set, which has at least one entry, without opening its images.
///
/// `path` is a folder laid out as `class/file` or `class/experiment/file`, or a [`Table`] with the
/// columns `path` and `label`, and optionally `group`, `experiment`, `position`, `trap` and
/// `quality`. Failing those two, it takes `image`, `file` or `filename`, and `class`, `species` or
/// `strain`.
///
/// A table's paths are relative to its folder, else to the working directory. Labels,
/// groups or experiments that differ only in letter case or spacing take the commonest spelling.
pub fn read_listing(path: impl AsRef<Path>) -> Result<Vec<Entry>> {
    let path = path.as_ref();
    let mut entries = if path.is_dir() { from_folders(path)? } else { from_table(path)? };
    unify(entries.iter_mut().map(|entry| &mut entry.label));
    unify(entries.iter_mut().filter_map(|entry| entry.group.as_mut()));
    unify(entries.iter_mut().filter_map(|entry| entry.experiment.as_mut()));
    Ok(entries)
}

/// A name without its letter case and spacing, and with one way of writing each letter.
pub(crate) fn spelling(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").nfkc().collect::<String>().to_lowercase()
}

/// Gives the names of one [`spelling`] their commonest form, or the first of those.
pub(crate) fn unify<'a>(names: impl Iterator<Item = &'a mut String>) {
    let mut groups: HashMap<String, Vec<&mut String>> = HashMap::new();
    names.for_each(|name| groups.entry(spelling(name)).or_default().push(name));
    for names in groups.into_values() {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        names.iter().for_each(|name| *counts.entry(name.trim()).or_default() += 1);
        let forms = names.iter().rev().map(|name| name.trim());
        let usual = forms.max_by_key(|form| counts[form]).unwrap_or_default().to_owned();
        names.into_iter().for_each(|name| name.clone_from(&usual));
    }
}

fn from_folders(root: &Path) -> Result<Vec<Entry>> {
    let mut found = find_images(root)?;
    if let Some(error) = found.failures.pop() {
        return Err(error);
    }
    let mut entries = Vec::new();
    for image in &found.images {
        let parts: Vec<_> = image.strip_prefix(root).unwrap_or(image).iter().take(3).collect();
        let [class, between @ .., _] = &parts[..] else {
            // A picture beside the class folders, such as an overview, has no class.
            continue;
        };
        entries.push(Entry {
            // Deeper files are the frames of a movie, which their folder stands for.
            path: root.join(PathBuf::from_iter(&parts)),
            label: class.to_string_lossy().into_owned(),
            experiment: between.first().map(|name| name.to_string_lossy().into_owned()),
            ..Entry::default()
        });
    }
    let mut seen = std::collections::HashSet::new();
    entries.retain(|entry| seen.insert(entry.path.clone()));
    if entries.is_empty() {
        let text = "the images are in no class's folder; give a folder per class, or a table \
                    with the columns path and label";
        return Err(Cause::Missing(text.into()).at(root));
    }
    Ok(entries)
}

/// The headings of a listing's paths and of its labels: the first of each that it has.
fn headings(path: &Path) -> [&'static str; 2] {
    [["path", "image", "file", "filename"], ["label", "class", "species", "strain"]].map(|names| {
        names.into_iter().find(|name| Table::read(path, &[name]).is_ok()).unwrap_or(names[0])
    })
}

/// A listing's table, with a row for each entry of [`read_listing`]. It must have the `further` columns.
pub fn listing_table(path: impl AsRef<Path>, further: &[&str]) -> Result<Table> {
    Table::read(&path, &[&headings(path.as_ref())[..], further].concat())
}

/// Whether a table has the columns of a listing, and names a file that exists.
pub fn lists_files(path: impl AsRef<Path>) -> bool {
    let (path, headings) = (path.as_ref(), headings(path.as_ref()));
    let exists = |row: Row| file_in(&row, headings[0], path).is_ok_and(|file| file.is_file());
    Table::read(path, &headings).is_ok_and(|table| table.rows().any(exists))
}

fn from_table(path: &Path) -> Result<Vec<Entry>> {
    let [paths, labels] = headings(path);
    let table = Table::read(path, &[paths, labels])?;
    if table.rows().len() == 0 {
        return Err(Cause::Missing("the table has no row below its header".into()).at(path));
    }
    let entry = |row: Row| {
        let cell = |column| row.text(column).map(str::to_owned);
        Ok(Entry {
            label: needed(&row, labels)?.to_owned(),
            path: file_in(&row, paths, path)?,
            group: cell("group"),
            experiment: cell("experiment"),
            position: row.index("position")?,
            trap: row.index("trap")?,
            quality: row.number("quality")?,
        })
    };
    table.rows().map(entry).collect()
}

fn needed<'a>(row: &'a Row, column: &str) -> Result<&'a str> {
    row.text(column).ok_or_else(|| row.error(format!("the {column} is empty")))
}

/// The file that a row of `table` names in a column.
pub(crate) fn file_in(row: &Row, column: &str, table: &Path) -> Result<PathBuf> {
    let file = needed(row, column)?;
    locate(table.parent().unwrap_or(table), file).ok_or_else(|| {
        row.error(format!(
            "the file {file} does not exist, in the table's folder or the working directory"
        ))
    })
}

pub(crate) fn locate(folder: &Path, file: &str) -> Option<PathBuf> {
    let portable = file.replace('\\', "/");
    let places = [folder.join(file), folder.join(&portable), file.into(), portable.into()];
    places.into_iter().find(|place| place.exists())
}
