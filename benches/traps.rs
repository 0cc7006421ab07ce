//! How fast traps are found and cut, on a simulated position of the paper's size held in memory.

use bactolens::core::{MemoryStack, Result, Sample, Silent, Source, Stack};
use bactolens::sim::chip::{Experiment, Settings};
use bactolens::traps::survey;
use criterion::{Criterion, SamplingMode};
use ndarray::{Array5, s};

fn filmed(pixel_size_um: f64) -> Result<MemoryStack<u16>> {
    let chip = Experiment::new(Settings { pixel_size_um, ..Settings::default() }, 1)?;
    let movie = chip.position(0)?;
    let mut samples = Array5::zeros(movie.info().shape.to_array());
    for index in movie.info().shape.planes() {
        let plane = movie.plane(index)?;
        let mut place = samples.slice_mut(s![index.frame, index.channel, 0, .., ..]);
        place.assign(&u16::view(&plane).ok_or("the simulator's camera has 16 bits")?);
    }
    Ok(MemoryStack::new(samples))
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("traps");
    group.sampling_mode(SamplingMode::Flat);
    for pixel_size_um in [0.115, 0.0345] {
        let stack = filmed(pixel_size_um)?;
        let size = format!("{}x{}", stack.info().shape.rows, stack.info().shape.cols);
        let find = || survey(&stack, &Default::default(), &Silent);
        let found = find()?;
        group.bench_function(format!("survey {size}"), |bencher| bencher.iter(find));
        group.bench_function(format!("cut {size}"), |bencher| {
            bencher.iter(|| found.cut(&stack, &Silent, |_| Ok(())));
        });
    }
    group.finish();
    criterion.final_summary();
    Ok(())
}
