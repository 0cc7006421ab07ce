//! Our side of the cases in `cases/formats.py`.
//!
//! `read FILE` prints the seconds to read every plane into memory, the seconds to read and drop
//! each, and the sum of the samples. `convert FILE OUT [0.4]` converts.

use std::time::Instant;

use bactolens::core::{Plane, Result, Source};
use bactolens::io::{ZarrVersion, convert, convert_to_zarr, open};
use rayon::prelude::*;

/// Opens a file and reads each frame's channels, of which `keep` takes what it wants.
fn read<T: Send>(path: &str, keep: impl Fn(Vec<Plane>) -> T + Sync) -> Result<Vec<T>> {
    let input = open(path)?;
    let stacks = (0..input.positions()).map(|at| input.stack(at)).collect::<Result<Vec<_>>>()?;
    let frames = stacks.par_iter().flat_map(|stack| {
        (0..stack.info().shape.frames).into_par_iter().map(|frame| stack.channels(frame, 0))
    });
    frames.map(|planes| planes.map(&keep)).collect()
}

/// The result of the second of two calls, whose time is printed. The peers are warm too.
fn timed<T>(work: impl Fn() -> Result<T>) -> Result<T> {
    work()?;
    let start = Instant::now();
    work().inspect(|_| println!("{}", start.elapsed().as_secs_f64()))
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["read", path] => {
            let frames = timed(|| read(path, |planes| planes))?;
            let sum = |plane: Plane| plane.to_f32().fold(0, |sum, &value| sum + value as u64);
            let total: u64 = frames.into_par_iter().flatten().map(sum).sum();
            timed(|| read(path, drop))?;
            println!("{total}");
            Ok(())
        }
        ["convert", path, out] => convert(&open(path)?, out),
        ["convert", path, out, "0.4"] => convert_to_zarr(&open(path)?, out, ZarrVersion::V0_4),
        _ => Err("expected read FILE, or convert FILE OUT [0.4]".into()),
    }
}
