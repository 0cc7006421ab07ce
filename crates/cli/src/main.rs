//! The `bactolens` command line.
fn main() {}
