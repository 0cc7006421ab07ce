//! Scoring a segmenter on a test set, or a recipe by cross-validation.

use bactolens_core::{Dataset, Learner, Result, Samples};
use bactolens_io::{write_table, write_whole};
use bactolens_learn::{Estimate, MaskScores, Overlap, k_fold};
use bactolens_models::masks::{MaskLearner, MaskRecipe, MaskSegmenter, MaskedImage, Subject};
use bactolens_report::{Block, Colour, Headline, Width};
use bactolens_segment::Matches;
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
pub(crate) struct Scored {
    pub name: String,
    pub overlap: Overlap,
    /// From a segmenter that tells objects apart.
    pub matches: Option<Matches>,
    pub picture: Option<Block>,
}

/// Scores a model on one sample, with a picture if it is to be shown.
type Score<M, S> = fn(&M, &S, bool) -> Result<Scored>;

/// The scores of whole objects, which match above an IoU of 0.5.
#[derive(Serialize)]
struct ObjectScores {
    f1: Option<f64>,
    f1_interval: Option<[f64; 2]>,
    median_count_error: f64,
}

pub(super) fn evaluate(file: &ModelFile, data: &Data, run: &mut Run) -> Result<()> {
    let segmenter = load(file, run.context)?;
    let masked = Masked::read(data, segmenter.recipe(), run.context)?;
    let noun = noun(segmenter.recipe().subject);
    let split = split_of_test(file, &masked.dataset, fingerprint, noun, run)?;
    masked.evaluate(&segmenter, score, &split, noun, run)
}

pub(super) fn cross_validate(
    recipe: &MaskRecipe,
    data: &Data,
    folds: usize,
    run: &mut Run,
) -> Result<()> {
    let (learner, context) =
        (MaskLearner::new(recipe.clone(), &run.context.device.open()?)?, run.context);
    let fit = |train: &_| learner.fit(train, context.progress);
    let masked = Masked::read(data, recipe, context)?;
    masked.cross_validate(folds, recipe.training.seed, fit, score, noun(recipe.subject), run)
}

fn score(segmenter: &MaskSegmenter, sample: &MaskedImage, is_shown: bool) -> Result<Scored> {
    let MaskedImage { name, image, mask: truth, pixel_size_um } = sample;
    let found = segmenter.segment_all(image.view().insert_axis(Axis(0)), *pixel_size_um);
    let found = found.map_err(|cause| format!("{name}: {cause}"))?.remove(0);
    let picture = is_shown.then(|| {
        let picture = outlined(name, image.view(), &found).mark(outline(truth, Colour::Sky));
        picture.key(Colour::Orange, "Found").key(Colour::Sky, "Given").into()
    });
    Ok(Scored { name: name.clone(), overlap: Overlap::new(&found, truth), matches: None, picture })
}

impl<S: Clone + 'static> Masked<S> {
    /// Scores a model on all samples, each of which is a `noun`.
    pub fn evaluate<M>(
        &self,
        model: &M,
        score: Score<M, S>,
        split: &str,
        noun: &str,
        run: &mut Run,
    ) -> Result<()> {
        let scored = self.score(model, score, &Vec::from_iter(0..self.dataset.count()), run)?;
        write(self, noun, scored, split, run)
    }

    /// Scores each sample by the model that `fit` makes of the other folds.
    pub fn cross_validate<M>(
        &self,
        folds: usize,
        seed: u64,
        fit: impl Fn(&Dataset<S>) -> Result<M>,
        score: Score<M, S>,
        noun: &str,
        run: &mut Run,
    ) -> Result<()> {
        let (splits, mut scored) = (k_fold(&self.dataset, folds, seed)?, Vec::new());
        for split in &splits {
            let model = fit(&self.dataset.subset(&split.train))?;
            scored.extend(split.test.iter().zip(self.score(&model, score, &split.test, run)?));
        }
        scored.sort_by_key(|&(index, _)| index);
        let scored = scored.into_iter().map(|(_, scored)| scored).collect();
        let split = format!("{}-fold cross-validation by {}", splits.len(), self.grouping);
        write(self, noun, scored, &split, run)
    }

    fn score<M>(
        &self,
        model: &M,
        score: Score<M, S>,
        tested: &[usize],
        run: &Run,
    ) -> Result<Vec<Scored>> {
        run.context.progress.start("Segmenting", tested.len() as u64);
        let each = |&index: &usize| {
            let is_shown = index.is_multiple_of(self.dataset.count().div_ceil(SHOWN));
            let scored = score(model, &*self.dataset.load(index)?, is_shown);
            run.context.progress.advance(1);
            scored
        };
        tested.iter().map(each).collect()
    }
}

impl ObjectScores {
    fn new(matches: &[Matches], groups: &[usize]) -> Self {
        let overlap =
            |&Matches { found, truth, matched }| Overlap { found, truth, shared: matched };
        // The F1 of two sets rises with their IoU, so the ends of one's interval give the other's.
        let iou = MaskScores::new(&Vec::from_iter(matches.iter().map(overlap)), groups).iou;
        let f1 = |iou: f64| 2.0 * iou / (1.0 + iou);
        Self {
            f1: iou.map(|iou| f1(iou.value)),
            f1_interval: iou.map(|iou| [iou.low, iou.high].map(f1)),
            median_count_error: Matches::median_count_error(matches),
        }
    }

    fn named(&self) -> [(&'static str, String); 2] {
        let f1 =
            self.f1.zip(self.f1_interval).map(|(value, [low, high])| Estimate { value, low, high });
        let error = format!("{:.1}%", 100.0 * self.median_count_error);
        [("F1 of objects", shown(f1)), ("median count error", error)]
    }
}

fn shown(score: Option<Estimate>) -> String {
    score.map_or("–".into(), |score| score.to_string())
}

/// `scored` has each image of the data set in its order.
fn write<S: Clone>(
    masked: &Masked<S>,
    noun: &str,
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
        #[serde(flatten)]
        objects: &'a Option<ObjectScores>,
    }
    let &Masked { ref dataset, grouping, simulated } = masked;
    let overlaps: Vec<_> = scored.iter().map(|it| it.overlap).collect();
    let scores = MaskScores::new(&overlaps, dataset.groups());
    let matches: Option<Vec<Matches>> = scored.iter().map(|it| it.matches).collect();
    let objects = matches.map(|matches| ObjectScores::new(&matches, dataset.groups()));
    let stated = Stated { simulated, split, grouping, scores: &scores, objects: &objects };
    write_whole(run.path(SCORES), serde_json::to_string_pretty(&stated)? + "\n")?;
    let rows = scored.iter().map(|Scored { name, overlap, matches, .. }| {
        let iou = Some(rounded(overlap.shared as f64 / overlap.union() as f64, 4));
        let objects = matches.map(|it| (rounded(it.f1(), 4), it.found, it.truth, it.matched));
        let pixels = (overlap.found, overlap.truth, overlap.shared);
        (name, iou.filter(|iou| iou.is_finite()), pixels, Vec::from_iter(objects))
    });
    let header =
        ["input", "iou", "found_px", "true_px", "shared_px", "f1", "found", "true", "matched"];
    write_table(run.path(OVERLAPS), &header[..if objects.is_some() { 9 } else { 5 }], rows)?;

    run.analysed(simulated);
    let kind = format!("{}{}", if simulated { "simulated " } else { "" }, noun);
    let sentence = format!("Scored on {}; {split}.", counted(scores.samples, &kind));
    run.say(&sentence);
    let named = [("IoU", scores.iou), ("precision", scores.precision), ("recall", scores.recall)];
    let named = named.map(|(name, score)| (name, shown(score)));
    let named = Vec::from_iter(objects.iter().flat_map(ObjectScores::named).chain(named));
    named.iter().for_each(|(name, score)| run.say(format!("  {name:24}{score}")));
    let headlines =
        Block::headlines(named.into_iter().map(|(name, score)| Headline::new(name, score)));
    let method = format!("{sentence} The ranges are {}.", scores.interval_method);
    run.section("Scores", [headlines, Block::paragraph(&method)]);
    let width = if noun == super::noun(Subject::Images) { Width::Half } else { Width::Sixth };
    run.section("Masks", [Block::grid(width, scored.into_iter().filter_map(|it| it.picture))]);
    Ok(())
}
