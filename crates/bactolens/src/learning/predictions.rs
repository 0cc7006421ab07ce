//! The table of a model's answers.

use std::path::{Path, PathBuf};

use bactolens_core::Result;
use bactolens_io::TableWriter;
use bactolens_learn::Answer;
use bactolens_report::Table;
use serde::{Deserialize, Serialize};

/// The table that `predict` writes.
pub(crate) const PREDICTIONS: &str = "predictions.csv";

/// Where a sample is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Place {
    #[serde(serialize_with = "as_shown")]
    pub input: PathBuf,
    /// One for each of the kind's [`PLACE`](super::Kind::PLACE) columns.
    pub cells: Vec<String>,
}

/// A name need not be Unicode.
fn as_shown<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// A table of answers that is being written, and their tally.
pub(crate) struct Predictions {
    writer: TableWriter,
    classes: Vec<String>,
    /// Without the probability of each class, as the report shows it.
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    /// For each class, and last for `unknown`.
    counts: Vec<usize>,
}

impl Predictions {
    pub fn create(path: &Path, place: &[&str], classes: &[String]) -> Result<Self> {
        let header = [&["input"], place, &["label", "best_guess", "probability"]].concat();
        let header: Vec<String> = header.into_iter().map(str::to_owned).collect();
        let each = classes.iter().map(|class| format!("p_{class}"));
        Ok(Self {
            writer: TableWriter::create(path, &Vec::from_iter(header.iter().cloned().chain(each)))?,
            classes: classes.to_vec(),
            header,
            rows: Vec::new(),
            counts: vec![0; classes.len() + 1],
        })
    }

    /// Adds a row, and counts it.
    pub fn add(&mut self, place: &Place, answer: &Answer) -> Result<()> {
        self.counts[if answer.unknown { self.classes.len() } else { answer.best }] += 1;
        self.add_uncounted(place, answer)
    }

    /// Adds a row for a place that holds nothing to name.
    pub fn add_uncounted(&mut self, place: &Place, answer: &Answer) -> Result<()> {
        let share = |probability: f64| format!("{probability:.4}");
        let mut row = vec![place.input.display().to_string()];
        row.extend(place.cells.iter().cloned());
        row.extend([answer.label(&self.classes), &self.classes[answer.best]].map(str::to_owned));
        row.push(share(answer.probability()));
        self.rows.push(row.clone());
        row.extend(answer.probabilities.iter().copied().map(share));
        Ok(self.writer.extend([row])?)
    }

    /// Closes the file. Returns the count of each class and of `unknown`, and the rows.
    pub fn finish(self) -> Result<(Vec<usize>, Table)> {
        self.writer.finish()?;
        Ok((self.counts, Table::new(self.header, self.rows)))
    }
}
