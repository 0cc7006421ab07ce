//! What a kind of sample supplies, and the jobs that it gets in return.

use std::path::{Path, PathBuf};

use bactolens_core::{Classifier, Dataset, Progress, Result};
use bactolens_learn::{Calibrated, Calibrates, Grouping, Split};
use bactolens_models::burn::tensor::Device;
use bactolens_report::{Block, Width};
use bactolens_store::{ModelFile, SampleKind, Stored};
use serde::de::DeserializeOwned;

use super::{Place, Predictions, evaluate, predict, train};
use crate::run::Run;
use crate::study::{Bench, bench};
use crate::{Context, Data, Failure, Outcome, Reading, Recipe, SplitBy};

/// A data set, and where its samples came from.
pub(crate) struct Labelled<S: Clone> {
    pub dataset: Dataset<S>,
    /// What the data set's groups are.
    pub grouping: Grouping,
    /// One for each sample.
    pub places: Vec<Place>,
    pub simulated: bool,
    /// The inputs that gave no samples.
    pub failures: Vec<Failure>,
}

/// A type of recipe, which stands for its kind of sample.
pub(crate) trait Kind: Clone + Sync + DeserializeOwned + 'static {
    type Sample: Clone;
    type Classifier: Classifier<Self::Sample> + Stored;

    /// What model files call the samples.
    const SAMPLE: SampleKind;
    /// What users call one.
    const NOUN: &'static str;
    /// The columns that say where in its input a sample is.
    const PLACE: &'static [&'static str];
    /// The columns that follow those for a sample that was found in a raw input.
    const FOUND: &'static [&'static str];
    /// What suits a gallery of its [pictures](Self::picture).
    const PICTURE_WIDTH: Width = Width::Third;

    fn into_recipe(self) -> Recipe;

    fn summary(&self) -> String;

    fn check(&self) -> Result<()>;

    fn seed_mut(&mut self) -> &mut u64;

    /// Reads at least one labelled sample.
    fn labelled(data: &Data, context: &Context) -> Result<Labelled<Self::Sample>>;

    /// Numbers that hardly any other sample has, for telling whether it was trained on.
    fn fingerprint(sample: &Self::Sample) -> impl Iterator<Item = f32>;

    fn learner(
        &self,
        device: Device,
        checkpoints: Option<PathBuf>,
    ) -> Result<impl Calibrates<Self::Sample, Raw = Self::Classifier>>;

    /// Adds to a model's file what else is measured on the samples that calibrated it.
    fn save_more(
        _model: &Calibrated<Self::Classifier>,
        _labelled: &Labelled<Self::Sample>,
        _split: &Split,
        _file: &mut ModelFile,
        _progress: &dyn Progress,
    ) -> Result<()> {
        Ok(())
    }

    /// A picture of one sample, by which a user can judge its label.
    fn picture(_sample: &Self::Sample, _title: &str) -> Option<Block> {
        None
    }

    /// A picture of what a classifier has learnt.
    fn learnt(_classifier: &Self::Classifier) -> Option<Block> {
        None
    }

    /// Adds what else an evaluation on a test set finds out about a model.
    fn evaluated(_model: Calibrated<Self::Classifier>, _data: &Data, _run: &mut Run) -> Result<()> {
        Ok(())
    }

    /// What a sample shows in its first minutes.
    fn first_minutes(_sample: &Self::Sample, _minutes: f64) -> Result<Self::Sample> {
        Err(format!("a {} has no minutes", Self::NOUN).into())
    }

    fn on_device(classifier: Self::Classifier, device: &Device) -> Self::Classifier;

    /// Finds the samples in raw inputs and adds the model's answer for each.
    fn answer(
        model: &Calibrated<Self::Classifier>,
        inputs: &[&Path],
        reading: &Reading,
        predictions: &mut Predictions,
        run: &mut Run,
    ) -> Result<()>;

    fn export(classifier: &Self::Classifier, out: &Path) -> Result<()>;

    /// The labelled samples, in the groups that `data` asks for.
    fn grouped(data: &Data, context: &Context) -> Result<Labelled<Self::Sample>> {
        let labelled = Self::labelled(data, context)?;
        Ok(match data.split {
            SplitBy::Group => labelled,
            SplitBy::Random => Labelled {
                dataset: labelled.dataset.ungrouped(),
                grouping: Grouping::Sample,
                ..labelled
            },
        })
    }

    /// The data set and what its groups are, for a program of the user's.
    fn dataset(data: &Data, context: &Context) -> Result<(Dataset<Self::Sample>, Grouping)> {
        let labelled = Self::grouped(data, context)?;
        labelled.failures.iter().for_each(|it| context.progress.note(&format!("Left out: {it}")));
        Ok((labelled.dataset, labelled.grouping))
    }

    /// The model in a file, on the device that was asked for.
    fn load(file: &ModelFile, context: &Context) -> Result<Calibrated<Self::Classifier>> {
        let device = context.device.open()?;
        let Calibrated { classifier, calibrator } = Calibrated::load(file)?;
        Ok(Calibrated { classifier: Self::on_device(classifier, &device), calibrator })
    }
}

/// What can be done with a recipe of any [`Kind`].
pub(crate) trait Jobs {
    fn summary(&self) -> String;

    /// Reads and checks another recipe of this kind.
    fn read(&self, keys: toml::Table) -> Result<Recipe>;

    fn with_seed(&self, seed: u64) -> Recipe;

    fn train(&self, data: &Data, model: &Path, context: &Context) -> Result<Outcome>;

    fn cross_validate(&self, data: &Data, folds: usize, run: &mut Run) -> Result<()>;

    fn evaluate(&self, model: &ModelFile, data: &Data, run: &mut Run) -> Result<()>;

    fn predict(
        &self,
        model: &ModelFile,
        inputs: &[&Path],
        reading: &Reading,
        run: &mut Run,
    ) -> Result<()>;

    fn export(&self, model: &ModelFile, out: &Path) -> Result<()>;

    /// Reads the data for a study.
    fn bench(&self, _data: &Data, _run: &mut Run) -> Result<Box<dyn Bench>> {
        Err(format!("a study needs classifiers, but the recipe is for {}", self.summary()).into())
    }
}

impl<K: Kind> Jobs for K {
    fn summary(&self) -> String {
        Kind::summary(self)
    }

    fn read(&self, keys: toml::Table) -> Result<Recipe> {
        let recipe: K = crate::recipe::from_table(keys)?;
        recipe.check()?;
        Ok(recipe.into_recipe())
    }

    fn with_seed(&self, seed: u64) -> Recipe {
        let mut recipe = self.clone();
        *recipe.seed_mut() = seed;
        recipe.into_recipe()
    }

    fn train(&self, data: &Data, model: &Path, context: &Context) -> Result<Outcome> {
        train::train(self, data, model, context)
    }

    fn cross_validate(&self, data: &Data, folds: usize, run: &mut Run) -> Result<()> {
        evaluate::cross_validate(self, data, folds, run)
    }

    fn evaluate(&self, model: &ModelFile, data: &Data, run: &mut Run) -> Result<()> {
        evaluate::evaluate::<K>(model, data, run)
    }

    fn predict(
        &self,
        model: &ModelFile,
        inputs: &[&Path],
        reading: &Reading,
        run: &mut Run,
    ) -> Result<()> {
        predict::predict::<K>(model, inputs, reading, run)
    }

    fn export(&self, model: &ModelFile, out: &Path) -> Result<()> {
        K::export(&K::Classifier::load(model)?, out)
    }

    fn bench(&self, data: &Data, run: &mut Run) -> Result<Box<dyn Bench>> {
        bench::<K>(data, run)
    }
}
