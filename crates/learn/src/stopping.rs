//! When a sample has been watched for long enough to declare its class.
//!
//! A sample, such as the bacteria on one chip, has many members that each get an [`Answer`]. They
//! err together, since they share one day's light and growth, so no number of them makes a majority
//! certain. How large a wrong majority gets is therefore measured on held-out experiments.

use bactolens_store::Section;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use crate::statistics::mean;
use crate::{Answer, LearnError};

/// The first frame of a rule is chosen to be quickest for a sample of this many members.
const TYPICAL_MEMBERS: usize = 30;

/// How many members of a sample have each label.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Votes {
    /// One count for each class.
    pub classes: Vec<usize>,
    /// Those unlike the training data, which count against every class.
    pub unknown: usize,
}

impl Votes {
    /// Counts answers over this many classes.
    pub fn new<'a>(classes: usize, answers: impl IntoIterator<Item = &'a Answer>) -> Self {
        let mut votes = Self { classes: vec![0; classes], unknown: 0 };
        for answer in answers {
            let class = votes.classes.get_mut(answer.best).filter(|_| !answer.unknown);
            *class.unwrap_or(&mut votes.unknown) += 1;
        }
        votes
    }

    /// The number of members.
    pub fn total(&self) -> usize {
        self.classes.iter().sum::<usize>() + self.unknown
    }

    /// The share of the members that have this class; 0 without members.
    pub fn share(&self, class: usize) -> f64 {
        self.classes.get(class).map_or(0.0, |&count| count as f64 / self.total().max(1) as f64)
    }
}

/// The members of one class in one held-out experiment, watched as a sample of that class would be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    /// The true class.
    pub class: usize,
    /// One for each of the [`Trials::frames`].
    pub votes: Vec<Votes>,
}

/// All that a [`StoppingRule`] is calibrated on. A model file keeps it, so that the error rate can
/// be chosen later.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trials {
    /// The lengths of movie, rising, after which votes were counted.
    pub frames: Vec<usize>,
    /// The held-out samples.
    pub trials: Vec<Trial>,
    /// Sentences for the user about where the trials are less like new samples than they should be.
    pub notes: Vec<String>,
}

impl Section for Trials {
    const NAME: &'static str = "stopping";
}

/// Declares a class once its share of a sample is surely above what error would explain.
#[derive(Clone, Debug, PartialEq)]
pub struct StoppingRule {
    /// The most samples, as a share, that are meant to get a wrong declaration.
    pub error_rate: f64,
    /// Members have no vote until their movies have this many frames.
    pub earliest: usize,
    /// For each class, the share that it must surely exceed: one half or more. At 1 it cannot.
    pub bars: Vec<f64>,
}

impl Trials {
    /// The rule for a model of this many classes and an error rate from 0.001 to 0.5.
    ///
    /// Half of the rate goes to the bars, and half to the chance in which members a sample has.
    /// Fails with fewer than three trials.
    pub fn rule(&self, classes: usize, error_rate: f64) -> Result<StoppingRule, LearnError> {
        if !(0.001..=0.5).contains(&error_rate) {
            return Err(LearnError::ErrorRate(error_rate));
        }
        let risk = error_rate / 2.0 / classes.saturating_sub(1).max(1) as f64;
        let rules = self.frames.iter().enumerate().map(|(look, &earliest)| {
            let bars = (0..classes).map(|class| self.bar(class, look, risk)).collect();
            let rule = StoppingRule { error_rate, earliest, bars };
            (self.frames_needed(&rule), rule)
        });
        let quickest = rules.min_by_key(|(frames, _)| *frames).filter(|_| self.trials.len() >= 3);
        quickest.map(|(_, rule)| rule).ok_or(LearnError::TooFewTrials(self.trials.len()))
    }

    /// The share that a class reaches in a sample of another, at any time from one look on, with
    /// no more than this chance: the greater of Student's prediction bound and the conformal one,
    /// for which the worst trial stands in while trials are few.
    fn bar(&self, class: usize, look: usize, risk: f64) -> f64 {
        let worst = |trial: &Trial| {
            trial.votes.iter().skip(look).map(|votes| votes.share(class)).fold(0.0, f64::max)
        };
        let mut shares =
            Vec::from_iter(self.trials.iter().filter(|it| it.class != class).map(worst));
        shares.sort_by(f64::total_cmp);
        let count = shares.len() as f64;
        let Ok(student) = StudentsT::new(0.0, 1.0, count - 1.0) else { return 1.0 };
        let usual = mean(shares.iter().copied()).unwrap_or_default();
        let variance =
            shares.iter().map(|share| (share - usual).powi(2)).sum::<f64>() / (count - 1.0);
        let bound =
            usual + student.inverse_cdf(1.0 - risk) * (variance * (1.0 + 1.0 / count)).sqrt();
        let rank = (((count + 1.0) * (1.0 - risk)).ceil() as usize).min(shares.len());
        bound.max(shares[rank - 1]).clamp(0.5, 1.0)
    }

    /// The frames that all trials would take together. One that gets no answer counts twice the most.
    fn frames_needed(&self, rule: &StoppingRule) -> usize {
        let never = 2 * self.frames.last().copied().unwrap_or(0);
        let of_one = |trial: &Trial| {
            let answered = self.frames.iter().zip(&trial.votes).find(|&(&frames, votes)| {
                let share = votes.share(trial.class);
                frames >= rule.earliest && rule.is_met(trial.class, share, TYPICAL_MEMBERS)
            });
            answered.map_or(never, |(&frames, _)| frames)
        };
        self.trials.iter().map(of_one).sum()
    }
}

impl StoppingRule {
    /// The class to declare, given the votes of the members with [enough frames](Self::earliest).
    pub fn verdict(&self, votes: &Votes) -> Option<usize> {
        (0..self.bars.len()).find(|&class| self.is_met(class, votes.share(class), votes.total()))
    }

    /// Whether Wilson's lower bound on the share is above the class's bar.
    fn is_met(&self, class: usize, share: f64, members: usize) -> bool {
        let z = Normal::standard().inverse_cdf(1.0 - self.error_rate / 2.0);
        let is_above = |&bar: &f64| {
            bar < 1.0 && (share - bar) * (members as f64).sqrt() > z * (bar * (1.0 - bar)).sqrt()
        };
        self.bars.get(class).is_some_and(is_above)
    }
}
