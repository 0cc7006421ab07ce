//! Cutting out and measuring one large colony, and measuring ever more small ones.

use bactolens::core::{Labels, Plane};
use bactolens::morphology::{Complexity, Metrics, PhotoView, Rod, Shape, cut_out, patches};
use criterion::{Criterion, Throughput};
use ndarray::Array2;

fn texture(y: usize, x: usize) -> u8 {
    ((x * x * 7 + y * y * 13 + x * y) % 41) as u8
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let grey = |(y, x): (usize, usize)| match (x as f64 - 2000.0).hypot(y as f64 - 1500.0) {
        ..1300.0 => 60 + texture(y, x),
        _ => 200,
    };
    let planes = [Plane::from(Array2::from_shape_fn((3000, 4000), grey))];
    let photo = PhotoView::new(&planes).expect("it is grey");
    let colony = cut_out(&photo).expect("there is one").patch;
    criterion.bench_function("cut out", |bencher| bencher.iter(|| cut_out(&photo)));
    criterion.bench_function("shape", |bencher| bencher.iter(|| Shape::of(&colony)));
    criterion.bench_function("complexity", |b| b.iter(|| Complexity::of(&photo, &colony)));

    let mut group = criterion.benchmark_group("colonies");
    for abreast in [10, 32, 100] {
        let size = (40 * abreast, 40 * abreast);
        let label = |(y, x): (usize, usize)| {
            let is_colony = ((x % 40) as f64 - 19.7).hypot((y % 40) as f64 - 19.4) < 15.0;
            if is_colony { (y / 40 * abreast + x / 40 + 1) as u32 } else { 0 }
        };
        let labels = Labels(Array2::from_shape_fn(size, label));
        let planes = [Plane::from(Array2::from_shape_fn(size, |(y, x)| texture(y, x)))];
        let photo = PhotoView::new(&planes).expect("it is grey");
        let measure = |(_, patch): &(u32, _)| (Metrics::of(&photo, patch), Rod::of(patch));
        group.throughput(Throughput::Elements((abreast * abreast) as u64));
        group.bench_function((abreast * abreast).to_string(), |bencher| {
            bencher.iter(|| patches(&labels).iter().map(measure).collect::<Vec<_>>());
        });
    }
    group.finish();
    criterion.final_summary();
}
