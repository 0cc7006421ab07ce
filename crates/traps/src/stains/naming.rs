//! From the dyes on each row of a trap to its label.

use bactolens_imaging::profile::{quantile, runs};

use super::signal::Signal;
use super::{Label, StainTable};

/// A dye with this share of the row's brightest is as likely there as not.
const EVEN: f32 = 0.085;
/// A dye with this share cannot be bleed-through, so the row's code must have it.
const CERTAIN: f32 = 0.35;
/// A row is sure if its best code leads the next by this much evidence.
const LEAD: f32 = 0.6;
/// Rows below this share of the trap's bright ones are glare, or cells that took up no probe.
const DIM: f32 = 0.12;
/// A second species needs a run of this many crop widths: 90 rows for the paper's 52 columns.
const LEAST_RUN: f32 = 90.0 / 52.0;

/// What one stained row holds.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Kind {
    /// An index into the table's codes.
    Species(usize),
    /// Dyes that no expected species has together.
    Foreign(Vec<usize>),
}

struct Row {
    kind: Kind,
    sure: bool,
}

/// What the stains say of one trap.
pub(super) struct Naming {
    pub label: Label,
    pub stained_rows: usize,
    pub note: Option<String>,
}

fn read_row(table: &StainTable, signal: &Signal, row: usize) -> Row {
    let (values, brightest) = (signal.values.row(row), signal.brightness(row));
    // From -1 for a dye that is surely absent to 1 for one that is surely there.
    let evidence = |dye: usize| {
        let even = (EVEN * brightest).max(signal.floors[dye] / 2.0);
        (values[dye] / even).max(f32::MIN_POSITIVE).ln().clamp(-1.0, 1.0)
    };
    let is_certain = |&dye: &usize| values[dye] > (CERTAIN * brightest).max(signal.floors[dye]);
    let certain: Vec<usize> = (0..values.len()).filter(is_certain).collect();
    let mut fits: Vec<(usize, f32)> = (table.codes.iter().enumerate())
        .filter(|(_, code)| code.expected && certain.iter().all(|dye| code.dyes.contains(dye)))
        .map(|(index, code)| (index, code.dyes.iter().map(|&dye| evidence(dye)).sum()))
        .collect();
    fits.sort_by(|a, b| b.1.total_cmp(&a.1));
    let is_clear = signal.floors.iter().all(|floor| EVEN * brightest > floor / 4.0);
    match fits[..] {
        [] => Row { kind: Kind::Foreign(certain), sure: true },
        [(best, _)] => Row { kind: Kind::Species(best), sure: true },
        [(best, first), (_, second), ..] => {
            Row { kind: Kind::Species(best), sure: is_clear && first - second >= LEAD }
        }
    }
}

/// Names a trap whose crop is `width` wide, and in which phase contrast does or does not show cells.
pub(super) fn name(table: &StainTable, signal: &Signal, width: usize, occupied: bool) -> Naming {
    let brightness: Vec<f32> = (0..signal.values.nrows()).map(|r| signal.brightness(r)).collect();
    let dim = DIM * quantile(brightness.iter().copied().filter(|&value| value > 0.0), 0.8);
    let read = |(row, &value): (usize, &f32)| (value > dim).then(|| read_row(table, signal, row));
    let rows: Vec<Option<Row>> = brightness.iter().enumerate().map(read).collect();
    let stained = runs(rows.iter().map(Option::is_some), width / 2);
    let stained_rows = stained.iter().map(|run| run.len()).filter(|&run| 2 * run >= width).sum();
    let least_run = (LEAST_RUN * width as f32) as usize;
    let naming = |label, note: Option<String>| Naming { label, stained_rows, note };
    if stained_rows == 0 {
        return naming(Label::Empty, occupied.then(|| "its cells took up no stain".into()));
    } else if !occupied {
        let note = "it is stained, but the movie shows no cells in it";
        return naming(Label::Empty, (stained_rows >= least_run).then(|| note.into()));
    }

    let mut counts: Vec<(&Kind, usize)> = Vec::new();
    for Row { kind, .. } in rows.iter().flatten() {
        match counts.iter_mut().find(|(known, _)| *known == kind) {
            Some((_, count)) => *count += 1,
            None => counts.push((kind, 1)),
        }
    }
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let has_run = |kind: &Kind| {
        let sure = rows.iter().map(|row| row.as_ref().is_some_and(|r| r.sure && r.kind == *kind));
        runs(sure, width / 2).iter().any(|run| run.len() >= least_run)
    };
    let kinds = counts.iter().enumerate().filter(|&(rank, (kind, _))| rank == 0 || has_run(kind));
    let describe = |kind: &Kind| match kind {
        Kind::Species(index) => table.codes[*index].species.clone(),
        Kind::Foreign(dyes) => format!("an unexpected code, {}", table.spell(dyes)),
    };
    match kinds.map(|(_, &(kind, _))| kind).collect::<Vec<_>>()[..] {
        [kind @ Kind::Species(_)] => naming(Label::Species(describe(kind)), None),
        ref several => {
            let names: Vec<String> = several.iter().map(|kind| describe(kind)).collect();
            naming(Label::Mixed, Some(format!("it holds {}", names.join(" and "))))
        }
    }
}
