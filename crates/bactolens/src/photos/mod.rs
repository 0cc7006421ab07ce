//! Pipelines that name colonies in photos, after Rattray et al. (2023) and Huang and Wu (2018).
//!
//! [`train`](crate::train), [`predict`](crate::predict) and [`evaluate`](crate::evaluate) take
//! photos as they take any other data.

mod composition;
mod dataset;
mod detect;
mod figures;
mod kind;
mod plates;
mod predict;
mod read;
mod shelf;
mod simulate;

pub use composition::predict_plates;
pub use dataset::read_photos;
pub(crate) use detect::holds_photos;
pub use figures::filter_picture;
pub use plates::{Finding, Shows};
pub use simulate::Simulation;
