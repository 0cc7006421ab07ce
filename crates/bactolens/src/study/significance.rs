//! Whether the levels of a study's first axis differ by more than its seeds do.

use bactolens_core::Result;
use bactolens_io::write_table;
use bactolens_learn::{Anova, Contrast};
use bactolens_report::{Block, Table};

use super::bench::Metric;
use super::figures::lines;
use super::tables::values;
use super::{Finished, Study};
use crate::run::Run;

pub(super) const ANOVA: &str = "anova.csv";
pub(super) const TUKEY: &str = "tukey.csv";
/// The pairs of more levels than this are too many to read.
const MOST_PAIRED: usize = 30;

/// Tests each of the study's metrics along the first axis, at each level of the others.
pub(super) fn write(study: &Study, runs: &[Finished], run: &mut Run) -> Result<()> {
    let (mut analyses, mut pairs) = (Vec::new(), Vec::new());
    let metrics = Metric::COLUMNS.iter().filter(|it| study.design.metrics.contains(&it.0));
    for &(metric, column, _) in metrics {
        for line in lines(runs) {
            let sets = Vec::from_iter(line.cells.iter().map(|runs| values(runs, metric)));
            let Some(anova) = Anova::of(&sets) else { continue };
            let others = &line.cells[0][0].cell.levels[1..];
            let row = |cells: &[String]| [&[column.to_owned()], others, cells].concat();
            let Anova { f, between, within, p, .. } = anova;
            analyses.push(row(&[
                format!("{f:.3}"),
                between.to_string(),
                within.to_string(),
                probability(p),
            ]));

            let contrasts = if sets.len() <= MOST_PAIRED { anova.tukey() } else { Vec::new() };
            for Contrast { first, second, difference, low, high, p } in contrasts {
                let levels = [first, second].map(|at| line.cells[at][0].cell.levels[0].clone());
                let numbers = [difference, low, high].map(|it| format!("{it:.4}"));
                pairs.push(row(&[&levels[..], &numbers, &[probability(p)]].concat()));
            }
        }
    }
    let others = Vec::from_iter(study.axes[1..].iter().map(|axis| &*axis.name));
    let table = |file, columns: &[&str], rows: Vec<Vec<String>>| -> Result<Block> {
        let header = [&["metric"], &others[..], columns].concat();
        write_table(run.path(file), &header, &rows)?;
        Ok(Table::new(header, rows).also_in(file).into())
    };
    let is_tested = !analyses.is_empty();
    let analyses = table(ANOVA, &["f", "df_between", "df_within", "p"], analyses)?;
    let pairs = table(TUKEY, &["first", "second", "difference", "low", "high", "p"], pairs)?;
    if is_tested {
        let method = Block::paragraph(&format!(
            "One-way ANOVA over {}, and Tukey's HSD for each pair, with 95% intervals. The runs \
             share their data, so a small p says that a difference outlasts a change of seed, and \
             not that it holds for other data.",
            study.axes[0].name
        ));
        run.section("Significance", [method, analyses, Block::collapsed("Each pair", [pairs])]);
    }
    Ok(())
}

fn probability(p: f64) -> String {
    if p < 0.001 { format!("{p:.1e}") } else { format!("{p:.4}") }
}
