//! Studies: a grid of recipes and settings, each trained and scored with several seeds.

mod bench;
mod figures;
mod file;
mod grid;
mod significance;
mod source;
mod tables;

use std::path::{Path, PathBuf};

use bactolens_core::Result;
use bactolens_io::write_whole;
use bactolens_models::lacks_weights;
use serde::Serialize;

use self::bench::Measures;
pub(crate) use self::bench::{Bench, bench};
pub use self::file::Study;
use self::grid::{Cell, Trial};
use crate::run::{Inputs, Plan, Run, counted, digest};
use crate::{Context, Failure, Outcome};

/// The folder that keeps each finished run, for a study that is interrupted or extended.
const KEPT: &str = "runs";

/// One run that has finished.
struct Finished<'a> {
    cell: &'a Cell,
    seed: u64,
    measures: Measures,
}

/// Each run's seed and cell, in the order in which they are run.
struct Runs<'a> {
    study: &'a Path,
    all: Vec<(u64, &'a Cell)>,
}

impl Runs<'_> {
    fn name(&self, index: usize) -> String {
        let (seed, cell) = self.all[index];
        format!("{}, seed {seed}", cell.name())
    }
}

impl Inputs for Runs<'_> {
    fn count(&self) -> usize {
        self.all.len()
    }

    fn failure(&self, index: usize, cause: String) -> Failure {
        let cause = format!("{}: {cause}", self.name(index));
        Failure { input: self.study.to_owned(), position: None, cause }
    }
}

impl Study {
    /// Trains and scores every cell of the grid with every seed, and writes `runs.csv`,
    /// `summary.csv`, `anova.csv`, `tukey.csv` and a report.
    ///
    /// Runs that `out` holds for the same data and settings are not repeated. A run that fails is
    /// listed, and the others go on.
    pub fn run(&self, out: &Path, context: &Context) -> Result<Outcome> {
        #[derive(Serialize)]
        struct Settings<'a> {
            study: &'a toml::Table,
        }
        let plan = Plan {
            command: "study",
            title: &self.design.title,
            inputs: [&*self.path].into_iter().chain(self.data_path()).collect(),
            settings: Settings { study: &self.keys },
            outputs: &[tables::RUNS, tables::SUMMARY, significance::ANOVA, significance::TUKEY],
        };
        let mut run = Run::start(plan, out, context)?;
        let scratch = tempfile::tempdir_in(run.path(""))?;
        let data = self.data(scratch.path(), &mut run)?;
        let mut bench = self.cells[0].trial.recipe.jobs().bench(&data, &mut run)?;

        // Seed by seed, so that a study that is cut short has covered its grid.
        let runs = (0..self.design.seeds).flat_map(|seed| self.in_order().map(move |c| (seed, c)));
        let (runs, kept) = (Runs { study: &self.path, all: runs.collect() }, out.join(KEPT));
        run.depends_on(bench.identity());
        let measured = run.each(&runs, |_, index| {
            let ((seed, cell), total) = (runs.all[index], runs.count());
            context.progress.note(&format!("Run {} of {total}: {}", index + 1, runs.name(index)));
            Ok((index, self.measure(&mut *bench, &cell.trial.with_seed(seed), &kept, context)?))
        })?;
        let finished = measured.into_iter().map(|(index, measures)| {
            let (seed, cell) = runs.all[index];
            Finished { cell, seed, measures }
        });
        let mut finished = Vec::from_iter(finished);
        finished.sort_by_key(|it| (&it.cell.places, it.seed));

        if !finished.is_empty() {
            run.analysed(bench.is_simulated());
            finished.iter().flat_map(|it| &it.measures.notes).for_each(|note| run.warn(note));
            let simulated = if bench.is_simulated() { " on simulated data" } else { "" };
            let split = bench.split();
            run.say(format!("{}{simulated}, {split}.", counted(finished.len(), "run")));
            let table = tables::write(self, &finished, &mut run)?;
            figures::draw(self, &finished, &split, table, &mut run);
            significance::write(self, &finished, &mut run)?;
        }
        drop((bench, scratch));
        run.finish()
    }

    /// A run's measures: those that were kept, or else new ones, which are then kept.
    fn measure(
        &self,
        bench: &mut dyn Bench,
        trial: &Trial,
        kept: &Path,
        context: &Context,
    ) -> Result<Measures> {
        let key = (env!("CARGO_PKG_VERSION"), bench.identity(), trial);
        let file: PathBuf = kept.join(digest(serde_json::to_vec(&key)?) + ".json");
        if let Ok(Ok(measures)) = std::fs::read(&file).map(|it| serde_json::from_slice(&it)) {
            return Ok(measures);
        }
        let checkpoints = kept.join("checkpoints");
        let measures = match bench.measure(trial, &checkpoints, context) {
            Err(error) if self.design.random_if_no_weights && lacks_weights(&error) => {
                // Kept under its own recipe, so that a later run tries for the weights again.
                let recipe = trial.recipe.with(toml::toml! { weights = "none" })?;
                let random = Trial { recipe, ..trial.clone() };
                let mut measures = self.measure(bench, &random, kept, context)?;
                let what = trial.recipe.summary();
                let note =
                    format!("Started from random weights, as none could be fetched: {what}.");
                measures.notes.push(note);
                return Ok(measures);
            }
            measured => measured?,
        };
        write_whole(file, serde_json::to_vec_pretty(&measures)?)?;
        // A classical learner has left none.
        let _ = std::fs::remove_dir_all(checkpoints);
        Ok(measures)
    }
}
