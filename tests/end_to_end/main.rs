//! The pipelines, used as a downstream program would.

mod cells;
mod hyperspectral;
mod masks;
mod mother_machine;
mod photos;
mod plates;
