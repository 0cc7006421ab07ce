//! `simulate colonies`, and `train`, `predict`, `evaluate` and `study` on photos.

use std::process::Command;

use crate::Bench;

fn with_colonies() -> Bench {
    let bench = Bench::new();
    bench.ok("simulate colonies --size 96 --strains 3 --out raw");
    bench
}

#[test]
fn strains_are_named_in_their_own_light_and_unknown_in_another() {
    let bench = with_colonies();
    bench.ok("train raw/truth.csv --recipe photos-texture --out model");
    bench.ok("simulate colonies --size 96 --strains 3 --batches 1 --seed 5 --out new");
    bench.ok("predict model new/images --out same");
    assert_eq!(
        bench.column("same/predictions.csv", "label"),
        bench.column("new/truth.csv", "label")
    );
    let [found, truth] = ["same/predictions.csv", "new/truth.csv"].map(|it| bench.numbers(it, "x"));
    assert!(found.iter().zip(truth).all(|(found, truth)| (found - truth).abs() < 5.0));

    bench.ok("simulate colonies --size 96 --strains 3 --batches 1 --light dark-field --out dark");
    assert!(bench.notes("predict model dark/images --out other").contains("the light or the agar"));
    assert_eq!(bench.column("other/predictions.csv", "label"), ["unknown"; 12]);
}

#[test]
fn a_lone_image_is_named_and_its_mistake_is_pictured() {
    let bench = with_colonies();
    let truth = bench.read("raw/truth.csv").replacen("path,label", "Image,Class", 1);
    let listing = truth.replacen("strain00", "rare", 1);
    let cut = |line: &str| Vec::from_iter(line.split(',').take(3)).join(",") + "\n";
    bench.write("raw/labels.csv", String::from_iter(listing.lines().map(cut)));
    let notes = bench.notes("evaluate raw/labels.csv --recipe photos-texture --out scores");
    assert!(notes.contains("The class rare has only one image"), "{notes}");
    assert!(bench.read("scores/report.html").contains("rare, taken for strain00"));

    bench.write("fix.csv", "path,correction\nraw/images/colony00000.ome.tif,strain00\n");
    let said =
        bench.ok("train raw/labels.csv --corrections fix.csv --recipe photos-texture --out model");
    assert!(said.contains("of 3 classes"), "{said}");
}

#[test]
fn missing_weights_name_the_recipe_that_needs_none() {
    let bench = with_colonies();
    let output = Command::new(env!("CARGO_BIN_EXE_bactolens"))
        .args(["train", "raw/truth.csv", "--out", "model"])
        .envs([("HF_HUB_OFFLINE", "1"), ("HF_HUB_CACHE", "empty")])
        .current_dir(bench.path(""))
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && text.contains("facebook/dinov2-small"), "{text}");
    assert!(text.contains("photos-texture needs no weights"), "{text}");
}

#[test]
fn a_study_gives_losses_and_tests_its_differences() {
    let bench = Bench::new();
    let study = r#"
        title = "Two recipes"
        seeds = 3
        metrics = ["loss", "validation_loss"]
        validation_share = 0.2
        simulate.colonies = { strains = 3, batch.size = 64 }
        axes.recipe = { key = "recipe.base", values = ["photos-texture", "rattray-svm-metrics"] }
    "#;
    bench.write("study.toml", study);
    bench.ok("study study.toml --out out");
    assert_eq!(bench.column("out/anova.csv", "metric"), ["loss", "validation_loss"]);
    let (means, differences) =
        (bench.numbers("out/summary.csv", "loss"), bench.numbers("out/tukey.csv", "difference"));
    assert!((means[0] - means[1] - differences[0]).abs() < 1e-3);
    // For two levels, both tests are Student's.
    let [anova, tukey] = ["out/anova.csv", "out/tukey.csv"].map(|it| bench.numbers(it, "p")[0]);
    assert!((anova - tukey).abs() < 2e-4);
}

#[test]
fn pure_plates_teach_the_composition_of_a_mixed_one() {
    let bench = Bench::new();
    let plate = "simulate plate --size 800 --colonies 24 --species S.aureus,P.aeruginosa";
    bench.ok(&format!("{plate} --pure --plates 6 --out pure"));
    let notes = bench.notes("train pure/plates.csv --recipe photos-texture --out model");
    assert!(notes.contains("taken as whole plates"), "{notes}");

    bench.ok(&format!("{plate} --seed 1 --out mixed"));
    bench.ok("predict model mixed/images --plate --out out");
    let colonies = |table| {
        let places = bench.numbers(table, "x").into_iter().zip(bench.numbers(table, "y"));
        Vec::from_iter(places.zip(bench.column(table, "label")))
    };
    let (found, truth) = (colonies("out/predictions.csv"), colonies("mixed/truth.csv"));
    let is_named = |((x, y), label): &&((f64, f64), String)| {
        found.iter().any(|(at, given)| (at.0 - x).hypot(at.1 - y) < 4.0 && given == label)
    };
    assert!(truth.iter().filter(is_named).count() >= 20, "{found:?}");
    assert_eq!(
        bench.numbers("out/composition.csv", "count").iter().sum::<f64>(),
        found.len() as f64
    );

    // Rows with places label single colonies.
    bench.ok("evaluate mixed/truth.csv --model model --plate --out scores");
    assert!(bench.json("scores/scores.json")["accuracy"].as_f64().unwrap() > 0.85);
    assert!(bench.notes("predict model mixed/images --out whole").contains("give --plate"));
    bench.write("spectra", include_bytes!("stored/spectra.safetensors"));
    bench.fails(
        "predict spectra mixed/images --plate --out no",
        &["needs a model of colony photos"],
    );
}
