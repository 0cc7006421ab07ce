//! A study's file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bactolens_core::Result;
use serde::Deserialize;
use toml::Table;

use super::bench::Metric;
use super::grid::{Axis, Cell, MOST_RUNS, TRIAL_KEYS, cells, merge};
use super::source::{DataKeys, Simulate};
use crate::Error;
use crate::error::At;

/// A grid of recipes and settings, read from TOML and checked. `docs/studies.md` has the format.
#[derive(Clone, Debug)]
pub struct Study {
    pub(super) path: PathBuf,
    /// The file's keys, with the quick ones in place if they were asked for.
    pub(super) keys: Table,
    pub(super) design: Design,
    /// The one that plots run along, and then the others.
    pub(super) axes: Vec<Axis>,
    pub(super) cells: Vec<Cell>,
}

/// The keys that hold for all runs.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Design {
    pub title: String,
    pub description: Option<String>,
    pub seeds: u64,
    pub metrics: Vec<Metric>,
    #[serde(default)]
    pub random_if_no_weights: bool,
    #[serde(default)]
    pub data: DataKeys,
    pub simulate: Option<Simulate>,
    across: Option<String>,
    axes: BTreeMap<String, Table>,
}

impl Study {
    /// Reads a study in its full setting.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_as(path.as_ref(), false)
    }

    /// Reads a study with the keys under `[quick]` in place of the others.
    pub fn read_quick(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_as(path.as_ref(), true)
    }

    /// The same study on these data, in place of those that its file names or simulates.
    pub fn with_data(mut self, path: impl Into<PathBuf>) -> Self {
        (self.design.data.path, self.design.simulate) = (Some(path.into()), None);
        self.keys.remove("simulate");
        self
    }

    fn read_as(path: &Path, quick: bool) -> Result<Self> {
        let text = std::fs::read_to_string(path).at(path)?;
        Ok(Self::parse(path, &text, quick).map_err(|cause| Error::at(path, cause))?)
    }

    fn parse(path: &Path, text: &str, quick: bool) -> Result<Self> {
        let mut keys: Table = text.parse()?;
        match keys.remove("quick") {
            Some(changes) if quick => merge(&mut keys, changes.try_into()?),
            None if quick => return Err("the study has no [quick] table".into()),
            _ => {}
        }
        let (shared, design): (Table, Table) =
            keys.clone().into_iter().partition(|(key, _)| TRIAL_KEYS.contains(&&**key));
        let mut design: Design = design.try_into()?;
        design.data.rebase(path.parent().unwrap_or(path));

        let mut axes = design.axes.iter().map(Axis::new).collect::<Result<Vec<_>>>()?;
        let across = match &design.across {
            Some(name) => axes.iter().position(|axis| axis.name == *name),
            None => (axes.len() == 1).then_some(0),
        };
        axes[..=across.ok_or("`across` must name the axis that the plots run along")?]
            .rotate_right(1);
        let runs = axes.iter().fold(design.seeds, |n, it| n.saturating_mul(it.levels.len() as u64));
        if !(1..=MOST_RUNS).contains(&runs) {
            return Err(format!("the study has {runs} runs; expected 1 to {MOST_RUNS}").into());
        }
        let cells = cells(&shared, &axes)?;
        let is_of_validation =
            |it: &Metric| matches!(it, Metric::ValidationAccuracy | Metric::ValidationLoss);
        if design.metrics.iter().any(is_of_validation)
            && cells.iter().any(|it| it.trial.validation_share.is_none())
        {
            return Err("the metrics of validation need a `validation_share`".into());
        }
        Ok(Self { path: path.to_owned(), keys, design, axes, cells })
    }

    /// The data on disk, unless they are simulated.
    pub(super) fn data_path(&self) -> Option<&Path> {
        self.design.data.path.as_deref()
    }

    /// The cells, with those that share a trained model next to each other.
    pub(super) fn in_order(&self) -> impl Iterator<Item = &Cell> {
        let mut cells: Vec<&Cell> = self.cells.iter().collect();
        let first_alike =
            |cell: &&Cell| self.cells.iter().position(|other| other.trial.trains_as(&cell.trial));
        cells.sort_by_cached_key(first_alike);
        cells.into_iter()
    }
}
