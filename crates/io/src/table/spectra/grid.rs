//! The cells of a table of spectra, turned so that each row is one spectrum.

use std::path::Path;

use super::axis::{is_axis_name, position};
use super::roles::is_identifier;
use crate::error::{At, Cause, Result, fail};
use crate::table::parse_number;
use crate::table::read::{DELIMITERS, Marks, Record, TITLE_ROWS, normalise, read_text, records};

/// A header and the rows below it, all of one length.
#[derive(Debug)]
pub(super) struct Grid {
    pub(super) header: Vec<String>,
    pub(super) rows: Vec<Vec<String>>,
    pub(super) marks: Marks,
    /// The line of the file for each row, or for each column if the spectra were in columns.
    lines: Vec<u64>,
    pub(super) turned: bool,
}

fn filled(record: &Record) -> usize {
    record.cells.iter().filter(|cell| !cell.is_empty()).count()
}

impl Grid {
    /// Spectra are taken to be in columns unless the header has one of the `named` columns.
    pub(super) fn read(path: &Path, named: &[&str]) -> Result<Self> {
        read_text(path).and_then(|text| Self::parse(&text, named)).at(path)
    }

    /// Of cells that were not read from text. Its rows count as lines.
    pub(super) fn of(header: Vec<String>, rows: Vec<Vec<String>>) -> Self {
        let lines = (1..=rows.len() as u64).collect();
        Self { header, rows, marks: Marks::default(), lines, turned: false }
    }

    fn parse(text: &str, named: &[&str]) -> Result<Self, Cause> {
        let mut records = split(text);
        let mut widths: Vec<usize> = records.iter().map(filled).collect();
        widths.sort_unstable();
        let usual = widths.get(widths.len() * 3 / 4).copied().unwrap_or(0);
        let is_short = |record: &Record| 2 * filled(record) < usual.max(3) && usual > 1;
        let titles = records.iter().take_while(|record| is_short(record)).count();
        let mut records = records.drain(titles..);
        let Some(mut header) = records.next() else { fail!(Missing, "the table is empty") };
        let mut records: Vec<Record> = records.filter(|row| row.cells != header.cells).collect();
        let is_remark = |row: &Record| row.cells[0].starts_with('#') && is_short(row);
        records.retain(|row| !is_remark(row));
        if records.is_empty() {
            fail!(Missing, "the table has no row below its header");
        }
        // R writes no heading above the names of the rows.
        let is_longer = |row: &Record| filled(row) == header.cells.len() + 1;
        if records.iter().all(is_longer) {
            header.cells.insert(0, String::new());
        }
        let width = header.cells.len();
        header.check(width)?;
        records.iter().try_for_each(|record| record.check(width))?;
        if header.cells.iter().any(|cell| cell.contains(['.', ',']) && parse_number(cell).is_some())
        {
            check_is_header(&header)?;
        }

        let marks = Marks::of(&records);
        let lines = records.iter().map(|record| record.line).collect();
        let mut rows: Vec<_> = records.into_iter().map(|record| record.cells).collect();
        rows.iter_mut().for_each(|cells| cells.resize(width, String::new()));
        let grid = Self { header: header.cells, rows, marks, lines, turned: false };
        Ok(match grid.axis_column(named) {
            Some(axis) => grid.turn(axis, header.line),
            None => grid,
        })
    }

    /// The column of wavelengths, in a table whose other columns are spectra.
    fn axis_column(&self, named: &[&str]) -> Option<usize> {
        let names: Vec<String> = self.header.iter().map(|name| normalise(name)).collect();
        if named.iter().any(|name| names[1..].contains(&normalise(name))) {
            return None;
        }
        let is_axis = |&column: &usize| {
            // Rows of labels or groups may stand among them.
            let places: Vec<f64> = self.column(column).filter_map(position).collect();
            let is_ordered = places.is_sorted() || places.iter().rev().is_sorted();
            let are_numbers = self.column(column).filter_map(parse_number).count() == places.len();
            if is_axis_name(&names[column]) {
                return 2 * places.len() >= self.rows.len() && (column == 0 || is_ordered);
            }
            // Unnamed, it must not be a count of rows, nor stand beside headings that are an axis.
            let counts =
                places.iter().all(|place| place.fract() == 0.0) && places.first() < Some(&100.0);
            let headings = self.header.iter().filter_map(|name| parse_number(name));
            let is_wide = headings.filter(|&place| place >= 100.0).count() * 2 > names.len();
            let is_long = places.len() >= 8 && places.len() + 4 >= self.rows.len();
            let is_id = is_identifier(&names[column]) && !names[column].is_empty();
            is_long && is_ordered && are_numbers && !counts && !is_wide && !is_id
        };
        (0..names.len()).filter(|&at| is_axis_name(&names[at])).chain([0]).find(is_axis)
    }

    fn turn(mut self, axis: usize, header_line: u64) -> Self {
        // Remarks and a count of the rows are no spectra. An emptied column is a missing one.
        let is_spectrum = |&at: &usize| {
            let is_count = at < axis && is_identifier(&normalise(&self.header[at]));
            let is_text = self.column(at).all(|cell| parse_number(cell).is_none());
            let is_emptied = !self.header[at].is_empty() && self.column(at).all(str::is_empty);
            at != axis && !is_count && (!is_text || is_emptied)
        };
        let spectra: Vec<usize> = (0..self.header.len()).filter(is_spectrum).collect();
        self.header[axis] = "name".to_owned();
        self.rows.insert(0, std::mem::take(&mut self.header));
        self.lines.insert(0, header_line);
        let mut column = |at: usize| -> Vec<String> {
            self.rows.iter_mut().map(|cells| std::mem::take(&mut cells[at])).collect()
        };
        let header = column(axis);
        let rows = spectra.into_iter().map(column).collect();
        Self { header, rows, turned: true, ..self }
    }

    pub(super) fn column(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.rows.iter().map(move |cells| cells[column].as_str())
    }

    /// A column's heading, or its number from 1 if it has none.
    pub(super) fn title(&self, column: usize) -> String {
        match self.header[column].as_str() {
            "" => (column + 1).to_string(),
            name => name.to_owned(),
        }
    }

    /// The error for one cell, which `problem` describes.
    pub(super) fn fault(&self, row: usize, column: usize, problem: &str) -> Cause {
        let (line, title) = match self.turned {
            true => (self.lines[column], self.rows[row][0].clone()),
            false => (self.lines[row], self.title(column)),
        };
        Cause::Line { line, problem: format!("in column {title}, {problem}") }
    }
}

/// The records under the delimiter that makes the most numbers of the first of them.
fn split(text: &str) -> Vec<Record> {
    let numbers = |delimiter: u8| {
        let cells = records(text, delimiter).take(2 * TITLE_ROWS).flat_map(|record| record.cells);
        cells.filter(|cell| parse_number(cell).is_some()).count()
    };
    let counts = DELIMITERS.map(|delimiter| (numbers(delimiter), delimiter));
    // Commas cut `1,5;2,5;3,5` too, but leave numbers only at its ends. They lose a tie.
    match counts.into_iter().max_by_key(|&(count, _)| count) {
        Some((1.., delimiter)) => records(text, delimiter).collect(),
        _ => {
            let mut spaced: Vec<Record> = records(text, b' ').collect();
            spaced.iter_mut().for_each(|record| record.cells.retain(|cell| !cell.is_empty()));
            spaced
        }
    }
}

/// Fractions in a header are places on an axis, which run one way; otherwise it is a spectrum.
fn check_is_header(header: &Record) -> Result<(), Cause> {
    let places: Vec<f64> = header.cells.iter().filter_map(|cell| parse_number(cell)).collect();
    let falls = places.windows(2).filter(|pair| pair[0] > pair[1]).count();
    // Detectors that overlap, or a sorting of the headings as text, turn back a few times.
    let turns = falls.min(places.len() - 1 - falls);
    let is_small = places.iter().all(|place| place.abs() < 100.0);
    if turns > 2 || (turns > 0 && is_small) {
        return Err(header.fault(
            "the first row holds values, not headings; add a header that gives each band's \
             wavelength, or each spectrum's name"
                .into(),
        ));
    }
    Ok(())
}
