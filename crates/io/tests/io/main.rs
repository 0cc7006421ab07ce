//! Tests of reading and writing through the public API.

mod damaged;
mod folders;
mod listings;
mod metadata;
mod photos;
mod pixels;
mod real;
mod support;
mod tables;
mod writing;
