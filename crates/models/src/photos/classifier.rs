//! A trained classifier of photos.

use std::path::Path;

use bactolens_core::{Classifier, Features, Photo, Prediction, Result, Samples, Silent};
use bactolens_learn::FeatureClassifier;
use bactolens_store::{ModelFile, Stored};
use burn::tensor::Device;
use ndarray::Array4;

use super::examples::read_squares;
use super::eye::Eye;
use super::measures::Measurer;
use super::network::NetworkClassifier;
use super::reading::{Reading, each, locate};
use super::setting::Settings;
use super::{Doubt, Method, PhotoRecipe};

/// Scores photos. One that gives cause for a [`Doubt`] is infinitely unfamiliar.
#[derive(Clone, Debug)]
pub struct PhotoClassifier {
    pub(super) recipe: PhotoRecipe,
    pub(super) fitted: Fitted,
    pub(super) settings: Settings,
}

#[derive(Clone, Debug)]
pub(super) enum Fitted {
    Features(Measurer, FeatureClassifier),
    Network(NetworkClassifier),
}

impl PhotoClassifier {
    /// The recipe that it was trained by, with the size of view that it took.
    pub fn recipe(&self) -> &PhotoRecipe {
        &self.recipe
    }

    /// What makes this photo `unknown` before its colony is looked at, if anything.
    pub fn doubt(&self, photo: &Photo) -> Result<Option<Doubt>> {
        Ok(self.settings.doubt(locate(photo, self.recipe.view.frame)?.1))
    }

    /// The same classifier, with its network on another device.
    pub fn to_device(mut self, device: &Device) -> Self {
        let eye = match &mut self.fitted {
            Fitted::Features(measurer, _) => measurer.eye.as_mut(),
            Fitted::Network(classifier) => Some(&mut classifier.eye),
        };
        eye.into_iter().for_each(|eye| eye.move_to(device));
        self
    }

    /// The weights (filter, channel, row, column) with which the first layer looks at a square: a
    /// convolution's kernels, or each unit of a dense layer. `None` for a classical model.
    pub fn filters(&self) -> Option<Array4<f32>> {
        let Fitted::Network(NetworkClassifier { eye, .. }) = &self.fitted else { return None };
        let (name, shape) = eye.network.tensor_shapes().into_iter().next()?;
        let [channels, rows, cols] =
            <[_; 3]>::try_from(&shape[1..]).unwrap_or(self.recipe.view.shape());
        let weights = eye.network.tensors().remove(&name)?;
        Some(weights.to_shape((shape[0], channels, rows, cols)).ok()?.into_owned())
    }

    /// Writes its network as ONNX, with the view and the scaling in the metadata. Fails for a
    /// classical model.
    pub fn export_onnx(&self, path: &Path) -> Result<()> {
        let Fitted::Network(NetworkClassifier { eye, .. }) = &self.fitted else {
            return Err(
                "the model ends in an SVM, a forest or a linear one; only networks export".into()
            );
        };
        let preprocessing = serde_json::json!({
            "view": self.recipe.view,
            "scaling": eye.scaling,
            "input": "Cut the squares of `view`, with white as 1, and give (x - mean) / std of each \
                      channel. A photo's logits are the mean of its squares'.",
        });
        Ok(eye.network.export_onnx(path, self.classes(), &preprocessing)?)
    }
}

impl Classifier<Photo> for PhotoClassifier {
    fn classes(&self) -> &[String] {
        match &self.fitted {
            Fitted::Features(_, model) => model.classes(),
            Fitted::Network(model) => model.classes(),
        }
    }

    fn predict(&self, samples: &dyn Samples<Photo>) -> Result<Vec<Prediction>> {
        let (mut predictions, settings) = match &self.fitted {
            Fitted::Features(measurer, model) => {
                let readings = measurer.read(samples, &Silent)?;
                let features: Vec<Features> = readings.iter().map(Reading::features).collect();
                (model.predict(&features)?, readings.iter().map(Reading::setting).collect())
            }
            Fitted::Network(model) => {
                let setting =
                    |index| Ok(read_squares(samples, index, &self.recipe.view)?.setting());
                (model.predict(samples)?, each("", samples.count(), &Silent, setting)?)
            }
        };
        for (prediction, setting) in predictions.iter_mut().zip(settings) {
            if self.settings.doubt(setting).is_some() {
                prediction.unfamiliarity = f32::INFINITY;
            }
        }
        Ok(predictions)
    }
}

impl Stored for PhotoClassifier {
    fn save(&self, file: &mut ModelFile) -> Result<()> {
        file.put(&self.recipe)?;
        file.put(&self.settings)?;
        match &self.fitted {
            Fitted::Features(measurer, model) => {
                measurer.eye.iter().try_for_each(|eye| eye.save(file))?;
                model.save(file)
            }
            Fitted::Network(model) => model.save(file),
        }
    }

    /// Loads it on the CPU.
    fn load(file: &ModelFile) -> Result<Self> {
        let recipe: PhotoRecipe = file.get()?;
        recipe.check().map_err(|error| file.invalid::<PhotoRecipe>(error))?;
        let fitted = match &recipe.method {
            Method::Features(method) => {
                let eye = recipe.used_network().map(|_| Eye::load(file)).transpose()?;
                let measurer = Measurer::new(&recipe.view, &method.measures, eye)?;
                Fitted::Features(measurer, FeatureClassifier::load(file)?)
            }
            Method::Network(_) => Fitted::Network(NetworkClassifier::load_for(file, &recipe.view)?),
        };
        Ok(Self { recipe, fitted, settings: file.get()? })
    }
}
