//! The pipelines, used as a downstream program would.

mod hyperspectral;
mod mother_machine;
