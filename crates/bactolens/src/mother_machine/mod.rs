//! Pipelines for mother-machine time-lapses, after Hallström et al. (2025).

mod dataset;
mod demo;
mod figures;
mod find;
mod kind;
mod label;
mod live;
mod predict;
mod rates;
mod simulate;
mod stacks;
mod stain_tables;
mod tables;
mod treatments;

pub use demo::Demo;
pub use find::{find_traps, segment_traps};
pub use label::{LabelSettings, label_traps};
pub use live::{Declaration, Live, WatchSettings, watch};
pub use rates::{RateSettings, growth_rates};
pub use simulate::Simulation;
pub(crate) use stacks::{TrapName, is_one_trap, trap_file};

/// The label of a trap that holds several species. Training passes it over.
pub const MIXED: &str = "mixed";
/// The label of a trap without cells. Training passes it over.
pub const EMPTY: &str = "empty";
