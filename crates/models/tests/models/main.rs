//! Tests of the public API.

mod cells;
mod clips;
mod dense;
mod derived;
mod devices;
mod hub;
mod masks;
mod network;
mod training;
mod twins;
mod weights;
