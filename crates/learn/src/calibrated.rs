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
    fn split<S: Clone>(&self, data: &Dataset<S>) -> Result<Option<Split>, LearnError> {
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
            split.notes.push(format!(
                "{obstacle}, so single samples were held out for calibration. On a new \
                 experiment, expect probabilities that are too high and more `{UNKNOWN}` answers."
            ));
            split
        }))
    }
}

impl<S: Clone, L: Learner<S, Fitted: Classifier<S>>> Learner<S> for Calibrating<L> {
    type Fitted = Calibrated<L::Fitted>;

    fn fit(&self, data: &Dataset<S>, progress: &dyn Progress) -> Result<Self::Fitted> {
        if data.classes().iter().any(|class| class == UNKNOWN) {
            return Err(LearnError::ReservedClass.into());
        }
        if let classes @ ..2 = distinct(data.labels().iter().copied()) {
            return Err(LearnError::TooFewClasses(classes).into());
        }
        let split = self.split(data)?;
        let (train, test, notes) = match &split {
            Some(split) => {
                let notes = split.notes.iter().map(|note| format!("Calibration: {note}"));
                (data.subset(&split.train), data.subset(&split.test), notes.collect())
            }
            None => {
                let note = "Calibration: no class has a second sample to hold out, so the \
                            probabilities are guesses.";
                (data.clone(), data.clone(), vec![note.to_owned()])
            }
        };
        notes.iter().for_each(|note| progress.note(note));
        let classifier = self.learner.fit(&train, progress)?;

        progress.start("Calibrating", 1);
        let predictions = predict(&classifier, &test)?;
        let known = places(test.classes(), classifier.classes());
        let truths = test.labels().iter().map(|&label| known[label]);
        let held_out = predictions.iter().zip(truths).filter_map(|(p, truth)| Some((p, truth?)));
        let mut calibrator =
            Calibrator { notes, ..Calibrator::fit(&held_out.collect::<Vec<_>>())? };
        progress.advance(1);

        // Training samples say nothing of how far a new one may lie.
        calibrator.limit = calibrator.limit.filter(|_| split.is_some());
        if calibrator.limit.is_none() {
            let note = format!("Calibration: with so few samples, no answer will be `{UNKNOWN}`.");
            progress.note(&note);
            calibrator.notes.push(note);
        }
        Ok(Calibrated { classifier, calibrator })
    }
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
