//! From stained experiments to labelled traps.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bactolens_core::{Mask, Result, Segmenter, Source, Stack};
use bactolens_io::{Input, write_table};
use bactolens_report::{Block, Picture, Table, Width, bar_chart};
use bactolens_traps::{LabelledTrap, Labelling, Settings, StainTable, Stains, Survey, survey};
use ndarray::{Array2, Axis, concatenate};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::figures::{PICTURED, labelled_frame};
use super::find::warn_of_unusable_frames;
use super::stacks::{STACKS, stack_file, write_stacks};
use super::stain_tables::{read_expected, read_stains};
use crate::run::{Plan, Position, Run, counted, is_simulated, rounded};
use crate::{Context, Error, Outcome};

const LABELS: &str = "labels.csv";
const COLUMNS: [&str; 8] =
    ["path", "position", "trap", "label", "quality", "experiment", "stained_px", "note"];
/// The positions whose traps the report shows one by one.
const DETAILED: usize = 6;

/// How [`label_traps`] reads the stains. The default fits the experiments of Hallström et al.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct LabelSettings {
    /// A table with the columns `species` and `channels`, in place of the paper's.
    pub stains: Option<PathBuf>,
    /// A table with the columns `position` and `species`: what was loaded where.
    pub expected: Option<PathBuf>,
    /// A segmenter of fluorescent cells, which decides which rows are stained.
    pub model: Option<PathBuf>,
    /// How traps are found.
    #[serde(flatten)]
    pub traps: Settings,
}

/// A trap's cells in the [`COLUMNS`].
#[derive(Serialize, Deserialize)]
struct Row {
    path: String,
    position: usize,
    trap: usize,
    label: String,
    quality: f64,
    experiment: String,
    stained_px: usize,
    note: Option<String>,
}

/// Names the species in each trap of `inputs` from the stain images that follow its movie.
///
/// It writes `labels.csv`, which [`train`](crate::train) takes as it is, a stack for each trap
/// under `stacks/`, and a report. A position that fails is left out.
pub fn label_traps(
    inputs: &[impl AsRef<Path>],
    settings: &LabelSettings,
    out: &Path,
    context: &Context,
) -> Result<Outcome> {
    let table = settings.stains.as_deref().map(read_stains).transpose()?.unwrap_or_default();
    let segmenter = settings.model.as_deref().map(|it| stain_segmenter(it, context)).transpose()?;
    let input = context.open(inputs)?;
    let expected = |path| read_expected(path, &table, input.positions());
    let expected = settings.expected.as_deref().map(expected).transpose()?.unwrap_or_default();
    let (inputs, outputs) = (inputs.iter().map(AsRef::as_ref).collect(), &[LABELS, STACKS]);
    let plan = Plan { command: "label", title: "Labels from stains", inputs, settings, outputs };
    let mut run = Run::start(plan, out, context)?;

    let rows = run.each_position(&input, |run, position| {
        let (stack, index, progress) = (&*position.stack, position.index, context.progress);
        let table = expected.get(&index).unwrap_or(&table);
        let stills = stills(&input, position)?;
        let stills: Vec<&dyn Stack> = stills.iter().map(AsRef::as_ref).collect();
        let stains = Stains::read(table.clone(), stack, &stills)?;

        progress.start(&position.task("Labelling traps"), 2 * stack.info().shape.frames as u64);
        let survey = survey(stack, &settings.traps, progress)?;
        let file = |trap| Some(run.path(stack_file(index, trap)));
        let growth = write_stacks(position, &survey, file, |_| (), progress)?;
        let found = stains.label(&survey, &growth, segmenter.as_deref())?;

        warn_of_unusable_frames(position, &survey, run);
        let doubtful = found.traps.iter().filter(|trap| trap.note.is_some()).count();
        if 2 * doubtful > growth.iter().filter(|growth| growth.is_occupied()).count() {
            run.warn(format!(
                "Position {index}: most occupied traps are mixed or unstained. Check the stain \
                 table, and that the stain images show this position."
            ));
        }
        if run.rank() < PICTURED {
            let blocks = figures(stack, &survey, table, &found, run.rank() < DETAILED)?;
            run.section(&format!("Position {index}"), blocks);
        }
        let experiment = experiment(position);
        let row = |(trap, found): (usize, LabelledTrap)| Row {
            path: stack_file(index, trap),
            position: index,
            trap,
            label: found.label.name().to_owned(),
            quality: rounded(found.quality.into(), 4),
            experiment: experiment.clone(),
            stained_px: found.stained_rows,
            note: found.note,
        };
        Ok(Vec::from_iter(found.traps.into_iter().enumerate().map(row)))
    })?;
    write_table(run.path(LABELS), &COLUMNS, rows.iter().flatten())?;

    let (mut counts, mut remarks) = (BTreeMap::<String, usize>::new(), Vec::new());
    for Row { position, trap, label, note, .. } in rows.into_iter().flatten() {
        *counts.entry(label.clone()).or_default() += 1;
        remarks.extend(note.map(|note| [position.to_string(), trap.to_string(), label, note]));
    }
    run.say(format!("Labelled {}:", counted(counts.values().sum(), "trap")));
    counts.iter().for_each(|(label, count)| run.say(format!("  {label:23} {count}")));
    let bars = counts.iter().map(|(label, &count)| (label, count as f64));
    let codes = table.rows().map(|(species, code)| [species.to_owned(), code]);
    let overview =
        [bar_chart("Traps with each label", bars), Table::new(["Species", "Stain"], codes).into()];
    let mut blocks = vec![Block::grid(Width::Half, overview)];
    if !remarks.is_empty() {
        let remarks = Table::new(["Position", "Trap", "Label", "Why"], remarks).also_in(LABELS);
        blocks.push(Block::collapsed(
            "Traps that hold cells or stain, but no one species",
            [remarks.into()],
        ));
    }
    run.insert_section(0, "Labels", blocks);
    run.finish()
}

type StainSegmenter = Box<dyn Segmenter<Output = Mask>>;

#[cfg(not(feature = "models"))]
fn stain_segmenter(model: &Path, _: &Context) -> Result<StainSegmenter> {
    Err(Error::at(model, "a segmenter needs the feature `models`").into())
}

#[cfg(feature = "models")]
fn stain_segmenter(model: &Path, context: &Context) -> Result<StainSegmenter> {
    let segmenter = crate::masks::open_segmenter(model, context)?;
    if segmenter.recipe().subject != bactolens_models::masks::Subject::FluorescentTraps {
        let problem = "it is no segmenter of fluorescent traps; expected one of a recipe such as \
                       masks-fluorescence";
        return Err(Error::at(model, problem).into());
    }
    Ok(Box::new(segmenter))
}

/// A position's stain images. Those of a movie that was named alone are sought in its folder.
fn stills(input: &Input, position: &Position) -> Result<Vec<Box<dyn Stack>>> {
    let stills = input.stills(position.index)?;
    let path = std::path::absolute(position.path)?;
    let folder =
        path.parent().filter(|_| stills.is_empty() && !bactolens_io::is_image_folder(&path));
    let Some(Ok(beside)) = folder.map(bactolens_io::open) else { return Ok(stills) };
    match (0..beside.positions()).filter(|&at| beside.path(at) == Some(&path)).collect::<Vec<_>>()[..]
    {
        [only] => Ok(beside.stills(only)?),
        _ => Ok(stills),
    }
}

/// The experiment that a position belongs to: the folder above any that is named for the position.
/// Simulated experiments share a folder, and have their own names.
fn experiment(position: &Position) -> String {
    let name = position.stack.info().name.clone();
    name.filter(|_| is_simulated(&*position.stack)).unwrap_or_else(|| {
        let is_file = !bactolens_io::is_image_folder(position.path);
        let folder = position.path.parent().filter(|_| is_file).unwrap_or(position.path);
        let names_a_position = |part: &std::ffi::OsStr| {
            let name = part.to_string_lossy().to_lowercase();
            let word = name.trim_end_matches(|letter: char| !letter.is_alphabetic());
            word != name && ["pos", "position", "xy", "fov"].contains(&word)
        };
        PathBuf::from_iter(folder.iter().take_while(|part| !names_a_position(part)))
            .display()
            .to_string()
    })
}

fn figures(
    stack: &dyn Stack,
    survey: &Survey,
    table: &StainTable,
    found: &Labelling,
    detailed: bool,
) -> Result<Vec<Block>> {
    let species: Vec<String> = table.rows().map(|(species, _)| species.to_owned()).collect();
    let labels: Vec<&str> = found.traps.iter().map(|trap| trap.label.name()).collect();
    let frame = labelled_frame(stack, survey, found.frame, &labels, &species)?;
    let trap = |(number, trap): (usize, &LabelledTrap)| {
        // Each dye's background differs, and is taken off so that they share one scale.
        let bare = |crop: &Array2<f32>| {
            (crop - crop.column(0).mean().unwrap_or_default()).mapv(|it| it.max(0.0))
        };
        let dyes: Vec<Array2<f32>> = trap.crops.iter().map(bare).collect();
        let image = concatenate(Axis(1), &Vec::from_iter(dyes.iter().map(|dye| dye.view())))?;
        Ok(Picture::new(&format!("{number}: {}", trap.label.name()), image.view()).into())
    };
    let mut blocks = vec![frame.into()];
    if detailed {
        let traps = found.traps.par_iter().enumerate().map(trap).collect::<Result<Vec<Block>>>()?;
        let summary = format!("Each trap in {}, from left to right", table.dyes().join(", "));
        blocks.push(Block::collapsed(&summary, [Block::grid(Width::Sixth, traps)]));
    }
    Ok(blocks)
}
