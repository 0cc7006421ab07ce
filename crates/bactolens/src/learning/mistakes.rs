//! The gallery of the samples that a model got wrong.

use bactolens_core::{Result, Samples};
use bactolens_learn::Answer;
use bactolens_report::Block;

use super::{Kind, Labelled};
use crate::run::{Run, counted};

/// The most that the report has a picture of.
const PICTURED: usize = 24;

/// Adds a section with the wrong answers over `classes`, the surest first, if the kind has pictures.
pub(super) fn show<K: Kind>(
    labelled: &Labelled<K::Sample>,
    classes: &[String],
    answers: &[Answer],
    run: &mut Run,
) -> Result<()> {
    let Labelled { dataset, places, .. } = labelled;
    let truth = |index: usize| &dataset.classes()[dataset.labels()[index]];
    let mut wrong =
        Vec::from_iter((0..answers.len()).filter(|&at| classes[answers[at].best] != *truth(at)));
    let sureness = |&at: &usize| answers[at].probability() - f64::from(answers[at].unknown);
    wrong.sort_by(|a, b| sureness(b).total_cmp(&sureness(a)));

    let mut pictures = Vec::new();
    for &index in wrong.iter().take(PICTURED) {
        let (answer, file) = (&answers[index], places[index].input.file_name().unwrap_or_default());
        let title = format!(
            "{}, taken for {} ({}): {}",
            truth(index),
            classes[answer.best],
            if answer.unknown { "unknown".into() } else { format!("{:.2}", answer.probability()) },
            file.display(),
        );
        pictures.extend(K::picture(&*dataset.load(index)?, &title));
    }
    if !pictures.is_empty() {
        let (all, shown) = (counted(wrong.len(), K::NOUN), pictures.len());
        let text =
            format!("The best guess was wrong for {all}. Here are {shown}, the surest first.");
        run.section("Mistakes", [Block::paragraph(&text), Block::grid(K::PICTURE_WIDTH, pictures)]);
    }
    Ok(())
}
