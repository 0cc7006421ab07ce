//! Reads tables as people and their spreadsheets save them.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::unguard;
use crate::error::{At, Cause, Error, Result, fail};

pub(super) const DELIMITERS: [u8; 4] = *b",;\t|";
/// What R, NumPy and spreadsheets write for a number that is not known.
const ABSENT: [&str; 4] = ["NA", "NaN", "N/A", "#N/A"];
/// How many rows may stand above the header.
pub(super) const TITLE_ROWS: usize = 100;

/// A table of UTF-8 text whose cells are separated by commas, semicolons, tabs or bars.
///
/// Columns are found by name, whatever their letter case and spacing. Cells are trimmed. Empty
/// rows, a title above the header and repeats of the header are passed over.
#[derive(Debug)]
pub struct Table {
    path: PathBuf,
    columns: Vec<String>,
    records: Vec<Record>,
    marks: Marks,
}

#[derive(Debug)]
pub(super) struct Record {
    pub(super) line: u64,
    pub(super) cells: Vec<String>,
    /// Whether a quote opens a cell and nothing closes it.
    runs_on: bool,
    delimiter: u8,
}

/// Which marks a table uses in numbers where they can only be decimal.
#[derive(Debug, Default)]
pub(super) struct Marks {
    comma: bool,
    point: bool,
}

/// One row of a [`Table`].
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    table: &'a Table,
    record: &'a Record,
}

/// A column's name in lower case, with underscores between its words.
pub(super) fn normalise(name: &str) -> String {
    let words = name.split(|letter: char| letter.is_whitespace() || "_-#\u{feff}".contains(letter));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_").to_lowercase()
}

/// The records that are not empty.
pub(super) fn records(text: &str, delimiter: u8) -> impl Iterator<Item = Record> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    let (mut start, mut line) = (0, 1);
    // Text in memory has neither I/O nor encoding errors.
    let all = std::iter::from_fn(move || {
        reader.read_record(&mut record).ok().filter(|&found| found)?;
        let end = reader.position().byte() as usize;
        let raw = &text.as_bytes()[start..end];
        let breaks = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte == b'\n').count() as u64;
        let blank = raw.iter().take_while(|&&byte| byte == b'\n').count() as u64;
        let quotes = raw.iter().filter(|&&byte| byte == b'"').count();
        let runs_on = quotes % 2 == 1 && record.iter().any(|cell| cell.contains('\n'));
        let cells = record.iter().map(clean).collect();
        let found = Record { line: line + blank, cells, runs_on, delimiter };
        (start, line) = (end, line + breaks(raw));
        Some(found)
    });
    all.filter(|record| record.cells.iter().any(|cell| !cell.is_empty()))
}

fn clean(cell: &str) -> String {
    let trimmed = cell.trim();
    // After a space, the csv crate takes quotes for part of the text.
    let quoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    unguard(quoted.filter(|_| cell.starts_with(' ')).unwrap_or(trimmed)).trim().to_owned()
}

impl Record {
    fn names(&self) -> Vec<String> {
        self.cells.iter().map(|cell| normalise(cell)).collect()
    }

    /// Checks that the record is whole, and fits under a header of this many cells.
    pub(super) fn check(&self, width: usize) -> Result<(), Cause> {
        let filled = self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1);
        if self.runs_on {
            Err(self.fault("a quote is opened and never closed".into()))
        } else if filled > width {
            Err(self.fault(format!(
                "the row has {filled} cells, but the header {width}; put quotes around a cell \
                 that holds {:?}",
                char::from(self.delimiter)
            )))
        } else {
            Ok(())
        }
    }

    pub(super) fn fault(&self, problem: String) -> Cause {
        Cause::Line { line: self.line, problem }
    }
}

/// Whether a mark may be one that groups thousands, as in `1,234` and `1.234`.
fn may_group(number: &str, mark: char) -> bool {
    number.trim_start_matches(['+', '-']).split_once(mark).is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && rest.len() == 3
            && rest.bytes().all(|byte| byte.is_ascii_digit())
    })
}

pub(crate) fn parse_number(text: &str) -> Option<f64> {
    text.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
}

impl Marks {
    pub(super) fn of(records: &[Record]) -> Self {
        let is_decimal = |mark: char| {
            let mut cells = records.iter().flat_map(|record| &record.cells);
            cells.any(|c| c.contains(mark) && !may_group(c, mark) && parse_number(c).is_some())
        };
        Self { comma: is_decimal(','), point: is_decimal('.') }
    }

    /// A cell's number, or what is wrong with it.
    pub(super) fn number(&self, text: &str) -> Result<f64, String> {
        if may_group(text, if self.comma && !self.point { '.' } else { ',' }) {
            return Err(format!(
                "{text} may be a fraction or thousands; write numbers without a thousands mark \
                 and with a decimal point"
            ));
        }
        parse_number(text).ok_or_else(|| format!("{text:?} is not a number"))
    }
}

/// A table's text, with every line ending in a line feed.
pub(super) fn read_text(path: &Path) -> Result<String, Cause> {
    let text = fs::read_to_string(path).map_err(|error| match error.kind() {
        ErrorKind::InvalidData => {
            Cause::Unsupported("a table that is not UTF-8 text; save it as CSV UTF-8".into())
        }
        _ => error.into(),
    });
    Ok(text?.replace("\r\n", "\n").replace('\r', "\n"))
}

impl Table {
    /// Reads a table. Its header is the first row that names all the `required` columns.
    pub fn read(path: impl AsRef<Path>, required: &[&str]) -> Result<Self> {
        let path = path.as_ref();
        read_text(path).and_then(|text| Self::parse(path, &text, required)).at(path)
    }

    fn parse(path: &Path, text: &str, required: &[&str]) -> Result<Self, Cause> {
        let (delimiter, header_line) = find_header(text, required)?;
        let mut rows = records(text, delimiter).skip_while(|record| record.line < header_line);
        let columns = rows.next().map(|header| header.names()).unwrap_or_default();
        let is_header = |record: &Record| {
            record.cells.iter().map(|cell| normalise(cell)).eq(columns.iter().cloned())
        };
        let records: Vec<_> = rows.filter(|record| !is_header(record)).collect();
        records.iter().try_for_each(|record| record.check(columns.len()))?;
        let marks = Marks::of(&records);
        Ok(Self { path: path.to_owned(), columns, records, marks })
    }

    /// The rows below the header.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        self.records.iter().map(|record| Row { table: self, record })
    }
}

/// The delimiter and the line of the header.
fn find_header(text: &str, required: &[&str]) -> Result<(u8, u64), Cause> {
    let wanted: Vec<_> = required.iter().map(|name| normalise(name)).collect();
    let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
        records(text, delimiter).take(TITLE_ROWS + 1).map(move |record| (delimiter, record))
    });
    let best = candidates.min_by_key(|(_, record)| {
        let names = record.names();
        let absent = wanted.iter().filter(|name| !names.contains(name)).count();
        (absent, record.line, std::cmp::Reverse(names.len()))
    });
    let Some((delimiter, header)) = best else { fail!(Missing, "the table is empty") };
    let names = header.names();
    if let Some(absent) = wanted.iter().find(|name| !names.contains(name)) {
        let shown: String = header.cells.join(", ").chars().take(200).collect();
        return Err(header.fault(format!(
            "there is no column {absent:?}: the header must name {}, but has {shown}",
            required.join(", ")
        )));
    }
    let mut seen = std::collections::HashSet::new();
    if let Some(name) = names.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
        return Err(header.fault(format!("the header has the column {name:?} twice")));
    }
    header.check(names.len())?;
    Ok((delimiter, header.line))
}

impl<'a> Row<'a> {
    /// The line of the file on which the row starts, counting from 1.
    pub fn line(self) -> u64 {
        self.record.line
    }

    /// An error that names the table and this row's line.
    pub fn error(self, problem: impl Into<String>) -> Error {
        self.record.fault(problem.into()).at(&self.table.path)
    }

    /// A cell's text, or `None` if it is empty or there is no such column.
    pub fn text(self, column: &str) -> Option<&'a str> {
        let column = normalise(column);
        let place = self.table.columns.iter().position(|name| *name == column)?;
        self.record.cells.get(place).map(String::as_str).filter(|cell| !cell.is_empty())
    }

    /// A cell's number, with a decimal point or comma, or `None` if it is empty, `NA` or `NaN`.
    ///
    /// `1,234` is refused unless other numbers show that the table has decimal commas and no
    /// decimal points; in such a table, `1.234` is.
    pub fn number(self, column: &str) -> Result<Option<f64>> {
        let is_absent = |text: &str| ABSENT.iter().any(|word| word.eq_ignore_ascii_case(text));
        let Some(text) = self.text(column).filter(|text| !is_absent(text)) else { return Ok(None) };
        let number = self.table.marks.number(text);
        number.map(Some).map_err(|problem| self.error(format!("{column} {problem}")))
    }

    /// A cell's whole number from 0 up, also if it is written as `3.0`.
    pub fn index(self, column: &str) -> Result<Option<usize>> {
        match self.number(column)? {
            Some(number) if number != f64::from(number as u32) => {
                Err(self.error(format!("{column} {number} is not a whole number from 0 up")))
            }
            number => Ok(number.map(|number| number as usize)),
        }
    }
}
