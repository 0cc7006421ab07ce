//! Tests of reading and writing through the public API.

mod damaged;
mod envi;
mod folders;
mod listings;
mod mask_listings;
mod metadata;
mod photos;
mod pixels;
mod real;
mod spectra;
mod stills;
mod support;
mod tables;
mod watching;
mod writing;
