//! Fitting a recipe to labelled photos.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use bactolens_core::{Dataset, Features, Learner, Photo, Progress, Result, Samples, Silent};
use bactolens_learn::{Calibrated, Calibrates, Calibrating, CrossCalibrating, Pipeline};
use burn::tensor::Device;

use super::classifier::Fitted;
use super::examples::read_squares;
use super::eye::Eye;
use super::measures::Measurer;
use super::network::NetworkLearner;
use super::reading::{Reading, each};
use super::setting::Settings;
use super::{Method, PhotoClassifier, PhotoRecipe};

/// The photos by which the size of the view is chosen.
const SURVEYED: usize = 7;

/// A checked recipe, ready to be fitted. It calibrates what it fits.
///
/// What a frozen network makes of a photo is computed once for a [`Dataset`] and all its subsets.
#[derive(Clone, Debug)]
pub struct PhotoLearner {
    recipe: PhotoRecipe,
    device: Device,
    checkpoints: Option<PathBuf>,
    /// A network that only describes, which all folds share.
    describer: Arc<OnceLock<Eye>>,
}

impl PhotoLearner {
    /// Checks the recipe. Its network will run on `device`.
    pub fn new(recipe: PhotoRecipe, device: &Device) -> Result<Self> {
        recipe.check()?;
        Ok(Self { recipe, device: device.clone(), checkpoints: None, describer: Arc::default() })
    }

    /// Keeps a network's checkpoint in this folder, from which the same training resumes.
    pub fn with_checkpoints(self, folder: PathBuf) -> Self {
        Self { checkpoints: Some(folder), ..self }
    }

    /// The recipe with the size of view that suits these photos.
    fn sized(&self, data: &Dataset<Photo>) -> Result<PhotoRecipe> {
        let mut recipe = self.recipe.clone();
        let Some(small) = recipe.view.small_size.take() else { return Ok(recipe) };
        let count = SURVEYED.min(data.count());
        let is_small = each("", count, &Silent, |place| {
            let photo = data.load(place * data.count() / count)?;
            let (_, rows, cols) = photo.pixels.dim();
            Ok(photo.subject.map_or(rows.max(cols), |it| it.rows.max(it.cols)) <= small)
        })?;
        if 2 * is_small.into_iter().filter(|&it| it).count() > count {
            recipe.view.size = small;
        }
        Ok(recipe)
    }

    fn describer(&self, recipe: &PhotoRecipe, progress: &dyn Progress) -> Result<Eye> {
        let fits = |eye: &&Eye| eye.network.spec().size[0] == recipe.view.size;
        if let Some(eye) = self.describer.get().filter(fits) {
            return Ok(eye.clone());
        }
        let eye = Eye::new(recipe, 1, &self.device, progress)?;
        self.describer.get_or_init(|| eye.clone());
        Ok(eye)
    }
}

impl Learner<Photo> for PhotoLearner {
    type Fitted = Calibrated<PhotoClassifier>;

    fn fit(&self, data: &Dataset<Photo>, progress: &dyn Progress) -> Result<Self::Fitted> {
        let (recipe, seed) = (self.sized(data)?, self.seed());
        let (fitted, calibrator, settings): (_, _, Vec<_>) = match &recipe.method {
            Method::Features(method) => {
                let eye = recipe.used_network().map(|_| self.describer(&recipe, progress));
                let measurer = Measurer::new(&recipe.view, &method.measures, eye.transpose()?)?;
                let readings = measurer.read(data, progress)?;
                let features: Vec<Features> = readings.iter().map(Reading::features).collect();
                let (preparation, model) = (method.preparation.clone(), method.model.clone());
                let learner = CrossCalibrating { learner: Pipeline { preparation, model }, seed };
                let model = learner.fit(&data.with_samples(features)?, progress)?;
                let settings = readings.iter().map(Reading::setting).collect();
                (Fitted::Features(measurer, model.classifier), model.calibrator, settings)
            }
            Method::Network(method) => {
                let (device, checkpoints) = (&self.device, self.checkpoints.as_ref());
                let learner = NetworkLearner { recipe: &recipe, method, device, checkpoints };
                let model = Calibrating::new(learner, seed).fit(data, progress)?;
                let setting = |index| Ok(read_squares(data, index, &recipe.view)?.setting());
                let settings = each("", data.count(), &Silent, setting)?;
                (Fitted::Network(model.classifier), model.calibrator, settings)
            }
        };
        let settings = Settings::fit(&settings, data.groups());
        Ok(Calibrated { classifier: PhotoClassifier { recipe, fitted, settings }, calibrator })
    }
}

impl Calibrates<Photo> for PhotoLearner {
    type Raw = PhotoClassifier;

    fn seed(&self) -> u64 {
        *self.recipe.clone().seed_mut()
    }
}
