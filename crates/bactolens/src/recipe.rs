//! Recipes of every kind, by name or as TOML.

use std::path::Path;

use bactolens_core::Result;
use bactolens_models::cells::CellRecipe;
use bactolens_models::clips::ClipRecipe;
use bactolens_models::clusters::ClusterRecipe;
use bactolens_models::masks::{MaskRecipe, MaskSegmenter, Subject};
use bactolens_models::photos::PhotoRecipe;
use bactolens_models::plates::PlateRecipe;
use bactolens_models::spectra::SpectrumRecipe;
use bactolens_store::{ModelFile, SampleKind, Stored};
use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use crate::cells::numbers_objects;
use crate::error::At;
use crate::hyperspectral::holds_spectra;
use crate::learning::Jobs;
use crate::photos::{Shows, holds_photos};
use crate::plates::shows_dishes;
use crate::{Data, Error};

/// All that decides a model: preprocessing, augmentation, model and training.
///
/// In TOML, the key `kind` names the variant. A file may instead start from a built-in recipe with
/// `base = "NAME"`, and give only the keys that differ.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a run has one recipe")]
pub enum Recipe {
    /// For the movies of mother-machine traps.
    Traps(ClipRecipe),
    /// For a segmenter.
    Masks(MaskRecipe),
    /// For a segmenter that outlines each cell.
    Cells(CellRecipe),
    /// For a classifier of clusters by their number of cells.
    Clusters(ClusterRecipe),
    /// For a finder of the colonies on plates.
    Plates(PlateRecipe),
    /// For the signatures of colonies, and tables of spectra or other features.
    Spectra(SpectrumRecipe),
    /// For photos of colonies, one to a photo or on whole plates.
    Photos(PhotoRecipe),
}

impl Recipe {
    /// The names of the built-in recipes. The first of each kind is its default.
    pub fn names() -> impl Iterator<Item = &'static str> {
        let names = ClipRecipe::names().chain(MaskRecipe::names()).chain(SpectrumRecipe::names());
        names
            .chain(PhotoRecipe::names())
            .chain([CellRecipe::NAME, PlateRecipe::NAME])
            .chain(ClusterRecipe::names())
    }

    /// The built-in recipe of this name.
    pub fn builtin(name: &str) -> Result<Self, Error> {
        let traps = ClipRecipe::builtin(name).map(Self::Traps);
        let known = traps.or_else(|| MaskRecipe::builtin(name).map(Self::Masks));
        let known = known.or_else(|| SpectrumRecipe::builtin(name).map(Self::Spectra));
        let known = known.or_else(|| PhotoRecipe::builtin(name).map(Self::Photos));
        let known = known
            .or_else(|| (name == CellRecipe::NAME).then(|| Self::Cells(CellRecipe::default())));
        let known = known.or_else(|| ClusterRecipe::builtin(name).map(Self::Clusters));
        let known = known
            .or_else(|| (name == PlateRecipe::NAME).then(|| Self::Plates(PlateRecipe::default())));
        known.ok_or_else(|| Error::UnknownRecipe(name.to_owned()))
    }

    /// The default recipe for the kind of samples that `data` holds.
    pub fn default_for(data: &Data) -> Result<Self> {
        if data.masks.is_some() {
            return Ok(match crate::masks::subject_of(data)? {
                Subject::Images if shows_dishes(data)? => Self::Plates(PlateRecipe::default()),
                Subject::Images if numbers_objects(data)? => Self::Cells(CellRecipe::default()),
                subject => Self::Masks(MaskRecipe::small(subject)),
            });
        }
        if data.shows != Shows::Either {
            return Ok(Self::Photos(PhotoRecipe::default()));
        }
        if holds_spectra(data)? {
            return Ok(Self::Spectra(SpectrumRecipe::default()));
        }
        if holds_photos(&data.path)? {
            return Ok(Self::Photos(PhotoRecipe::default()));
        }
        Ok(Self::Traps(ClipRecipe::default()))
    }

    /// The recipe that a model was trained by.
    pub fn of_model(model: &ModelFile) -> Result<Self> {
        match model.sample() {
            SampleKind::TrapMovie => Ok(Self::Traps(model.get()?)),
            SampleKind::Image if model.get::<PlateRecipe>().is_ok() => {
                Ok(Self::Plates(model.get()?))
            }
            SampleKind::Image if model.get::<CellRecipe>().is_ok() => Ok(Self::Cells(model.get()?)),
            SampleKind::Image => Ok(Self::Masks(MaskSegmenter::load(model)?.recipe().clone())),
            SampleKind::Spectrum => Ok(Self::Spectra(model.get()?)),
            SampleKind::Photo if model.get::<ClusterRecipe>().is_ok() => {
                Ok(Self::Clusters(model.get()?))
            }
            SampleKind::Photo => Ok(Self::Photos(model.get()?)),
            other => Err(format!("the model takes {other:?}, which no recipe does").into()),
        }
    }

    pub(crate) fn jobs(&self) -> &dyn Jobs {
        match self {
            Self::Traps(recipe) => recipe,
            Self::Masks(recipe) => recipe,
            Self::Cells(recipe) => recipe,
            Self::Clusters(recipe) => recipe,
            Self::Plates(recipe) => recipe,
            Self::Spectra(recipe) => recipe,
            Self::Photos(recipe) => recipe,
        }
    }

    /// A few words on what the recipe takes and what it trains.
    pub fn summary(&self) -> String {
        self.jobs().summary()
    }

    /// The built-in recipe of this name, or else the recipe in the file at this path.
    pub fn find(name_or_path: impl AsRef<Path>) -> Result<Self> {
        let path = name_or_path.as_ref();
        match Self::builtin(&path.to_string_lossy()) {
            Err(_) if path.is_file() => {
                let text = std::fs::read_to_string(path).at(path)?;
                Ok(Self::from_toml(&text).map_err(|cause| Error::at(path, cause))?)
            }
            builtin => Ok(builtin?),
        }
    }

    /// Reads and checks a recipe. A key that is left out has its value in the `base`, or else in
    /// the kind's default. An unknown key is an error.
    pub fn from_toml(text: &str) -> Result<Self> {
        Self::from_keys(text.parse()?)
    }

    pub(crate) fn from_keys(mut changes: Table) -> Result<Self> {
        let base = match (changes.remove("base"), changes.get("kind")) {
            (Some(name), _) => Self::builtin(name.as_str().ok_or("base must be a recipe's name")?)?,
            (None, kind) => Self::default_of(kind)
                .ok_or("expected `base = \"NAME\"`, or the `kind` of a built-in recipe")?,
        };
        base.with(changes)
    }

    fn default_of(kind: Option<&Value>) -> Option<Self> {
        Self::names().flat_map(Self::builtin).find(|builtin| builtin.table().get("kind") == kind)
    }

    /// This recipe with some keys changed, and checked.
    pub fn with(&self, mut changes: Table) -> Result<Self> {
        let (own, mut keys) = (&self.table()["kind"], self.keys());
        if let Some(kind) = changes.remove("kind").filter(|kind| kind != own) {
            return Err(format!("kind is {kind}, but that of the base is {own}").into());
        }
        overlay(&mut keys, changes);
        self.jobs().read(keys)
    }

    /// This recipe with another seed for all that is random in it.
    pub fn with_seed(&self, seed: u64) -> Self {
        self.jobs().with_seed(seed)
    }

    /// Every key and its value.
    ///
    /// # Panics
    /// If a path in the recipe is not Unicode.
    pub fn to_toml(&self) -> String {
        let mut marked = self.table();
        if let Some(default) = Self::default_of(marked.get("kind")) {
            mark_absent(&mut marked, &default.table());
        }
        // A table sorts its keys, and the recipe's own order reads better.
        if marked == self.table() { self.present_keys() } else { marked.to_string() }
    }

    fn present_keys(&self) -> String {
        toml::to_string(self).expect("a recipe holds only numbers, names and tables")
    }

    /// The keys of the variant's own recipe.
    pub(crate) fn keys(&self) -> Table {
        self.table().into_iter().filter(|(key, _)| key != "kind").collect()
    }

    fn table(&self) -> Table {
        self.present_keys().parse().expect("it was written as TOML")
    }
}

/// Reads the keys of one kind of recipe.
pub(crate) fn from_table<T: DeserializeOwned>(keys: Table) -> Result<T> {
    keys.try_into().map_err(|error: toml::de::Error| {
        let is_unknown = error.message().starts_with("unknown");
        let hint = if is_unknown { ". It is a slip, or needs a newer release" } else { "" };
        format!("{}{hint}", error.to_string().trim_end().replace('\n', " ")).into()
    })
}

/// Writes `changes` over `table`, key by key. The text `none` takes away an optional value.
fn overlay(table: &mut Table, changes: Table) {
    for (key, change) in changes {
        match (table.get_mut(&key), change) {
            (Some(Value::Table(held)), Value::Table(changes)) if !other_variant(held, &changes) => {
                overlay(held, changes);
            }
            (_, change) if change.as_str() == Some("none") => drop(table.remove(&key)),
            (_, change) => drop(table.insert(key, change)),
        }
    }
}

/// Says `none` for each value that `table` lacks, which reading would take from the `default`.
fn mark_absent(table: &mut Table, default: &Table) {
    for (key, usual) in default {
        if let (Value::Table(own), Value::Table(usual)) =
            (table.entry(key).or_insert("none".into()), usual)
            && !other_variant(usual, own)
        {
            mark_absent(own, usual);
        }
    }
}

/// An enum is a table with one key, or with a `kind`. Another of either chooses another variant,
/// and replaces it.
fn other_variant(held: &Table, changes: &Table) -> bool {
    let other_kind = changes.get("kind").is_some_and(|kind| held.get("kind") != Some(kind));
    other_kind || (held.len() == 1 && changes.len() == 1 && held.keys().ne(changes.keys()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_builtin_recipe_survives_being_printed_and_read() -> Result<()> {
        for name in Recipe::names() {
            let recipe = Recipe::find(name)?;
            assert_eq!(Recipe::from_toml(&recipe.to_toml())?, recipe, "{name}");
        }
        Ok(())
    }

    #[test]
    fn a_file_changes_only_the_keys_that_it_gives() -> Result<()> {
        let text = "base = 'hallstrom-resnet18'\nweights = 'none'\ntraining.epochs = 3";
        let mut expected = ClipRecipe::builtin("hallstrom-resnet18").ok_or("no such recipe")?;
        (expected.weights, expected.training.epochs) = (None, 3);
        assert_eq!(Recipe::from_toml(text)?, Recipe::Traps(expected));
        Ok(())
    }

    #[test]
    fn another_kind_of_model_takes_no_keys_of_the_last() -> Result<()> {
        let recipe =
            Recipe::from_toml("base = 'photos-dinov2'\nmethod.features.model.kind = 'forest'")?;
        assert!(recipe.summary().contains("forest of 100 trees"));
        Ok(())
    }

    #[test]
    fn slips_are_named() {
        let slips = [
            ("kind = 'traps'\ntraining.epoch = 3", "`epoch`"),
            ("kind = 'traps'\ntraining.epochs = 'many'", "training.epochs"),
            ("kind = 'traps'\ntraining.optimiser.sgd.momentum = 1.5", "momentum is 1.5"),
            ("kind = 'traps'\nclips.tile.cols = 0", "clips.tile.cols is 0"),
            ("kind = 'traps'\nnetwork = 'resnet18'", "takes single images"),
            ("kind = 'traps'\nnetwork = 'unet'", "network is unet"),
            ("base = 'hallstrom'", "hallstrom-r2plus1d"),
            ("training.epochs = 3", "base"),
        ];
        for (text, named) in slips {
            let error = Recipe::from_toml(text).unwrap_err().to_string();
            assert!(error.contains(named), "{error}");
        }
    }
}
