//! Pipelines for mother-machine time-lapses, after Hallström et al. (2025).

mod dataset;
mod demo;
mod figures;
mod find;
mod kind;
mod predict;
mod simulate;
mod stacks;
mod tables;

pub use demo::Demo;
pub use find::find_traps;
pub use simulate::Simulation;

/// The label of a trap that holds several species. Training passes it over.
pub const MIXED: &str = "mixed";
/// The label of a trap without cells. Training passes it over.
pub const EMPTY: &str = "empty";
