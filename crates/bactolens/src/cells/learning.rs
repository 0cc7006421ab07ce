//! `train`, `evaluate`, `predict` and `export` for segmenters of cells.

use std::collections::BTreeSet;
use std::path::Path;

use bactolens_core::{Learner, Mask, Result};
use bactolens_io::{open_each, write_table};
use bactolens_learn::Overlap;
use bactolens_models::cells::{CellLearner, CellRecipe, CellSegmenter, LabelledImage};
use bactolens_morphology::patches;
use bactolens_report::{Block, Colour, Width};
use bactolens_segment::Matches;
use bactolens_store::{ModelFile, Stored};

use super::figures::outlined;
use super::finder::Finder;
use super::frames::analyse;
use super::view::View;
use crate::learning::{Jobs, PREDICTIONS, Target, split_of_test};
use crate::masks::{MASKS, Masked, PREDICTED, Pair, Scored, fingerprint_of};
use crate::run::{Run, counted, unique_stems};
use crate::{Context, Data, Outcome, Reading, Recipe};

/// The intersection over union above which a found cell is a true one.
const SAME: f64 = 0.5;

/// Whether one of the data's first masks has three or more numbers besides 0.
pub(crate) fn numbers_objects(data: &Data) -> Result<bool> {
    for pair in Pair::first(data, 8)? {
        let values: BTreeSet<u64> =
            pair.mask_values(0)?.into_iter().filter(|&it| it != 0).collect();
        if values.len() >= 3 {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Each frame of the data with its labels, in the channel that `finder` takes.
fn read(data: &Data, finder: &Finder, context: &Context) -> Result<Masked<LabelledImage>> {
    let frames = |pair: Pair| {
        let view = View::choose(&*pair.images, finder)?;
        let labelled = |frame| -> Result<_> {
            let (image, labels) = (view.frame(frame)?.0, pair.labels(frame)?);
            Ok(LabelledImage { name: pair.frame_name(frame), image, labels, repeats: 1 })
        };
        Ok(vec![(0..pair.images.info().shape.frames).map(labelled).collect::<Result<_>>()?])
    };
    Masked::gather(data, context, frames, |images| images)
}

/// What chooses a recipe's channel before it is trained.
fn untrained(recipe: &CellRecipe) -> Finder {
    let mut finder = Finder::from(CellSegmenter::bundled());
    finder.channel = recipe.channel;
    finder
}

fn fingerprint(sample: &LabelledImage) -> Vec<f32> {
    fingerprint_of(&sample.image)
}

fn score(finder: &Finder, sample: &LabelledImage, is_shown: bool) -> Result<Scored> {
    let LabelledImage { name, image, labels: truth, .. } = sample;
    let found = finder.find(image.view(), None).map_err(|cause| format!("{name}: {cause}"))?.labels;
    let picture = is_shown.then(|| {
        let cells = Vec::from_iter(patches(&found).into_iter().map(|(_, patch)| patch));
        outlined(name, image.view(), &cells).key(Colour::Orange, "Found").into()
    });
    let overlap = Overlap::new(&Mask::from(&found), &Mask::from(truth));
    Ok(Scored {
        name: name.clone(),
        overlap,
        matches: Some(Matches::new(&found, truth, SAME)),
        picture,
    })
}

impl Jobs for CellRecipe {
    fn summary(&self) -> String {
        format!("outlines of single cells: {}", self.network)
    }

    fn read(&self, keys: toml::Table) -> Result<Recipe> {
        let recipe: Self = crate::recipe::from_table(keys)?;
        recipe.check()?;
        Ok(Recipe::Cells(recipe))
    }

    fn with_seed(&self, seed: u64) -> Recipe {
        let mut recipe = self.clone();
        recipe.training.seed = seed;
        Recipe::Cells(recipe)
    }

    fn train(&self, data: &Data, model: &Path, context: &Context) -> Result<Outcome> {
        let target = Target::claim(model, data, &Recipe::Cells(self.clone()), context)?;
        let learner = CellLearner::new(self.clone(), &context.device.open()?)?;
        let masked = read(data, &untrained(self), context)?;
        let segmenter = learner
            .with_checkpoints(target.checkpoints())
            .fit(&masked.dataset, context.progress)?;
        masked.write_model(&segmenter, fingerprint, "image", self, target)
    }

    fn cross_validate(&self, data: &Data, folds: usize, run: &mut Run) -> Result<()> {
        let (learner, context) =
            (CellLearner::new(self.clone(), &run.context.device.open()?)?, run.context);
        let masked = read(data, &untrained(self), context)?;
        let fit = |train: &_| Ok(Finder::from(learner.fit(train, context.progress)?));
        masked.cross_validate(folds, self.training.seed, fit, score, "image", run)
    }

    fn evaluate(&self, model: &ModelFile, data: &Data, run: &mut Run) -> Result<()> {
        let finder = Finder::load(model, run.context)?;
        let masked = read(data, &finder, run.context)?;
        let split = split_of_test(model, &masked.dataset, fingerprint, "image", run)?;
        masked.evaluate(&finder, score, &split, "image", run)
    }

    fn predict(
        &self,
        model: &ModelFile,
        inputs: &[&Path],
        _: &Reading,
        run: &mut Run,
    ) -> Result<()> {
        let finder = Finder::load(model, run.context)?;
        let input = open_each(inputs)?.with_calibration(run.context.calibration);
        let stems = unique_stems(&input);
        let found = run.each_position(&input, |run, position| {
            analyse(&finder, position, &format!("{MASKS}/{}.ome.tif", stems[position.index]), run)
        })?;
        let rows = Vec::from_iter(found.iter().flat_map(|found| {
            found.frames.iter().enumerate().map(|(number, frame)| {
                let area: usize = frame.cells.iter().map(|cell| cell.area).sum();
                (&found.image, found.position, number, frame.cells.len(), area, &found.mask)
            })
        }));
        write_table(run.path(PREDICTIONS), &PREDICTED, &rows)?;
        run.say(format!("Segmented {}.", counted(rows.len(), "image")));
        run.section(
            "Masks",
            [Block::grid(Width::Half, found.into_iter().filter_map(|it| it.picture))],
        );
        Ok(())
    }

    fn export(&self, model: &ModelFile, out: &Path) -> Result<()> {
        Ok(CellSegmenter::load(model)?.export_onnx(out)?)
    }
}
