//! The growth of treated positions beside that of reference positions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bactolens_core::Result;
use bactolens_io::{Table, TableWriter};
use bactolens_report::{Block, Colour, Plot, Series, Width};
use bactolens_traps::{Elongation, Interval, Ratio, ratios};

use super::rates::Grown;
use super::stain_tables::position_in;
use crate::Error;
use crate::run::{Run, rounded};

pub(super) const RATIOS: &str = "ratios.csv";
#[rustfmt::skip]
const COLUMNS: [&str; 9] = [
    "treatment", "label", "frame", "minutes", "ratio", "low", "high", "treated_traps", "reference_traps",
];
/// The treatment that the others are compared with.
pub(super) const REFERENCE: &str = "reference";
/// Frame intervals this close differ by a clock's jitter.
const SAME_INTERVAL: f64 = 0.02;

/// The treatment of each position that has one. Names that differ in letter case are one.
pub(super) fn read_treatments(path: &Path, positions: usize) -> Result<BTreeMap<usize, String>> {
    let table = Table::read(path, &["position", "treatment"])?;
    let mut treatments = BTreeMap::<usize, String>::new();
    for row in table.rows() {
        let Some(name) = row.text("treatment") else { continue };
        let known = || treatments.values().map(String::as_str).chain([REFERENCE]);
        let name =
            known().find(|known| known.eq_ignore_ascii_case(name)).unwrap_or(name).to_owned();
        let position = position_in(row, positions)?;
        if let Some(other) = treatments.insert(position, name.clone()).filter(|it| *it != name) {
            return Err(row
                .error(format!("position {position} is both {other} and {name}"))
                .into());
        }
    }
    let names: BTreeSet<&str> = treatments.values().map(String::as_str).collect();
    if names.len() < 2 || !names.contains(REFERENCE) {
        let names = Vec::from_iter(names).join(", ");
        let text =
            format!("the treatments are [{names}]; expected `{REFERENCE}` and at least one other");
        return Err(Error::at(path, text).into());
    }
    Ok(treatments)
}

/// Writes each treatment's ratios for each species, and plots them.
pub(super) fn compare(traps: &[Grown], run: &mut Run) -> Result<()> {
    let compared = || traps.iter().filter_map(|it| Some((it.treatment.as_deref()?, it)));
    let first = compared().next().map(|(_, trap)| trap);
    let interval = first.and_then(|trap| trap.interval_s);
    let differs = |own: Option<f64>| match (own, interval) {
        (Some(own), Some(first)) => (own / first - 1.0).abs() > SAME_INTERVAL,
        (own, first) => own != first,
    };
    if let Some((first, (_, other))) = first.zip(compared().find(|(_, it)| differs(it.interval_s)))
    {
        let (first, other) = (first.position, other.position);
        return Err(format!("positions {first} and {other} have different frame intervals, so their rates cannot be compared frame by frame").into());
    }
    let minutes = |step: usize| interval.map(|seconds| (step as f64 + 0.5) * seconds / 60.0);

    let mut kinds = BTreeMap::<(&str, &str), Vec<&Elongation>>::new();
    for (treatment, trap) in compared().filter(|(_, trap)| trap.counts()) {
        kinds.entry((treatment, &trap.label)).or_default().push(&trap.elongation);
    }
    let (mut table, mut plots) = (TableWriter::create(run.path(RATIOS), &COLUMNS)?, Vec::new());
    run.say("Treated over reference, at the last time that both show:");
    for (&(treatment, label), treated) in kinds.iter().filter(|(kind, _)| kind.0 != REFERENCE) {
        let name = format!("{label}, {treatment}");
        let found = ratios(treated, kinds.get(&(REFERENCE, label)).map_or(&[], Vec::as_slice));
        let Some(Interval { value, low, high }) =
            found.iter().flatten().next_back().map(|it| it.ratio)
        else {
            run.warn(format!("{name}: no ratio, which needs two treated traps and two that grow in the reference."));
            continue;
        };
        run.say(format!("  {name:31} {value:.2} ({low:.2}–{high:.2})"));
        table.extend(found.iter().enumerate().filter_map(|(step, found)| {
            let Ratio { ratio, treated, reference } = (*found)?;
            let ratio = [ratio.value, ratio.low, ratio.high].map(|value| rounded(value, 4));
            Some((
                treatment,
                label,
                step,
                minutes(step).map(|it| rounded(it, 2)),
                ratio,
                treated,
                reference,
            ))
        }))?;

        let line = |name, part: fn(Interval) -> f64| {
            let points = found.iter().enumerate().map(|(step, found)| {
                [
                    minutes(step).unwrap_or(step as f64 + 0.5),
                    found.map_or(f64::NAN, |it| part(it.ratio)),
                ]
            });
            Series::new(name, points).colour(Colour::Blue)
        };
        let plot = Plot::new(
            &name,
            if interval.is_some() { "Minutes" } else { "Frame" },
            "Treated over reference",
        )
        .series(line("No effect, and no growth", |_| 1.0).colour(Colour::Grey))
        .series(line("", |_| 0.0).colour(Colour::Grey))
        .series(line("95% interval", |ratio| ratio.low).dashed())
        .series(line("", |ratio| ratio.high).dashed())
        .series(line("Ratio", |ratio| ratio.value));
        plots.push(Block::from(plot));
    }
    run.section("Treated over reference", [Block::grid(Width::Half, plots)]);
    Ok(table.finish()?)
}
