//! A study's runs, and their means.

use std::collections::BTreeSet;

use bactolens_core::Result;
use bactolens_io::write_table;
use bactolens_report::Table;
use statrs::statistics::Statistics;

use super::bench::Metric;
use super::{Finished, Study};
use crate::run::{Run, rounded};

pub(super) const RUNS: &str = "runs.csv";
pub(super) const SUMMARY: &str = "summary.csv";

/// The runs of each cell, given all runs in the order of their cells.
pub(super) fn by_cell<'a>(runs: &'a [Finished]) -> impl Iterator<Item = &'a [Finished<'a>]> {
    runs.chunk_by(|a, b| a.cell.places == b.cell.places)
}

pub(super) fn values(runs: &[Finished], metric: Metric) -> Vec<f64> {
    runs.iter().filter_map(|it| it.measures.values.get(&metric).copied()).collect()
}

pub(super) fn classes<'a>(runs: &'a [Finished]) -> BTreeSet<&'a String> {
    runs.iter().flat_map(|it| it.measures.class_auc.keys()).collect()
}

fn cell(value: Option<&f64>) -> String {
    value.filter(|it| it.is_finite()).map_or_else(String::new, |&it| rounded(it, 5).to_string())
}

/// Writes both tables and says the first metric's means. Returns the summary for the report.
pub(super) fn write(study: &Study, runs: &[Finished], run: &mut Run) -> Result<Table> {
    let axes = || study.axes.iter().map(|axis| axis.name.clone());
    let (metrics, classes) = (Metric::COLUMNS, classes(runs));

    let mut header: Vec<String> = axes().collect();
    header.extend(["seed", "train_samples", "test_samples"].map(str::to_owned));
    header.extend(metrics.map(|(_, column, _)| column.to_owned()));
    header.extend(classes.iter().map(|class| format!("auc_{class}")).chain(["notes".into()]));
    let rows = runs.iter().map(|Finished { cell: place, seed, measures }| {
        let mut row = place.levels.clone();
        row.push(seed.to_string());
        row.extend([measures.train_samples, measures.test_samples].map(|n| n.to_string()));
        row.extend(metrics.map(|(metric, ..)| cell(measures.values.get(&metric))));
        row.extend(classes.iter().map(|&class| cell(measures.class_auc.get(class))));
        row.push(measures.notes.join(" "));
        row
    });
    write_table(run.path(RUNS), &header, rows)?;

    let spread = |runs, metric| [values(runs, metric).mean(), values(runs, metric).std_dev()];
    let mut header: Vec<String> = axes().chain(["runs".into()]).collect();
    header.extend(metrics.iter().flat_map(|&(_, name, _)| [name.into(), format!("{name}_sd")]));
    let rows = by_cell(runs).map(|runs| {
        let numbers = metrics.iter().flat_map(|it| spread(runs, it.0)).map(|it| cell(Some(&it)));
        let levels = runs[0].cell.levels.iter().cloned();
        Vec::from_iter(levels.chain([runs.len().to_string()]).chain(numbers))
    });
    write_table(run.path(SUMMARY), &header, rows)?;

    let shown = || metrics.iter().filter(|it| study.design.metrics.contains(&it.0));
    let mut rows = Vec::new();
    for runs in by_cell(runs) {
        let texts = shown().map(|&(metric, ..)| match spread(runs, metric) {
            [mean, _] if metric == Metric::ModelBytes => format!("{mean:.0}"),
            [mean, deviation] if deviation.is_finite() => format!("{mean:.3} ± {deviation:.3}"),
            [mean, _] => format!("{mean:.3}"),
        });
        let texts: Vec<String> = texts.collect();
        let named = shown().zip(&texts).map(|((_, column, _), text)| format!("  {column} {text}"));
        run.say(format!("  {:32}{}", runs[0].cell.name(), String::from_iter(named)));
        rows.push([&runs[0].cell.levels[..], &texts].concat());
    }
    Ok(Table::new(axes().chain(shown().map(|it| it.2.to_owned())), rows).also_in(SUMMARY))
}
