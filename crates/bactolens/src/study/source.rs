//! The data of a study.

use std::path::{Path, PathBuf};

use bactolens_core::Result;
use bactolens_io::Columns;
use serde::Deserialize;

use super::Study;
use crate::hyperspectral::CubeOptions;
use crate::mother_machine::{LabelSettings, label_traps};
use crate::run::Run;
use crate::{Context, Data, Error, Reading, SplitBy, hyperspectral, mother_machine, photos};

/// The table `data` of a study's file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct DataKeys {
    pub path: Option<PathBuf>,
    corrections: Option<PathBuf>,
    masks: Option<PathBuf>,
    split: SplitBy,
    columns: Columns,
    cubes: CubeOptions,
}

impl DataKeys {
    /// Takes each path from the study's folder.
    pub fn rebase(&mut self, folder: &Path) {
        let Self { path, corrections, masks, cubes, .. } = self;
        for path in
            [path, corrections, masks, &mut cubes.white, &mut cubes.dark].into_iter().flatten()
        {
            *path = folder.join(&path);
        }
    }

    fn at(&self, path: PathBuf) -> Data {
        let Self { corrections, masks, split, columns, cubes, .. } = self.clone();
        Data { corrections, masks, split, reading: Reading { columns, cubes }, ..Data::new(path) }
    }
}

/// Simulated data, for a study that is given none.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Simulate {
    Chip(mother_machine::Simulation),
    Cube(hyperspectral::Simulation),
    Cells(crate::cells::Simulation),
    Colonies(photos::Simulation),
}

impl Study {
    /// The study's own data, or simulated ones in the folder `scratch`.
    pub(super) fn data(&self, scratch: &Path, run: &mut Run) -> Result<Data> {
        // Jobs share a study's runs, and each needs all of its data.
        let context = &Context { only: None, merge: &[], ..*run.context };
        let (keys, raw) = (&self.design.data, scratch.join("raw"));
        let (table, outcome) = match (&self.design.simulate, self.data_path()) {
            (None, Some(path)) => return Ok(keys.at(path.to_owned())),
            // Through the stains as in the paper, which also gives each trap its quality.
            (Some(Simulate::Chip(simulation)), None) => {
                drop(simulation.write(&raw, context)?);
                let settings = LabelSettings::default();
                let labelled = label_traps(&[raw.join("images")], &settings, scratch, context)?;
                std::fs::remove_dir_all(&raw)?;
                (scratch.join("labels.csv"), labelled)
            }
            (Some(Simulate::Cube(simulation)), None) => {
                (raw.join("truth.csv"), simulation.write(&raw, context)?)
            }
            (Some(Simulate::Colonies(simulation)), None) => {
                (raw.join("truth.csv"), simulation.write(&raw, context)?)
            }
            (Some(Simulate::Cells(simulation)), None) => {
                drop(simulation.write(&raw, context)?);
                return Ok(Data { masks: Some(raw.clone()), ..keys.at(raw) });
            }
            _ => {
                let cause = "expected either `data.path` or a table under `simulate`";
                return Err(Error::at(&self.path, cause).into());
            }
        };
        outcome.failures.into_iter().for_each(|failure| run.fail(failure));
        Ok(keys.at(table))
    }
}
