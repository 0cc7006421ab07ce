//! The pipelines, used as a downstream program would.

mod mother_machine;
