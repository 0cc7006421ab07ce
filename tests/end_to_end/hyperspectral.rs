//! Real cubes and spectra in the folder that `BACTOLENS_DATA` names.

use std::path::PathBuf;

use bactolens::core::Cube;
use bactolens::hyperspectral::{CubeOptions, Scan};
use bactolens::{Context, Data, Recipe, SplitBy, cross_validate};

fn data(path: &str) -> PathBuf {
    let root = std::env::var_os("BACTOLENS_DATA").expect("BACTOLENS_DATA is set");
    PathBuf::from(root).join("hyperspectral").join(path)
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_corn_kernel_has_the_reflectance_that_numpy_gives() {
    let (path, options) =
        (data("plantcv-corn-kernel/4-22-22_right_same_B73_top_00.raw"), CubeOptions::default());
    let scan = Scan::open(&path, &options).unwrap();
    let (reflectance, _) = scan.reflectance().unwrap();
    // From `benches/peers/fixtures/reflectance.py`: for every 29th band, the sum of the reflectance
    // weighted by row + 2 × column.
    let expected: [f64; 20] = [
        19367.1, 20765.94, 9108.42, 9603.25, 11188.75, 17855.79, 25562.45, 29604.2, 32010.19,
        33539.37, 34765.16, 35348.02, 35518.24, 35598.83, 36966.8, 36242.43, 34354.84, 33360.58,
        31696.78, 29566.37,
    ];
    let mut line = [0.0; 43];
    for (band, expected) in (0..580).step_by(29).zip(expected) {
        let mut sum = 0.0;
        for row in 0..31 {
            reflectance.read(row, band, &mut line);
            sum += (0..43).map(|col| f64::from(line[col]) * (row + 2 * col) as f64).sum::<f64>();
        }
        assert!((sum / expected - 1.0).abs() < 1e-5, "band {band}: {sum} against {expected}");
    }
    let (plate, _) = scan.plate(None).unwrap();
    assert!(
        plate.colonies.iter().flat_map(|colony| &colony.signature.values).all(|v| v.is_finite())
    );
}

fn accuracy(data: &Data) -> f64 {
    let out = tempfile::tempdir().unwrap();
    let recipe = Recipe::builtin("spectra-svm").unwrap();
    let outcome = cross_validate(data, &recipe, 5, out.path(), &Context::default()).unwrap();
    assert!(outcome.failures.is_empty());
    let scores = std::fs::read(out.path().join("scores.json")).unwrap();
    let scores: serde_json::Value = serde_json::from_slice(&scores).unwrap();
    scores["accuracy"].as_f64().unwrap()
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_spectra_score_far_higher_at_random_than_by_group() {
    let mut usda = Data::new(data("usda-hmi-single-cell-spectra/single_cells_scinet.csv"));
    usda.reading.columns.label = Some("Species".into());
    let mut raman = Data::new(data("ugent-ecoli-raman/hsNorm_RamanSpectra.csv"));
    raman.reading.columns.pattern = Some(r"(?<label>\w+) rep(?<group>\d)".into());
    for mut data in [usda, raman] {
        let grouped = accuracy(&data);
        data.split = SplitBy::Random;
        let random = accuracy(&data);
        assert!(random > 0.85 && grouped < random - 0.2, "{random} and {grouped}");
    }
}
