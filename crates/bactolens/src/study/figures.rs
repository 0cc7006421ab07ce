//! A study's plots.

use std::collections::BTreeMap;

use bactolens_report::{Block, Plot, Series, Strip, Table, Width, strip_plot};
use statrs::statistics::Statistics;

use super::bench::Metric;
use super::tables::{by_cell, classes, values};
use super::{Finished, Study};
use crate::run::{Run, counted};

/// The cells that differ only along the first axis.
pub(super) struct Line<'a> {
    /// Their levels on the other axes.
    pub name: String,
    pub cells: Vec<&'a [Finished<'a>]>,
}

pub(super) fn lines<'a>(runs: &'a [Finished]) -> Vec<Line<'a>> {
    let mut lines = BTreeMap::new();
    for runs in by_cell(runs) {
        let cell = runs[0].cell;
        let empty = || Line { name: cell.levels[1..].join(", "), cells: Vec::new() };
        lines.entry(&cell.places[1..]).or_insert_with(empty).cells.push(runs);
    }
    lines.into_values().collect()
}

pub(super) fn draw(study: &Study, runs: &[Finished], split: &str, table: Table, run: &mut Run) {
    let (axis, lines) = (&study.axes[0], lines(runs));
    let is_numeric = axis.levels.len() > 2 && axis.levels.iter().all(|it| it.number.is_some());
    let means = |name: &str, line: &Line, of: &dyn Fn(&[Finished]) -> Vec<f64>| {
        let place = |runs: &[Finished]| axis.levels[runs[0].cell.places[0]].number;
        let points = line.cells.iter().filter_map(|runs| Some([place(runs)?, of(runs).mean()]));
        Series::new(name, points).dots()
    };
    let strips = |title: &str, of: &dyn Fn(&[Finished]) -> Vec<f64>| {
        let strip = |line: &Line, runs: &[Finished]| Strip {
            name: runs[0].cell.levels[0].clone(),
            series: line.name.clone(),
            values: of(runs),
        };
        let all = lines.iter().flat_map(|line| line.cells.iter().map(move |it| strip(line, it)));
        strip_plot(&format!("{title} by {}", axis.name), all)
    };

    let mut figures = Vec::new();
    for (metric, _, title) in
        Metric::COLUMNS.iter().filter(|it| study.design.metrics.contains(&it.0))
    {
        let of = |runs: &[Finished]| values(runs, *metric);
        if is_numeric {
            let plot = Plot::new(&format!("{title}, the mean of the seeds"), &axis.name, title);
            figures.push(
                lines.iter().map(|it| means(&it.name, it, &of)).fold(plot, Plot::series).into(),
            );
        }
        figures.push(strips(title, &of));
    }
    let method = format!(
        "Each dot is one of {}, and each bar their mean. The data are {split}; the runs of one \
         seed share their split.",
        counted(study.design.seeds as usize, "seed")
    );
    let text = study.design.description.iter().chain([&method]).map(|text| Block::paragraph(text));
    run.section("Results", text.chain([Block::grid(Width::Half, figures)]));

    if study.design.metrics.contains(&Metric::ClassAuc) {
        let auc = |runs: &[Finished], class: &String| {
            Vec::from_iter(runs.iter().filter_map(|it| it.measures.class_auc.get(class).copied()))
        };
        let classes = classes(runs);
        let figures: Vec<Block> = if is_numeric {
            let plot = |line: &Line| {
                let each = classes.iter().map(|class| means(class, line, &|runs| auc(runs, class)));
                each.fold(Plot::new(&line.name, &axis.name, "AUC"), Plot::series).into()
            };
            lines.iter().map(plot).collect()
        } else {
            classes
                .iter()
                .map(|it| strips(&format!("AUC of {it}"), &|runs| auc(runs, it)))
                .collect()
        };
        run.section("Each class", [Block::grid(Width::Half, figures)]);
    }
    run.section("Means and standard deviations", [table.into()]);
}
