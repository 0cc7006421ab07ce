//! How fast cells are found, in a simulated megapixel of monolayers.

use bactolens::core::Result;
use bactolens::models::cells::CellSegmenter;
use bactolens::segment::clusters;
use bactolens::sim::cells::{Field, Settings};
use criterion::{Criterion, SamplingMode};

fn main() -> Result<()> {
    let (rows, cols, cells, largest_cluster) = (1024, 1024, 2000, 500);
    let settings = Settings { rows, cols, cells, largest_cluster, ..Settings::default() };
    let field = Field::new(&settings, 1)?;
    let (image, segmenter) = (field.image.mapv(f32::from), CellSegmenter::bundled());

    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("cells");
    group.sampling_mode(SamplingMode::Flat);
    group.bench_function("simulate", |bencher| bencher.iter(|| Field::new(&settings, 1)));
    group.bench_function("scale", |bencher| bencher.iter(|| segmenter.scale(image.view())));
    group.bench_function("outline", |bencher| {
        bencher.iter(|| segmenter.find(image.view(), Some(settings.width_px)));
    });
    group.bench_function("clusters", |bencher| bencher.iter(|| clusters(&field.labels, 4)));
    group.finish();
    criterion.final_summary();
    Ok(())
}
