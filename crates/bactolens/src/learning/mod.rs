//! Training, scoring and using classifiers, written once for every kind of sample.

mod evaluate;
mod kind;
mod mislabels;
mod predict;
mod predictions;
mod seen;
mod train;

use std::path::{Path, PathBuf};

use bactolens_core::Result;
use bactolens_io::{Entry, correct_listing, read_listing};
use bactolens_store::SampleKind;
use serde::Serialize;

pub(crate) use self::evaluate::{EVALUATION, SCORES};
pub(crate) use self::kind::{Jobs, Kind, Labelled};
pub(crate) use self::predict::origin_warning;
pub(crate) use self::predictions::{PREDICTIONS, Place, Predictions};
pub(crate) use self::seen::{Seen, split_of_test};
pub(crate) use self::train::Target;
use crate::masks::{MASKS, open_model};
use crate::run::{Plan, Run, counted};
use crate::{Context, Outcome, Recipe};

/// Labelled samples on disk.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Data {
    /// A folder per class, or a table with the columns `path` and `label`.
    #[serde(skip)]
    pub path: PathBuf,
    /// A table with the columns `path` and `correction`, such as `mislabels.csv` once filled in.
    pub corrections: Option<PathBuf>,
    /// For a segmenter: the masks of the images in `path`. It is `path` itself if that holds both,
    /// or lists them.
    pub masks: Option<PathBuf>,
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
    fn check(&self, recipe: &Recipe) -> Result<()> {
        if self.masks.is_some() && !matches!(recipe, Recipe::Masks(_)) {
            let recipe = recipe.summary();
            return Err(format!("--masks is for segmenters, but the recipe is for {recipe}").into());
        }
        Ok(())
    }
}

/// Fits a recipe to most of the data, calibrates it on the other groups, and writes the model.
///
/// An interrupted training resumes when it is asked for again.
pub fn train(data: &Data, recipe: &Recipe, model: &Path, context: &Context) -> Result<Outcome> {
    data.check(recipe)?;
    recipe.jobs().train(data, model, context)
}

/// Names each sample in `inputs`, and writes `predictions.csv` and a report.
pub fn predict(
    model: &Path,
    inputs: &[impl AsRef<Path>],
    out: &Path,
    context: &Context,
) -> Result<Outcome> {
    let file = open_model(model)?;
    let inputs: Vec<&Path> = inputs.iter().map(AsRef::as_ref).collect();
    let plan = Plan {
        command: "predict",
        title: "Predictions",
        inputs: inputs.clone(),
        settings: WithModel { model, data: None },
        outputs: if file.sample() == SampleKind::Image {
            &[PREDICTIONS, MASKS]
        } else {
            &[PREDICTIONS]
        },
    };
    let mut run = Run::start(plan, out, context)?;
    Recipe::of_model(&file)?.jobs().predict(&file, &inputs, &mut run)?;
    run.finish()
}

/// Scores a model on a test set, and writes `scores.json`, `answers.csv` and a report.
pub fn evaluate(data: &Data, model: &Path, out: &Path, context: &Context) -> Result<Outcome> {
    let file = open_model(model)?;
    let plan = Plan {
        command: "evaluate",
        title: "Evaluation",
        inputs: vec![&data.path],
        settings: WithModel { model, data: Some(data) },
        outputs: EVALUATION,
    };
    let mut run = Run::start(plan, out, context)?;
    let recipe = Recipe::of_model(&file)?;
    data.check(&recipe)?;
    recipe.jobs().evaluate(&file, data, &mut run)?;
    run.finish()
}

/// Scores a recipe in at most `folds` folds of whole groups, and writes what [`evaluate`] does
/// and `mislabels.csv`.
pub fn cross_validate(
    data: &Data,
    recipe: &Recipe,
    folds: usize,
    out: &Path,
    context: &Context,
) -> Result<Outcome> {
    #[derive(Serialize)]
    struct Settings<'a> {
        folds: usize,
        #[serde(flatten)]
        data: &'a Data,
        recipe: &'a Recipe,
    }
    let plan = Plan {
        command: "evaluate",
        title: "Cross-validation",
        inputs: vec![&data.path],
        settings: Settings { folds, data, recipe },
        outputs: &[EVALUATION, &[mislabels::MISLABELS]].concat(),
    };
    let mut run = Run::start(plan, out, context)?;
    data.check(recipe)?;
    recipe.jobs().cross_validate(data, folds, &mut run)?;
    run.finish()
}

/// Writes a model's network as ONNX, with its preprocessing and class names in the metadata.
pub fn export(model: &Path, out: &Path, context: &Context) -> Result<()> {
    context.check_free(out)?;
    let file = open_model(model)?;
    Recipe::of_model(&file)?.jobs().export(&file, out)
}

#[derive(Serialize)]
struct WithModel<'a> {
    model: &'a Path,
    #[serde(flatten)]
    data: Option<&'a Data>,
}
