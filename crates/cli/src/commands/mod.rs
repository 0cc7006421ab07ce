//! Each command's arguments, and the pipeline that they go to.

mod batch;
mod cells;
mod completions;
mod files;
mod hyperspectral;
mod learning;
mod lists;
mod morphology;
mod mother_machine;
mod photos;
mod plates;
mod simulate;
mod stained;
mod study;
mod watch;

use std::path::PathBuf;

use bactolens::core::Result;
use bactolens::{Context, Outcome};
use serde::de::{DeserializeOwned, IntoDeserializer, value};

use self::batch::Batch;

#[derive(clap::Subcommand)]
pub enum Command {
    Demo(mother_machine::Demo),
    Info(files::Info),
    Convert(files::Convert),
    #[command(subcommand)]
    Simulate(simulate::Simulate),
    Traps(Batch<mother_machine::Traps>),
    Label(Batch<stained::Label>),
    Rates(Batch<stained::Rates>),
    Signatures(Batch<hyperspectral::Signatures>),
    Morphology(Batch<morphology::Morphology>),
    Plates(Batch<plates::Plates>),
    Cells(Batch<cells::Cells>),
    Train(learning::Train),
    Predict(Batch<learning::Predict>),
    Evaluate(learning::Evaluate),
    Study(Batch<study::Study>),
    Export(learning::Export),
    Recipes(lists::Recipes),
    Models(lists::Models),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        match self {
            Self::Demo(command) => command.run(context),
            Self::Info(command) => command.run(context),
            Self::Convert(command) => command.run(context),
            Self::Simulate(command) => command.run(context),
            Self::Traps(batch) => batch.run(mother_machine::Traps::run, context),
            Self::Label(batch) => batch.run(stained::Label::run, context),
            Self::Rates(batch) => batch.run(stained::Rates::run, context),
            Self::Signatures(batch) => batch.run(hyperspectral::Signatures::run, context),
            Self::Morphology(batch) => batch.run(morphology::Morphology::run, context),
            Self::Plates(batch) => batch.run(plates::Plates::run, context),
            Self::Cells(batch) => batch.run(cells::Cells::run, context),
            Self::Train(command) => command.run(context),
            Self::Predict(batch) => batch.run(learning::Predict::run, context),
            Self::Evaluate(command) => command.run(context),
            Self::Study(batch) => batch.run(study::Study::run, context),
            Self::Export(command) => command.run(context),
            Self::Recipes(command) => command.run(),
            Self::Models(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}

/// Parses an enum's variant by the name that it has in settings files.
fn named<T: DeserializeOwned>(name: &str) -> Result<T, value::Error> {
    T::deserialize(name.to_lowercase().into_deserializer())
}

/// The outcome of a command that only prints.
fn printed(lines: impl IntoIterator<Item = String>) -> Outcome {
    Outcome { summary: Vec::from_iter(lines), ..Outcome::default() }
}

/// The outcome of a command that only writes one file.
fn written(file: PathBuf) -> Outcome {
    Outcome { main_file: Some(file), ..Outcome::default() }
}
