//! Pipelines that name colonies in photos, after Rattray et al. (2023) and Huang and Wu (2018).
//!
//! [`train`](crate::train), [`predict`](crate::predict) and [`evaluate`](crate::evaluate) take
//! photos as they take any other data.

mod dataset;
mod figures;
mod kind;
mod predict;
mod read;
mod shelf;
mod simulate;

pub(crate) use dataset::holds_photos;
pub use dataset::read_photos;
pub use figures::filter_picture;
pub use simulate::Simulation;
