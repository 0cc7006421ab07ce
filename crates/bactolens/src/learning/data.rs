//! Where labelled samples are, and how they are read and split.

use std::path::PathBuf;

use bactolens_core::Result;
use bactolens_io::{Columns, Entry, correct_listing, read_listing};
use serde::{Deserialize, Serialize};

use crate::hyperspectral::CubeOptions;
use crate::photos::{Finding, Shows};
use crate::run::counted;
use crate::{Context, Recipe};

/// Labelled samples on disk.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Data {
    /// A folder per class, a table with the columns `path` and `label`, or a table of features.
    #[serde(skip)]
    pub path: PathBuf,
    /// A table with the columns `path` and `correction`, such as `mislabels.csv` once filled in.
    pub corrections: Option<PathBuf>,
    /// For a segmenter: the masks of the images in `path`. It is `path` itself if that holds both,
    /// or lists them.
    pub masks: Option<PathBuf>,
    /// What a split keeps together.
    #[serde(skip_serializing_if = "is_default")]
    pub split: SplitBy,
    /// For photos: whether each is of one colony or of a plate.
    #[serde(skip_serializing_if = "is_default")]
    pub shows: Shows,
    /// For photos of plates.
    #[serde(skip_serializing_if = "is_default")]
    pub finding: Finding,
    /// How cubes and tables of features are read.
    #[serde(flatten)]
    pub reading: Reading,
}

impl Data {
    /// The samples that this folder or table lists, as they are.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// The entries of the listing, corrected to its own labels or to one of the `other_labels`.
    pub(crate) fn entries(&self, other_labels: &[&str], context: &Context) -> Result<Vec<Entry>> {
        let mut entries = read_listing(&self.path)?;
        if let Some(table) = &self.corrections {
            let changed = correct_listing(&mut entries, table, other_labels)?;
            context.progress.note(&format!("Corrected {}.", counted(changed, "label")));
        }
        Ok(entries)
    }

    /// Fails if masks were given for a recipe that has no use for them.
    pub(super) fn check(&self, recipe: &Recipe) -> Result<()> {
        if self.masks.is_some()
            && !matches!(
                recipe,
                Recipe::Masks(_) | Recipe::Cells(_) | Recipe::Clusters(_) | Recipe::Plates(_)
            )
        {
            let recipe = recipe.summary();
            return Err(format!("--masks is for segmenters, but the recipe is for {recipe}").into());
        }
        if self.shows != Shows::Either && !matches!(recipe, Recipe::Photos(_)) {
            let recipe = recipe.summary();
            return Err(format!(
                "--plate and --single are for photos, but the recipe is for {recipe}"
            )
            .into());
        }
        Ok(())
    }
}

/// What a split keeps together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SplitBy {
    /// The samples of one group, so that a score holds for a new experiment.
    #[default]
    Group,
    /// Nothing, as in most papers. Scores come out too high.
    Random,
}

/// How to read inputs where that is not plain. Each part bears only on its own kind of input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reading {
    /// For tables of spectra or other features.
    #[serde(skip_serializing_if = "is_default")]
    pub columns: Columns,
    /// For hyperspectral cubes.
    #[serde(skip_serializing_if = "is_default")]
    pub cubes: CubeOptions,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
