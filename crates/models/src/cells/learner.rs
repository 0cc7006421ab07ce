//! Fitting a recipe to images and their labels.

use std::path::PathBuf;

use bactolens_core::{Dataset, Labels, Learner, Progress, Result, Samples};
use bactolens_imaging::profile::median;
use bactolens_learn::hold_out;
use bactolens_store::{ModelFile, Stored};
use burn::module::Module;
use burn::tensor::Device;
use ndarray::Array2;
use rayon::prelude::*;

use super::depth::usual_width;
use super::lesson::Lesson;
use super::{CellError, CellRecipe, CellSegmenter, Start};
use crate::Network;
use crate::dense::Tiles;
use crate::training::{Examples, Fingerprint, SettingError, Trainer};

/// An image, and the labels that a segmenter should give for it.
#[derive(Clone, Debug, PartialEq)]
pub struct LabelledImage {
    /// What messages call it, such as its file.
    pub name: String,
    /// Camera counts (row, column).
    pub image: Array2<f32>,
    /// Of the image's size. An image without cells teaches what is not one.
    pub labels: Labels,
    /// How often an epoch covers it; usually 1.
    pub repeats: usize,
}

/// A checked recipe, ready to be fitted. The data set's groups serve early stopping alone, and its
/// classes are not used. It holds 7 bytes for each pixel of the images at the network's scale.
#[derive(Clone, Debug)]
pub struct CellLearner {
    recipe: CellRecipe,
    device: Device,
    checkpoints: Option<PathBuf>,
}

impl CellLearner {
    /// Checks the recipe. Training will run on `device`.
    pub fn new(recipe: CellRecipe, device: &Device) -> Result<Self, CellError> {
        recipe.check()?;
        Ok(Self { recipe, device: device.clone(), checkpoints: None })
    }

    /// Keeps a checkpoint in this folder, from which the same recipe on the same images resumes.
    pub fn with_checkpoints(self, folder: PathBuf) -> Self {
        Self { checkpoints: Some(folder), ..self }
    }

    fn start(&self) -> Result<Network> {
        let recipe = &self.recipe;
        let earlier = match &recipe.start {
            Start::Random => {
                return Ok(Network::new(&recipe.spec(), recipe.training.seed, &self.device)?);
            }
            Start::Bundled => CellSegmenter::bundled(),
            Start::Model(path) => CellSegmenter::load(&ModelFile::open(path)?)?,
        };
        if earlier.recipe.network != recipe.network {
            let expected = format!("{}, as in the model to start from", earlier.recipe.network);
            return Err(SettingError::new("network", recipe.network, expected).into());
        }
        Ok(earlier.network.to_device(&self.device))
    }
}

/// Each image at the network's scale, and how often an epoch covers it.
fn lessons(data: &Dataset<LabelledImage>, progress: &dyn Progress) -> Result<Vec<(Lesson, usize)>> {
    progress.start("Preparing images", data.count() as u64);
    let lesson = |index: usize, otherwise: Option<f32>| -> Result<_> {
        let sample = data.load(index)?;
        let Some(width) = usual_width(&sample.labels).or(otherwise) else { return Ok(None) };
        let lesson =
            Lesson::new(&sample, width).map_err(|error| format!("{}: {error}", sample.name))?;
        progress.advance(1);
        Ok(Some((lesson, sample.repeats, width)))
    };
    let with_cells: Vec<_> =
        (0..data.count()).into_par_iter().map(|index| lesson(index, None)).collect();
    let with_cells = with_cells.into_iter().collect::<Result<Vec<_>>>()?;
    if with_cells.iter().all(Option::is_none) {
        return Err(CellError::NoCells(data.count()).into());
    }
    // An image without cells is taken to be at the others' scale.
    let usual = median(with_cells.iter().flatten().map(|lesson| lesson.2));
    let all = with_cells.into_iter().enumerate().filter_map(|(index, made)| {
        made.map(Ok).or_else(|| lesson(index, Some(usual)).transpose())
    });
    all.map(|made| made.map(|(lesson, repeats, _)| (lesson, repeats))).collect()
}

impl Learner<LabelledImage> for CellLearner {
    type Fitted = CellSegmenter;

    fn fit(&self, data: &Dataset<LabelledImage>, progress: &dyn Progress) -> Result<CellSegmenter> {
        let (recipe, start) = (&self.recipe, self.start()?);
        let lessons = &lessons(data, progress)?;
        let mut digest = Fingerprint::default();
        for (lesson, _) in lessons {
            digest.array(lesson.image.view());
            digest.array(lesson.depth.view());
        }
        let (digest, side) = (digest.finish(), recipe.tile);
        let tiles = |images: &[usize]| {
            let each = images.iter().flat_map(|&index| {
                let (lesson, repeats) = &lessons[index];
                std::iter::repeat_n(index, repeats * lesson.image.len().div_ceil(side * side))
            });
            let sources: Vec<usize> = each.collect();
            Tiles::new(sources.len(), &(digest, side, sources.clone()), move |index, rng| {
                Ok(lessons[sources[index]].0.tile(side, rng))
            })
        };

        let (mut train, mut held_out) = (tiles(&Vec::from_iter(0..data.count())), None);
        if let Some(stopping) = recipe.training.early_stopping {
            let split = hold_out(data, stopping.share, recipe.training.seed).map_err(|error| {
                format!("training.early_stopping needs held-out images: {error}")
            })?;
            (train, held_out) = (tiles(&split.train), Some(tiles(&split.test)));
        }
        let trainer = Trainer {
            checkpoints: self.checkpoints.clone(),
            ..Trainer::new(recipe.training.clone())
        };
        let validation = held_out.as_ref().map(|tiles| tiles as &dyn Examples);
        let network = trainer.fit(start, &train, validation, progress)?.network;
        Ok(CellSegmenter { recipe: recipe.clone(), network })
    }
}
