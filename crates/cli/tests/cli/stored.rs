//! Models in format 1, trained on simulated data, which every later release must open whole.
//! The files are never written again.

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
