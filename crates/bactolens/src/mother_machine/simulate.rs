//! Simulated experiments as the files that a microscope would write.

use std::path::Path;

use bactolens_core::{PlaneIndex, Progress, Result, Shape, Source, Stack, StackInfo};
use bactolens_io::{OmeTiffWriter, TableWriter, write_stack, write_table};
use bactolens_sim::chip::{Experiment, Settings};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::treatments::REFERENCE;
use crate::run::{Folder, counted, rounded};
use crate::{Context, Outcome};

pub(super) const IMAGES: &str = "images";
pub(super) const TRUTH: &str = "truth.csv";
const TREATMENTS: &str = "treatments.csv";

/// Some experiments of one design, which differ in light, focus and growth conditions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Simulation {
    /// The first experiment's seed, from which the others' are drawn. 0 by default.
    pub seed: u64,
    /// How many there are, 1 to 1000. One by default.
    pub experiments: usize,
    /// Whether each movie is followed by its stain images. By default it is.
    pub stains: bool,
    /// The design of each.
    pub chip: Settings,
}

impl Default for Simulation {
    fn default() -> Self {
        Self { seed: 0, experiments: 1, stains: true, chip: Settings::default() }
    }
}

impl Simulation {
    /// Writes a movie for each position under `images/`, its stains under `images/stains/`, and
    /// `truth.csv`, which `train` and `evaluate` take as it is. Positions are numbered through all
    /// experiments. If some are treated, `treatments.csv` says which.
    pub fn write(&self, out: &Path, context: &Context) -> Result<Outcome> {
        let experiments = self.experiments()?;
        let settings = toml::to_string(self)?;
        let folder =
            Folder::open(out, "simulation.toml", &settings, &[IMAGES, TRUTH, TREATMENTS], context)?;
        write_files(&experiments, self.stains, &folder.path(""), context.progress)?;
        let positions = self.experiments * self.chip.positions;
        if !self.chip.treated.is_empty() {
            let is_treated =
                |position| self.chip.treated.contains(&(position % self.chip.positions));
            let rows =
                (0..positions).map(|at| (at, if is_treated(at) { "drug" } else { REFERENCE }));
            write_table(folder.path(TREATMENTS), &["position", "treatment"], rows)?;
        }
        let summary = format!(
            "Simulated {} at {} of {}.",
            counted(positions * self.chip.traps, "trap"),
            counted(positions, "position"),
            counted(self.experiments, "experiment"),
        );
        let main_file = Some(folder.commit()?.join(TRUTH));
        Ok(Outcome { summary: vec![summary], failures: Vec::new(), main_file })
    }

    /// Each experiment, with its seed.
    pub fn experiments(&self) -> Result<Vec<(u64, Experiment)>> {
        if !(1..=1000).contains(&self.experiments) {
            let count = self.experiments;
            return Err(format!("experiments is {count}, but must be from 1 to 1000").into());
        }
        // Drawn and not counted up, or the next seed would repeat an experiment of this one.
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        let seeds = std::iter::successors(Some(self.seed), |_| Some(rng.next_u64() >> 16));
        let load = |seed| Ok((seed, Experiment::new(self.chip.clone(), seed)?));
        seeds.take(self.experiments).map(load).collect()
    }
}

pub(super) fn write_files(
    experiments: &[(u64, Experiment)],
    stains: bool,
    folder: &Path,
    progress: &dyn Progress,
) -> Result<()> {
    let header = ["position", "trap", "label", "x", "y", "experiment", "path", "rate_per_h"];
    let mut table = TableWriter::create(folder.join(TRUTH), &header)?;
    let positions = experiments.iter().flat_map(|it| (0..it.1.positions()).map(move |at| (it, at)));
    progress.start("Simulating", positions.clone().count() as u64);
    for (position, ((seed, experiment), at)) in positions.enumerate() {
        let file = format!("{IMAGES}/pos{position:03}.ome.tif");
        write_stack(&*experiment.position(at)?, folder.join(&file))?;
        if stains {
            write_stains(&experiment.stains(at)?, position, folder)?;
        }
        table.extend(experiment.truth(at)?.traps.iter().enumerate().map(|(number, trap)| {
            let [x, y] = [trap.closed_end.x, trap.closed_end.y].map(|value| rounded(value, 3));
            let rate = trap.rate_per_h().map(|rate| rounded(rate, 4));
            (position, number, trap.label.name(), x, y, format!("seed {seed}"), &file, rate)
        }))?;
        progress.advance(1);
    }
    Ok(table.finish()?)
}

/// One file for each dye.
fn write_stains(stains: &dyn Stack, position: usize, folder: &Path) -> Result<()> {
    let all = stains.info();
    all.channel_names.par_iter().enumerate().try_for_each(|(channel, dye)| {
        let shape = Shape { channels: 1, ..all.shape };
        let info = StackInfo { shape, channel_names: vec![dye.clone()], ..all.clone() };
        let path = folder.join(format!("{IMAGES}/stains/pos{position:03}_{dye}.ome.tif"));
        let file = OmeTiffWriter::create(path, &info)?;
        file.write(PlaneIndex::default(), &stains.plane(PlaneIndex::new(0, channel))?)?;
        Ok(file.finish()?)
    })
}
