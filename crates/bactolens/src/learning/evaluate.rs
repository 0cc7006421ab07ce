//! Scoring a model on a test set, or a recipe by cross-validation.

use bactolens_core::{Classifier, Result, Samples};
use bactolens_io::write_whole;
use bactolens_learn::{Answer, Estimate, Scores};
use bactolens_report::Block;
use bactolens_store::ModelFile;
use serde::Serialize;

use super::seen::split_of_test;
use super::{Kind, Labelled, Place, Predictions, mislabels, mistakes};
use crate::Data;
use crate::clusters::COUNT_TABLES;
use crate::masks::OVERLAPS;
use crate::run::{Run, counted};

/// The file of an evaluation's scores.
pub(crate) const SCORES: &str = "scores.json";
const ANSWERS: &str = "answers.csv";
/// The files of an evaluation.
pub(crate) const EVALUATION: &[&str] =
    &[SCORES, ANSWERS, OVERLAPS, COUNT_TABLES[0], COUNT_TABLES[1]];

pub(super) fn evaluate<K: Kind>(file: &ModelFile, data: &Data, run: &mut Run) -> Result<()> {
    let model = K::load(file, run.context)?;
    let labelled = K::grouped(data, run.context)?;
    let test = &labelled.dataset;
    run.context.progress.start("Classifying", test.count() as u64);
    let mut answers = Vec::new();
    for part in Vec::from_iter(0..test.count()).chunks(256) {
        answers.extend(model.answer(&test.subset(part))?);
        run.context.progress.advance(part.len() as u64);
    }

    let split = split_of_test(file, test, |sample| K::fingerprint(sample).collect(), K::NOUN, run)?;
    let scores = Scores::new(model.classes(), &answers, test, &split, labelled.grouping)?;
    write::<K>(&labelled, model.classes(), &answers, &scores, run)?;
    if let Some(picture) = K::learnt(&model.classifier) {
        run.section("What the model has learnt", [picture]);
    }
    K::evaluated(model, data, run)
}

pub(super) fn cross_validate<K: Kind>(
    recipe: &K,
    data: &Data,
    folds: usize,
    run: &mut Run,
) -> Result<()> {
    let context = run.context;
    let learner = recipe.learner(context.device.open()?, Some(run.checkpoints()))?;
    let labelled = K::grouped(data, context)?;
    let Labelled { dataset, grouping, .. } = &labelled;
    let found =
        bactolens_learn::cross_validate(&learner, dataset, *grouping, folds, context.progress)?;
    write::<K>(&labelled, dataset.classes(), &found.answers, &found.scores, run)?;
    mislabels::write::<K>(&labelled, &found.answers, run)
}

/// Writes the scores, and the `answers` over `classes` that they come from.
fn write<K: Kind>(
    labelled: &Labelled<K::Sample>,
    classes: &[String],
    answers: &[Answer],
    scores: &Scores,
    run: &mut Run,
) -> Result<()> {
    #[derive(Serialize)]
    struct Stated<'a> {
        simulated: bool,
        #[serde(flatten)]
        scores: &'a Scores,
    }
    let Labelled { dataset, places, simulated, failures, .. } = labelled;
    run.analysed(*simulated);
    failures.iter().for_each(|failure| run.fail(failure.clone()));
    let stated = Stated { simulated: *simulated, scores };
    write_whole(run.path(SCORES), serde_json::to_string_pretty(&stated)? + "\n")?;

    let mut table =
        Predictions::create(&run.path(ANSWERS), &[K::PLACE, &["truth"]].concat(), classes)?;
    for ((place, &label), answer) in places.iter().zip(dataset.labels()).zip(answers) {
        let cells = [&place.cells[..], &dataset.classes()[label..=label]].concat();
        table.add(&Place { cells, ..place.clone() }, answer)?;
    }
    table.finish()?;

    run.section("Scores", [Block::from(scores)]);
    mistakes::show::<K>(labelled, classes, answers, run)?;
    let kind = if *simulated { format!("simulated {}", K::NOUN) } else { K::NOUN.to_owned() };
    run.say(format!("Scored on {}; {}.", counted(scores.samples, &kind), scores.split));
    run.say(format!("  {:24}{}", "accuracy", with_interval(Some(scores.accuracy))));
    run.say(format!("  {:24}{}", "unknown", with_interval(Some(scores.unknown_share))));
    run.say(format!("  {:24}{}", "micro AUC", with_interval(scores.micro_auc)));
    for class in &scores.classes {
        run.say(format!("  AUC {:19} {}", class.name, with_interval(class.auc)));
    }
    Ok(())
}

fn with_interval(estimate: Option<Estimate>) -> String {
    estimate.map_or("–".into(), |it| it.to_string())
}
