//! Tables of text and numbers.

use crate::Block;
use crate::html::{Text, each};

/// A table with a row of headings. Columns of numbers are aligned to the right.
#[derive(Clone, Debug)]
pub struct Table {
    headings: Vec<String>,
    rows: Vec<Vec<String>>,
    file: Option<String>,
}

impl Table {
    /// The number of rows that are shown of a table that is [also in a file](Self::also_in).
    pub const SHOWN: usize = 100;

    /// A table with one cell per heading in each row.
    pub fn new(
        headings: impl IntoIterator<Item = impl ToString>,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl ToString>>,
    ) -> Self {
        fn strings(cells: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
            cells.into_iter().map(|cell| cell.to_string()).collect()
        }
        Self {
            headings: strings(headings),
            rows: rows.into_iter().map(strings).collect(),
            file: None,
        }
    }

    /// Names the file that holds the whole table, so that the page can cut a long one short.
    pub fn also_in(self, file: &str) -> Self {
        Self { file: Some(file.to_owned()), ..self }
    }
}

/// Whether a cell is blank or opens with a number, as `0.93 (0.90–0.96)` and `12%` do.
fn is_numeric(cell: &str) -> bool {
    let first = cell.split([' ', '%']).next().unwrap_or_default();
    matches!(first, "" | "–") || first.parse::<f64>().is_ok()
}

impl From<Table> for Block {
    fn from(Table { headings, mut rows, file }: Table) -> Self {
        let total = rows.len();
        let footnote = each(file.filter(|_| total > Table::SHOWN), |file| {
            rows.truncate(Table::SHOWN);
            let (shown, file) = (Table::SHOWN, Text(&file));
            format!(r#"<p class="aside">The first {shown} of {total} rows. All are in {file}.</p>"#)
        });
        let class = |column| {
            let numeric =
                rows.iter().filter_map(|row| row.get(column)).all(|c: &String| is_numeric(c));
            if numeric { r#" class="number""# } else { "" }
        };
        let classes: Vec<&str> = (0..headings.len()).map(class).collect();
        let row = |tag: &str, cells: &[String]| {
            let cell =
                |(cell, class): (&String, _)| format!("<{tag}{class}>{}</{tag}>", Text(cell));
            format!("<tr>{}</tr>", each(cells.iter().zip(&classes), cell))
        };
        let (head, body) = (row("th", &headings), each(&rows, |cells| row("td", cells)));
        Self(format!(
            r#"<div class="table"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>{footnote}"#
        ))
    }
}
