//! Recipes, and models in format 1, which every later release must open whole. The models and
//! their inputs are simulated. The files are never written again.

use std::path::Path;

use crate::Bench;

/// The accuracy of a stored model on what `simulate` writes for these arguments.
fn accuracy(model: &[u8], simulation: &str) -> f64 {
    let bench = Bench::new();
    bench.write("model", model);
    bench.ok(&format!("simulate {simulation} --seed 77 --out raw"));
    bench.ok("evaluate raw/truth.csv --model model --out scores");
    let scores = bench.json("scores/scores.json");
    assert!(scores["unknown_share"].as_f64().unwrap() < 0.2);
    scores["accuracy"].as_f64().unwrap()
}

#[test]
fn a_stored_model_of_traps_still_names_them() {
    let model = include_bytes!("stored/traps.safetensors");
    assert!(accuracy(model, "chip --no-stains --traps 21 --pixel-size 0.115") > 0.8);
}

#[test]
fn a_stored_model_of_spectra_still_names_colonies() {
    assert!(accuracy(include_bytes!("stored/spectra.safetensors"), "cube") > 0.6);
}

#[test]
fn a_stored_model_of_photos_still_names_strains() {
    let model = include_bytes!("stored/photos.safetensors");
    assert!(accuracy(model, "colonies --size 128 --strains 4 --batches 1") > 0.9);
}

/// A bench that holds a copy of every stored file.
fn with_stored() -> Bench {
    let bench = Bench::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/stored").read_dir().unwrap()
    {
        let entry = entry.unwrap();
        std::fs::copy(entry.path(), bench.0.path().join(entry.file_name())).unwrap();
    }
    bench
}

#[test]
fn stored_models_predict_as_they_did() {
    let bench = with_stored();
    for (kind, input) in [("traps", "trap.ome.tif"), ("spectra", "signatures.csv")] {
        bench.ok(&format!("predict {kind}.safetensors {input} --out {kind}"));
        let [then, now] = ['-', '/'].map(|joint| format!("{kind}{joint}predictions.csv"));
        assert_eq!(bench.column(&then, "label"), bench.column(&now, "label"));
        let text = bench.read(&then);
        let classes = Vec::from_iter(text.split([',', '\n']).filter(|it| it.starts_with("p_")));
        assert!(classes.len() >= 7);
        for class in classes {
            let mut pairs = bench.numbers(&then, class).into_iter().zip(bench.numbers(&now, class));
            assert!(pairs.all(|(then, now)| (then - now).abs() < 1e-3), "{kind}: {class}");
        }
    }
}

#[test]
fn stored_recipes_keep_every_value() {
    let bench = with_stored();
    for file in ["traps.toml", "spectra.toml", "masks.toml"] {
        let now = bench.ok(&format!("recipes {file}"));
        let mut now = now.lines();
        assert!(bench.read(file).lines().all(|then| now.any(|line| line == then)), "{file}");
    }
}

#[test]
fn files_of_a_newer_release_say_so() {
    let bench = with_stored();
    let mut model = std::fs::read(bench.path("traps.safetensors")).unwrap();
    let key = br#"\"format\":"#;
    let at = model.windows(key.len()).position(|bytes| bytes == key).unwrap();
    model[at + key.len()] = b'9';
    bench.write("newer", model);
    bench.fails("predict newer trap.ome.tif", &["newer", "format 9", "update Bactolens"]);
    bench.write("newer.toml", format!("novelty = 1\n{}", bench.read("traps.toml")));
    bench.fails("recipes newer.toml", &["newer.toml", "`novelty`", "newer release"]);
}

#[test]
fn a_stored_model_of_cells_still_outlines_them() {
    let bench = Bench::new();
    bench.write("model", include_bytes!("stored/cells.safetensors"));
    bench.ok("simulate cells --size 256 --cells 40 --seed 77 --out raw");
    bench.ok("evaluate raw/truth.csv --masks --model model --out scores");
    assert!(bench.json("scores/scores.json")["f1"].as_f64().unwrap() > 0.9);
}
