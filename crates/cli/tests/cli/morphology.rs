//! `morphology`.

use std::f64::consts::PI;

use bactolens::core::MemoryStack;
use image::{DynamicImage, Rgb, RgbImage};
use jpeg_encoder::{ColorType, Encoder};
use ndarray::Array5;

use crate::Bench;

/// A rippled brown disk on pale agar.
fn colony(radius: f64, x: f64) -> DynamicImage {
    let pixel = |col: u32, row: u32| {
        let off = (f64::from(col) - x).hypot(f64::from(row) - 150.3);
        let (cover, ripple) = ((radius - off + 0.5).clamp(0.0, 1.0), 6.0 * (off / 3.0).sin());
        let mixed = |[agar, colony]: [f64; 2]| (agar + cover * (colony + ripple - agar)) as u8;
        Rgb([[220.0, 120.0], [210.0, 70.0], [170.0, 40.0]].map(mixed))
    };
    RgbImage::from_fn(400, 300, pixel).into()
}

fn save(bench: &Bench, name: &str, image: impl Into<DynamicImage>) {
    std::fs::create_dir_all(bench.path(name).parent().unwrap()).unwrap();
    image.into().save(bench.path(name)).unwrap();
}

#[test]
fn a_colony_measures_the_same_however_it_is_saved() {
    let (bench, photo) = (Bench::new(), colony(90.0, 200.0));
    save(&bench, "in/a.png", photo.to_rgb8());
    save(&bench, "in/deep.png", photo.to_rgb16());
    save(&bench, "in/alpha.png", photo.to_rgba8());
    save(&bench, "in/grey.png", photo.to_luma8());
    save(&bench, "in/grey_deep_alpha.png", photo.to_luma_alpha16());
    let inks =
        photo.to_rgb8().pixels().flat_map(|&Rgb([r, g, b])| [!r, !g, !b, 0]).collect::<Vec<_>>();
    let encoder = Encoder::new_file(bench.path("in/print.jpg"), 100).unwrap();
    encoder.encode(&inks, 400, 300, ColorType::Cmyk).unwrap();
    save(&bench, "blank.png", colony(0.0, -9.0));

    bench.fails("morphology in blank.png --pixel-size 2 --out out", &["blank.png", "no colony"]);
    let sobel = bench.numbers("out/metrics.csv", "sobel_mean")[0];
    let expected = [
        ("area", PI * 8100.0, 0.01),
        ("area_um2", PI * 32400.0, 0.01),
        ("mean_caliper_diameter", 180.0, 0.01),
        ("circularity", 1.0, 0.01),
        ("sobel_mean", sobel, 0.03),
    ];
    for (column, value, within) in expected {
        let found = bench.numbers("out/metrics.csv", column);
        let is_near = |found: &f64| (found / value - 1.0).abs() < within;
        assert!(found.len() == 6 && found.iter().all(is_near), "{column}: {found:?}");
    }
}

#[test]
fn strains_are_compared_without_the_colonies_that_the_frame_cuts() {
    let bench = Bench::new();
    let photos = [("small/a", 45.0), ("small/b", 55.0), ("wide/a", 90.0), ("wide/b", 110.0)];
    for (name, radius) in photos {
        save(&bench, &format!("in/{name}.png"), colony(radius, 200.0));
    }
    save(&bench, "in/wide/c.png", colony(100.0, 40.0));
    assert!(bench.notes("morphology in --out out").contains("Cut by the frame"));
    assert_eq!(bench.column("out/metrics.csv", "flag"), ["", "", "", "", "cut-by-frame"]);
    assert_eq!(bench.column("out/metrics.csv", "label")[1..3], ["small", "wide"]);
    // The radius is the second metric.
    assert!((bench.numbers("out/variation.csv", "cv_within")[1] - 0.1414).abs() < 0.002);
    assert!((bench.numbers("out/variation.csv", "cv_between")[1] - 0.4714).abs() < 0.002);
    assert!(bench.numbers("out/correlations.csv", "perimeter")[1] > 0.9999);

    bench.write("strains.csv", "path,label\nin/small/a.png,x\nin/wide/a.png,y\n");
    bench.ok("morphology strains.csv --out listed");
    assert_eq!(bench.column("listed/metrics.csv", "label"), ["x", "y"]);
    bench.ok("morphology in/small --labels strains.csv --out named");
    assert_eq!(bench.column("named/metrics.csv", "label"), ["x", ""]);
}

#[test]
fn a_label_image_is_measured_alone_or_on_its_photo() {
    let bench = Bench::new();
    let label = |(.., y, x): (usize, usize, usize, usize, usize)| match (y, x) {
        (100..130, 150..250) => 7u32,
        (0..20, 10..30) => 70_000,
        _ => 0,
    };
    let labels = MemoryStack::new(Array5::from_shape_fn((1, 1, 1, 300, 400), label));
    bactolens::io::write_stack(&labels, bench.path("labels.tif")).unwrap();
    save(&bench, "photo.png", colony(90.0, 200.0));
    bench.ok("morphology labels.tif --out alone");
    bench.ok("morphology photo.png --masks labels.tif --out over");
    for table in ["alone/metrics.csv", "over/metrics.csv"] {
        assert_eq!(bench.numbers(table, "colony"), [7.0, 70_000.0]);
        assert_eq!(bench.numbers(table, "area"), [3000.0, 400.0]);
        assert_eq!(bench.numbers(table, "perimeter_length"), [260.0, 80.0]);
        assert_eq!(bench.column(table, "cut_by_frame"), ["false", "true"]);
    }
    assert_eq!(bench.column("alone/metrics.csv", "sobel_mean"), ["", ""]);
    assert!(matches!(bench.numbers("over/metrics.csv", "sobel_mean")[..], [0.02..1.0, 0.0..1e-6]));
    save(&bench, "small.png", RgbImage::new(40, 30));
    bench.fails("morphology small.png --masks labels.tif --out bad", &["labels.tif", "400×300"]);
}

#[test]
fn the_free_colonies_of_a_plate_get_their_true_sizes() {
    let bench = Bench::new();
    bench.ok("simulate plate --species E.faecalis --plates 1 --colonies 25 --size 1200 --out raw");
    assert!(bench.notes("morphology raw/images --out whole").contains("--plate"));
    bench.ok("morphology raw/images --plate --out out");
    let [x, y, radius] = ["x", "y", "radius"].map(|column| bench.numbers("raw/truth.csv", column));
    let [at_x, at_y, size] =
        ["x", "y", "equivalent_disk_radius"].map(|column| bench.numbers("out/metrics.csv", column));
    let is_true = |&row: &usize| {
        let is_near = |&it: &usize| (x[it] - at_x[row]).hypot(y[it] - at_y[row]) < 3.0;
        (0..x.len()).find(is_near).is_some_and(|it| (size[row] / radius[it] - 1.0).abs() < 0.15)
    };
    let flags = bench.column("out/metrics.csv", "flag");
    let free = Vec::from_iter((0..flags.len()).filter(|&row| flags[row].is_empty()));
    let right = free.iter().copied().filter(is_true).count();
    assert!(right >= 12 && right + 4 >= free.len(), "{right} of {flags:?}");
    assert!(bench.numbers("out/metrics.csv", "area_um2")[0] > 0.0);
}

#[test]
#[ignore = "reads BACTOLENS_DATA"]
fn real_colonies_are_cut_out_under_both_illuminations() {
    let bench = Bench::new();
    let data =
        std::path::PathBuf::from(std::env::var_os("BACTOLENS_DATA").expect("BACTOLENS_DATA"));
    for (batch, most_flagged) in [("main", 9), ("self", 0)] {
        let mut command = bench.command(&format!("morphology --out {batch}"));
        let output = command.arg(data.join("colonies/bap-strains").join(batch)).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let flags = bench.column(&format!("{batch}/metrics.csv"), "flag");
        assert_eq!(flags.len(), 40);
        assert!(flags.iter().filter(|flag| !flag.is_empty()).count() <= most_flagged, "{flags:?}");
        // An outline that follows the light, or a mark within a colony, would undo this.
        assert!(bench.numbers(&format!("{batch}/variation.csv"), "explained_by_strain")[1] > 0.7);
    }
}
