//! `plates` and `simulate plate`.

use bactolens::core::MemoryStack;
use ndarray::Array5;

use crate::Bench;

/// One with simulated plates of 40 colonies in `raw`.
fn bench(plates: usize) -> Bench {
    let bench = Bench::new();
    bench.ok(&format!(
        "simulate plate --size 900 --colonies 40 --plates {plates} --species S.aureus --out raw"
    ));
    bench
}

/// Saves a grey image of 600 pixels a side, given by the place from its middle.
fn save(bench: &Bench, name: &str, level: impl Fn(f64, f64) -> u8) {
    let pixel = |(.., row, col): (usize, usize, usize, usize, usize)| {
        level(col as f64 - 300.0, row as f64 - 300.0)
    };
    let stack = MemoryStack::new(Array5::from_shape_fn((1, 1, 1, 600, 600), pixel));
    bactolens::io::write_stack(&stack, bench.path(name)).unwrap();
}

#[test]
fn plates_give_counts_sizes_and_concentrations() {
    let bench = bench(3);
    bench.write("steps.csv", "Image;Sample;Dilution;Volume uL\nplate000;milk;10^-3;100\nimages/plate001.tif;milk;1:1000;100\n");
    let notes = bench.notes("plates raw/images --dilutions steps.csv --keep-masks --out out");
    assert!(notes.contains("plate002.tif: the table of dilutions has no row"), "{notes}");
    let counts = bench.numbers("out/counts.csv", "count");
    assert!(
        counts.len() == 3 && counts.iter().all(|count| (count - 40.0).abs() <= 2.0),
        "{counts:?}"
    );
    assert_eq!(bench.column("out/counts.csv", "cfu_per_ml")[0].parse(), Ok(counts[0] * 1e4));
    assert_eq!(bench.numbers("out/samples.csv", "cfu_per_ml"), [(counts[0] + counts[1]) * 5e3]);
    assert!(bench.path("out/masks/plate002.tif").is_file());
    assert!(bench.read("out/report.html").contains("Simulated"));

    // This species is simulated with a radius of 1 mm.
    let mean = |out: &str| {
        let radii = bench.numbers(&format!("{out}/colonies.csv"), "radius_um");
        radii.iter().sum::<f64>() / radii.len() as f64
    };
    assert!((mean("out") - 1000.0).abs() < 150.0, "{}", mean("out"));
    bench.ok("plates raw/images --dish-mm 45 --out small");
    assert!((mean("out") / mean("small") - 2.0).abs() < 0.01);
}

#[test]
fn a_photo_without_a_dish_is_refused_unless_it_is_all_agar() {
    let bench = Bench::new();
    let spot = |at: f64| (at + 300.0) % 100.0 - 50.0;
    save(&bench, "inside.tif", |x, y| if spot(x).hypot(spot(y)) < 9.0 { 200 } else { 70 });
    bench.fails("plates inside.tif", &["inside.tif", "no dish was found", "--no-dish"]);
    bench.ok("plates inside.tif --no-dish --out out");
    assert_eq!(bench.numbers("out/counts.csv", "count"), [36.0]);
    assert_eq!(bench.column("out/colonies.csv", "radius_um")[0], "");
}

#[test]
fn an_empty_plate_and_a_confluent_one_are_results() {
    let bench = Bench::new();
    let agar = |x: f64, y: f64| if x.hypot(y) < 280.0 { 90 } else { 20 };
    save(&bench, "a.tif", agar);
    let lumps =
        |x: f64, y: f64| (x / 3.1 + (y / 7.0).sin()).sin() * (y / 2.7 + (x / 9.0).cos()).sin();
    let lawn = |x, y| x + 10.0 * lumps(x, y) < 60.0 && f64::hypot(x, y) + 8.0 * lumps(x, y) < 245.0;
    save(
        &bench,
        "b.tif",
        |x, y| if lawn(x, y) { (170.0 + 8.0 * lumps(x, y)) as u8 } else { agar(x, y) },
    );
    assert!(bench.notes("plates a.tif b.tif --out out").contains("b.tif: growth has run together"));
    assert_eq!(bench.numbers("out/counts.csv", "count")[0], 0.0);
    assert_eq!(bench.column("out/counts.csv", "confluent"), ["false", "true"]);
}

#[test]
fn slips_are_named() {
    let bench = bench(1);
    let slips = [
        ("image,dilution,volume_ml\nplate000,thin,0.1", "line 2"),
        ("image,dilution\nplate000,0.01", "volume_ml"),
        ("image,dilution,volume_ml\nplate000,0.1,1\nplate000.tif,0.01,1", "a row already"),
        ("image,dilution,volume_ml\nother,0.1,1", "one of the photos"),
    ];
    for (table, said) in slips {
        bench.write("steps.csv", table);
        bench.fails("plates raw/images --dilutions steps.csv", &["steps.csv", said]);
    }
    bench.fails("plates raw/images --min-score 2", &["min_score is 2"]);
    bench.write("model", include_bytes!("stored/spectra.safetensors"));
    bench.fails("plates raw/images --model model", &["--recipe plates"]);
}

#[test]
fn masks_of_plates_adapt_the_finder() {
    let bench = bench(2);
    bench.write("brief.toml", "base = 'plates'\ntiles = 160\ntraining.epochs = 2");
    bench.ok("train raw/images --masks raw/masks --recipe brief.toml --out ours");
    bench.ok("plates raw/images --model ours --out out");
    assert!(
        bench.numbers("out/counts.csv", "count").iter().all(|count| (count - 40.0).abs() <= 4.0)
    );
    assert!(
        bench
            .notes("evaluate raw/plates.csv --masks --model ours --out scores")
            .contains("trained on 2")
    );
    assert!(bench.json("scores/scores.json")["f1"].as_f64().unwrap() > 0.9);
    bench.ok("predict ours raw/images --out masks");
    assert_eq!(
        bench.numbers("masks/predictions.csv", "regions"),
        bench.numbers("out/counts.csv", "count")
    );
    bench.ok("export ours ours.onnx");

    let mut data = bactolens::Data::new(bench.path("raw/images"));
    data.masks = Some(bench.path("raw/masks"));
    assert!(matches!(bactolens::Recipe::default_for(&data).unwrap(), bactolens::Recipe::Plates(_)));
}
