//! Our side of `cases/morphology.py`: measures the colony in a `.npy` file (channel, row, column),
//! and prints its metrics and the seconds that this took, as JSON.

use std::collections::BTreeMap;
use std::time::Instant;

use bactolens::core::{Plane, Result};
use bactolens::morphology::{Metrics, PhotoView, describe};
use ndarray::Array3;

fn main() -> Result<()> {
    let pixels: Array3<u8> =
        ndarray_npy::read_npy(std::env::args().nth(1).ok_or("expected FILE")?)?;
    let planes: Vec<Plane> = pixels.outer_iter().map(|plane| plane.to_owned().into()).collect();
    let start = Instant::now();
    let metrics = describe(&PhotoView::new(&planes)?)?;
    let seconds = ("seconds", start.elapsed().as_secs_f32());
    let found = BTreeMap::from_iter(Metrics::NAMES.into_iter().zip(metrics).chain([seconds]));
    println!("{}", serde_json::to_string(&found)?);
    Ok(())
}
