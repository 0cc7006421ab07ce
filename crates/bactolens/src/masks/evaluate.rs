//! Scoring a segmenter on a test set, or a recipe by cross-validation.

use bactolens_core::{Dataset, Learner, Result, Samples};
use bactolens_io::{write_table, write_whole};
use bactolens_learn::{MaskScores, Overlap, k_fold};
use bactolens_models::masks::{MaskLearner, MaskRecipe, MaskSegmenter, MaskedImage, Subject};
use bactolens_report::{Block, Colour, Headline, Width};
use bactolens_store::ModelFile;
use ndarray::Axis;
use serde::Serialize;

use super::dataset::{Masked, fingerprint};
use super::figures::{SHOWN, outline, outlined};
use super::{load, noun};
use crate::Data;
use crate::learning::{SCORES, split_of_test};
use crate::run::{Run, counted, rounded};

/// The table of each image's overlap with its truth.
pub(crate) const OVERLAPS: &str = "overlaps.csv";

/// How one image was segmented. A few have a picture.
struct Scored {
    name: String,
    overlap: Overlap,
    picture: Option<Block>,
}

pub(super) fn evaluate(file: &ModelFile, data: &Data, run: &mut Run) -> Result<()> {
    let segmenter = load(file, run.context)?;
    let masked = Masked::read(data, segmenter.recipe(), run.context)?;
    let (test, subject) = (&masked.dataset, segmenter.recipe().subject);
    let split = split_of_test(file, test, fingerprint, noun(subject), run)?;
    let scored = score(&segmenter, test, &Vec::from_iter(0..test.count()), run)?;
    write(&masked, subject, scored, &split, run)
}

pub(super) fn cross_validate(
    recipe: &MaskRecipe,
    data: &Data,
    folds: usize,
    run: &mut Run,
) -> Result<()> {
    let learner = MaskLearner::new(recipe.clone(), &run.context.device.open()?)?;
    let masked = Masked::read(data, recipe, run.context)?;
    let (dataset, mut scored) = (&masked.dataset, Vec::new());
    let splits = k_fold(dataset, folds, recipe.training.seed)?;
    for split in &splits {
        let segmenter = learner.fit(&dataset.subset(&split.train), run.context.progress)?;
        scored.extend(split.test.iter().zip(score(&segmenter, dataset, &split.test, run)?));
    }
    scored.sort_by_key(|&(index, _)| index);
    let scored = scored.into_iter().map(|(_, scored)| scored).collect();
    let split = format!("{}-fold cross-validation by {}", splits.len(), masked.grouping);
    write(&masked, recipe.subject, scored, &split, run)
}

fn score(
    segmenter: &MaskSegmenter,
    data: &Dataset<MaskedImage>,
    tested: &[usize],
    run: &Run,
) -> Result<Vec<Scored>> {
    run.context.progress.start("Segmenting", tested.len() as u64);
    let score = |&index: &usize| {
        let MaskedImage { name, image, mask: truth, pixel_size_um } = &*data.load(index)?;
        let found = segmenter.segment_all(image.view().insert_axis(Axis(0)), *pixel_size_um);
        let found = found.map_err(|cause| format!("{name}: {cause}"))?.remove(0);
        let picture = index.is_multiple_of(data.count().div_ceil(SHOWN)).then(|| {
            let picture = outlined(name, image.view(), &found).mark(outline(truth, Colour::Sky));
            picture.key(Colour::Orange, "Found").key(Colour::Sky, "Given").into()
        });
        run.context.progress.advance(1);
        Ok(Scored { name: name.clone(), overlap: Overlap::new(&found, truth), picture })
    };
    tested.iter().map(score).collect()
}

/// `scored` has each image of the data set in its order.
fn write(
    masked: &Masked,
    subject: Subject,
    scored: Vec<Scored>,
    split: &str,
    run: &mut Run,
) -> Result<()> {
    #[derive(Serialize)]
    struct Stated<'a> {
        simulated: bool,
        split: &'a str,
        grouping: &'a str,
        #[serde(flatten)]
        scores: &'a MaskScores,
    }
    let &Masked { ref dataset, grouping, simulated } = masked;
    let overlaps: Vec<_> = scored.iter().map(|it| it.overlap).collect();
    let scores = MaskScores::new(&overlaps, dataset.groups());
    let stated = Stated { simulated, split, grouping, scores: &scores };
    write_whole(run.path(SCORES), serde_json::to_string_pretty(&stated)? + "\n")?;
    let rows = scored.iter().map(|Scored { name, overlap, .. }| {
        let iou = Some(rounded(overlap.shared as f64 / overlap.union() as f64, 4));
        (name, iou.filter(|iou| iou.is_finite()), overlap.found, overlap.truth, overlap.shared)
    });
    write_table(run.path(OVERLAPS), &["input", "iou", "found_px", "true_px", "shared_px"], rows)?;

    run.analysed(simulated);
    let kind = format!("{}{}", if simulated { "simulated " } else { "" }, noun(subject));
    let sentence = format!("Scored on {}; {split}.", counted(scores.samples, &kind));
    run.say(&sentence);
    let named = [("IoU", scores.iou), ("precision", scores.precision), ("recall", scores.recall)];
    let named = named.map(|(name, score)| (name, score.map_or("–".into(), |it| it.to_string())));
    named.iter().for_each(|(name, score)| run.say(format!("  {name:24}{score}")));
    let headlines = Block::headlines(named.map(|(name, score)| Headline::new(name, score)));
    let method = format!("{sentence} The ranges are {}.", scores.interval_method);
    run.section("Scores", [headlines, Block::paragraph(&method)]);
    let width = if subject == Subject::Images { Width::Half } else { Width::Sixth };
    run.section("Masks", [Block::grid(width, scored.into_iter().filter_map(|it| it.picture))]);
    Ok(())
}
