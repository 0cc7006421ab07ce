//! Pipelines for mother-machine time-lapses, after Hallström et al. (2025).

#[cfg(feature = "models")]
mod dataset;
#[cfg(feature = "models")]
mod demo;
mod figures;
mod find;
#[cfg(feature = "models")]
mod kind;
mod label;
#[cfg(feature = "models")]
mod live;
#[cfg(feature = "models")]
mod predict;
mod rates;
#[cfg(feature = "models")]
mod segmented;
mod simulate;
mod stacks;
mod stain_tables;
mod tables;
mod treatments;

#[cfg(feature = "models")]
pub use demo::Demo;
pub use find::find_traps;
#[cfg(feature = "models")]
pub use kind::read_traps;
pub use label::{LabelSettings, label_traps};
#[cfg(feature = "models")]
pub use live::{Declaration, Live, WatchSettings, watch};
pub use rates::{RateSettings, growth_rates};
#[cfg(feature = "models")]
pub use segmented::segment_traps;
pub use simulate::Simulation;
#[cfg(feature = "models")]
pub(crate) use stacks::{TrapName, is_one_trap, trap_file};

/// The label of a trap that holds several species. Training passes it over.
pub const MIXED: &str = "mixed";
/// The label of a trap without cells. Training passes it over.
pub const EMPTY: &str = "empty";
