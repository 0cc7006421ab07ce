//! The whole analysis, on simulated experiments.

use std::path::Path;

use bactolens_core::Result;
use bactolens_models::clips::ClipRecipe;
use bactolens_sim::chip::Settings;
use bactolens_store::ModelFile;
use serde::Serialize;

use super::find::{self, find};
use super::simulate::{IMAGES, Simulation, TRUTH, write_files};
use crate::learning::{EVALUATION, Jobs, PREDICTIONS};
use crate::run::{Plan, Run};
use crate::{Context, Data, Outcome};

const MODEL: &str = "model.safetensors";

/// Trains on simulated experiments, and analyses one more from its raw frames to species.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Demo {
    /// The first experiment is the test; the others are trained and calibrated on.
    pub simulation: Simulation,
    /// The test experiment's positions, which are more so that its scores are surer.
    pub test_positions: usize,
    /// How to train.
    pub recipe: ClipRecipe,
}

impl Default for Demo {
    /// Sized for under three minutes on two cores.
    fn default() -> Self {
        let chip = Settings { positions: 1, pixel_size_um: 0.115, ..Settings::default() };
        Self {
            simulation: Simulation { seed: 0, experiments: 16, stains: false, chip },
            test_positions: 4,
            recipe: ClipRecipe::default(),
        }
    }
}

impl Demo {
    /// Writes the test experiment, the model, and all that `traps`, `predict` and `evaluate` write
    /// for them, with one report.
    pub fn run(&self, out: &Path, context: &Context) -> Result<Outcome> {
        let outputs = [find::OUTPUTS, EVALUATION, &[MODEL, PREDICTIONS]].concat();
        let (title, inputs) = ("From raw frames to species", Vec::new());
        let plan = Plan { command: "demo", title, inputs, settings: self, outputs: &outputs };
        let mut run = Run::start(plan, out, context)?;

        // Written as `simulate` would, so that the tables name files that last.
        let chip = Settings { positions: self.test_positions, ..self.simulation.chip.clone() };
        let test = Simulation { experiments: 1, chip, ..self.simulation };
        drop(test.write(out, context)?);

        let scratch = tempfile::tempdir_in(run.path(""))?;
        write_files(&self.simulation.experiments()?[1..], false, scratch.path(), context.progress)?;
        let training = Data::new(scratch.path().join(TRUTH));
        let trained = self.recipe.train(&training, &run.path(MODEL), context)?;
        drop(scratch);
        trained.summary.into_iter().for_each(|line| run.say(line));
        trained.failures.into_iter().for_each(|failure| run.fail(failure));
        let model = ModelFile::open(run.path(MODEL))?;

        let images = out.join(IMAGES);
        self.recipe.evaluate(&model, &Data::new(out.join(TRUTH)), &mut run)?;
        self.recipe.predict(&model, &[&images], &Default::default(), &mut run)?;
        find(&context.open(&[images])?, &bactolens_traps::Settings::default(), None, &mut run)?;
        run.finish()
    }
}
