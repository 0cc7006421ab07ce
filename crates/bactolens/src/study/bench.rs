//! Training and scoring one run after another on the same samples.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use bactolens_core::{Classifier, Dataset, Learner, Result, Samples};
use bactolens_learn::{Calibrated, Scores, hold_out};
use bactolens_store::{ModelFile, Stored};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::grid::Trial;
use crate::learning::{Kind, Labelled, digests};
use crate::run::{Run, digest};
use crate::{Context, Data};

/// A number that every run gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Metric {
    Accuracy,
    Loss,
    ValidationAccuracy,
    ValidationLoss,
    MicroAuc,
    MacroPrecision,
    MacroRecall,
    UnknownShare,
    FitS,
    PredictS,
    ModelBytes,
    /// Not one number, but [`Measures::class_auc`].
    ClassAuc,
}

impl Metric {
    /// Each single number's column, and its title in a plot.
    pub const COLUMNS: [(Self, &str, &str); 11] = [
        (Self::Accuracy, "accuracy", "Accuracy"),
        (Self::Loss, "loss", "Loss"),
        (Self::ValidationAccuracy, "validation_accuracy", "Validation accuracy"),
        (Self::ValidationLoss, "validation_loss", "Validation loss"),
        (Self::MicroAuc, "micro_auc", "Micro AUC"),
        (Self::MacroPrecision, "macro_precision", "Macro precision"),
        (Self::MacroRecall, "macro_recall", "Macro recall"),
        (Self::UnknownShare, "unknown_share", "Share of unknown"),
        (Self::FitS, "fit_s", "Seconds to fit"),
        (Self::PredictS, "predict_s", "Seconds to predict"),
        (Self::ModelBytes, "model_bytes", "Bytes in the model"),
    ];
}

/// What one run gave.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Measures {
    pub(super) train_samples: usize,
    pub(super) test_samples: usize,
    pub(super) values: BTreeMap<Metric, f64>,
    pub(super) class_auc: BTreeMap<String, f64>,
    pub(super) notes: Vec<String>,
}

/// Labelled samples of any kind, ready for runs.
pub(crate) trait Bench {
    /// A digest of the samples, their labels, groups and qualities.
    fn identity(&self) -> &str;

    fn is_simulated(&self) -> bool;

    /// How test samples are kept apart, in words.
    fn split(&self) -> String;

    /// Trains, with checkpoints in `folder`, unless the last run trained alike; and scores.
    fn measure(&mut self, trial: &Trial, folder: &Path, context: &Context) -> Result<Measures>;
}

struct Typed<K: Kind> {
    labelled: Labelled<K::Sample>,
    identity: String,
    last: Option<Trained<K>>,
}

struct Trained<K: Kind> {
    trial: Trial,
    model: Calibrated<K::Classifier>,
    test: Dataset<K::Sample>,
    measures: Measures,
}

/// Reads the data as samples of one kind.
pub(crate) fn bench<K: Kind>(data: &Data, run: &mut Run) -> Result<Box<dyn Bench>> {
    let labelled = K::grouped(data, run.context)?;
    labelled.failures.iter().for_each(|failure| run.fail(failure.clone()));
    let all = &labelled.dataset;
    let qualities: Vec<_> = (0..all.count()).map(|index| all.quality(index)).collect();
    let samples =
        (digests(all, |sample| K::fingerprint(sample).collect())?, run.context.calibration);
    let facts = (samples, all.classes(), all.labels(), all.groups(), qualities);
    let identity = digest(serde_json::to_vec(&facts)?);
    Ok(Box::new(Typed::<K> { labelled, identity, last: None }))
}

impl<K: Kind> Typed<K> {
    fn train(&self, trial: &Trial, folder: &Path, context: &Context) -> Result<Trained<K>> {
        let all = &self.labelled.dataset;
        let split = hold_out(all, trial.test_share, trial.seed)?;
        let mut train = all.subset(&share_of_each_class(all, split.train, trial));
        let mut validation = None;
        if let Some(share) = trial.validation_share {
            let parts = hold_out(&train.clone().ungrouped(), share, trial.seed)?;
            (validation, train) = (Some(train.subset(&parts.test)), train.subset(&parts.train));
        }
        let recipe: K = trial.recipe.keys().try_into()?;
        let learner = recipe.learner(context.device.open()?, Some(folder.to_owned()))?;
        let start = Instant::now();
        let model = learner.fit(&train, context.progress)?;
        let seconds = start.elapsed().as_secs_f64();

        let mut file = ModelFile::new(K::SAMPLE);
        model.save(&mut file)?;
        let values = [(Metric::FitS, seconds), (Metric::ModelBytes, file.to_bytes()?.len() as f64)];
        let mut values = BTreeMap::from(values);
        if let Some(held_out) = validation {
            let answers = model.answer(&held_out)?;
            let scores =
                Scores::new(model.classes(), &answers, &held_out, "", self.labelled.grouping)?;
            values.insert(Metric::ValidationAccuracy, scores.accuracy.value);
            values.insert(Metric::ValidationLoss, scores.loss);
        }
        let measures = Measures {
            train_samples: train.count(),
            test_samples: split.test.len(),
            values,
            class_auc: BTreeMap::new(),
            notes: split.notes,
        };
        Ok(Trained { trial: trial.clone(), model, test: all.subset(&split.test), measures })
    }
}

impl<K: Kind> Bench for Typed<K> {
    fn identity(&self) -> &str {
        &self.identity
    }

    fn is_simulated(&self) -> bool {
        self.labelled.simulated
    }

    fn split(&self) -> String {
        format!("split by {} anew for each seed", self.labelled.grouping)
    }

    fn measure(&mut self, trial: &Trial, folder: &Path, context: &Context) -> Result<Measures> {
        let trained = match self.last.take().filter(|last| last.trial.trains_as(trial)) {
            Some(trained) => trained,
            None => self.train(trial, folder, context)?,
        };
        let Trained { model, test, measures, .. } = &trained;
        let start = Instant::now();
        let answers = match trial.minutes {
            Some(minutes) => model.answer(&Shown::<K> { test, minutes })?,
            None => model.answer(test)?,
        };
        let seconds = start.elapsed().as_secs_f64();
        let scores = Scores::new(model.classes(), &answers, test, "", self.labelled.grouping)?;

        let mut measures = measures.clone();
        measures.values.extend([
            (Metric::Accuracy, scores.accuracy.value),
            (Metric::Loss, scores.loss),
            (Metric::MacroPrecision, scores.macro_precision.value),
            (Metric::MacroRecall, scores.macro_recall.value),
            (Metric::UnknownShare, scores.unknown_share.value),
            (Metric::PredictS, seconds),
        ]);
        measures.values.extend(scores.micro_auc.map(|auc| (Metric::MicroAuc, auc.value)));
        let classes = scores.classes.into_iter();
        measures.class_auc.extend(classes.filter_map(|class| Some((class.name, class.auc?.value))));
        self.last = Some(trained);
        Ok(measures)
    }
}

/// The trial's share of each class among `members`. A larger share holds a smaller one's samples.
fn share_of_each_class<S: Clone>(
    data: &Dataset<S>,
    mut members: Vec<usize>,
    trial: &Trial,
) -> Vec<usize> {
    members.shuffle(&mut ChaCha8Rng::seed_from_u64(trial.seed));
    let mut room = vec![0.0; data.classes().len()];
    members.iter().for_each(|&index| room[data.labels()[index]] += 1.0);
    room.iter_mut().for_each(|room| *room *= trial.train_share);
    members.retain(|&index| {
        room[data.labels()[index]] -= 1.0;
        room[data.labels()[index]] > -1.0
    });
    members.sort_unstable();
    members
}

/// The test samples, cut off after some minutes.
struct Shown<'a, K: Kind> {
    test: &'a Dataset<K::Sample>,
    minutes: f64,
}

impl<K: Kind> Samples<K::Sample> for Shown<'_, K> {
    fn count(&self) -> usize {
        self.test.count()
    }

    fn load(&self, index: usize) -> Result<Cow<'_, K::Sample>> {
        Ok(Cow::Owned(K::first_minutes(&*self.test.load(index)?, self.minutes)?))
    }
}
