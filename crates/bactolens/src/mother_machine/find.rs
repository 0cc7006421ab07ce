//! From raw movies to a stack for each trap, with tables and a report.

use std::path::Path;

use bactolens_core::Result;
use bactolens_io::Input;
use bactolens_report::{Block, Headline, Table, Width};
use bactolens_traps::{Cut, Growth, Settings, Survey, survey};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::figures::{Kymographs, PICTURED, drift_plot, growth_plot, occupancy, usable_frames};
use super::stacks::{STACKS, stack_file, write_stacks};
use super::tables::{Rows, TABLES, Tables};
use crate::run::{Plan, Position, Run, counted};
use crate::{Context, Outcome};

/// The positions that the report shows in full, with plots and kymographs.
const DETAILED: usize = 12;

/// The files and folders that finding traps writes.
pub(super) const OUTPUTS: &[&str] = &[TABLES[0].0, TABLES[1].0, TABLES[2].0, TABLES[3].0, STACKS];

/// Finds, stabilises and measures the traps of every position in `inputs`.
///
/// It writes `positions.csv`, `traps.csv`, `frames.csv`, `growth.csv`, a stack for each trap under
/// `stacks/`, and a report. Positions are analysed one at a time, and one that fails is left out.
pub fn find_traps(
    inputs: &[impl AsRef<Path>],
    settings: &Settings,
    out: &Path,
    context: &Context,
) -> Result<Outcome> {
    let input = context.open(inputs)?;
    let inputs = inputs.iter().map(AsRef::as_ref).collect();
    let plan = Plan { command: "traps", title: "Traps", inputs, settings, outputs: OUTPUTS };
    let mut run = Run::start(plan, out, context)?;
    find(&input, settings, None, &mut run)?;
    run.finish()
}

/// Puts other extents in place of a position's, and draws the frame of this number.
pub(super) type Measure<'a> =
    dyn Fn(&Position, &Survey, &mut [Growth], usize, &Run) -> Result<Block> + 'a;

/// What one position adds to the report's overview.
#[derive(Serialize, Deserialize)]
struct Found {
    position: usize,
    input: String,
    traps: usize,
    occupied: usize,
    frames: usize,
    tilt_deg: f64,
    drift: f64,
}

pub(super) fn find(
    input: &Input,
    settings: &Settings,
    measure: Option<&Measure>,
    run: &mut Run,
) -> Result<()> {
    let mut tables = Tables::create(run)?;
    let (first_section, mut found) = (run.sections(), Vec::new());
    let analyse = |run: &mut Run, index| {
        let position = &run.open(input, index)?;
        let (stack, progress) = (&*position.stack, run.context.progress);
        progress.start(&position.task("Finding traps"), 2 * stack.info().shape.frames as u64);
        let survey = survey(stack, settings, progress)?;
        let detailed = run.rank() < DETAILED && survey.frames.len() > 1;
        let kymographs = detailed.then(|| Kymographs::new(stack, &survey));
        let file = |trap| Some(run.path(stack_file(position.index, trap)));
        let watch = |cut: &Cut| kymographs.iter().for_each(|all| all.draw(cut));
        let mut growth = write_stacks(position, &survey, file, watch, progress)?;
        let [_, last] = usable_frames(&survey);
        let masks = measure.map(|it| it(position, &survey, &mut growth, last, run));
        let masks = masks.transpose()?.filter(|_| run.rank() < DETAILED);

        if run.rank() < PICTURED {
            let blocks = figures(position, &survey, &growth, kymographs)?;
            run.section(&format!("Position {}", position.index), blocks.into_iter().chain(masks));
        }
        warn_of_unusable_frames(position, &survey, run);
        let found = Found {
            position: position.index,
            input: position.path.display().to_string(),
            traps: growth.len(),
            occupied: growth.iter().filter(|growth| growth.is_occupied()).count(),
            frames: survey.frames.len(),
            tilt_deg: survey.tilt_deg,
            drift: survey.frames.iter().map(|frame| frame.drift.length()).fold(0.0, f64::max),
        };
        Ok((found, Rows::new(position, &survey, &growth)?))
    };
    run.stream(input, analyse, |(overview, rows)| {
        found.push(overview);
        tables.add(rows)
    })?;
    tables.finish()?;
    summarise(&found, first_section, run);
    Ok(())
}

pub(super) fn warn_of_unusable_frames(position: &Position, survey: &Survey, run: &mut Run) {
    let unusable = survey.frames.iter().enumerate().filter(|(_, frame)| !frame.usable);
    let numbers: Vec<String> = unusable.map(|(number, _)| number.to_string()).collect();
    if !numbers.is_empty() {
        run.warn(format!(
            "{}, position {}: the chip cannot be seen in {} ({}), where nothing is measured.",
            position.path.display(),
            position.index,
            counted(numbers.len(), "frame"),
            numbers.join(", "),
        ));
    }
}

fn figures(
    position: &Position,
    survey: &Survey,
    growth: &[Growth],
    kymographs: Option<Kymographs>,
) -> Result<Vec<Block>> {
    let picture = |frame| occupancy(&*position.stack, survey, growth, frame);
    let [first, last] = usable_frames(survey);
    let Some(kymographs) = kymographs else { return Ok(vec![picture(last)?]) };
    let (first, last) = rayon::join(|| picture(first), || picture(last));
    let traps = growth.par_iter().enumerate().map(|(trap, growth)| kymographs.block(trap, growth));
    let traps = Block::grid(Width::Sixth, traps.collect::<Vec<_>>());
    Ok(vec![
        first?,
        last?,
        Block::grid(Width::Half, [drift_plot(survey), growth_plot(growth)]),
        Block::collapsed("Kymographs, with time to the right and the extent as a line", [traps]),
    ])
}

fn summarise(found: &[Found], section: usize, run: &mut Run) {
    let traps = found.iter().map(|it| it.traps).sum();
    let occupied: usize = found.iter().map(|it| it.occupied).sum();
    let (count, positions) = (counted(traps, "trap"), counted(found.len(), "position"));
    run.say(format!("Found {count} at {positions}; {occupied} occupied."));

    let totals = [("Positions", found.len()), ("Traps", traps), ("Occupied", occupied)];
    let header = ["Position", "Input", "Traps", "Occupied", "Frames", "Tilt, °", "Most drift, px"];
    let rows = found.iter().map(|it| {
        let [position, traps, occupied, frames] =
            [it.position, it.traps, it.occupied, it.frames].map(|count| count.to_string());
        let (tilt, drift) = (format!("{:.2}", it.tilt_deg), format!("{:.1}", it.drift));
        [position, it.input.clone(), traps, occupied, frames, tilt, drift]
    });
    let mut blocks = vec![
        Block::headlines(totals.map(|(name, total)| Headline::new(name, total))),
        Table::new(header, rows).also_in(TABLES[0].0).into(),
    ];
    if found.len() > DETAILED {
        blocks.push(Block::paragraph(&format!(
            "The first {DETAILED} positions are shown in full, and up to {PICTURED} with one frame."
        )));
    }
    run.insert_section(section, "Traps", blocks);
}
