//! The paper's evaluation: each model's answers for clusters, and its counts beside ImageJ's.

use std::path::Path;

use bactolens_core::{Classifier, Result, Samples};
use bactolens_io::write_table;
use bactolens_learn::{Calibrated, Scores};
use bactolens_models::clusters::{Agreement, ClusterClassifier, ClusterRecipe, Tally, count};
use bactolens_report::{Block, Table, Width};
use bactolens_segment::cluster::threshold_and_watershed;
use serde::Serialize;

use super::dataset::{Field, each_field};
use super::figures::{self, Classified};
use crate::learning::{Kind, split_of_test};
use crate::masks::open_model;
use crate::run::{Plan, Run, counted, rounded};
use crate::{Context, Data, Error, Outcome, Recipe};

pub(crate) const COUNT_TABLES: [&str; 2] = ["counts.csv", "slopes.csv"];
const BASELINE: &str = "threshold and watershed";

pub(super) struct Method {
    pub name: String,
    pub model: Calibrated<ClusterClassifier>,
}

/// One method's results for every image.
pub(super) struct Counts<'a> {
    pub name: &'a str,
    pub images: Vec<Agreement>,
    /// None for the baseline.
    tallies: Vec<Tally>,
}

/// Scores classifiers of clusters side by side on images with instance masks. It writes
/// `counts.csv`, `slopes.csv`, and a report with their confusion matrices, box plots of prediction
/// and confidence, and true against automatic counts.
pub fn compare_counts(
    data: &Data,
    models: &[impl AsRef<Path>],
    out: &Path,
    context: &Context,
) -> Result<Outcome> {
    #[derive(Serialize)]
    struct Settings<'a> {
        models: Vec<&'a Path>,
        #[serde(flatten)]
        data: &'a Data,
    }
    let models = Vec::from_iter(models.iter().map(AsRef::as_ref));
    let plan = Plan {
        command: "compare counts",
        title: "Counting cells in clusters",
        inputs: vec![&data.path],
        settings: Settings { models: models.clone(), data },
        outputs: &COUNT_TABLES,
    };
    let mut run = Run::start(plan, out, context)?;
    let (labelled, mut methods) = (ClusterRecipe::grouped(data, context)?, Vec::new());
    let (test, mut splits) = (&labelled.dataset, Vec::new());
    for path in models {
        let file = open_model(path)?;
        if !matches!(Recipe::of_model(&file)?, Recipe::Clusters(_)) {
            return Err(Error::at(path, "expected a classifier of clusters").into());
        }
        let fingerprint = |cluster: &_| ClusterRecipe::fingerprint(cluster).collect();
        splits.push(split_of_test(&file, test, fingerprint, ClusterRecipe::NOUN, &mut run)?);
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        methods.push(Method { name, model: ClusterRecipe::load(&file, context)? });
    }

    let mut classified = Vec::new();
    run.say(format!(
        "Accuracy on {}, and its mean over the classes:",
        counted(test.count(), "cluster")
    ));
    for (Method { name, model }, split) in methods.iter().zip(splits) {
        let answers = model.answer(test)?;
        let scores = Scores::new(model.classes(), &answers, test, &split, labelled.grouping)?;
        run.say(format!("  {name:24}{}  {:.3}", scores.accuracy, scores.macro_recall.value));
        classified.push(Classified { name, cells: model.classifier.cells(), answers, scores });
    }
    figures::classes(&classified, test, &mut run);
    compare(&methods, data, &mut run)?;
    run.finish()
}

/// Counts every image of the data by each method and by the baseline.
pub(super) fn compare(methods: &[Method], data: &Data, run: &mut Run) -> Result<()> {
    let score = |_, Field { name, image, cells, pixel_size_um }| {
        let mut results = Vec::new();
        for Method { model, .. } in methods {
            let found = count(model, image.view(), pixel_size_um)?;
            results.push((Agreement::new(&found.labels(), &cells), Some(found.tally)));
        }
        results.push((Agreement::new(&threshold_and_watershed(image.view()), &cells), None));
        Ok((name, results))
    };
    let fields = each_field(data, run.context, score)?;
    run.analysed(fields.simulated);
    let fields = (0..fields.dataset.count()).map(|at| Ok(fields.dataset.load(at)?.into_owned()));
    let fields = fields.collect::<Result<Vec<_>>>()?;
    let names = Vec::from_iter(methods.iter().map(|method| &*method.name).chain([BASELINE]));

    #[rustfmt::skip]
    let header = [
        "image", "method", "truth", "count", "small_clusters", "small_truth", "small_count",
        "small_error", "low", "high", "split", "too_large", "unfamiliar",
    ];
    let rows = fields.iter().flat_map(|(image, results)| {
        names
            .iter()
            .zip(results)
            .map(move |(name, (agreement, tally))| (image, name, agreement, super::columns(*tally)))
    });
    write_table(run.path(COUNT_TABLES[0]), &header, rows)?;

    let of_method = |(index, &name): (usize, _)| {
        let results = || fields.iter().map(|(_, results)| results[index]);
        let (images, tallies) = (results().map(|it| it.0), results().filter_map(|it| it.1));
        Counts { name, images: images.collect(), tallies: tallies.collect() }
    };
    let all = Vec::from_iter(names.iter().enumerate().map(of_method));
    let header = ["method", "slope", "median_error", "error_up_to_ten", "in_interval", "flagged"];
    let rows = Vec::from_iter(all.iter().map(Counts::summary));
    write_table(run.path(COUNT_TABLES[1]), &header, &rows)?;
    run.say(format!(
        "Counts in {}; the slope is true over automatic:",
        counted(fields.len(), "image")
    ));
    for [name, cells @ ..] in [header.map(String::from)].iter().chain(&rows) {
        run.say(format!(
            "  {name:24}{}",
            cells.each_ref().map(|it| format!("{it:17}")).concat().trim_end()
        ));
    }
    let note = "The slope is that of true against automatic counts, so above 1 a method counts too \
                few. The error up to ten is summed over the true clusters of up to ten cells, as a \
                share of their cells. Flagged are the clusters that were split or too large.";
    let plot = Block::grid(Width::Half, [figures::parity(&all)]);
    run.section("Counts", [Block::paragraph(note), Table::new(header, rows).into(), plot]);
    Ok(())
}

impl Counts<'_> {
    fn summary(&self) -> [String; 6] {
        let Self { name, images, tallies } = self;
        let number = |value: f64| {
            if value.is_finite() { rounded(value, 3).to_string() } else { String::new() }
        };
        let sum = |part: fn(&Agreement) -> usize| images.iter().map(part).sum::<usize>() as f64;
        let covered = tallies
            .iter()
            .zip(images)
            .filter(|(it, image)| (it.low..=it.high).contains(&image.cells));
        let flagged = tallies.iter().map(|it| it.split + it.too_large).reduce(|a, b| a + b);
        [
            name.to_string(),
            Agreement::slope(images).map(number).unwrap_or_default(),
            number(Agreement::median_error(images)),
            number(sum(|it| it.small_error) / sum(|it| it.small_cells)),
            number(covered.count() as f64 / tallies.len() as f64),
            flagged.map(|count| count.to_string()).unwrap_or_default(),
        ]
    }
}
