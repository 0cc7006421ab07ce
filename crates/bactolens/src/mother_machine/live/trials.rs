//! Watching held-out traps as live samples are watched, to calibrate the stopping rule.

use std::collections::BTreeMap;

use bactolens_core::{Classifier, Dataset, Progress, Result, Samples, TrapMovie};
use bactolens_learn::{Calibrated, Grouping, Split, Trial, Trials, Votes};
use bactolens_models::clips::{ClipClassifier, TrapStream};
use ndarray::s;

/// The lengths of movie, in the model's frames, after which votes are counted. Answers change most
/// in the first frames, which also cost least.
const LOOKS: [usize; 14] = [1, 2, 3, 4, 6, 8, 10, 15, 20, 25, 30, 40, 50, 60];
/// The traps of a trial: fewer say too little of a sample, and more cost time.
const TRAPS: std::ops::RangeInclusive<usize> = 3..=24;
const MOST_TRIALS: usize = 100;

/// One trial for each species in each group that training did not see.
pub(in crate::mother_machine) fn trials(
    model: &Calibrated<ClipClassifier>,
    data: &Dataset<TrapMovie>,
    split: &Split,
    grouping: Grouping,
    progress: &dyn Progress,
) -> Result<Trials> {
    let mut samples = BTreeMap::<(usize, usize), Vec<usize>>::new();
    for &index in &split.test {
        samples.entry((data.groups()[index], data.labels()[index])).or_default().push(index);
    }
    let is_seen = |group: usize| split.train.iter().any(|&index| data.groups()[index] == group);
    samples.retain(|&(group, _), traps| traps.len() >= *TRAPS.start() && !is_seen(group));

    progress.start("Calibrating the stopping rule", samples.len().min(MOST_TRIALS) as u64);
    let mut trials = Vec::new();
    for ((_, class), members) in samples.into_iter().take(MOST_TRIALS) {
        let some = members.iter().step_by(members.len().div_ceil(*TRAPS.end()));
        let mut traps = some.map(|&index| data.load(index)).collect::<Result<Vec<_>>>()?;
        traps.retain(|trap| !trap.occupied_rows().is_empty());
        let traps: Vec<&TrapMovie> = traps.iter().map(AsRef::as_ref).collect();
        trials.push(Trial { class, votes: watch(model, &traps)? });
        progress.advance(1);
    }
    let note = format!(
        "The stopping rule was calibrated on data held out by {grouping}, not by experiment. On a \
         new experiment, expect it to err more often than it states."
    );
    let is_weak = !trials.is_empty() && !matches!(grouping, Grouping::Group | Grouping::Experiment);
    Ok(Trials {
        frames: LOOKS.into(),
        trials,
        notes: is_weak.then_some(note).into_iter().collect(),
    })
}

/// The votes at each look. A movie that has ended keeps its last answer.
fn watch(model: &Calibrated<ClipClassifier>, traps: &[&TrapMovie]) -> Result<Vec<Votes>> {
    let mut streams = vec![TrapStream::default(); traps.len()];
    let mut votes: Vec<Votes> = Vec::new();
    for look in LOOKS {
        let part = |(trap, stream): (&&TrapMovie, &TrapStream)| {
            let step =
                model.classifier.resampling(trap).map_err(|it| format!("a trap {it}"))?.frame_step;
            let end = (((look - 1) as f64 * step).ceil() as usize + 1).min(trap.cells.len());
            let new = stream.own_frames()..end;
            let frames = trap.frames.slice(s![new.clone(), .., ..]).to_owned();
            Ok(TrapMovie { frames, cells: trap.cells[new].to_vec(), ..**trap })
        };
        let parts = traps.iter().zip(&streams).map(part).collect::<Result<Vec<_>>>()?;
        votes.push(match votes.last() {
            Some(last) if parts.iter().all(|part| part.cells.is_empty()) => last.clone(),
            _ => {
                let predictions = model.classifier.extend(&mut streams, parts)?;
                let answers =
                    Vec::from_iter(predictions.iter().map(|it| model.calibrator.answer(it)));
                Votes::new(model.classes().len(), &answers)
            }
        });
    }
    Ok(votes)
}
