//! Using a model on raw inputs.

use std::path::Path;

use bactolens_core::{Classifier, Result};
use bactolens_learn::{Calibrated, UNKNOWN};
use bactolens_report::{Block, Width, bar_chart};
use bactolens_store::{ModelFile, Provenance};

use super::{Kind, PREDICTIONS, Predictions};
use crate::Reading;
use crate::run::{Run, counted, plural};

/// What a user must know of the data that a model was trained on.
pub(crate) fn origin_warning(file: &ModelFile) -> Option<&'static str> {
    let simulated = file.get().is_ok_and(|provenance: Provenance| provenance.simulated);
    simulated
        .then_some("The model was trained on simulated data, so it cannot identify real bacteria.")
}

pub(super) fn predict<K: Kind>(
    file: &ModelFile,
    inputs: &[&Path],
    reading: &Reading,
    run: &mut Run,
) -> Result<()> {
    tabulate::<K>(file, run, |model, predictions, run| {
        K::answer(model, inputs, reading, predictions, run)
    })
}

/// Loads a model, has `answer` add its predictions, and sums them up.
pub(crate) fn tabulate<K: Kind>(
    file: &ModelFile,
    run: &mut Run,
    answer: impl FnOnce(&Calibrated<K::Classifier>, &mut Predictions, &mut Run) -> Result<()>,
) -> Result<()> {
    let model = K::load(file, run.context)?;
    origin_warning(file).into_iter().for_each(|warning| run.warn(warning));
    model.calibrator.notes.iter().for_each(|note| run.warn(note));

    let place = [K::PLACE, K::FOUND].concat();
    let mut predictions = Predictions::create(&run.path(PREDICTIONS), &place, model.classes())?;
    let first_section = run.sections();
    answer(&model, &mut predictions, run)?;
    let (counts, table) = predictions.finish()?;

    let labels = model.classes().iter().map(String::as_str).chain([UNKNOWN]);
    let bars: Vec<(&str, f64)> = labels.zip(counts.iter().map(|&count| count as f64)).collect();
    run.say(format!("Named {}:", counted(counts.iter().sum(), K::NOUN)));
    for (label, count) in bars.iter().filter(|(_, count)| *count > 0.0) {
        run.say(format!("  {label:23} {count}"));
    }
    let chart = bar_chart(&format!("The number of {} with each label", plural(K::NOUN)), bars);
    let table = Block::collapsed("Each answer", [table.also_in(PREDICTIONS).into()]);
    run.insert_section(first_section, "Labels", [Block::grid(Width::Half, [chart]), table]);
    Ok(())
}
