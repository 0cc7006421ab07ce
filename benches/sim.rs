//! How fast the chip simulator draws, on one core.

use std::hint::black_box;

use bactolens::core::{Source, Stack};
use bactolens::sim::chip::{Experiment, Settings};
use criterion::{Criterion, SamplingMode, Throughput};

fn draw_all(movie: &dyn Stack) {
    for index in movie.info().shape.planes() {
        black_box(movie.plane(index).expect("the plane exists"));
    }
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("chip");
    group.sampling_mode(SamplingMode::Flat);
    for pixel_size_um in [0.069, 0.0345] {
        let settings = Settings { pixel_size_um, ..Settings::default() };
        let experiment = Experiment::new(settings, 1).expect("the settings are valid");
        let open = || experiment.position(0).expect("the position exists");
        let pixels: usize = open().info().shape.to_array().iter().product();
        group.throughput(Throughput::Elements(pixels as u64));
        group.bench_function(format!("position at {pixel_size_um} um"), |bencher| {
            bencher.iter(|| draw_all(&*open()));
        });
    }
    group.finish();
    criterion.final_summary();
}
