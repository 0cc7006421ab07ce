//! A trained classifier of trap movies.

use bactolens_core::{Calibration, Classifier, Prediction, Result, Samples, Silent, TrapMovie};
use bactolens_store::{Classes, ModelFile, Section, Stored};
use burn::module::Module;
use burn::tensor::Device;
use ndarray::Array3;
use serde::{Deserialize, Serialize};

use super::appearance::appearance;
use super::familiarity::Familiarity;
use super::reader::{Reader, Reading};
use super::scale::Scale;
use super::{ClipRecipe, Clips, Combine, Input, Resampling, TrapProblem};
use crate::Network;
use crate::intensity::CONTRAST;
use crate::masks::MaskSegmenter;
use crate::training::Epoch;

/// Scores a trap by the sum of a network's logits over its tiles.
///
/// A trap without cells gets scores of zero and an infinite unfamiliarity.
#[derive(Clone, Debug)]
pub struct ClipClassifier {
    pub(super) recipe: ClipRecipe,
    pub(super) classes: Vec<String>,
    pub(super) reader: Reader,
    pub(super) familiarity: Familiarity,
    pub(super) history: Vec<Epoch>,
}

impl ClipClassifier {
    /// The recipe that it was trained by.
    pub fn recipe(&self) -> &ClipRecipe {
        &self.recipe
    }

    /// The network that scores one tile.
    pub fn network(&self) -> &Network {
        &self.reader.network
    }

    /// The losses of each epoch of its training.
    pub fn history(&self) -> &[Epoch] {
        &self.history
    }

    /// The pixel size and frame interval of the network's input.
    pub fn scale(&self) -> Calibration {
        self.reader.scale.calibration
    }

    /// How to make the [network](Self::network)'s input and read its output, for those who run it
    /// elsewhere.
    pub fn preprocessing(&self) -> impl Serialize + use<> {
        let ClipRecipe { network, clips, .. } = &self.recipe;
        let values = match clips.input {
            Input::Mask => "take the segmenter's mask, which is 1 on the cells".to_owned(),
            input => format!(
                "take 0.5 + (x - mean) / ({CONTRAST} * deviation), clipped to 0..1{}",
                if input == Input::RowMean { ", and fill each row with its mean" } else { "" }
            ),
        };
        let share = match clips.combine {
            Combine::Logits => "the logits",
            Combine::Votes => "one vote for the highest logit",
        };
        serde_json::json!({
            "tile": clips.tile,
            "frames": clips.window,
            "scale": self.scale(),
            "normalisation": network.normalisation(1),
            "input": format!(
                "Resample a trap, closed end up, to `scale` and cut it to the tile's columns \
                 about its axis. In each frame, over the trap's whole length, {values}. \
                 Then apply \
                 `normalisation`, and cut tiles of `frames` frames along the cells."
            ),
            "output": format!("Sum {share} over the tiles, and average the sums over the runs of frames."),
        })
    }

    /// How a trap is brought to that scale, or why it cannot be.
    pub fn resampling(&self, trap: &TrapMovie) -> Result<Resampling, TrapProblem> {
        self.reader.scale.view(trap)?;
        Ok(self.reader.scale.resampling(trap))
    }

    /// The same classifier, running on another device.
    pub fn to_device(mut self, device: &Device) -> Self {
        // Through `valid`, or the running statistics of its clones would move too.
        self.reader.network = self.reader.network.valid().to_device(device);
        self.reader.segmenter = self.reader.segmenter.map(|masks| masks.to_device(device));
        self
    }

    pub(super) fn prediction(&self, reading: Option<Reading>) -> Prediction {
        Prediction {
            unfamiliarity: reading.as_ref().map_or(f32::INFINITY, |r| self.familiarity.distance(r)),
            scores: reading.map_or_else(|| vec![0.0; self.classes.len()], |r| r.logits.to_vec()),
        }
    }
}

impl Classifier<TrapMovie> for ClipClassifier {
    fn classes(&self) -> &[String] {
        &self.classes
    }

    fn predict(&self, samples: &dyn Samples<TrapMovie>) -> Result<Vec<Prediction>> {
        let readings = self.reader.read(samples, &Silent)?;
        Ok(readings.into_iter().map(|reading| self.prediction(reading)).collect())
    }
}

#[derive(Serialize, Deserialize)]
struct History(Vec<Epoch>);

impl Section for History {
    const NAME: &'static str = "history";
}

impl Stored for ClipClassifier {
    fn save(&self, file: &mut ModelFile) -> Result<()> {
        file.put(&self.recipe)?;
        file.put(&Classes(self.classes.clone()))?;
        file.put(&self.scale())?;
        file.put(&History(self.history.clone()))?;
        self.familiarity.save(file)?;
        self.reader.segmenter.iter().try_for_each(|segmenter| segmenter.save(file))?;
        self.network().save(file)
    }

    /// Loads it on the CPU.
    fn load(file: &ModelFile) -> Result<Self> {
        let recipe: ClipRecipe = file.get()?;
        recipe.check().map_err(|error| file.invalid::<ClipRecipe>(error))?;
        let (Classes(classes), History(history)) = (file.get()?, file.get()?);
        let network = Network::load(file)?;
        if network.spec().classes != classes.len() {
            let problem = format!("expected the network's {} classes", network.spec().classes);
            return Err(file.invalid::<Classes>(problem).into());
        }
        let (tile, video) = (recipe.clips.tile, recipe.is_video());
        let looks = appearance(Array3::zeros((1, tile.rows, tile.cols)).view()).len();
        let familiarity = Familiarity::load(file, looks, network.feature_width())?;
        let scale = Scale { tile, calibration: file.get()?, video };
        let Clips { input, combine, window, .. } = recipe.clips;
        let segmenter = (input == Input::Mask).then(|| MaskSegmenter::load(file)).transpose()?;
        let reader = Reader { network, scale, input, segmenter, combine, window };
        Ok(Self { recipe, classes, reader, familiarity, history })
    }
}
