//! Naming the colonies of cubes and the spectra of tables.

use std::path::Path;

use bactolens_core::{Classifier, Result};
use bactolens_io::SpectraTable;
use bactolens_learn::Calibrated;
use bactolens_models::spectra::SpectrumClassifier;

use super::figures::{show_plate, show_table};
use super::kind::{colony_place, row_places};
use super::scan::{Scan, failure, files_among, is_cube};
use crate::Reading;
use crate::learning::Predictions;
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
    for path in &files {
        let answer = if is_cube(path) { answer_cube } else { answer_table };
        match answer(model, path, reading, predictions, run) {
            Ok(simulated) => run.analysed(simulated),
            Err(cause) => run.fail(failure(path, cause)),
        }
        run.context.progress.advance(1);
    }
    Ok(())
}

/// Tells whether the cube is simulated.
fn answer_cube(
    model: &Model,
    path: &Path,
    reading: &Reading,
    to: &mut Predictions,
    run: &mut Run,
) -> Result<bool> {
    let scan = Scan::open(path, &reading.cubes)?;
    let (plate, source) = scan.plate(Some(model.classifier.bands()))?;
    let answers =
        model.answer(&Vec::from_iter(plate.colonies.iter().map(|c| c.signature.clone())))?;
    for (number, (colony, answer)) in plate.colonies.iter().zip(&answers).enumerate() {
        to.add(&colony_place(path, number, colony), answer)?;
    }
    show_plate(run, path, &plate, &source, Some((model.classes(), &answers)));
    Ok(scan.is_simulated())
}

fn answer_table(
    model: &Model,
    path: &Path,
    reading: &Reading,
    to: &mut Predictions,
    run: &mut Run,
) -> Result<bool> {
    let table = SpectraTable::read(path, &reading.columns)?;
    let answers = model.answer(&table.spectra)?;
    row_places(path, &table)
        .iter()
        .zip(&answers)
        .try_for_each(|(place, answer)| to.add(place, answer))?;
    show_table(run, path, &table.spectra, (model.classes(), &answers));
    Ok(false)
}
