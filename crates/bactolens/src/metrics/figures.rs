//! The report of `morphology`.

use std::collections::BTreeMap;
use std::path::Path;

use bactolens_core::Plane;
use bactolens_report::{Block, Colour, Mark, Strip, Table, Width, box_plot, correlation_matrix};

use super::measure::{Flag, Measured, Outlined};
use super::tables::Comparison;
use crate::picture::picture_within;
use crate::run::{Run, counted};

/// The most images that are shown, and their longer side: of one colony, and of several.
const SINGLE: (usize, usize) = (300, 320);
const SEVERAL: (usize, usize) = (12, 1200);
/// The most objects that are outlined in a picture, and the most that are numbered.
const MOST_OUTLINED: usize = 3000;
const MOST_NUMBERED: usize = 150;

/// An image with its outlines, unless it comes too late in the batch to be shown.
pub(super) fn outlined(
    measured: &Measured,
    planes: &[Plane],
    found: &[Outlined],
    rank: usize,
) -> Option<Block> {
    let (shown, longest) = if found.len() > 1 { SEVERAL } else { SINGLE };
    if rank >= shown {
        return None;
    }
    let name = Path::new(&measured.image).file_name().unwrap_or_default().to_string_lossy();
    let marks = found.iter().take(MOST_OUTLINED).flat_map(|Outlined { number, patch, flag }| {
        let colour = if flag.is_some() { Colour::Purple } else { Colour::Sky };
        patch.outlines().into_iter().map(move |corners| {
            let corners = corners.iter().step_by(corners.len().div_ceil(300));
            let mark = Mark::polygon(corners.map(|at| [at.x, at.y]), colour);
            if (2..=MOST_NUMBERED).contains(&found.len()) { mark.label(number) } else { mark }
        })
    });
    Some(picture_within(&name, planes, longest).marks(marks).into())
}

fn colonies(count: usize) -> String {
    format!("{count} {}", if count == 1 { "colony" } else { "colonies" })
}

pub(super) fn report(images: &[Measured], comparison: &Comparison, run: &mut Run) {
    let rows = || images.iter().flat_map(|image| &image.rows);
    run.say(format!(
        "Measured {} in {}.",
        colonies(rows().count()),
        counted(images.len(), "image")
    ));
    let flags = [
        (Flag::CutByFrame, "Cut by the frame"),
        (Flag::FaintEdge, "With an edge too faint to be sure of"),
        (Flag::Touching, "Touching a neighbour"),
    ];
    for (flag, meaning) in flags {
        let count = rows().filter(|row| row.flag == Some(flag)).count();
        if count > 0 {
            run.warn(format!("{meaning}, so flagged and not compared: {}.", colonies(count)));
        }
    }
    let without = images.iter().filter(|image| image.strain.is_none()).count();
    if (1..images.len()).contains(&without) {
        run.warn(format!("No strain is given for {}.", counted(without, "image")));
    }

    let pictures = |several: bool| {
        let images = images.iter().filter(move |image| (image.rows.len() > 1) == several);
        images.filter_map(|image| image.picture.clone())
    };
    let width = if images.len() > 6 { Width::Sixth } else { Width::Third };
    let key = Block::paragraph("Outlines are blue, or purple for a colony with a flag.");
    run.section(
        "Outlines",
        [key, Block::grid(width, pictures(false)), Block::grid(Width::Half, pictures(true))],
    );

    let unit = if comparison.is_scaled { "micrometres" } else { "pixels" };
    let note = format!("Of {}. Sizes are in {unit}.", colonies(comparison.strains.len()));
    let spread = |(name, values): &(&str, Vec<f64>)| {
        let mut strains = BTreeMap::<&str, Vec<f64>>::new();
        for (strain, &value) in comparison.strains.iter().zip(values) {
            strains.entry(strain.unwrap_or_default()).or_default().push(value);
        }
        let strip =
            |(name, values): (&str, _)| Strip { name: name.into(), series: String::new(), values };
        box_plot(name, strains.into_iter().map(strip))
    };
    let body = match comparison.strains.len() {
        0 => return,
        1 => {
            let line =
                |(name, values): &(&str, Vec<f64>)| [name.to_string(), format!("{:.3}", values[0])];
            Table::new(["Metric", "Value"], comparison.metrics.iter().map(line)).into()
        }
        _ => Block::grid(Width::Third, comparison.metrics.iter().map(spread)),
    };
    run.section("Metrics", [Block::paragraph(&note), body]);

    if let Some(variations) = comparison.variations() {
        let percent =
            |share: Option<f64>| share.map_or("–".into(), |it| format!("{:.1}%", 100.0 * it));
        let lines = variations.into_iter().map(|(name, it)| {
            [name.into(), percent(it.within), percent(it.between), percent(it.explained)]
        });
        let headings = ["Metric", "CV within strains", "CV between strains", "Explained by strain"];
        let note = "A coefficient of variation (CV) is the standard deviation over the mean. A \
                    metric tells strains apart where it varies less within them than between them.";
        run.section("Variation", [Block::paragraph(note), Table::new(headings, lines).into()]);
    }
    if comparison.has_correlations() {
        let names = Vec::from_iter(comparison.metrics.iter().map(|metric| metric.0));
        let matrix = correlation_matrix("Pearson's r", &names, |a, b| comparison.correlation(a, b));
        run.section("Correlations", [matrix]);
    }
}
