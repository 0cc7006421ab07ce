//! Tests of reading and writing through the public API.

mod damaged;
mod envi;
mod folders;
mod fuzz;
mod listings;
mod mask_listings;
mod metadata;
mod photos;
mod pixels;
mod readers;
mod real;
mod specimens;
mod spectra;
mod stills;
mod support;
mod tables;
mod vendors;
mod watching;
mod writing;
mod zarr;
