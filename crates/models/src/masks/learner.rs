//! Fitting a recipe to images and their masks.

use std::path::PathBuf;

use bactolens_core::{Dataset, Learner, Mask, Progress, Result, Samples};
use bactolens_learn::hold_out;
use burn::tensor::Device;
use ndarray::Array2;

use super::examples::Prepared;
use super::scale::Scale;
use super::{MaskError, MaskRecipe, MaskSegmenter, Member, Subject};
use crate::Network;
use crate::training::{Examples, Trainer};

/// An image, and the mask that a segmenter should give for it.
#[derive(Clone, Debug, PartialEq)]
pub struct MaskedImage {
    /// What messages call it, such as its file.
    pub name: String,
    /// Camera counts (row, column).
    pub image: Array2<f32>,
    /// Of the image's size.
    pub mask: Mask,
    /// The side of a pixel, if it is known.
    pub pixel_size_um: Option<f64>,
}

/// A checked recipe, ready to be fitted. The data set's groups serve early stopping alone, and its
/// classes are not used.
#[derive(Clone, Debug)]
pub struct MaskLearner {
    recipe: MaskRecipe,
    device: Device,
    checkpoints: Option<PathBuf>,
}

impl MaskLearner {
    /// Checks the recipe. Training will run on `device`.
    pub fn new(recipe: MaskRecipe, device: &Device) -> Result<Self, MaskError> {
        recipe.check()?;
        Ok(Self { recipe, device: device.clone(), checkpoints: None })
    }

    /// Keeps a checkpoint in this folder, from which the same recipe on the same images resumes.
    pub fn with_checkpoints(self, folder: PathBuf) -> Self {
        Self { checkpoints: Some(folder), ..self }
    }

    fn start(&self, member: &Member, progress: &dyn Progress) -> Result<Network> {
        let (spec, seed) = (self.recipe.spec(member), self.recipe.training.seed);
        let network = Network::new(&spec, seed, &self.device)?;
        match &member.weights {
            Some(weights) => Ok(network.with_weights(weights, progress)?),
            None => Ok(network),
        }
    }
}

impl Learner<MaskedImage> for MaskLearner {
    type Fitted = MaskSegmenter;

    fn fit(&self, data: &Dataset<MaskedImage>, progress: &dyn Progress) -> Result<MaskSegmenter> {
        let recipe = &self.recipe;
        // All of them first, so that the last one's fault does not show after hours of training.
        let starts = recipe.networks.iter().map(|member| self.start(member, progress));
        let starts = starts.collect::<Result<Vec<_>>>()?;

        // The first image sets the scale that the others are resampled to.
        let scaled = recipe.subject == Subject::Images && data.count() > 0;
        let pixel_size_um = if scaled { data.load(0)?.pixel_size_um } else { None };
        let images = Prepared::new(data, recipe, Scale::new(recipe, pixel_size_um), progress)?;
        let (mut train, mut held_out) = (Vec::from_iter(0..data.count()), None);
        if let Some(stopping) = recipe.training.early_stopping {
            let split = hold_out(data, stopping.share, recipe.training.seed).map_err(|error| {
                format!("training.early_stopping needs held-out images: {error}")
            })?;
            (train, held_out) = (split.train, Some(split.test));
        }

        let trainer = Trainer {
            checkpoints: self.checkpoints.clone(),
            ..Trainer::new(recipe.training.clone())
        };
        let fit = |network: Network| -> Result<Network> {
            let tiles = |of, varied| images.tiles(of, network.spec().architecture, varied);
            let held_out = held_out.as_deref().map(|held_out| tiles(held_out, false));
            let validation = held_out.as_ref().map(|tiles| tiles as &dyn Examples);
            let train = tiles(&train, true);
            Ok(trainer.fit(network, &train, validation, progress)?.network)
        };
        let networks = starts.into_iter().map(fit).collect::<Result<_>>()?;
        Ok(MaskSegmenter { recipe: recipe.clone(), networks, pixel_size_um })
    }
}
