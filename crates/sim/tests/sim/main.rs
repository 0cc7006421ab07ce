//! The simulators, used through their public interface.

mod cells;
mod cube;
mod images;
mod plate;
mod settings;
mod stains;
mod truth;

use bactolens_core::{PlaneIndex, Stack};
use bactolens_sim::chip::Settings;
use ndarray::Array2;

/// A chip that is drawn in a moment.
fn small() -> Settings {
    Settings { traps: 8, trap_length_um: 30.0, frames: 8, ..Settings::default() }
}

fn pixels(movie: &dyn Stack, frame: usize, channel: usize) -> Array2<f64> {
    movie.plane(PlaneIndex::new(frame, channel)).unwrap().to_f32().mapv(f64::from)
}
