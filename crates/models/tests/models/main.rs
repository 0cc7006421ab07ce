//! Tests of the public API.

mod clips;
mod derived;
mod devices;
mod hub;
mod masks;
mod network;
mod training;
mod twins;
mod weights;
