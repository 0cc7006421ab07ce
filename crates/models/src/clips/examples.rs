//! Labelled traps as examples for the trainer.

use std::borrow::Cow;

use bactolens_core::{Dataset, Progress, Result, Samples, TrapMovie};
use bactolens_imaging::augment::Augmentation;
use bactolens_learn::Pool;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::input::Shown;
use super::sampling::random_clip;
use super::scale::Scale;
use super::{ClipError, ClipRecipe, Input, TrapProblem};
use crate::intensity::network_input;
use crate::masks::MaskSegmenter;
use crate::training::{Example, Examples, Fingerprint, Target};

/// A trap at the model's scale and, if the recipe erases backgrounds, the same without its own.
type Versions = Vec<TrapMovie>;

/// The traps of a data set at the model's scale: as many as the budget allows are kept, and the
/// others are loaded and resampled at each use.
pub(super) struct Prepared<'a> {
    data: &'a Dataset<TrapMovie>,
    scale: Scale,
    input: Input,
    segmenter: Option<&'a MaskSegmenter>,
    kept: Vec<Option<Versions>>,
    /// Of each trap's pixels, extents and class; `None` for a trap without cells.
    digests: Vec<Option<[u8; 32]>>,
}

impl<'a> Prepared<'a> {
    /// Reads every trap once, so that a bad one is found before training and not hours into it.
    pub(super) fn new(
        data: &'a Dataset<TrapMovie>,
        scale: Scale,
        input: Input,
        segmenter: Option<&'a MaskSegmenter>,
        budget_bytes: usize,
        progress: &dyn Progress,
    ) -> Result<Self> {
        progress.start("Preparing traps", data.count() as u64);
        let mut prepared =
            Self { data, scale, input, segmenter, kept: Vec::new(), digests: Vec::new() };
        let mut bytes = 0;
        let indices: Vec<usize> = (0..data.count()).collect();
        for chunk in indices.chunks(4 * rayon::current_num_threads()) {
            let read = |&index: &usize| -> Result<_> {
                let trap = prepared.read(index)?;
                Ok((trap.as_ref().map(|trap| digest(trap, data.labels()[index])), trap))
            };
            for read in chunk.par_iter().map(read).collect::<Vec<_>>() {
                let (digest, trap) = read?;
                bytes += trap
                    .iter()
                    .flatten()
                    .map(|it| it.frames.len() * size_of::<f32>())
                    .sum::<usize>();
                prepared.digests.push(digest);
                prepared.kept.push(trap.filter(|_| bytes <= budget_bytes));
                progress.advance(1);
            }
        }
        Ok(prepared)
    }

    /// The indices of the traps that hold cells.
    pub(super) fn occupied(&self) -> Vec<usize> {
        (0..self.digests.len()).filter(|&index| self.digests[index].is_some()).collect()
    }

    fn read(&self, index: usize) -> Result<Option<Versions>> {
        let movie = self.data.load(index)?;
        let cut = || -> Result<Option<Versions>, TrapProblem> {
            let Some(view) = self.scale.view(&movie)? else { return Ok(None) };
            let frames = 0..view.frames();
            let shown = Shown::new(view, self.input, self.segmenter)?;
            Ok(Some(
                [shown.cut(frames.clone())?].into_iter().chain(shown.erased(frames)?).collect(),
            ))
        };
        let count = self.data.count();
        let trap = cut().map_err(|problem| ClipError::Trap { index, count, problem })?;
        Ok(trap.filter(|trap| !trap[0].occupied_rows().is_empty()))
    }

    fn get(&self, index: usize) -> Result<Cow<'_, [TrapMovie]>> {
        match &self.kept[index] {
            Some(trap) => Ok(Cow::Borrowed(trap)),
            None => Ok(Cow::Owned(self.read(index)?.ok_or("a trap changed during training")?)),
        }
    }
}

fn digest(trap: &[TrapMovie], class: usize) -> [u8; 32] {
    let mut digest = Fingerprint::default();
    digest.value(&(&trap[0].cells, class));
    trap.iter().for_each(|version| digest.array(version.frames.view()));
    digest.finish()
}

/// One random clip of each of some occupied traps.
pub(super) struct TrapExamples<'a> {
    pub(super) traps: &'a Prepared<'a>,
    pub(super) pool: Pool,
    pub(super) recipe: &'a ClipRecipe,
    pub(super) augmentation: &'a Augmentation,
    /// The probability of a clip without its background.
    pub(super) segment: f64,
}

impl Examples for TrapExamples<'_> {
    fn count(&self) -> usize {
        self.pool.members().len()
    }

    fn example(&self, index: usize, rng: &mut ChaCha8Rng) -> Result<Example> {
        let index = self.pool.pick(index, rng);
        let trap = self.traps.get(index)?;
        let erased = trap.len() > 1 && rng.random_bool(self.segment);
        let mut clip = random_clip(&trap[usize::from(erased)], self.recipe.clips, rng);
        self.augmentation.apply(&mut clip, rng);
        let target = Target::Class(self.traps.data.labels()[index]);
        Ok(Example { input: network_input(clip, self.recipe.network), target })
    }

    fn vary(&self) -> bool {
        true
    }

    fn fingerprint(&self) -> [u8; 32] {
        let mut digest = Fingerprint::default();
        digest.value(&(self.recipe.clips, self.augmentation, &self.pool));
        self.pool.members().iter().for_each(|&index| digest.value(&self.traps.digests[index]));
        digest.finish()
    }
}
