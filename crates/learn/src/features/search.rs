//! Choosing preparations and models by how they do on groups that they were not trained on.

use bactolens_core::{Dataset, Features, Learner, Progress, Result, Silent};
use ndarray::{Array1, Array2, Axis, array};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::error::require;
use super::labelled::Labelled;
use super::lbfgs::{cross_entropy, minimise};
use super::{
    Committee, Discriminant, FeatureClassifier, FeatureError, Forest, Logistic, Member, Model,
    Pipeline, Preparation, Step, Svm,
};
use crate::Split;
use crate::inner_folds::inner_folds;

/// The most samples that a candidate is trained on in one fold, and tested on.
const TRIAL_SAMPLES: usize = 3000;

/// Tries every model after every preparation in cross-validation that keeps groups together, and
/// makes a [`Committee`] of the best.
///
/// A candidate's scores are weighed against the classes' shares so as to fit the held-out samples,
/// and it is ranked by the cross-entropy that is left. One that does not carry over to new groups
/// thus gets little weight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Search {
    /// The preparations to try. Those whose window is wider than the samples are passed over.
    pub preparations: Vec<Preparation>,
    /// The models to try.
    pub models: Vec<Model>,
    /// The number of candidates to keep. With few groups the ranking is noisy, and the mean of
    /// several is safer than the winner.
    pub keep: usize,
    /// The number of folds, if there are that many groups.
    pub folds: usize,
    /// Draws the folds.
    pub seed: u64,
}

/// The usual normalisations of spectra, and models from the stiffest to the most supple.
impl Default for Search {
    fn default() -> Self {
        use Step::{Derivative, Scale, Smooth, Snv};
        let preparations = [
            vec![Scale],
            vec![Snv, Scale],
            vec![Smooth { window: 15 }, Snv, Scale],
            vec![Snv, Derivative { order: 1, window: 7 }, Scale],
            vec![Snv, Derivative { order: 1, window: 15 }, Scale],
        ];
        let mut models = Vec::from([0.01, 1.0].map(|ridge| Discriminant { ridge }.into()));
        models.extend([0.001, 0.03, 1.0].map(|c| Model::from(Logistic { c })));
        models.extend([1.0, 30.0].map(|c| Model::from(Svm { c: vec![c], ..Svm::default() })));
        models.push(Forest::default().into());
        Self {
            preparations: preparations.map(Preparation).into(),
            models,
            keep: 5,
            folds: 5,
            seed: 0,
        }
    }
}

/// What one candidate made of the held-out samples of one fold.
struct Trial {
    /// (sample, class of the fold's training part)
    scores: Array2<f64>,
    truths: Vec<usize>,
    /// For the same classes, over all the samples: a fold's own are skewed against its test part.
    log_priors: Array1<f64>,
}

/// How far a candidate is to be believed.
struct Weighing {
    weight: f64,
    prior: f64,
    loss: f64,
}

impl Search {
    /// Names the first setting that is out of range.
    pub fn check(&self) -> Result<(), FeatureError> {
        require(
            !self.preparations.is_empty(),
            "preparations",
            [(); 0],
            "at least one, which may be []",
        )?;
        require(!self.models.is_empty(), "models", [(); 0], "at least one")?;
        require(self.keep >= 1, "keep", self.keep, "at least 1")?;
        require(self.folds >= 2, "folds", self.folds, "at least 2")?;
        self.preparations.iter().try_for_each(Preparation::check)?;
        self.models.iter().try_for_each(Model::check)
    }

    /// The settings that do best on these samples. A single candidate is returned untried.
    pub fn choose(&self, data: &Dataset<Features>, progress: &dyn Progress) -> Result<Committee> {
        self.check()?;
        let labelled = Labelled::new(data)?;
        let fits = |preparation: &&Preparation| {
            preparation.0.iter().all(|step| step.check_for(labelled.rows.ncols()).is_ok())
        };
        let preparations: Vec<&Preparation> = self.preparations.iter().filter(fits).collect();
        let pipeline = |preparation: &Preparation, model: &Model| Pipeline {
            preparation: preparation.clone(),
            model: model.clone(),
        };
        let first =
            pipeline(preparations.first().unwrap_or(&&self.preparations[0]), &self.models[0]);
        if preparations.len() * self.models.len() < 2 {
            return Ok(first.into());
        }
        let folds = inner_folds(data, self.folds, self.seed);
        if folds.splits.is_empty() {
            progress.note(&format!(
                "With too few samples to compare models, this one is used: {first}."
            ));
            return Ok(first.into());
        }

        progress.start("Comparing models", (preparations.len() * folds.splits.len()) as u64);
        let mut ranking = Vec::new();
        for preparation in preparations {
            let trials = folds.splits.par_iter().map(|split| {
                let trials = self.try_out(preparation, &labelled, split);
                progress.advance(1);
                trials
            });
            let trials: Vec<Vec<Trial>> = trials.collect::<Result<_>>()?;
            ranking.par_extend(self.models.par_iter().enumerate().map(|(number, model)| {
                let own: Vec<&Trial> = trials.iter().map(|fold| &fold[number]).collect();
                (pipeline(preparation, model), weigh(&own))
            }));
        }
        ranking.retain(|(_, weighing)| weighing.loss.is_finite());
        ranking.sort_by(|a, b| a.1.loss.total_cmp(&b.1.loss));
        ranking.truncate(self.keep);
        if ranking.is_empty() {
            return Err(crate::LearnError::NotFinite.into());
        }
        let kept = ranking.len() as f64;
        let prior = ranking.iter().map(|(_, weighing)| weighing.prior).sum::<f64>() / kept;
        let member = |(pipeline, Weighing { weight, .. })| Member {
            pipeline,
            weight: (weight / kept) as f32,
        };
        Ok(Committee { members: ranking.into_iter().map(member).collect(), prior: prior as f32 })
    }

    /// One trial per model.
    fn try_out(
        &self,
        preparation: &Preparation,
        all: &Labelled<'_>,
        split: &Split,
    ) -> Result<Vec<Trial>> {
        let train = all.subset(&thinned(&split.train, &all.labels))?;
        let place = |index: &usize| train.classes.binary_search(&all.data.labels()[*index]).ok();
        let (test, truths): (Vec<usize>, Vec<usize>) = thinned(&split.test, &all.labels)
            .iter()
            .filter_map(|index| Some((*index, place(index)?)))
            .unzip();
        let priors = all.classes.iter().zip(all.log_priors());
        let log_priors: Array1<f64> = priors
            .filter_map(|(class, prior)| train.classes.contains(class).then_some(f64::from(prior)))
            .collect();

        let (transform, rows) = preparation.fit_rows(train.rows.view())?;
        let train = train.with_rows(rows.view());
        let test = transform.apply(all.rows.select(Axis(0), &test).view())?;
        let trial = |model: &Model| {
            let scores = model.solve(&train, &Silent)?.score(test.view()).scores.mapv(f64::from);
            Ok(Trial { scores, truths: truths.clone(), log_priors: log_priors.clone() })
        };
        self.models.par_iter().map(trial).collect()
    }
}

/// About [`TRIAL_SAMPLES`] of the indices at most: every so many of each class, from its first.
fn thinned(indices: &[usize], labels: &[usize]) -> Vec<usize> {
    let every = indices.len().div_ceil(TRIAL_SAMPLES);
    let mut seen = vec![0usize; labels.iter().max().map_or(0, |last| last + 1)];
    let is_due = |index: &usize| {
        seen[labels[*index]] += 1;
        (seen[labels[*index]] - 1).is_multiple_of(every)
    };
    indices.iter().copied().filter(is_due).collect()
}

/// The weights of the scores and of the classes' shares with the least held-out cross-entropy.
fn weigh(trials: &[&Trial]) -> Weighing {
    let count = trials.iter().map(|trial| trial.truths.len()).sum::<usize>() as f64;
    let spreads = trials.iter().map(|trial| trial.scores.std_axis(Axis(1), 0.0).sum());
    let unit = (spreads.sum::<f64>() / count).max(1e-12);
    // The first weight is solved for as a logarithm, since a negative one would learn from errors.
    // A faint pull on both keeps them finite when every answer is right or all shares are equal.
    let loss = |point: &Array1<f64>| {
        let (weight, prior) = (point[0].exp(), point[1]);
        let (mut loss, mut slopes) =
            (0.01 * weight * weight + prior * prior, [0.02 * weight, 2.0 * prior]);
        for Trial { scores, truths, log_priors } in trials {
            let mut logits = scores * (weight / unit) + log_priors * prior;
            let samples = logits.rows_mut().into_iter().zip(truths);
            loss += samples.map(|(logits, &truth)| cross_entropy(logits, truth)).sum::<f64>();
            slopes[0] += (&logits * scores).sum() / unit;
            slopes[1] += logits.sum_axis(Axis(0)).dot(log_priors);
        }
        (loss / count, array![slopes[0] * weight, slopes[1]] / count)
    };
    let best = minimise(array![0.0, 0.0], loss);
    Weighing { weight: best[0].exp() / unit, prior: best[1], loss: loss(&best).0 }
}

impl Learner<Features> for Search {
    type Fitted = FeatureClassifier;

    fn fit(&self, data: &Dataset<Features>, progress: &dyn Progress) -> Result<FeatureClassifier> {
        self.choose(data, progress)?.fit(data, progress)
    }
}
