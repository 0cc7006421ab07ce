//! Tests of reading and writing through the public API.

mod damaged;
mod envi;
mod folders;
mod listings;
mod metadata;
mod photos;
mod pixels;
mod real;
mod spectra;
mod support;
mod tables;
mod writing;
