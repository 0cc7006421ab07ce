//! Labelled traps as examples for the trainer.

use std::borrow::Cow;

use bactolens_core::{Dataset, Progress, Result, Samples, TrapMovie};
use bactolens_imaging::augment::Augmentation;
use bactolens_learn::Pool;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::sampling::random_clip;
use super::scale::Scale;
use super::{ClipError, ClipRecipe, network_input};
use crate::training::{Example, Examples, Fingerprint, Target};

/// The traps of a data set at the model's scale: as many as the budget allows are kept, and the
/// others are loaded and resampled at each use.
pub(super) struct Prepared<'a> {
    data: &'a Dataset<TrapMovie>,
    scale: Scale,
    kept: Vec<Option<TrapMovie>>,
    /// Of each trap's pixels, extents and class; `None` for a trap without cells.
    digests: Vec<Option<[u8; 32]>>,
}

impl<'a> Prepared<'a> {
    /// Reads every trap once, so that a bad one is found before training and not hours into it.
    pub(super) fn new(
        data: &'a Dataset<TrapMovie>,
        scale: Scale,
        budget_bytes: usize,
        progress: &dyn Progress,
    ) -> Result<Self> {
        progress.start("Preparing traps", data.count() as u64);
        let mut prepared = Self { data, scale, kept: Vec::new(), digests: Vec::new() };
        let mut bytes = 0;
        let indices: Vec<usize> = (0..data.count()).collect();
        for chunk in indices.chunks(4 * rayon::current_num_threads()) {
            let read = |&index: &usize| -> Result<_> {
                let trap = prepared.read(index)?;
                Ok((trap.as_ref().map(|trap| digest(trap, data.labels()[index])), trap))
            };
            for read in chunk.par_iter().map(read).collect::<Vec<_>>() {
                let (digest, trap) = read?;
                bytes += trap.as_ref().map_or(0, |trap| trap.frames.len() * size_of::<f32>());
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

    fn read(&self, index: usize) -> Result<Option<TrapMovie>> {
        let movie = self.data.load(index)?;
        let cut = || self.scale.view(&movie)?.map(|view| view.cut(0..view.frames())).transpose();
        let count = self.data.count();
        let trap = cut().map_err(|problem| ClipError::Trap { index, count, problem })?;
        Ok(trap.filter(|trap| !trap.occupied_rows().is_empty()))
    }

    fn get(&self, index: usize) -> Result<Cow<'_, TrapMovie>> {
        match &self.kept[index] {
            Some(trap) => Ok(Cow::Borrowed(trap)),
            None => Ok(Cow::Owned(self.read(index)?.ok_or("a trap changed during training")?)),
        }
    }
}

fn digest(trap: &TrapMovie, class: usize) -> [u8; 32] {
    let mut digest = Fingerprint::default();
    digest.value(&(&trap.cells, class));
    digest.array(trap.frames.view());
    digest.finish()
}

/// One random clip of each of some occupied traps.
pub(super) struct TrapExamples<'a> {
    pub(super) traps: &'a Prepared<'a>,
    pub(super) pool: Pool,
    pub(super) recipe: &'a ClipRecipe,
    pub(super) augmentation: &'a Augmentation,
}

impl Examples for TrapExamples<'_> {
    fn count(&self) -> usize {
        self.pool.members().len()
    }

    fn example(&self, index: usize, rng: &mut ChaCha8Rng) -> Result<Example> {
        let index = self.pool.pick(index, rng);
        let mut clip = random_clip(&*self.traps.get(index)?, self.recipe.clips, rng);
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
