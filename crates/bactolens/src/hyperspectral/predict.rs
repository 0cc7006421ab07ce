//! Naming the colonies of cubes and the spectra of tables.

use std::path::Path;

use bactolens_core::{Classifier, Result};
use bactolens_io::SpectraTable;
use bactolens_learn::{Answer, Calibrated};
use bactolens_models::spectra::SpectrumClassifier;

use super::figures::{show_plate, show_table};
use super::kind::{colony_place, row_places};
use super::scan::{Scan, files_among, is_cube};
use crate::Reading;
use crate::learning::{Place, Predictions};
use crate::run::Run;

type Model = Calibrated<SpectrumClassifier>;

pub(super) fn answer_spectra(
    model: &Model,
    inputs: &[&Path],
    reading: &Reading,
    predictions: &mut Predictions,
    run: &mut Run,
) -> Result<()> {
    let files = files_among(inputs)?;
    run.context.progress.start("Classifying", files.len() as u64);
    let answer = |run: &mut Run, index: usize| {
        run.context.progress.advance(1);
        let answer = if is_cube(&files[index]) { answer_cube } else { answer_table };
        answer(model, &files[index], reading, run)
    };
    run.stream(&files, answer, |answers| {
        answers.iter().try_for_each(|(place, answer)| predictions.add(place, answer))
    })
}

type Answers = Vec<(Place, Answer)>;

fn answer_cube(model: &Model, path: &Path, reading: &Reading, run: &mut Run) -> Result<Answers> {
    let scan = Scan::open(path, &reading.cubes)?;
    let (plate, source) = scan.plate(Some(model.classifier.bands()))?;
    let answers =
        model.answer(&Vec::from_iter(plate.colonies.iter().map(|c| c.signature.clone())))?;
    show_plate(run, path, &plate, &source, Some((model.classes(), &answers)));
    run.analysed(scan.is_simulated());
    let places =
        plate.colonies.iter().enumerate().map(|(at, colony)| colony_place(path, at, colony));
    Ok(places.zip(answers).collect())
}

fn answer_table(model: &Model, path: &Path, reading: &Reading, run: &mut Run) -> Result<Answers> {
    let table = SpectraTable::read(path, &reading.columns)?;
    let answers = model.answer(&table.spectra)?;
    show_table(run, path, &table.spectra, (model.classes(), &answers));
    Ok(row_places(path, &table).into_iter().zip(answers).collect())
}
