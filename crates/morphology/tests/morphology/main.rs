//! Checks against closed forms, and under known transformations.

mod cut_out;
mod drawn;
mod shapes;
mod texture;
