//! Spectra as a kind of sample.

use std::path::{Path, PathBuf};

use bactolens_core::{Dataset, Result, Spectrum};
use bactolens_io::SpectraTable;
use bactolens_learn::{Calibrated, Calibrates, Grouping, Pipeline};
use bactolens_models::burn::tensor::Device;
use bactolens_models::spectra::{Method, SpectrumClassifier, SpectrumLearner, SpectrumRecipe};
use bactolens_spectral::Colony;
use bactolens_store::SampleKind;

use super::dataset::labelled_spectra;
use super::predict::answer_spectra;
use crate::learning::{Kind, Labelled, Place, Predictions};
use crate::run::Run;
use crate::{Context, Data, Reading, Recipe};

pub(super) fn colony_place(input: &Path, number: usize, colony: &Colony) -> Place {
    let [x, y] = [colony.x, colony.y].map(|at| format!("{at:.2}"));
    Place { input: input.to_owned(), cells: vec![String::new(), number.to_string(), x, y] }
}

/// A spectrum of a table goes by its name, or else by its number from 0.
pub(super) fn row_places(input: &Path, table: &SpectraTable) -> Vec<Place> {
    let (names, carried) =
        (table.names(), ["colony", "x", "y"].map(|heading| table.cells(heading)));
    let place = |row: usize| {
        let name = names.as_ref().map_or_else(|| row.to_string(), |names| names[row].to_owned());
        let rest =
            carried.iter().map(|cells| cells.as_ref().map_or("", |cells| cells[row]).to_owned());
        Place { input: input.to_owned(), cells: [name].into_iter().chain(rest).collect() }
    };
    (0..table.spectra.len()).map(place).collect()
}

/// The spectra, or the colonies of the cubes, that `data` lists, and what their groups are.
///
/// Inputs that cannot be read are left out, with a note.
pub fn read_spectra(data: &Data, context: &Context) -> Result<(Dataset<Spectrum>, Grouping)> {
    SpectrumRecipe::dataset(data, context)
}

impl Kind for SpectrumRecipe {
    type Sample = Spectrum;
    type Classifier = SpectrumClassifier;

    const SAMPLE: SampleKind = SampleKind::Spectrum;
    const NOUN: &'static str = "sample";
    const PLACE: &'static [&'static str] = &["sample", "colony", "x", "y"];
    const FOUND: &'static [&'static str] = &[];

    fn into_recipe(self) -> Recipe {
        Recipe::Spectra(self)
    }

    fn summary(&self) -> String {
        let method = match &self.method {
            Method::Network(network) => network.architecture.to_string(),
            Method::Search(search) => match (&search.preparations[..], &search.models[..]) {
                ([preparation], [model]) => {
                    Pipeline { preparation: preparation.clone(), model: model.clone() }.to_string()
                }
                (preparations, models) => {
                    format!(
                        "the best {} of {} classical models",
                        search.keep,
                        preparations.len() * models.len()
                    )
                }
            },
        };
        format!("spectra and features: {method}")
    }

    fn check(&self) -> Result<()> {
        SpectrumRecipe::check(self)
    }

    fn seed_mut(&mut self) -> &mut u64 {
        SpectrumRecipe::seed_mut(self)
    }

    fn labelled(data: &Data, context: &Context) -> Result<Labelled<Spectrum>> {
        labelled_spectra(data, context)
    }

    fn fingerprint(spectrum: &Spectrum) -> impl Iterator<Item = f32> {
        spectrum.values.iter().copied()
    }

    fn learner(
        &self,
        device: Device,
        checkpoints: Option<PathBuf>,
    ) -> Result<impl Calibrates<Spectrum, Raw = SpectrumClassifier>> {
        let learner = SpectrumLearner::new(self.clone(), &device)?;
        Ok(checkpoints.into_iter().fold(learner, SpectrumLearner::with_checkpoints))
    }

    fn on_device(classifier: SpectrumClassifier, device: &Device) -> SpectrumClassifier {
        classifier.to_device(device)
    }

    fn answer(
        model: &Calibrated<SpectrumClassifier>,
        inputs: &[&Path],
        reading: &Reading,
        predictions: &mut Predictions,
        run: &mut Run,
    ) -> Result<()> {
        answer_spectra(model, inputs, reading, predictions, run)
    }

    fn export(classifier: &SpectrumClassifier, out: &Path) -> Result<()> {
        classifier.export_onnx(out)
    }
}
