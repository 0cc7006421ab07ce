//! Identifying a sample while it is filmed.

mod page;
mod trials;
mod watch;

use std::collections::BTreeMap;

use bactolens_core::{Calibration, Classifier, Result, Stack, TrapMovie};
use bactolens_learn::{Answer, Calibrated, LearnError, StoppingRule, Trials, Votes};
use bactolens_models::clips::{ClipClassifier, ClipRecipe, Resampling, TrapStream};
use bactolens_store::{ModelFile, SampleKind};
use bactolens_traps::{Settings, Survey, Tracker};

pub(super) use self::trials::trials;
pub use self::watch::{WatchSettings, watch};
use super::predict::Named;
use crate::Context;
use crate::learning::Kind;

/// The moment at which the stopping rule was met.
#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    /// The species that makes up most of the sample.
    pub species: String,
    /// The frames of the position that decided it.
    pub frames: usize,
    /// The time from that position's first frame, if the frame interval is known.
    pub minutes: Option<f64>,
}

/// One stage position.
#[derive(Default)]
struct Field {
    tracker: Option<Tracker>,
    frames: usize,
    streams: Vec<TrapStream>,
    traps: Vec<Named>,
}

/// One sample on a chip, fed one frame at a time.
///
/// After each frame, every trap has the answer that [`predict`](crate::predict) would give for the
/// movie so far. Neither the time nor the memory for a frame grows with those before it.
///
/// ```no_run
/// use bactolens::core::Stack;
/// use bactolens::{Context, mother_machine::Live, store::ModelFile};
///
/// # fn run(movie: &dyn Stack) -> bactolens::core::Result<()> {
/// let mut live = Live::new(&ModelFile::open("species.safetensors")?, 0.05, &Context::default())?;
/// for frame in 0..movie.info().shape.frames {
///     live.push(0, movie, frame)?;
///     if let Some(declared) = live.declaration() {
///         println!("{} after {} frames", declared.species, declared.frames);
///         break;
///     }
/// }
/// # Ok(())
/// # }
/// ```
pub struct Live {
    model: Calibrated<ClipClassifier>,
    rule: Option<StoppingRule>,
    calibration: Calibration,
    fields: BTreeMap<usize, Field>,
    declaration: Option<Declaration>,
    notes: Vec<String>,
}

impl Live {
    /// Loads a classifier of traps, with a stopping rule that is meant to declare a wrong species
    /// for at most the share `error_rate` of samples.
    ///
    /// A model that held out too little in training has no rule, as the [notes](Self::notes) say.
    pub fn new(file: &ModelFile, error_rate: f64, context: &Context) -> Result<Self> {
        if file.sample() != SampleKind::TrapMovie {
            return Err("only a model of mother-machine traps can follow a movie".into());
        }
        let model = ClipRecipe::load(file, context)?;
        let trials: Trials = file.get().unwrap_or_default();
        let mut notes = [&model.calibrator.notes[..], &trials.notes].concat();
        let rule = match trials.rule(model.classes().len(), error_rate) {
            Err(error @ LearnError::TooFewTrials(_)) => {
                notes.push(format!(
                    "No species will be declared: {error}. Train on more experiments."
                ));
                None
            }
            rule => Some(rule?),
        };
        let bars = rule.iter().flat_map(|rule| rule.bars.iter().zip(model.classes()));
        notes.extend(bars.filter(|(bar, _)| **bar >= 1.0).map(|(_, species)| {
            format!("{species} cannot be declared at this error rate: held-out samples of other species were taken for it too often, or were too few.")
        }));
        let (calibration, fields) = (context.calibration, BTreeMap::new());
        Ok(Self { model, rule, calibration, fields, declaration: None, notes })
    }

    /// Takes the next frame of a position, which is one `frame` of any stack. Positions may have
    /// any numbers, and take turns in any order.
    ///
    /// A frame in which no traps are found yet, or that cannot be analysed, is an error and counts
    /// as a dark one. Later frames may follow it.
    pub fn push(&mut self, position: usize, stack: &dyn Stack, frame: usize) -> Result<()> {
        let calibration = self.calibration.or(stack.info().calibration);
        let field = self.fields.entry(position).or_default();
        field.frames += 1;
        let (tracker, mut traps) = match &mut field.tracker {
            Some(tracker) => {
                let traps = tracker.advance(stack, frame)?;
                (tracker, traps)
            }
            none => {
                let (tracker, traps) = Tracker::start(stack, frame, &Settings::default())?;
                (none.insert(tracker), traps)
            }
        };
        traps.iter_mut().for_each(|trap| trap.calibration = calibration);

        let Calibrated { classifier, calibrator } = &self.model;
        field.streams.resize_with(traps.len(), TrapStream::default);
        // Dark frames keep the later ones in their places in time.
        let lost = field.frames - 1 - field.streams.first().map_or(0, TrapStream::own_frames);
        for _ in 0..lost {
            classifier.extend(&mut field.streams, traps.iter().map(dark).collect())?;
        }
        let predictions = classifier.extend(&mut field.streams, traps)?;
        let named = predictions.iter().zip(tracker.occupied()).map(|(prediction, occupied)| {
            let even = vec![1.0 / prediction.scores.len() as f64; prediction.scores.len()];
            let answer =
                if occupied { calibrator.answer(prediction) } else { Answer::new(even, true) };
            Named { answer, occupied }
        });
        field.traps = named.collect();
        for note in field
            .streams
            .first()
            .and_then(TrapStream::resampling)
            .iter()
            .flat_map(Resampling::notes)
        {
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }

        let frames = field.frames;
        if self.declaration.is_none() {
            let minutes = calibration.frame_interval_s.map(|it| (frames - 1) as f64 * it / 60.0);
            self.declaration = self.verdict().map(|species| Declaration {
                species: species.into(),
                frames,
                minutes,
            });
        }
        Ok(())
    }

    /// The species that the stopping rule would declare now.
    fn verdict(&self) -> Option<&str> {
        let rule = self.rule.as_ref()?;
        Some(&self.classes()[rule.verdict(&self.votes(rule.earliest))?])
    }

    /// The labels of the occupied traps whose movies have at least this many of the model's frames.
    fn votes(&self, earliest: usize) -> Votes {
        let traps = self.fields.values().flat_map(|field| field.traps.iter().zip(&field.streams));
        let voting = traps.filter(|(trap, stream)| trap.occupied && stream.frames() >= earliest);
        Votes::new(self.classes().len(), voting.map(|(trap, _)| &trap.answer))
    }

    /// The model's species, which answers and votes are numbered by.
    pub fn classes(&self) -> &[String] {
        self.model.classes()
    }

    /// The answer for each trap of a position; `None` for an empty trap.
    pub fn answers(&self, position: usize) -> impl Iterator<Item = Option<&Answer>> {
        self.traps(position).iter().map(|trap| trap.occupied.then_some(&trap.answer))
    }

    fn traps(&self, position: usize) -> &[Named] {
        self.fields.get(&position).map_or(&[], |field| &field.traps)
    }

    /// Where a position's traps lie in its latest frame, once they are found.
    pub fn survey(&self, position: usize) -> Option<&Survey> {
        Some(self.fields.get(&position)?.tracker.as_ref()?.survey())
    }

    /// The frames that a position has had.
    pub fn frames(&self, position: usize) -> usize {
        self.fields.get(&position).map_or(0, |field| field.frames)
    }

    /// How many occupied traps have each label, over all positions.
    pub fn composition(&self) -> Votes {
        self.votes(0)
    }

    /// The stopping rule, if the model has one.
    pub fn rule(&self) -> Option<&StoppingRule> {
        self.rule.as_ref()
    }

    /// The first species that met the stopping rule. Later frames do not change it.
    pub fn declaration(&self) -> Option<&Declaration> {
        self.declaration.as_ref()
    }

    /// Sentences for the user about what makes the answers less sure.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// A frame of this trap that shows nothing.
fn dark(trap: &TrapMovie) -> TrapMovie {
    TrapMovie { frames: &trap.frames * 0.0, cells: vec![0..0; trap.cells.len()], ..*trap }
}
