//! Fitting a recipe to labelled spectra.

use std::path::PathBuf;

use bactolens_core::{Bands, Dataset, Learner, Progress, Result, Samples, Spectrum};
use bactolens_learn::{
    Calibrated, Calibrates, Calibrating, CrossCalibrating, LearnError, Model, Preparation, Search,
};
use burn::tensor::Device;

use super::classifier::Fitted;
use super::network::NetworkLearner;
use super::{Method, SpectrumClassifier, SpectrumRecipe};

/// A checked recipe, ready to be fitted. It calibrates what it fits.
///
/// The model takes the first sample's bands, and the other samples are resampled to those.
#[derive(Clone, Debug)]
pub struct SpectrumLearner {
    recipe: SpectrumRecipe,
    device: Device,
    checkpoints: Option<PathBuf>,
}

impl SpectrumLearner {
    /// Checks the recipe. A network will train on `device`.
    pub fn new(recipe: SpectrumRecipe, device: &Device) -> Result<Self> {
        recipe.check()?;
        Ok(Self { recipe, device: device.clone(), checkpoints: None })
    }

    /// Keeps a network's checkpoint in this folder, from which the same training resumes.
    pub fn with_checkpoints(self, folder: PathBuf) -> Self {
        Self { checkpoints: Some(folder), ..self }
    }
}

/// The search without the preparations that these bands cannot have, and with seeded forests.
fn suited(search: &Search, bands: &Bands) -> Result<Search> {
    let mut search = search.clone();
    let suits = |Preparation(steps): &Preparation| {
        !matches!(bands, Bands::Named(_)) || steps.iter().all(|step| !step.needs_axis())
    };
    if !search.preparations.iter().any(suits) {
        let first = &search.preparations[0];
        return Err(format!("{first} needs spectra along an axis, but there are {bands}").into());
    }
    search.preparations.retain(suits);
    for model in &mut search.models {
        if let Model::Forest(forest) = model {
            forest.seed ^= search.seed;
        }
    }
    Ok(search)
}

impl Learner<Spectrum> for SpectrumLearner {
    type Fitted = Calibrated<SpectrumClassifier>;

    fn fit(&self, data: &Dataset<Spectrum>, progress: &dyn Progress) -> Result<Self::Fitted> {
        if data.count() == 0 {
            return Err(LearnError::TooFewClasses(0).into());
        }
        let (bands, seed) = (Bands::clone(&data.load(0)?.bands), self.seed());
        let data = data.try_map(|spectrum| Ok(spectrum.on(&bands)?))?;
        let (fitted, calibrator) = match &self.recipe.method {
            Method::Search(search) => {
                let learner = suited(search, &bands)?.choose(&data, progress)?;
                let model = CrossCalibrating { learner, seed }.fit(&data, progress)?;
                (Fitted::Classical(model.classifier), model.calibrator)
            }
            Method::Network(recipe) => {
                let (device, checkpoints) = (&self.device, self.checkpoints.as_ref());
                let learner = NetworkLearner { recipe, device, checkpoints };
                let model = Calibrating::new(learner, seed).fit(&data, progress)?;
                (Fitted::Network(model.classifier), model.calibrator)
            }
        };
        let classifier = SpectrumClassifier { recipe: self.recipe.clone(), bands, fitted };
        Ok(Calibrated { classifier, calibrator })
    }
}

impl Calibrates<Spectrum> for SpectrumLearner {
    type Raw = SpectrumClassifier;

    fn seed(&self) -> u64 {
        *self.recipe.clone().seed_mut()
    }
}
