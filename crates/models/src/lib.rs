//! Neural networks for bacteria: the zoo, weights, training and inference.

pub mod layers;
