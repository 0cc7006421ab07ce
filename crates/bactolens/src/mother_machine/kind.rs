//! Trap movies as a kind of sample.

use std::path::{Path, PathBuf};

use bactolens_core::{Classifier, Dataset, Progress, Result, TrapMovie};
use bactolens_learn::{Calibrated, Calibrates, Calibrating, Grouping, Split};
use bactolens_models::burn::tensor::Device;
use bactolens_models::clips::{ClipClassifier, ClipLearner, ClipRecipe};
use bactolens_report::Block;
use bactolens_store::{ModelFile, SampleKind};
use bactolens_traps::Growth;
use ndarray::s;

use super::dataset::labelled_traps;
use super::figures::Kymograph;
use super::live::trials;
use super::predict::answer_traps;
use crate::learning::{Kind, Labelled, Place, Predictions};
use crate::run::Run;
use crate::{Context, Data, Reading, Recipe};

/// Where a trap is. A stack from another program has no numbers.
pub(super) fn place(input: &Path, position: Option<usize>, trap: Option<usize>) -> Place {
    let cells = [position, trap].map(|number| number.map_or_else(String::new, |n| n.to_string()));
    Place { input: input.to_owned(), cells: cells.into() }
}

/// The traps that `data` lists, and what their groups are.
///
/// Inputs that cannot be read are left out, with a note.
pub fn read_traps(data: &Data, context: &Context) -> Result<(Dataset<TrapMovie>, Grouping)> {
    ClipRecipe::dataset(data, context)
}

impl Kind for ClipRecipe {
    type Sample = TrapMovie;
    type Classifier = ClipClassifier;

    const SAMPLE: SampleKind = SampleKind::TrapMovie;
    const NOUN: &'static str = "trap";
    const PLACE: &'static [&'static str] = &["position", "trap"];
    const FOUND: &'static [&'static str] = &["occupied"];

    fn into_recipe(self) -> Recipe {
        Recipe::Traps(self)
    }

    fn summary(&self) -> String {
        let (frames, tile) = (self.clips.frames, self.clips.tile);
        let what = if frames == 1 { "stills".to_owned() } else { format!("{frames}-frame clips") };
        format!("trap movies: {} on {what} of {}×{}", self.network, tile.cols, tile.rows)
    }

    fn check(&self) -> Result<()> {
        Ok(ClipRecipe::check(self)?)
    }

    fn seed_mut(&mut self) -> &mut u64 {
        &mut self.training.seed
    }

    fn labelled(data: &Data, context: &Context) -> Result<Labelled<TrapMovie>> {
        labelled_traps(data, context)
    }

    fn fingerprint(trap: &TrapMovie) -> impl Iterator<Item = f32> {
        trap.frames.iter().copied().step_by((trap.frames.len() / 1024) | 1)
    }

    fn learner(
        &self,
        device: Device,
        checkpoints: Option<PathBuf>,
    ) -> Result<impl Calibrates<TrapMovie, Raw = ClipClassifier>> {
        let learner = ClipLearner::new(self.clone(), &device)?;
        let learner = checkpoints.into_iter().fold(learner, ClipLearner::with_checkpoints);
        Ok(Calibrating::new(learner, self.training.seed))
    }

    fn save_more(
        model: &Calibrated<ClipClassifier>,
        labelled: &Labelled<TrapMovie>,
        split: &Split,
        file: &mut ModelFile,
        progress: &dyn Progress,
    ) -> Result<()> {
        Ok(file.put(&trials(model, &labelled.dataset, split, labelled.grouping, progress)?)?)
    }

    fn picture(trap: &TrapMovie, title: &str) -> Option<Block> {
        let (frames, rows, cols) = trap.frames.dim();
        // Without the empty rest of the trap, the cells are shown larger.
        let rows = rows.min(trap.occupied_rows().end + 2 * cols);
        let (mut kymograph, shown) =
            (Kymograph::new(frames, rows, cols), trap.frames.slice(s![.., ..rows, ..]));
        shown.outer_iter().enumerate().for_each(|(frame, crop)| kymograph.draw(frame, crop));
        let growth = Growth { cells: trap.cells.iter().cloned().map(Some).collect() };
        Some(kymograph.picture(title, &growth).into())
    }

    fn first_minutes(trap: &TrapMovie, minutes: f64) -> Result<TrapMovie> {
        let interval = trap.calibration.frame_interval_s;
        let interval = interval.ok_or("the frame interval is unknown; give --frame-interval")?;
        let frames = (((60.0 * minutes / interval + 1e-6) as usize) + 1).min(trap.cells.len());
        Ok(TrapMovie {
            frames: trap.frames.slice(s![..frames, .., ..]).to_owned(),
            cells: trap.cells[..frames].to_vec(),
            calibration: trap.calibration,
        })
    }

    fn on_device(classifier: ClipClassifier, device: &Device) -> ClipClassifier {
        classifier.to_device(device)
    }

    fn answer(
        model: &Calibrated<ClipClassifier>,
        inputs: &[&Path],
        _: &Reading,
        predictions: &mut Predictions,
        run: &mut Run,
    ) -> Result<()> {
        answer_traps(model, &run.context.open(inputs)?, predictions, run)
    }

    fn export(classifier: &ClipClassifier, out: &Path) -> Result<()> {
        let preprocessing = classifier.preprocessing();
        Ok(classifier.network().export_onnx(out, classifier.classes(), &preprocessing)?)
    }
}
