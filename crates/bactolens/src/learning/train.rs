//! From labelled samples to a model file.

use std::path::{Path, PathBuf};

use bactolens_core::{Learner, Result, Samples};
use bactolens_learn::Calibrates;
use bactolens_store::{ModelFile, Provenance, Stored};

use super::seen::Seen;
use super::{Kind, Labelled};
use crate::run::{counted, digest};
use crate::{Context, Data, Error, Outcome, Recipe};

/// A digest of the data's paths and the recipe, by which the same command knows its own model.
#[derive(PartialEq, serde::Serialize, serde::Deserialize)]
struct Command(String);

impl bactolens_store::Section for Command {
    const NAME: &'static str = "command";
}

/// The file that a training is to write.
pub(crate) struct Target<'a> {
    model: &'a Path,
    data: &'a Data,
    command: Command,
}

impl<'a> Target<'a> {
    /// Fails if the file cannot be written, or is there and not from this same command.
    pub fn claim(
        model: &'a Path,
        data: &'a Data,
        recipe: &Recipe,
        context: &Context,
    ) -> Result<Self> {
        if model.is_dir() {
            return Err(Error::at(model, "this is a folder; name the model's file").into());
        }
        let asked = format!("{data:?}\n{}", recipe.to_toml());
        let command = Command(digest(asked));
        if !ModelFile::open(model)
            .and_then(|file| file.get())
            .is_ok_and(|it: Command| it == command)
        {
            context.check_free(model)?;
        }
        // A folder that cannot be written must not come to light after hours of training.
        drop(bactolens_io::PendingFile::create(model)?);
        Ok(Self { model, data, command })
    }

    pub fn path(&self) -> &Path {
        self.model
    }

    /// The folder for the training's checkpoints, which stay until the model is written.
    pub fn checkpoints(&self) -> PathBuf {
        let name = self.model.file_name().unwrap_or_default();
        self.model.with_file_name(".bactolens-checkpoints").join(name)
    }

    /// Adds where the model came from, and writes it.
    pub fn write(self, mut file: ModelFile, samples: usize, simulated: bool) -> Result<()> {
        file.put(&self.command)?;
        file.put(&Provenance {
            release: env!("CARGO_PKG_VERSION").to_owned(),
            // Not the whole path, which would travel with the model.
            data: self.data.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            samples,
            simulated,
        })?;
        file.write(self.model)?;
        // What stays does no harm, and other trainings may still have theirs in the outer folder.
        let _ = std::fs::remove_dir_all(self.checkpoints());
        let _ = self.checkpoints().parent().map(std::fs::remove_dir);
        Ok(())
    }
}

pub(super) fn train<K: Kind>(
    recipe: &K,
    data: &Data,
    model: &Path,
    context: &Context,
) -> Result<Outcome> {
    let target = Target::claim(model, data, &recipe.clone().into_recipe(), context)?;
    let learner = recipe.learner(context.device.open()?, Some(target.checkpoints()))?;
    let labelled = K::grouped(data, context)?;
    let Labelled { dataset, grouping, simulated, failures, .. } = &labelled;
    failures.iter().for_each(|failure| context.progress.note(&format!("Left out: {failure}")));
    let fitted = learner.fit(dataset, context.progress)?;

    let mut file = ModelFile::new(K::SAMPLE);
    fitted.save(&mut file)?;
    if let Some(split) = learner.spared(dataset)? {
        K::save_more(&fitted, &labelled, &split, &mut file, context.progress)?;
    }
    file.put(&Seen::of(dataset, |sample| K::fingerprint(sample).collect())?)?;
    target.write(file, dataset.count(), *simulated)?;

    let summary = format!(
        "Trained on {} of {} classes{}, and calibrated on {} that were held out by {grouping}.",
        counted(dataset.count(), K::NOUN),
        dataset.classes().len(),
        if *simulated { " (simulated)" } else { "" },
        fitted.calibrator.samples,
    );
    Ok(Outcome {
        summary: vec![summary],
        failures: labelled.failures,
        main_file: Some(model.to_owned()),
    })
}
