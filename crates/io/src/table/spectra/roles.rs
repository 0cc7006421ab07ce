//! Which columns hold the label and the group of each spectrum.

use std::collections::HashSet;

use regex::Regex;

use super::Columns;
use super::axis::is_numeric;
use super::grid::Grid;
use crate::error::{Cause, fail};
use crate::listing::unify;
use crate::table::parse_number;
use crate::table::read::normalise;

/// Words in the heading of a column of labels.
pub(super) const LABELS: [&str; 8] =
    ["label", "class", "species", "strain", "category", "target", "organism", "taxon"];
/// Headings of columns whose samples belong together, the widest first.
const GROUPS: [&str; 11] = [
    "group",
    "experiment",
    "batch",
    "replicate",
    "plate",
    "cube",
    "source_file",
    "source_filename",
    "filename",
    "file",
    "input",
];
/// Headings of columns that name or number the samples.
const NAMES: [&str; 14] = [
    "name",
    "sample",
    "id",
    "",
    "unnamed:_0",
    "index",
    "no",
    "no.",
    "nr",
    "row",
    "colony",
    "position",
    "trap",
    "frame",
];

/// Whether a normalised heading is that of a column which says nothing of what a sample is like.
pub(super) fn is_identifier(name: &str) -> bool {
    NAMES.contains(&name) || GROUPS.contains(&name) || name.ends_with("_id") || is_label(name)
}

fn is_label(name: &str) -> bool {
    name.split('_').any(|word| {
        LABELS.contains(&word.strip_suffix('s').unwrap_or(word)) || LABELS.contains(&word)
    })
}

pub(super) fn headed(grid: &Grid, name: &str) -> Option<usize> {
    grid.header.iter().position(|heading| normalise(heading) == name)
}

/// A column by its heading, or else by its number from 1.
pub(super) fn find_column(grid: &Grid, name: &str) -> Result<usize, Cause> {
    let numbered = || name.trim().parse::<usize>().ok()?.checked_sub(1);
    match headed(grid, &normalise(name)).or_else(numbered) {
        Some(column) if column < grid.header.len() => Ok(column),
        _ => {
            let named =
                (0..grid.header.len()).filter(|&at| parse_number(&grid.header[at]).is_none());
            fail!(Missing, "there is no column {name:?}; the table has {}", titles(grid, named))
        }
    }
}

fn titles(grid: &Grid, columns: impl IntoIterator<Item = usize>) -> String {
    let mut titles: Vec<String> = columns.into_iter().take(21).map(|at| grid.title(at)).collect();
    titles.iter_mut().skip(20).for_each(|last| *last = "…".to_owned());
    titles.join(", ")
}

fn distinct(grid: &Grid, column: usize) -> usize {
    grid.column(column).collect::<HashSet<_>>().len()
}

/// The column that tells the spectra apart, if there is one.
pub(super) fn name_column(grid: &Grid) -> Option<usize> {
    let names = grid.header.iter().map(|name| normalise(name)).enumerate();
    let mut named =
        names.filter(|(_, name)| NAMES[..4].contains(&&**name) || name.ends_with("_id"));
    named.find(|&(at, _)| distinct(grid, at) == grid.rows.len()).map(|(column, _)| column)
}

/// The label and the group of each spectrum of a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labelling {
    /// The classes. Those that differ only in letter case or spacing take the first spelling.
    pub labels: Vec<String>,
    /// The groups that a split must keep together, if the table has any.
    pub groups: Option<Vec<String>>,
    /// A sentence that tells the user where both were taken from.
    pub source: String,
}

/// `others` are the columns that hold no features.
pub(super) fn labelling(
    grid: &Grid,
    columns: &Columns,
    others: &[usize],
) -> Result<Labelling, Cause> {
    let pattern = columns.pattern.as_deref().map(compile).transpose()?;
    let part = |name| pattern.as_ref().filter(|p| p.capture_names().flatten().any(|n| n == name));
    let texts = || others.iter().copied().filter(|&at| !is_numeric(grid, at));
    let fitting = |pattern: &Regex| {
        // The last of equals would win, so the columns are reversed.
        let fits = |&at: &usize| grid.column(at).filter(|cell| pattern.is_match(cell)).count();
        let best = texts().rev().max_by_key(fits);
        best.ok_or_else(|| Cause::Missing("the table has no column of text for the pattern".into()))
    };
    let label = match (&columns.label, part("label")) {
        (Some(name), _) => find_column(grid, name)?,
        (None, Some(pattern)) => fitting(pattern)?,
        (None, None) => label_column(grid, others)?,
    };
    let group = match (&columns.group, part("group")) {
        (Some(name), _) => Some(find_column(grid, name)?),
        (None, Some(_)) if part("label").is_some() => Some(label),
        (None, Some(pattern)) => Some(fitting(pattern)?),
        (None, None) => GROUPS.iter().filter_map(|name| headed(grid, name)).find(|&column| {
            column != label && (2..grid.rows.len()).contains(&distinct(grid, column))
        }),
    };
    // A column that the user names for the groups is taken whole, if the pattern is the label's.
    let group_pattern =
        part("group").filter(|_| part("label").is_none() || columns.group.is_none());
    let title = |column| match grid.turned && column == 0 {
        true => "the columns' names".to_owned(),
        false => format!("{} {}", if grid.turned { "row" } else { "column" }, grid.title(column)),
    };
    let groups =
        group.map_or("there are no groups".to_owned(), |at| format!("groups from {}", title(at)));
    Ok(Labelling {
        labels: cells(grid, label, "label", part("label"))?,
        groups: group.map(|column| cells(grid, column, "group", group_pattern)).transpose()?,
        source: format!("Labels are from {}, and {groups}.", title(label)),
    })
}

fn compile(pattern: &str) -> Result<Regex, Cause> {
    let regex = match Regex::new(pattern) {
        Ok(regex) => regex,
        Err(error) => fail!(Unsupported, "the pattern is no regular expression: {error}"),
    };
    if !regex.capture_names().flatten().any(|name| name == "label" || name == "group") {
        fail!(Missing, "the pattern {pattern:?} has neither (?<label>…) nor (?<group>…)");
    }
    Ok(regex)
}

fn label_column(grid: &Grid, others: &[usize]) -> Result<usize, Cause> {
    if let Some(column) = headed(grid, "label") {
        return Ok(column);
    }
    let name = |column: usize| normalise(&grid.header[column]);
    let mut found: Vec<usize> = others.iter().copied().filter(|&at| is_label(&name(at))).collect();
    if found.is_empty() {
        let repeats = |at| (2..=grid.rows.len() / 2).contains(&distinct(grid, at));
        let could_be =
            |&at: &usize| !is_numeric(grid, at) && !GROUPS.contains(&&*name(at)) && repeats(at);
        found.extend(others.iter().copied().filter(could_be));
    }
    match found[..] {
        [column] => Ok(column),
        [] => fail!(
            Missing,
            "no column is plainly the label; name one with --label, or take it from the spectra's \
             names with --pattern, as in '(?<label>[a-z]+)_(?<group>\\d+)'"
        ),
        _ => fail!(
            Ambiguous,
            "the label may be any of {}; name one with --label",
            titles(grid, found)
        ),
    }
}

/// A column's cells, or the `part` of each that the pattern names so.
fn cells(
    grid: &Grid,
    column: usize,
    part: &str,
    pattern: Option<&Regex>,
) -> Result<Vec<String>, Cause> {
    let cell = |(row, cell): (usize, &str)| {
        let found = pattern.map_or(Some(cell), |p| Some(p.captures(cell)?.name(part)?.as_str()));
        match found.map(str::trim) {
            None => Err(grid.fault(row, column, &format!("{cell:?} does not fit the pattern"))),
            Some("" | "NA" | "N/A" | "#N/A" | "NaN" | "nan") => {
                Err(grid.fault(row, column, &format!("the {part} is missing")))
            }
            Some(text) => Ok(text.to_owned()),
        }
    };
    let mut cells: Vec<String> =
        grid.column(column).enumerate().map(cell).collect::<Result<_, _>>()?;
    unify(cells.iter_mut());
    Ok(cells)
}
