//! The method of Turra, Arrigoni and Signoroni (2017): from raw cubes to a species for each colony.
//!
//! `cargo run --release --example turra` simulates the plates. A path after it names your own: a
//! folder of cubes per species, or a table of spectra with a column `label`.

use bactolens::core::{Classifier, Dataset, Learner, Result, Silent, Spectrum};
use bactolens::hyperspectral::read_spectra;
use bactolens::learn::{Grouping, Scores, hold_out};
use bactolens::models::DeviceChoice;
use bactolens::models::spectra::{Method, SpectrumLearner, SpectrumRecipe};
use bactolens::sim::cube;
use bactolens::spectral::{Plate, Reflectance, Settings, White};
use bactolens::{Context, Data};

/// Scans three pure cultures of each species, and takes a signature from every colony.
fn simulated_signatures() -> Result<Dataset<Spectrum>> {
    let (mut signatures, mut labels, mut plates) = (Vec::new(), Vec::new(), Vec::new());
    for (seed, species) in (0..24).zip(cube::Species::ALL.into_iter().cycle()) {
        let design = cube::Settings {
            rows: 300,
            cols: 320,
            colonies: 50,
            species: vec![species],
            ..Default::default()
        };
        let culture = cube::Plate::new(&design, seed)?;

        // Equation 1: the flat field.
        let (scan, white, dark) = (culture.scan(), culture.white(), culture.dark());
        let reflectance = Reflectance::new(&scan, White::Scan(&white), Some(&dark))?;

        // Smooth, cut to 430–780 nm, threshold at 520 nm, and split by the cosine distance from
        // the agar (equation 2), which also weighs each pixel in its signature (equation 3).
        let settings = Settings { whole_colony: true, ..Settings::default() };
        for colony in Plate::new(&reflectance, &settings)?.colonies {
            signatures.push(colony.signature);
            labels.push(species.name());
            plates.push(seed.to_string());
        }
    }
    Ok(Dataset::new(signatures, &labels, &plates)?)
}

fn main() -> Result<()> {
    let (origin, (data, grouping)) = match std::env::args_os().nth(1) {
        Some(path) => ("Your", read_spectra(&Data::new(path), &Context::default())?),
        None => ("Simulated", (simulated_signatures()?, Grouping::SourceFile)),
    };
    // The paper splits colonies 70/30 at random. Whole plates make the harder and fairer test.
    let split = hold_out(&data, 0.3, 0)?;
    let (training, test) = (data.subset(&split.train), data.subset(&split.test));
    println!(
        "{origin} spectra, split by {grouping}: {} to train on, {} to test on",
        split.train.len(),
        split.test.len()
    );

    for name in ["turra-cnn", "turra-svm", "turra-svm-pca", "turra-forest", "turra-forest-pca"] {
        let mut recipe = SpectrumRecipe::builtin(name).ok_or("no such recipe")?;
        if let Method::Network(network) = &mut recipe.method {
            // The paper's 50,000 steps are for twenty times as many colonies.
            network.training.min_steps = 500;
        }
        let model =
            SpectrumLearner::new(recipe, &DeviceChoice::Auto.open()?)?.fit(&training, &Silent)?;
        let answers = model.answer(&test)?;
        let scores = Scores::new(model.classes(), &answers, &test, "held out", grouping)?;
        let (accuracy, unknown) = (scores.accuracy, scores.unknown_share.value);
        println!(
            "{name:18} accuracy {:.3} ({:.3}–{:.3}), unknown {unknown:.3}",
            accuracy.value, accuracy.low, accuracy.high
        );
    }
    Ok(())
}
