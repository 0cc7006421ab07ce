//! A mother-machine chip under phase contrast, after Hallström et al. (2025).
//!
//! An [`Experiment`] is fixed by its [`Settings`] and a seed. Nothing is drawn until a plane is
//! asked for, and a pixel is the same whichever region or thread asks for it.

mod cell;
mod experiment;
mod growth;
mod layout;
mod movie;
mod optics;
mod settings;
mod species;
mod sprite;
mod stage;
mod stains;
mod structure;
mod truth;

pub use experiment::Experiment;
pub use settings::{Settings, SettingsError};
pub use species::{Species, UnknownSpecies};
pub use stains::DYES;
pub use truth::{Label, PositionTruth, TrapTruth};
