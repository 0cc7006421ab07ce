//! Writes CSV in which text stays text.

use std::fs::File;
use std::io;
use std::path::Path;

use serde::Serialize;

use super::guard;
use crate::error::{At, Cause, Result};
use crate::write::PendingFile;

impl From<csv::Error> for Cause {
    fn from(error: csv::Error) -> Self {
        io::Error::from(error).into()
    }
}

/// Writes a CSV file in batches of rows. The file appears on [`finish`](Self::finish).
///
/// Text that a spreadsheet would take for a formula gets a leading apostrophe, which
/// [`Table`](super::Table) removes again.
#[derive(Debug)]
pub struct TableWriter {
    // Declared first, so that it is closed before the file is removed.
    writer: csv::Writer<File>,
    file: PendingFile,
}

impl TableWriter {
    /// Starts a table with these column names.
    pub fn create(path: impl AsRef<Path>, header: &[impl AsRef<str>]) -> Result<Self> {
        let file = PendingFile::create(path)?;
        let mut table = Self { writer: csv::Writer::from_writer(file.open()?), file };
        table.extend([header.iter().map(AsRef::as_ref).collect::<Vec<_>>()])?;
        Ok(table)
    }

    /// Appends structs, tuples or lists that have one field per column, in the header's order.
    /// `None` gives an empty cell.
    pub fn extend(&mut self, rows: impl IntoIterator<Item: Serialize>) -> Result<()> {
        self.append(rows).at(self.file.destination())
    }

    fn append(&mut self, rows: impl IntoIterator<Item: Serialize>) -> Result<(), Cause> {
        // The csv crate shows a row's cells as text only by writing them.
        let mut plain = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
        rows.into_iter().try_for_each(|row| plain.serialize(row))?;
        plain.flush()?;
        let mut cells =
            csv::ReaderBuilder::new().has_headers(false).from_reader(&**plain.get_ref());
        let mut record = csv::StringRecord::new();
        while cells.read_record(&mut record)? {
            record.iter().try_for_each(|cell| self.writer.write_field(&*guard(cell)))?;
            self.writer.write_record(None::<&[u8]>)?;
        }
        Ok(())
    }

    /// Moves the file into place.
    pub fn finish(mut self) -> Result<()> {
        self.writer.flush().at(self.file.destination())?;
        drop(self.writer);
        self.file.finish()
    }
}

/// Writes a whole table with a [`TableWriter`].
pub fn write_table(
    path: impl AsRef<Path>,
    header: &[impl AsRef<str>],
    rows: impl IntoIterator<Item: Serialize>,
) -> Result<()> {
    let mut table = TableWriter::create(path, header)?;
    table.extend(rows)?;
    table.finish()
}
