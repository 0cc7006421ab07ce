//! How well a model's answers match the truth.

mod beside;
mod interval;
mod overlap;
mod reliability;
mod roc;

use bactolens_core::{Dataset, Samples};
use serde::Serialize;

use self::interval::{Bootstrap, ENOUGH_GROUPS, Tally, Weights};
pub use self::interval::{Estimate, IntervalMethod};
pub use self::overlap::{MaskScores, Overlap};
pub use self::reliability::ReliabilityBin;
pub use self::roc::Roc;
use self::roc::{Claim, roc};
use crate::answer::places;
use crate::error::note;
use crate::statistics::{distinct, mean};
use crate::{Answer, Grouping, LearnError};

/// The scores of a set of answers. A score that the samples cannot give is `None`.
///
/// All but `answered_accuracy` judge the best guess, whether or not the answer was `unknown`, so
/// abstaining never raises them. Each serialises as a plain number, with `NAME_interval` beside it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Scores {
    /// How the tested samples were kept from the training, in words.
    pub split: String,
    /// What the groups are.
    pub grouping: Grouping,
    /// The number of samples tested.
    pub samples: usize,
    /// The number of groups that they are in.
    pub groups: usize,
    /// How the 95% intervals were found.
    pub interval_method: IntervalMethod,
    /// Sentences for the user on how to read the scores.
    pub notes: Vec<String>,
    /// The share of best guesses that are right.
    #[serde(flatten, serialize_with = "beside::accuracy")]
    pub accuracy: Estimate,
    /// The area under the ROC curve of all pairs of a sample and a class.
    #[serde(flatten, serialize_with = "beside::micro_auc")]
    pub micro_auc: Option<Estimate>,
    /// The share of answers that are `unknown`.
    #[serde(flatten, serialize_with = "beside::unknown_share")]
    pub unknown_share: Estimate,
    /// The share of the other answers that are right.
    #[serde(flatten, serialize_with = "beside::answered_accuracy")]
    pub answered_accuracy: Option<Estimate>,
    /// The mean precision of the classes that have samples; one that was never guessed counts 0.
    #[serde(flatten, serialize_with = "beside::macro_precision")]
    pub macro_precision: Estimate,
    /// The mean recall of the classes that have samples.
    #[serde(flatten, serialize_with = "beside::macro_recall")]
    pub macro_recall: Estimate,
    /// The mean gap between the best guess's probability and its accuracy, over `reliability`.
    #[serde(flatten, serialize_with = "beside::calibration_error")]
    pub calibration_error: Estimate,
    /// The mean cross-entropy: minus the natural logarithm of the true class's probability, which
    /// counts as at least 1e-7.
    pub loss: f64,
    /// Counts (true class, best guess): a row for each of `classes`, a column for each known one.
    pub confusion: Vec<Vec<usize>>,
    /// The model's classes in its order, and then the test labels that it does not know.
    pub classes: Vec<ClassScores>,
    /// Accuracy against probability, in ten bins of equal width, without the empty ones.
    pub reliability: Vec<ReliabilityBin>,
    /// The curve that `micro_auc` is the area under.
    pub micro_roc: Option<Roc>,
}

/// The scores of one class against the rest.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ClassScores {
    /// The class.
    pub name: String,
    /// Whether the model has this class.
    pub known: bool,
    /// The number of samples that truly are of it.
    pub samples: usize,
    /// How many of them were answered `unknown`.
    pub unknown: usize,
    /// The share of all samples of which it is guessed rightly whether they are of this class.
    #[serde(flatten, serialize_with = "beside::accuracy")]
    pub accuracy: Option<Estimate>,
    /// The share of the guesses of this class that are right.
    #[serde(flatten, serialize_with = "beside::precision")]
    pub precision: Option<Estimate>,
    /// The share of its samples that are guessed right: its sensitivity.
    #[serde(flatten, serialize_with = "beside::recall")]
    pub recall: Option<Estimate>,
    /// The share of the other samples that are not taken for it.
    #[serde(flatten, serialize_with = "beside::specificity")]
    pub specificity: Option<Estimate>,
    /// The area under `roc`.
    #[serde(flatten, serialize_with = "beside::auc")]
    pub auc: Option<Estimate>,
    /// The ROC curve of its probability.
    pub roc: Option<Roc>,
}

/// One tested sample.
struct Case<'a> {
    answer: &'a Answer,
    /// The index of its true class in [`Scores::classes`].
    truth: usize,
    /// What the bootstrap draws it with.
    unit: usize,
}

impl Case<'_> {
    fn is_right(&self) -> bool {
        self.answer.best == self.truth
    }

    fn loss(&self) -> f64 {
        -self.claim(self.truth).probability.max(1e-7).ln()
    }

    /// A class that the model does not have ranks below every class that it has.
    fn claim(&self, class: usize) -> Claim {
        let probability = self.answer.probabilities.get(class).copied().unwrap_or(-1.0);
        Claim { probability, unit: self.unit, is_true: class == self.truth }
    }
}

/// The trials behind one class's scores.
#[derive(Clone, Default)]
struct ClassTallies {
    precision: Tally,
    recall: Tally,
    unknown: usize,
}

impl Scores {
    /// Scores the `answers`, over a model's `classes`, that it gave for the samples of `data`.
    ///
    /// Classes are matched by name. `split` says in words how `data` was kept from the training,
    /// and `grouping` what its groups are. No sample is loaded.
    pub fn new<S: Clone>(
        classes: &[String],
        answers: &[Answer],
        data: &Dataset<S>,
        split: &str,
        grouping: Grouping,
    ) -> Result<Self, LearnError> {
        check(answers, data.count(), classes.len())?;
        let (names, truths) = truths(classes, data);
        let bootstrap = Bootstrap::new(data.groups());
        let cases = answers.iter().zip(truths).zip(&bootstrap.units);
        let cases: Vec<_> =
            cases.map(|((answer, truth), &unit)| Case { answer, truth, unit }).collect();

        let [mut right, mut unknown, mut answered] = <[Tally; 3]>::default();
        let mut tallies = vec![ClassTallies::default(); names.len()];
        let mut confusion = vec![vec![0; classes.len()]; names.len()];
        for case @ &Case { answer, truth, unit } in &cases {
            right.add(unit, case.is_right());
            unknown.add(unit, answer.unknown);
            if !answer.unknown {
                answered.add(unit, case.is_right());
            }
            tallies[answer.best].precision.add(unit, case.is_right());
            tallies[truth].recall.add(unit, case.is_right());
            tallies[truth].unknown += usize::from(answer.unknown);
            confusion[truth][answer.best] += 1;
        }

        let score_class = |(class, (name, tallies)): (usize, (&String, &ClassTallies))| {
            let known = class < classes.len();
            let claims = || cases.iter().map(|case| case.claim(class)).collect();
            let (roc, auc) = known.then(|| roc(claims(), &bootstrap)).flatten().unzip();
            let [mut sorted, mut rejected] = <[Tally; 2]>::default();
            for &Case { answer, truth, unit } in &cases {
                sorted.add(unit, (answer.best == class) == (truth == class));
                if truth != class {
                    rejected.add(unit, answer.best != class);
                }
            }
            ClassScores {
                name: name.clone(),
                known,
                samples: tallies.recall.len(),
                unknown: tallies.unknown,
                accuracy: bootstrap.share(&sorted),
                precision: bootstrap.share(&tallies.precision),
                recall: bootstrap.share(&tallies.recall),
                specificity: bootstrap.share(&rejected),
                auc,
                roc,
            }
        };
        let claims = cases.iter().flat_map(|case| {
            let foreign = (case.truth >= classes.len()).then_some(case.truth);
            (0..classes.len()).chain(foreign).map(|class| case.claim(class))
        });
        let (micro_roc, micro_auc) = roc(claims.collect(), &bootstrap).unzip();
        let (reliability, calibration_error) = reliability::reliability(&cases, &bootstrap);
        let of_any = |estimate: Option<Estimate>| estimate.ok_or(LearnError::NoSamples);
        let mut scores = Self {
            split: split.to_owned(),
            grouping,
            samples: cases.len(),
            groups: distinct(data.groups().iter().copied()),
            interval_method: bootstrap.method,
            notes: Vec::new(),
            accuracy: of_any(bootstrap.share(&right))?,
            micro_auc,
            unknown_share: of_any(bootstrap.share(&unknown))?,
            answered_accuracy: bootstrap.share(&answered),
            macro_precision: of_any(macro_mean(&tallies, |class| &class.precision, &bootstrap))?,
            macro_recall: of_any(macro_mean(&tallies, |class| &class.recall, &bootstrap))?,
            calibration_error: of_any(calibration_error)?,
            loss: mean(cases.iter().map(Case::loss)).ok_or(LearnError::NoSamples)?,
            confusion,
            classes: names.into_iter().zip(&tallies).enumerate().map(score_class).collect(),
            reliability,
            micro_roc,
        };
        scores.notes = scores.caveats(&tallies);
        Ok(scores)
    }

    fn caveats(&self, tallies: &[ClassTallies]) -> Vec<String> {
        let names = |chosen: fn(&ClassScores) -> bool| {
            self.classes.iter().filter(move |class| chosen(class)).map(|class| &class.name)
        };
        let (groups, grouping) = (self.groups, self.grouping);
        let narrow = match self.interval_method {
            IntervalMethod::IndependentSamples => (groups < self.samples).then(|| {
                format!(
                    "The test set has {groups} {grouping}{}, too few to show how much one differs \
                     from the next. Another may score outside these intervals.",
                    if groups == 1 { "" } else { "s" }
                )
            }),
            IntervalMethod::ClusterBootstrap => {
                let is_rare = |recall: &Tally| {
                    let units = recall.hits.iter().chain(&recall.misses).copied();
                    (1..ENOUGH_GROUPS).contains(&distinct(units))
                };
                let rare = self.classes.iter().zip(tallies).filter(|(_, t)| is_rare(&t.recall));
                let problem = format!(
                    "In fewer than {ENOUGH_GROUPS} {grouping}s, so their intervals may be too narrow"
                );
                note(&problem, rare.map(|(class, _)| &class.name))
            }
        };
        let foreign = note("Not classes of the model, so counted as wrong", names(|c| !c.known));
        let absent =
            note("Not in the test set, so left out of the means", names(|c| c.samples == 0));
        [foreign, absent, narrow].into_iter().flatten().collect()
    }
}

fn check(answers: &[Answer], samples: usize, classes: usize) -> Result<(), LearnError> {
    if answers.len() != samples {
        return Err(LearnError::AnswerCount { samples, answers: answers.len() });
    }
    let fits = |Answer { probabilities: values, best, .. }: &Answer| {
        values.len() == classes && *best < classes && values.iter().all(|p| (0.0..=1.0).contains(p))
    };
    match answers.iter().position(|answer| !fits(answer)) {
        Some(index) => {
            Err(LearnError::Answer { index, values: answers[index].probabilities.clone(), classes })
        }
        None => Ok(()),
    }
}

/// The model's classes followed by the other labels in use, and each sample's place among them.
fn truths<'a, S: Clone>(
    classes: &'a [String],
    data: &'a Dataset<S>,
) -> (Vec<&'a String>, Vec<usize>) {
    let mut names: Vec<&String> = classes.iter().collect();
    let mut places = places(data.classes(), classes);
    let truths = data.labels().iter().map(|&label| {
        *places[label].get_or_insert_with(|| {
            names.push(&data.classes()[label]);
            names.len() - 1
        })
    });
    let truths = truths.collect();
    (names, truths)
}

/// The mean of one share over the classes that have samples.
fn macro_mean(
    tallies: &[ClassTallies],
    tally: fn(&ClassTallies) -> &Tally,
    bootstrap: &Bootstrap,
) -> Option<Estimate> {
    let present = || tallies.iter().filter(|class| class.recall.len() > 0);
    // A mean of k shares varies as one share of k times their harmonic mean of trials.
    let inverse = mean(present().map(|class| 1.0 / tally(class).len().max(1) as f64))?;
    let score = |weights: &Weights| {
        let drawn = present().filter(|class| class.recall.share(weights).is_some());
        mean(drawn.map(|class| tally(class).share(weights).unwrap_or(0.0)))
    };
    bootstrap.estimate(|_| present().count() as f64 / inverse, score)
}
