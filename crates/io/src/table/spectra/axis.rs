//! Which columns hold the spectrum, and where each lies on its axis.

use std::collections::HashMap;
use std::sync::LazyLock;

use bactolens_core::Bands;
use regex::Regex;

use super::grid::Grid;
use super::roles::{find_column, is_identifier};
use crate::error::{Cause, fail};
use crate::table::parse_number;
use crate::table::read::normalise;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[-+]?\d+([.,]\d+)?[eE][-+]?\d+$|^-\d+([.,]\d+)?|\d+([.,]\d+)?").expect("is valid")
});
static UNIT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)cm\^?-1|1/cm").expect("is valid"));

/// Whether a normalised heading is that of a column of wavelengths or the like.
pub(super) fn is_axis_name(name: &str) -> bool {
    let words: Vec<&str> = name.split(|letter: char| !letter.is_alphabetic()).collect();
    let is_one = ["wave", "raman", "shift", "lambda"].iter().any(|start| name.starts_with(start))
        || ["nm", "wl", "wn", "λ", "cm"].contains(&words[0]);
    is_one && position(name).is_none_or(|place| place == 1.0)
}

/// The last number in a heading, as in `430.5`, `430.5 nm`, `X430.5` and `Band_1_W_430.5`.
pub(super) fn position(heading: &str) -> Option<f64> {
    parse_number(NUMBER.find_iter(&UNIT.replace_all(heading, "")).last()?.as_str())
}

/// The columns that hold the values, in the order of the bands, and those bands.
pub(super) fn features(
    grid: &Grid,
    chosen: Option<&str>,
    taken: &[usize],
) -> Result<(Vec<usize>, Bands), Cause> {
    let mut columns = match chosen {
        Some(list) => select(grid, list)?,
        None => Vec::from_iter(0..grid.header.len()),
    };
    columns.retain(|column| !taken.contains(column));
    let axis =
        on_axis(grid, &columns).filter(|axis| chosen.is_none() || axis.len() == columns.len());
    if let Some(mut axis) = axis {
        if let Some(&column) = columns.iter().find(|&&column| is_lost_band(grid, &axis, column)) {
            fail!(
                Damaged,
                "{} {} holds numbers among the bands, but {:?} is no position on their axis; mend \
                 it, or name the bands with --features",
                if grid.turned { "row" } else { "column" },
                column + 1,
                grid.header[column]
            );
        }
        axis.sort_by(|a, b| a.0.total_cmp(&b.0));
        if let Some(pair) = axis.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            fail!(Ambiguous, "two bands lie at {}; each must have its own position", pair[0].0);
        }
        let (places, columns) = axis.into_iter().unzip();
        return Ok((columns, Bands::At(places)));
    }

    let names: Vec<String> = grid.header.iter().map(|name| normalise(name)).collect();
    if chosen.is_none() {
        // In the tables that Bactolens writes, x and y say where an object is and not what.
        let is_own = names.iter().any(|name| name == "input" || name == "image");
        let is_place = |name: &str| is_own && ["x", "y"].contains(&name);
        columns.retain(|&at| {
            is_numeric(grid, at) && !is_identifier(&names[at]) && !is_place(&names[at])
        });
    }
    if columns.is_empty() {
        fail!(
            Missing,
            "no column holds numbers to take as features; name them with --features, or for a \
             list of files, head its columns path and label"
        );
    }
    let names: Vec<String> = columns.iter().map(|&column| names[column].clone()).collect();
    let mut seen = std::collections::HashSet::new();
    if let Some(name) = names.iter().find(|name| !seen.insert(*name)) {
        fail!(Ambiguous, "the header has the column {name:?} twice");
    }
    Ok((columns, Bands::Named(names)))
}

/// Whether most of a column's filled cells are numbers. One mistyped cell must not hide it.
pub(super) fn is_numeric(grid: &Grid, column: usize) -> bool {
    let cells = grid.column(column).filter(|cell| !cell.is_empty());
    2 * cells.clone().filter_map(parse_number).count() > cells.count()
}

/// Whether a column that is not on the axis looks like a band whose heading was mistyped.
fn is_lost_band(grid: &Grid, axis: &[(f64, usize)], column: usize) -> bool {
    let (first, last, heading) = (axis[0].1, axis[axis.len() - 1].1, &grid.header[column]);
    let is_near = (first..=last + 2).contains(&(column + 1));
    if !is_near || axis.binary_search_by_key(&column, |band| band.1).is_ok() {
        return false;
    }
    let is_broken = heading.contains(|letter: char| letter.is_numeric() || letter == '#')
        || ["", "n/a", "na", "nan", "inf", "infinity"].contains(&&*heading.to_lowercase());
    // Whole numbers at either end may as well be a class or a count of the rows.
    let has_fractions = || grid.column(column).filter_map(parse_number).any(|v| v.fract() != 0.0);
    let is_inside = (first..last).contains(&column);
    is_numeric(grid, column)
        && if is_broken { is_inside || has_fractions() } else { is_inside && has_fractions() }
}

/// The largest family of headings that differ only in their numbers, if those are an axis.
fn on_axis(grid: &Grid, columns: &[usize]) -> Option<Vec<(f64, usize)>> {
    let mut families = HashMap::<_, Vec<_>>::new();
    for &column in columns {
        let heading = &grid.header[column];
        if let Some(place) = position(heading) {
            families.entry(NUMBER.replace_all(heading, "")).or_default().push((place, column));
        }
    }
    let (form, family) =
        families.into_iter().max_by_key(|(_, family)| (family.len(), family[0].1))?;
    // `f1, f2, …` number features; they do not say that neighbours are alike.
    let counts = family.iter().zip(0..).all(|(&(place, _), n)| place == family[0].0 + f64::from(n));
    let is_bare = ["", "nm"].contains(&form.trim());
    let is_axis = family.len() >= if is_bare { 2 } else { 8 };
    (is_axis && (is_bare || !counts || family[0].0 > 1.0)).then_some(family)
}

/// The columns of a list such as `area, Band_*, 430..780`.
fn select(grid: &Grid, list: &str) -> Result<Vec<usize>, Cause> {
    let all = 0..grid.header.len();
    let mut columns = Vec::new();
    for item in list.split(',').map(str::trim) {
        let found: Vec<usize> = if let Some((first, last)) = item.split_once("..") {
            if let (Some(low), Some(high)) = (parse_number(first), parse_number(last)) {
                let axis = on_axis(grid, &Vec::from_iter(all.clone())).unwrap_or_default();
                let within = axis.into_iter().filter(|(place, _)| (low..=high).contains(place));
                within.map(|(_, column)| column).collect()
            } else {
                (find_column(grid, first)?..=find_column(grid, last)?).collect()
            }
        } else if let Some((start, end)) = item.to_lowercase().split_once('*') {
            let names = all.clone().map(|column| (column, grid.header[column].to_lowercase()));
            let fitting = names.filter(|(_, name)| name.starts_with(start) && name.ends_with(end));
            fitting.map(|(column, _)| column).collect()
        } else {
            vec![find_column(grid, item)?]
        };
        if found.is_empty() {
            fail!(Missing, "no column fits the features {item:?}");
        }
        columns.extend(found);
    }
    columns.sort_unstable();
    columns.dedup();
    Ok(columns)
}
