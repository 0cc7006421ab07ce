//! The samples whose labels cross-validation contradicts, as a table to correct them in.

use bactolens_core::{Result, Samples};
use bactolens_io::{DISCARD, write_table};
use bactolens_learn::{Answer, probable_mislabels};
use bactolens_report::{Block, Table};

use super::{Kind, Labelled};
use crate::run::{Run, counted};

pub(super) const MISLABELS: &str = "mislabels.csv";
/// The most that the report has a picture of.
const PICTURED: usize = 60;
/// Below this, a contradiction says more of the model than of the label.
const LEAST_ACCURACY: f64 = 0.8;

pub(super) fn write<K: Kind>(
    labelled: &Labelled<K::Sample>,
    answers: &[Answer],
    run: &mut Run,
) -> Result<()> {
    let Labelled { dataset, places, .. } = labelled;
    let (mut rows, mut pictures) = (Vec::new(), Vec::new());
    for index in probable_mislabels(answers, dataset.labels()) {
        let (place, answer) = (&places[index], &answers[index]);
        let [label, guess] =
            [dataset.labels()[index], answer.best].map(|at| &dataset.classes()[at]);
        let probability = format!("{:.3}", answer.probability());
        if pictures.len() < PICTURED {
            let title = format!("Row {}: labelled {label}, taken for {guess}", rows.len() + 1);
            pictures.extend(K::picture(&*dataset.load(index)?, &title));
        }
        // In full, so that the table can be used from any folder.
        let path = std::path::absolute(&place.input)?.display().to_string();
        let verdict = [label.clone(), guess.clone(), probability, String::new()];
        rows.push([&[path][..], &place.cells, &verdict].concat());
    }
    let header =
        [&["path"], K::PLACE, &["label", "best_guess", "probability", "correction"]].concat();
    write_table(run.path(MISLABELS), &header, &rows)?;

    let count = counted(rows.len(), "probable mislabel");
    run.say(format!("{count}; see {MISLABELS}."));
    let right =
        answers.iter().zip(dataset.labels()).filter(|(answer, label)| answer.best == **label);
    if !rows.is_empty() && (right.count() as f64) < LEAST_ACCURACY * answers.len() as f64 {
        run.warn("The models are often wrong, so the probable mislabels may well be their errors.");
    }
    let mut blocks = vec![Block::paragraph(&format!(
        "{count}: a model that never saw the {} took it for another class. Where the label is \
         clearly wrong, write the right one or “{DISCARD}” in the last column of a copy of \
         {MISLABELS}, and train with that as --corrections.",
        K::NOUN
    ))];
    if !rows.is_empty() {
        let shown = header.len() - 1;
        let rows = rows
            .iter()
            .zip(1..)
            .map(|(row, number): (_, usize)| [&[number.to_string()], &row[..shown]].concat());
        let table = Table::new([&["row"], &header[..shown]].concat(), rows).also_in(MISLABELS);
        blocks.extend([table.into(), Block::grid(K::PICTURE_WIDTH, pictures)]);
    }
    run.section("Probable mislabels", blocks);
    Ok(())
}
