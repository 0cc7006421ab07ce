//! The wrappers that give any learner and its classifier calibrated answers.

use bactolens_core::{Classifier, Dataset, Learner, Prediction, Progress, Result, Samples};
use bactolens_store::{ModelFile, Stored};

use crate::answer::places;
use crate::split::Strata;
use crate::statistics::distinct;
use crate::{Answer, Calibrator, LearnError, Split, UNKNOWN, hold_out};

/// A classifier that gives probabilities, and says `unknown` to what is unlike its training data.
#[derive(Clone, Debug)]
pub struct Calibrated<C> {
    /// Gives the raw predictions.
    pub classifier: C,
    /// Turns them into answers.
    pub calibrator: Calibrator,
}

impl<C> Calibrated<C> {
    /// One answer per sample, in order.
    pub fn answer<S: Clone>(&self, samples: &dyn Samples<S>) -> Result<Vec<Answer>>
    where
        C: Classifier<S>,
    {
        let predictions = predict(&self.classifier, samples)?;
        Ok(predictions.iter().map(|prediction| self.calibrator.answer(prediction)).collect())
    }
}

/// The scores are the inner classifier's, divided by the temperature.
impl<S: Clone, C: Classifier<S>> Classifier<S> for Calibrated<C> {
    fn classes(&self) -> &[String] {
        self.classifier.classes()
    }

    fn predict(&self, samples: &dyn Samples<S>) -> Result<Vec<Prediction>> {
        let mut predictions = self.classifier.predict(samples)?;
        let scores = predictions.iter_mut().flat_map(|prediction| &mut prediction.scores);
        scores.for_each(|score| *score /= self.calibrator.temperature as f32);
        Ok(predictions)
    }
}

impl<C: Stored> Stored for Calibrated<C> {
    fn save(&self, file: &mut ModelFile) -> Result<()> {
        self.classifier.save(file)?;
        Ok(file.put(&self.calibrator)?)
    }

    fn load(file: &ModelFile) -> Result<Self> {
        Ok(Self { calibrator: file.get()?, classifier: C::load(file)? })
    }
}

/// A learner whose classifier gives calibrated answers.
pub trait Calibrates<S: Clone>: Learner<S, Fitted = Calibrated<Self::Raw>> {
    /// The classifier that is calibrated.
    type Raw: Classifier<S>;

    /// What its splits are drawn by.
    fn seed(&self) -> u64;

    /// The split of `data` whose test part the fitted classifier never sees, if it makes one known.
    fn spared(&self, _data: &Dataset<S>) -> Result<Option<Split>, LearnError> {
        Ok(None)
    }
}

impl<S: Clone, L: Learner<S, Fitted: Classifier<S>>> Calibrates<S> for Calibrating<L> {
    type Raw = L::Fitted;

    fn seed(&self) -> u64 {
        self.seed
    }

    fn spared(&self, data: &Dataset<S>) -> Result<Option<Split>, LearnError> {
        self.split(data)
    }
}

/// A learner that holds out some groups, fits another learner to the rest, and calibrates the
/// result on those groups.
///
/// Where the groups allow no useful split it holds out single samples, and where no sample can be
/// spared it holds out none. [`Calibrator::notes`] and the progress notes then say so.
#[derive(Clone, Debug)]
pub struct Calibrating<L> {
    /// Fits the classifier.
    pub learner: L,
    /// The share of each class to hold out, in (0, 0.5]. Whole groups make it approximate.
    pub share: f64,
    /// Chooses what is held out.
    pub seed: u64,
}

impl<L> Calibrating<L> {
    /// Holds out a fifth: enough for two numbers, at little cost to the training.
    pub fn new(learner: L, seed: u64) -> Self {
        Self { learner, share: 0.2, seed }
    }

    /// The split by group if it is of use, or else by sample, with notes on what was given up.
    /// [`fit`](Learner::fit) calibrates on its test part.
    pub fn split<S: Clone>(&self, data: &Dataset<S>) -> Result<Option<Split>, LearnError> {
        let classes = |part: &[usize]| distinct(part.iter().map(|&index| data.labels()[index]));
        let obstacle = match hold_out(data, self.share, self.seed) {
            Ok(split) if split.test.len() > 2 * split.train.len() => {
                "Holding out whole groups would leave too few samples to train on"
            }
            Ok(split) if 2 * classes(&split.test) < classes(&split.train) => {
                "The groups that can be spared lack most of the classes"
            }
            Ok(split) => return Ok(Some(split)),
            Err(LearnError::TooFewGroups(_)) => "All samples are of one group",
            Err(LearnError::Confounded(_)) => "Every group holds all samples of some class",
            Err(error) => return Err(error),
        };
        let singles: Vec<usize> = (0..data.count()).collect();
        let split = Strata::new(data, &singles)?.hold_out(self.share, self.seed).ok();
        Ok(split.map(|mut split| {
            split.notes.push(singles_held_out(obstacle));
            split
        }))
    }
}

impl<S: Clone, L: Learner<S, Fitted: Classifier<S>>> Learner<S> for Calibrating<L> {
    type Fitted = Calibrated<L::Fitted>;

    fn fit(&self, data: &Dataset<S>, progress: &dyn Progress) -> Result<Self::Fitted> {
        check_classes(data)?;
        let split = self.split(data)?;
        let (train, test, notes) = match &split {
            Some(split) => {
                (data.subset(&split.train), data.subset(&split.test), split.notes.clone())
            }
            None => (data.clone(), data.clone(), vec![NONE_HELD_OUT.to_owned()]),
        };
        let notes = announce(notes, progress);
        let classifier = self.learner.fit(&train, progress)?;

        progress.start("Calibrating", 1);
        let predictions = held_out(&classifier, &test)?;
        let calibrator = calibrate(&predictions, split.is_some(), notes, progress)?;
        progress.advance(1);
        Ok(Calibrated { classifier, calibrator })
    }
}

/// The note for a calibration on the training samples themselves.
pub(crate) const NONE_HELD_OUT: &str =
    "no class has a second sample to hold out, so the probabilities are guesses.";

/// The note for a calibration on single samples, where an `obstacle` ruled out whole groups.
pub(crate) fn singles_held_out(obstacle: &str) -> String {
    format!(
        "{obstacle}, so single samples were held out for calibration. On a new experiment, expect \
         probabilities that are too high and more `{UNKNOWN}` answers."
    )
}

pub(crate) fn check_classes<S: Clone>(data: &Dataset<S>) -> Result<(), LearnError> {
    if data.classes().iter().any(|class| class == UNKNOWN) {
        return Err(LearnError::ReservedClass);
    }
    match distinct(data.labels().iter().copied()) {
        classes @ ..2 => Err(LearnError::TooFewClasses(classes)),
        _ => Ok(()),
    }
}

/// Tells the user the notes, and returns them as they were told.
pub(crate) fn announce(notes: Vec<String>, progress: &dyn Progress) -> Vec<String> {
    let notes = notes.iter().map(|note| format!("Calibration: {note}"));
    notes.inspect(|note| progress.note(note)).collect()
}

/// The prediction and the true class of each sample whose class the classifier knows.
pub(crate) fn held_out<S: Clone>(
    classifier: &impl Classifier<S>,
    test: &Dataset<S>,
) -> Result<Vec<(Prediction, usize)>> {
    let known = places(test.classes(), classifier.classes());
    let truths = test.labels().iter().map(|&label| known[label]);
    let pairs = predict(classifier, test)?.into_iter().zip(truths);
    Ok(pairs.filter_map(|(prediction, truth)| Some((prediction, truth?))).collect())
}

/// Fits to predictions for samples that were `unseen` in training, or for want of those, seen.
pub(crate) fn calibrate(
    predictions: &[(Prediction, usize)],
    unseen: bool,
    notes: Vec<String>,
    progress: &dyn Progress,
) -> Result<Calibrator, LearnError> {
    let predictions: Vec<_> = predictions.iter().map(|(p, truth)| (p, *truth)).collect();
    let mut calibrator = Calibrator { notes, ..Calibrator::fit(&predictions)? };
    // Training samples say nothing of how far a new one may lie.
    calibrator.limit = calibrator.limit.filter(|_| unseen);
    if calibrator.limit.is_none() {
        let note = format!("with so few samples, no answer will be `{UNKNOWN}`.");
        calibrator.notes.extend(announce(vec![note], progress));
    }
    Ok(calibrator)
}

/// The classifier's predictions, checked to be one per sample.
fn predict<S: Clone>(
    classifier: &impl Classifier<S>,
    samples: &dyn Samples<S>,
) -> Result<Vec<Prediction>> {
    let predictions = classifier.predict(samples)?;
    let (samples, answers) = (samples.count(), predictions.len());
    if answers != samples {
        return Err(LearnError::AnswerCount { samples, answers }.into());
    }
    Ok(predictions)
}
