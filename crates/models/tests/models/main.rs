//! Tests of the public API.

mod clips;
mod training;
