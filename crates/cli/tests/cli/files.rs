//! `info`, `convert`, `recipes` and `models`.

use serde_json::{Value, json};

use crate::Bench;

#[test]
fn a_converted_movie_keeps_its_axes_and_takes_a_stated_scale() {
    let bench = Bench::with_chip("--fluorescence");
    let info = |file: &str| -> Value {
        let text = bench.ok(&format!("info {file} --json"));
        serde_json::from_str::<Value>(&text).unwrap()["positions"][0].take()
    };
    let raw = info("raw/images/pos000.ome.tif");
    assert_eq!(raw["channel_names"], json!(["phase", "fluorescence"]));
    assert_eq!((&raw["shape"][0], &raw["pixel_size_um"]), (&json!(4), &json!(0.13)));

    bench.ok("convert raw/images/pos000.ome.tif copy.ome.tif --frame-interval 30");
    let copy = info("copy.ome.tif");
    assert_eq!((&copy["shape"], &copy["frame_interval_s"]), (&raw["shape"], &json!(30.0)));
    bench.fails("convert raw/images copy.ome.tif", &["copy.ome.tif exists", "--overwrite"]);
    bench.fails("convert copy.ome.tif ./copy.ome.tif --overwrite", &["would change the input"]);
    bench.ok("convert copy.ome.tif copy.zarr --zarr-version 0.4");
    bench.ok("convert copy.ome.tif copy.zarr --overwrite");
    bench.fails("convert copy.zarr copy.zarr/0/a.tif", &["would change the input copy.zarr"]);
    bench.ok("convert raw/images one.npy --position 0");
    bench.fails("convert raw/images two.npy --position 9", &["raw/images", "no position 9"]);
    bench.ok("traps copy.zarr --out from-zarr");
    bench.fails("convert copy.ome.tif copy.gif", &["copy.gif", ".npy"]);
    bench.fails("info absent.tif", &["absent.tif"]);
}

#[test]
fn a_printed_recipe_is_read_back_unchanged() {
    let bench = Bench::new();
    assert!(bench.ok("recipes").starts_with("traps-small"));
    let printed = bench.ok("recipes hallstrom-r2plus1d");
    bench.write("mine.toml", &printed);
    assert_eq!(bench.ok("recipes mine.toml"), printed);
    bench.write("mine.toml", printed.replace("epochs = 150", "epoks = 150"));
    bench.fails("recipes mine.toml", &["mine.toml", "epoks"]);
    bench.fails("recipes hallström", &["hallstrom-resnet18"]);
}

#[test]
fn the_zoo_is_listed_with_sizes_and_sources() {
    let listing = Bench::new().ok("models");
    let resnet = listing.lines().find(|line| line.starts_with("resnet18")).unwrap();
    let facts = ["11689512", "3×224×224", "timm/resnet18.a1_in1k", "Apache-2.0"];
    assert!(facts.iter().all(|fact| resnet.contains(fact)), "{resnet}");
}
