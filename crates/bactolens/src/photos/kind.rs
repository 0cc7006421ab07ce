//! Photos as a kind of sample.

use std::path::{Path, PathBuf};

use bactolens_core::{Photo, Result};
use bactolens_io::Input;
use bactolens_learn::{Calibrated, Calibrates};
use bactolens_models::burn::tensor::Device;
use bactolens_models::photos::{Measure, Method, PhotoClassifier, PhotoLearner, PhotoRecipe};
use bactolens_report::{Block, Width};
use bactolens_store::SampleKind;

use super::dataset::labelled_photos;
use super::figures::{close_up, filter_picture};
use super::predict::answer_photos;
use crate::learning::{Kind, Labelled, Place, Predictions};
use crate::run::Run;
use crate::{Context, Data, Reading, Recipe};

/// Which of its file's positions this is, if the file has several.
pub(super) fn position_in_file(input: &Input, index: usize) -> Option<usize> {
    let is_same = |other: usize| input.path(other) == input.path(index);
    let before = (0..index).rev().take_while(|&other| is_same(other)).count();
    (before > 0 || is_same(index + 1)).then_some(before)
}

/// Where a colony is: its number if it is one of a plate, and its x, y and radius if it was found.
pub(super) fn place(
    input: &Input,
    index: usize,
    number: Option<usize>,
    circle: Option<[f64; 3]>,
) -> Place {
    let numbers = [position_in_file(input, index), number]
        .map(|it| it.map_or_else(String::new, |it| it.to_string()));
    let circle = circle.map_or_else(Default::default, |it| it.map(|at| format!("{at:.1}")));
    Place {
        input: input.path(index).map(Path::to_owned).unwrap_or_default(),
        cells: numbers.into_iter().chain(circle).collect(),
    }
}

impl Kind for PhotoRecipe {
    type Sample = Photo;
    type Classifier = PhotoClassifier;

    const SAMPLE: SampleKind = SampleKind::Photo;
    const NOUN: &'static str = "colony";
    const PLACE: &'static [&'static str] = &["position", "colony", "x", "y", "radius"];
    const FOUND: &'static [&'static str] = &["note"];
    const PICTURE_WIDTH: Width = Width::Sixth;

    fn into_recipe(self) -> Recipe {
        Recipe::Photos(self)
    }

    fn summary(&self) -> String {
        let network = self.network.map_or("a network", |it| it.name());
        let name = |measure: &Measure| match measure {
            Measure::Network => format!("{network}'s features"),
            Measure::Layers => format!("{network}'s layers"),
            Measure::Rings => "colour and texture".to_owned(),
            Measure::Metrics => "shape and complexity".to_owned(),
        };
        match &self.method {
            Method::Features(method) => {
                let measures = Vec::from_iter(method.measures.iter().map(name)).join(" and ");
                format!("colony photos: {} on {measures}", method.model)
            }
            Method::Network(_) => format!("colony photos: {network} at {0}×{0}", self.view.size),
        }
    }

    fn check(&self) -> Result<()> {
        PhotoRecipe::check(self)
    }

    fn seed_mut(&mut self) -> &mut u64 {
        PhotoRecipe::seed_mut(self)
    }

    fn labelled(data: &Data, context: &Context) -> Result<Labelled<Photo>> {
        labelled_photos(data, context)
    }

    /// In 8 bits, so that a photo is known again in any depth.
    fn fingerprint(photo: &Photo) -> impl Iterator<Item = f32> {
        let values = photo.pixels.as_slice().unwrap_or_default();
        values.iter().step_by((values.len() / 4096) | 1).map(|value| (255.0 * value).round())
    }

    fn learner(
        &self,
        device: Device,
        checkpoints: Option<PathBuf>,
    ) -> Result<impl Calibrates<Photo, Raw = PhotoClassifier>> {
        let learner = PhotoLearner::new(self.clone(), &device)?;
        Ok(checkpoints.into_iter().fold(learner, PhotoLearner::with_checkpoints))
    }

    fn picture(photo: &Photo, title: &str) -> Option<Block> {
        Some(close_up(photo, title))
    }

    fn learnt(classifier: &PhotoClassifier) -> Option<Block> {
        filter_picture(classifier)
    }

    fn on_device(classifier: PhotoClassifier, device: &Device) -> PhotoClassifier {
        classifier.to_device(device)
    }

    fn answer(
        model: &Calibrated<PhotoClassifier>,
        inputs: &[&Path],
        _: &Reading,
        predictions: &mut Predictions,
        run: &mut Run,
    ) -> Result<()> {
        answer_photos(model, inputs, predictions, run)
    }

    fn export(classifier: &PhotoClassifier, out: &Path) -> Result<()> {
        classifier.export_onnx(out)
    }
}
