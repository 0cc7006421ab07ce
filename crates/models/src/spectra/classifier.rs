//! A trained classifier of spectra.

use std::path::Path;

use bactolens_core::{Bands, Classifier, Features, Prediction, Result, Samples, Spectrum};
use bactolens_learn::{Committee, FeatureClassifier};
use bactolens_store::{ModelFile, Stored};
use burn::module::Module;
use burn::tensor::Device;

use super::network::NetworkClassifier;
use super::{Method, SpectrumRecipe};

/// Resamples spectra to the bands that it was trained on, and scores them.
#[derive(Clone, Debug)]
pub struct SpectrumClassifier {
    pub(super) recipe: SpectrumRecipe,
    pub(super) bands: Bands,
    pub(super) fitted: Fitted,
}

#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "there is one to a model")]
pub(super) enum Fitted {
    Classical(FeatureClassifier),
    Network(NetworkClassifier),
}

impl SpectrumClassifier {
    /// The bands that it takes.
    pub fn bands(&self) -> &Bands {
        &self.bands
    }

    /// What the search chose; `None` for a network.
    pub fn committee(&self) -> Option<&Committee> {
        match &self.fitted {
            Fitted::Classical(classifier) => Some(classifier.committee()),
            Fitted::Network(_) => None,
        }
    }

    /// The same classifier, with its network on another device.
    pub fn to_device(mut self, device: &Device) -> Self {
        if let Fitted::Network(classifier) = &mut self.fitted {
            classifier.network = classifier.network.valid().to_device(device);
        }
        self
    }

    /// Writes its network as ONNX, with the bands and the fitted preparation in the metadata. Fails
    /// for a classical model.
    pub fn export_onnx(&self, path: &Path) -> Result<()> {
        let Fitted::Network(NetworkClassifier { network, transform, .. }) = &self.fitted else {
            return Err(
                "the model is an SVM, a forest or a linear one; only networks export".into()
            );
        };
        let mut parts = ModelFile::new(bactolens_store::SampleKind::Spectrum);
        transform.save(&mut parts)?;
        let fitted =
            parts.tensors("preparation").map(|(name, values)| (name, values.flatten().to_vec()));
        let preprocessing = serde_json::json!({
            "bands": self.bands,
            "steps": transform.preparation(),
            "fitted": std::collections::BTreeMap::from_iter(fitted),
            "input": "Interpolate a spectrum at `bands` and apply `steps`. A scaling is \
                      (x - centre) / unit, and PCA is weights · (x - centre), from `fitted`.",
        });
        Ok(network.export_onnx(path, self.classes(), &preprocessing)?)
    }

    fn inner(&self) -> &dyn Classifier<Features> {
        match &self.fitted {
            Fitted::Classical(classifier) => classifier,
            Fitted::Network(classifier) => classifier,
        }
    }
}

impl Classifier<Spectrum> for SpectrumClassifier {
    fn classes(&self) -> &[String] {
        self.inner().classes()
    }

    fn predict(&self, samples: &dyn Samples<Spectrum>) -> Result<Vec<Prediction>> {
        let features = (0..samples.count()).map(|index| Ok(samples.load(index)?.on(&self.bands)?));
        self.inner().predict(&features.collect::<Result<Vec<_>>>()?)
    }
}

impl Stored for SpectrumClassifier {
    fn save(&self, file: &mut ModelFile) -> Result<()> {
        file.put(&self.recipe)?;
        file.put(&self.bands)?;
        match &self.fitted {
            Fitted::Classical(classifier) => classifier.save(file),
            Fitted::Network(classifier) => classifier.save(file),
        }
    }

    /// Loads it on the CPU.
    fn load(file: &ModelFile) -> Result<Self> {
        let recipe: SpectrumRecipe = file.get()?;
        let fitted = match recipe.method {
            Method::Search(_) => Fitted::Classical(FeatureClassifier::load(file)?),
            Method::Network(_) => Fitted::Network(NetworkClassifier::load(file)?),
        };
        Ok(Self { recipe, bands: file.get()?, fitted })
    }
}
