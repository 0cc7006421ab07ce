//! Hallström et al.
fn main() {}
