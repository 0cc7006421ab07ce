//! Tamiev's classifier of clusters, and ImageJ's count.

use bactolens::core::{MemoryStack, PlaneIndex, Source};
use ndarray::{Array2, Axis, s};

use crate::Bench;

fn write(bench: &Bench, name: &str, image: Array2<f32>) {
    let planes = image.mapv(|value| value as u16).insert_axis(Axis(0)).insert_axis(Axis(0));
    bactolens::io::write_stack(&MemoryStack::new(planes.insert_axis(Axis(0))), bench.path(name))
        .unwrap();
}

/// Rows of touching cocci, 10 pixels wide, that start at the given column and row.
fn chains(size: (usize, usize), chains: &[(usize, [f32; 2])]) -> Array2<f32> {
    Array2::from_shape_fn(size, |(y, x)| {
        let cells = chains.iter().flat_map(|&(cells, [left, top])| {
            (0..cells).map(move |cell| (x as f32 - left - 8.0 * cell as f32).hypot(y as f32 - top))
        });
        let noise = ((x * x * 7 + y * y * 13 + x * y) % 23) as f32;
        100.0 + noise + (500.0 - 20.0 * cells.fold(f32::MAX, f32::min).powi(2)).max(0.0)
    })
}

#[test]
fn crops_train_a_counter_that_splits_what_is_too_large() {
    let bench = Bench::new();
    for (class, cells) in [("I", 1), ("2", 2), ("3 cells", 3), ("IV", 4)] {
        for copy in 0..10 {
            let start = [10.0 + 0.13 * copy as f32, 10.0 + 0.31 * copy as f32];
            write(
                &bench,
                &format!("crops/{class}/{copy}.tif"),
                chains((24, 14 + 8 * cells), &[(cells, start)]),
            );
        }
    }
    let recipe =
        "base = 'tamiev-blended'\nframe = 64\nsize = 64\n[training]\nepochs = 40\nbatch_size = 8";
    bench.write("small.toml", recipe);
    bench.ok("train crops --recipe small.toml --out model");

    let rows = [(1, [20.0, 20.0]), (2, [20.0, 50.0]), (3, [20.0, 80.0]), (14, [20.0, 110.0])];
    write(&bench, "slide.tif", chains((130, 150), &rows));
    bench.ok("cells slide.tif --model model --out out");
    let [count, low, high, split] =
        ["count", "low", "high", "split"].map(|column| bench.numbers("out/counts.csv", column)[0]);
    assert!((count - 20.0).abs() <= 1.0 && low <= count && count <= high, "{low} {count} {high}");
    assert_eq!((split, bench.column("out/cells.csv", "cell").len()), (1.0, count as usize));
    bench.ok("predict model slide.tif --out named");
    assert_eq!(bench.column("named/predictions.csv", "best_guess")[..3], ["01", "02", "03"]);
    assert!(bench.column("named/predictions.csv", "cluster")[3..].iter().all(|it| it == "3"));

    bench.ok("cells slide.tif --model watershed --out baseline");
    assert_eq!(bench.numbers("baseline/counts.csv", "count"), [20.0]);
    write(&bench, "crops/spores/0.tif", chains((24, 24), &[(1, [12.0; 2])]));
    bench.fails("train crops --recipe small.toml --out other", &["spores", "artefact"]);
}

#[test]
#[ignore = "reads BACTOLENS_DATA"]
fn real_dense_rods_are_counted_by_a_model_of_the_other_half() {
    let bench = Bench::new();
    let data =
        std::path::PathBuf::from(std::env::var_os("BACTOLENS_DATA").expect("BACTOLENS_DATA"));
    for kind in ["images", "masks"] {
        let input =
            bactolens::io::open(data.join(format!("cells/torellium-ecoli-dapi/{kind}_org")))
                .unwrap();
        let whole = input.position(0).unwrap().plane(PlaneIndex::default()).unwrap().to_f32();
        let middle = whole.ncols() / 2;
        write(&bench, &format!("left/{kind}/a.tif"), whole.slice(s![.., ..middle]).to_owned());
        write(&bench, &format!("right/{kind}/a.tif"), whole.slice(s![.., middle..]).to_owned());
    }
    bench.write(
        "small.toml",
        "base = 'tamiev-rotated'\nframe = 128\nsize = 64\ntraining.batch_size = 16",
    );
    bench.ok("train left --masks left --recipe small.toml --out model");
    bench.ok("evaluate right --masks right --model model --out out");
    println!("{}{}", bench.read("out/counts.csv"), bench.read("out/slopes.csv"));
    let errors = bench.numbers("out/slopes.csv", "median_error");
    assert!(errors[0] < 0.2, "{errors:?}");
}
