//! Training, scoring and using classifiers, written once for every kind of sample.

mod data;
mod evaluate;
mod gathered;
mod kind;
mod mislabels;
mod mistakes;
mod predict;
mod predictions;
mod seen;
mod train;

use std::path::Path;

use bactolens_core::Result;
use bactolens_store::SampleKind;
use serde::Serialize;

pub use self::data::{Data, Reading, SplitBy};
pub(crate) use self::evaluate::{EVALUATION, SCORES};
pub(crate) use self::gathered::{Claim, Gathered, read_claims, settle_claims};
pub(crate) use self::kind::{Jobs, Kind, Labelled};
pub(crate) use self::predict::{origin_warning, tabulate};
pub(crate) use self::predictions::{PREDICTIONS, Place, Predictions};
pub(crate) use self::seen::{Seen, digests, split_of_test};
pub(crate) use self::train::Target;
use crate::masks::{MASKS, open_model};
use crate::run::{Plan, Run};
use crate::{Context, Outcome, Recipe};

/// Fits a recipe, calibrates it on groups that are held out, and writes the model.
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
    predict_with(model, inputs, &Reading::default(), out, context)
}

/// Like [`predict`], for cubes and tables that are not read as they are.
pub fn predict_with(
    model: &Path,
    inputs: &[impl AsRef<Path>],
    reading: &Reading,
    out: &Path,
    context: &Context,
) -> Result<Outcome> {
    let file = open_model(model)?;
    let inputs: Vec<&Path> = inputs.iter().map(AsRef::as_ref).collect();
    let plan = Plan {
        command: "predict",
        title: "Predictions",
        inputs: inputs.clone(),
        settings: WithModel { model, rest: reading },
        outputs: if file.sample() == SampleKind::Image {
            &[PREDICTIONS, MASKS]
        } else {
            &[PREDICTIONS]
        },
    };
    let mut run = Run::start(plan, out, context)?;
    Recipe::of_model(&file)?.jobs().predict(&file, &inputs, reading, &mut run)?;
    run.finish()
}

/// Scores a model on a test set, and writes `scores.json`, `answers.csv` and a report.
pub fn evaluate(data: &Data, model: &Path, out: &Path, context: &Context) -> Result<Outcome> {
    let file = open_model(model)?;
    let plan = Plan {
        command: "evaluate",
        title: "Evaluation",
        inputs: vec![&data.path],
        settings: WithModel { model, rest: data },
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
struct WithModel<'a, T> {
    model: &'a Path,
    #[serde(flatten)]
    rest: &'a T,
}
