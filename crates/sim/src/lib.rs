//! Seeded simulators of bacteria that return their ground truth.
