//! How fast the dish and its colonies are found, on simulated photos of 2448² held in memory.

use bactolens::core::{Plane, Result};
use bactolens::models::plates::ColonyFinder;
use bactolens::segment::plate::find_dishes;
use bactolens::sim::cube::Species;
use bactolens::sim::plate::{Plate, Settings};
use criterion::{Criterion, SamplingMode};

fn main() -> Result<()> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("plates");
    group.sampling_mode(SamplingMode::Flat);
    let finder = ColonyFinder::bundled();
    for count in [100, 2000, 10_000] {
        let species = vec![Species::SAureus];
        let settings = Settings { size: 2448, colonies: Some(count), species, extreme: false };
        let photo = Plate::new(&settings, 1)?.photo();
        let channels = Vec::from_iter(photo.outer_iter().map(|it| Plane::from(it.to_owned())));
        group.bench_function(format!("dish, {count} colonies"), |it| {
            it.iter(|| find_dishes(&channels))
        });
        group.bench_function(format!("all, {count} colonies"), |bencher| {
            bencher.iter(|| finder.find(&channels, &Default::default()));
        });
    }
    group.finish();
    criterion.final_summary();
    Ok(())
}
