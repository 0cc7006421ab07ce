//! Fitting a recipe to labelled traps.

use std::path::PathBuf;

use bactolens_core::{Calibration, Dataset, Learner, Progress, Result, Samples, TrapMovie};
use bactolens_imaging::augment::Augmentation;
use bactolens_learn::{Pool, hold_out};
use burn::tensor::Device;
use rayon::prelude::*;

use super::examples::{Prepared, TrapExamples};
use super::familiarity::Familiarity;
use super::input::segmenter;
use super::reader::Reader;
use super::scale::Scale;
use super::{ClipClassifier, ClipError, ClipRecipe, Clips, Input};
use crate::Network;
use crate::training::{Examples, Trained, Trainer};

/// The traps whose width and frame interval decide the model's scale.
const SURVEYED: usize = 48;
/// The traps of each class that familiarity is fitted to: this many, or one in eight if more.
const REFERENCES: usize = 32;

/// A checked recipe, ready to be fitted to trap movies.
#[derive(Clone, Debug)]
pub struct ClipLearner {
    recipe: ClipRecipe,
    device: Device,
    checkpoints: Option<PathBuf>,
    cache_bytes: usize,
}

impl ClipLearner {
    /// Checks the recipe. Training will run on `device`.
    pub fn new(recipe: ClipRecipe, device: &Device) -> Result<Self, ClipError> {
        recipe.check()?;
        Ok(Self { recipe, device: device.clone(), checkpoints: None, cache_bytes: 2 << 30 })
    }

    /// Keeps a checkpoint in this folder, from which the same recipe on the same traps resumes.
    pub fn with_checkpoints(self, folder: PathBuf) -> Self {
        Self { checkpoints: Some(folder), ..self }
    }

    /// Sets the memory for resampled traps, 2 GiB unless told. Those that do not fit are loaded
    /// again in each epoch, with the same result.
    pub fn with_cache_bytes(self, cache_bytes: usize) -> Self {
        Self { cache_bytes, ..self }
    }

    /// The scale at which a typical trap is a tile wide, and the frames of a long one at it.
    fn survey(&self, data: &Dataset<TrapMovie>) -> Result<(Scale, usize)> {
        let measure = |index| data.load(index).map(|trap| (trap.frames.dim(), trap.calibration));
        let all: Vec<usize> = (0..data.count()).collect();
        let traps: Vec<_> = spread(&all, SURVEYED).into_par_iter().map(measure).collect();
        let traps = traps.into_iter().collect::<Result<Vec<_>>>()?;
        let (tile, video) = (self.recipe.clips.tile, self.recipe.is_video());
        let widths = traps.iter().filter_map(|(dim, c)| Some(dim.2 as f64 * c.pixel_size_um?));
        let intervals = traps.iter().filter_map(|(_, c)| c.frame_interval_s.filter(|_| video));
        let calibration = Calibration {
            pixel_size_um: lower_median(widths).map(|width| width / tile.cols as f64),
            frame_interval_s: lower_median(intervals),
        };
        let longest = traps.iter().map(|(dim, _)| dim.0).fold(1, usize::max);
        Ok((Scale { tile, calibration, video }, longest))
    }
}

impl Learner<TrapMovie> for ClipLearner {
    type Fitted = ClipClassifier;

    fn fit(&self, data: &Dataset<TrapMovie>, progress: &dyn Progress) -> Result<ClipClassifier> {
        let mut recipe = self.recipe.clone();
        let (classes, seed) = (data.classes().to_vec(), recipe.training.seed);
        let mut network = Network::new(&recipe.spec(classes.len()), seed, &self.device)?;
        if let Some(weights) = &recipe.weights {
            network = network.with_weights(weights, progress)?;
        }

        let (scale, longest) = self.survey(data)?;
        recipe.clips.frames = recipe.clips.frames.min(longest);
        let (input, segmenter) = (recipe.clips.input, segmenter(&recipe, &self.device)?);
        let traps =
            Prepared::new(data, scale, input, segmenter.as_ref(), self.cache_bytes, progress)?;
        let mut train = traps.occupied();
        match data.count() - train.len() {
            empty if train.is_empty() => return Err(ClipError::NoCells(empty).into()),
            0 => {}
            empty => {
                progress.note(&format!("Left out of training for lack of cells: {empty} traps."))
            }
        }

        let plain = Augmentation::none();
        let examples = |pool, augmentation, segment| TrapExamples {
            traps: &traps,
            pool,
            recipe: &recipe,
            augmentation,
            segment,
        };
        let mut validation = None;
        if let Some(stopping) = recipe.training.early_stopping {
            let split = hold_out(&data.subset(&train), stopping.share, seed).map_err(|error| {
                format!("training.early_stopping needs held-out traps: {error}")
            })?;
            split.notes.iter().for_each(|note| progress.note(&format!("Early stopping: {note}")));
            let pick = |places: &[usize]| places.iter().map(|&place| train[place]).collect();
            validation = Some(examples(Pool::every(pick(&split.test)), &plain, 0.0));
            train = pick(&split.train);
        }
        let pool = recipe.sampling.pool(data, &train, seed)?;
        let references = data.subset(&references(pool.members(), data));
        let trainer = Trainer {
            checkpoints: self.checkpoints.clone(),
            ..Trainer::new(recipe.training.clone())
        };
        let validation = validation.as_ref().map(|held_out| held_out as &dyn Examples);
        let train = examples(pool, &recipe.augmentation, recipe.clips.segment);
        let Trained { network, history } = trainer.fit(network, &train, validation, progress)?;

        progress.start("Describing the training traps", references.count() as u64);
        let segmenter = segmenter.filter(|_| input == Input::Mask);
        let Clips { combine, window, .. } = recipe.clips;
        let reader = Reader { network, scale, input, segmenter, combine, window };
        let readings = reader.read(&references, progress)?;
        let labelled = readings.iter().zip(references.labels());
        let labelled = labelled.filter_map(|(reading, &class)| Some((reading.as_ref()?, class)));
        let familiarity = Familiarity::fit(&labelled.collect::<Vec<_>>());
        Ok(ClipClassifier { recipe, classes, reader, familiarity, history })
    }
}

/// Some of each class among `members`, from all over the list and so from all experiments.
fn references(members: &[usize], data: &Dataset<TrapMovie>) -> Vec<usize> {
    let mut by_class = vec![Vec::new(); data.classes().len()];
    members.iter().for_each(|&index| by_class[data.labels()[index]].push(index));
    by_class.iter().flat_map(|class| spread(class, REFERENCES.max(class.len() / 8))).collect()
}

/// At most `count` of the indices, evenly spaced.
fn spread(indices: &[usize], count: usize) -> Vec<usize> {
    let count = count.min(indices.len());
    (0..count).map(|place| indices[place * indices.len() / count]).collect()
}

/// Always one of the values, so that the traps that have it need no resampling.
fn lower_median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len().saturating_sub(1) / 2).copied()
}
