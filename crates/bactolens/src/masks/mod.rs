//! Training, scoring and using segmenters.

mod dataset;
mod evaluate;
mod figures;
mod labels;
mod predict;
mod traps;
mod view;

use std::path::Path;

use bactolens_core::{Learner, Result};
use bactolens_models::cells::CellSegmenter;
use bactolens_models::masks::{MaskLearner, MaskRecipe, MaskSegmenter, Subject};
use bactolens_store::{ModelFile, SampleKind, Stored};

pub(crate) use self::dataset::{Masked, Pair, fingerprint_of, subject_of};
pub(crate) use self::evaluate::{OVERLAPS, Scored};
pub(crate) use self::figures::SHOWN;
pub(crate) use self::labels::write_labels;
pub(crate) use self::predict::PREDICTED;
pub use self::traps::masked_traps;
pub(crate) use self::traps::{check_contrast, measure_traps};
pub(crate) use self::view::mask_info;
use crate::learning::{Jobs, Target};
use crate::run::Run;
use crate::{Context, Data, Error, Outcome, Recipe};

/// The name that stands for the bundled segmenter of traps in phase contrast.
pub const PHASE: &str = "phase";
/// The folder of a run's masks.
pub(crate) const MASKS: &str = "masks";

/// Opens a model file, or the bundled segmenter that `model` names if no file has that name.
pub(crate) fn open_model(model: &Path) -> Result<ModelFile> {
    if model == Path::new(PHASE) && !model.is_file() {
        return Ok(MaskSegmenter::phase_file());
    }
    if model == Path::new(crate::cells::BUNDLED) && !model.is_file() {
        return Ok(CellSegmenter::bundled_file());
    }
    Ok(ModelFile::open(model)?)
}

/// The segmenter that `model` names, on the device that was asked for.
pub(crate) fn open_segmenter(model: &Path, context: &Context) -> Result<MaskSegmenter> {
    let file = open_model(model)?;
    if file.sample() != SampleKind::Image {
        let problem =
            format!("it is no segmenter; expected `{PHASE}` or a model of `train --masks`");
        return Err(Error::at(model, problem).into());
    }
    let recipe = Recipe::of_model(&file)?;
    if !matches!(recipe, Recipe::Masks(_)) {
        let expected = "a model of `train --masks --recipe masks-small`";
        let problem = format!("it is for {}; expected {expected}", recipe.summary());
        return Err(Error::at(model, problem).into());
    }
    load(&file, context)
}

fn load(file: &ModelFile, context: &Context) -> Result<MaskSegmenter> {
    Ok(MaskSegmenter::load(file)?.to_device(&context.device.open()?))
}

/// What one sample is called.
fn noun(subject: Subject) -> &'static str {
    if subject == Subject::Images { "image" } else { "trap image" }
}

impl Jobs for MaskRecipe {
    fn summary(&self) -> String {
        let networks: Vec<_> = self.networks.iter().map(|member| member.network.name()).collect();
        let of = match self.subject {
            Subject::Images => "images",
            Subject::PhaseTraps => "traps in phase contrast",
            Subject::FluorescentTraps => "fluorescent traps",
        };
        format!("masks of {of}: {}", networks.join(" AND "))
    }

    fn read(&self, keys: toml::Table) -> Result<Recipe> {
        let recipe: Self = crate::recipe::from_table(keys)?;
        recipe.check()?;
        Ok(Recipe::Masks(recipe))
    }

    fn with_seed(&self, seed: u64) -> Recipe {
        let mut recipe = self.clone();
        recipe.training.seed = seed;
        Recipe::Masks(recipe)
    }

    fn train(&self, data: &Data, model: &Path, context: &Context) -> Result<Outcome> {
        let target = Target::claim(model, data, &Recipe::Masks(self.clone()), context)?;
        let learner = MaskLearner::new(self.clone(), &context.device.open()?)?;
        let masked = Masked::read(data, self, context)?;
        let learner = learner.with_checkpoints(target.checkpoints());
        let segmenter = learner.fit(&masked.dataset, context.progress)?;
        masked.write_model(&segmenter, dataset::fingerprint, noun(self.subject), self, target)
    }

    fn cross_validate(&self, data: &Data, folds: usize, run: &mut Run) -> Result<()> {
        evaluate::cross_validate(self, data, folds, run)
    }

    fn evaluate(&self, model: &ModelFile, data: &Data, run: &mut Run) -> Result<()> {
        evaluate::evaluate(model, data, run)
    }

    fn predict(
        &self,
        model: &ModelFile,
        inputs: &[&Path],
        _: &crate::Reading,
        run: &mut Run,
    ) -> Result<()> {
        predict::predict(&load(model, run.context)?, inputs, run)
    }

    fn export(&self, model: &ModelFile, out: &Path) -> Result<()> {
        Ok(MaskSegmenter::load(model)?.export_onnx(out)?)
    }
}
