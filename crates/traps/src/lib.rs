//! Finds, stabilises and measures the traps of a mother machine.
