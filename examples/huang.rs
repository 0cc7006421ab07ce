//! The method of Huang and Wu (2018): three models that name the species of a colony from its photo.
//!
//! `cargo run --release --example huang` simulates the photos. A path after it names your own: a
//! folder per species, or a table with the columns `path` and `label`.

use bactolens::core::{Classifier, Learner, Result, Silent};
use bactolens::learn::{Scores, hold_out};
use bactolens::models::photos::{Method, PhotoLearner, PhotoRecipe};
use bactolens::models::training::Base;
use bactolens::models::{DeviceChoice, lacks_weights};
use bactolens::photos::{Simulation, filter_picture, read_photos};
use bactolens::report::Report;
use bactolens::sim::colonies::Settings;
use bactolens::{Context, Data};

/// The paper's recipe with a tenth of its steps, which are for 2,491 photos.
fn recipe(name: &str) -> Result<PhotoRecipe> {
    let mut recipe = PhotoRecipe::builtin(name).ok_or("no such recipe")?;
    if let Method::Network(network) = &mut recipe.method {
        network.training.min_steps /= 10;
        if let Some(pretraining) = &mut network.pretraining {
            (pretraining.epochs, network.training.epochs) = (40, 100);
            network.training.base = Base::FineTuned { frozen_epochs: 70, rate: 0.1 };
        }
    }
    Ok(recipe)
}

/// Table 1. Each class is scored against all others, which is why its accuracy is so high.
fn print_classes(scores: &Scores) {
    println!("  {:28} accuracy  precision  sensitivity  specificity", "class");
    for class in &scores.classes {
        let [accuracy, precision, sensitivity, specificity] =
            [class.accuracy, class.precision, class.recall, class.specificity]
                .map(|score| score.map_or("–".to_owned(), |it| format!("{:.3}", it.value)));
        println!(
            "  {:28} {accuracy:>8} {precision:>10} {sensitivity:>12} {specificity:>12}",
            class.name
        );
    }
}

fn main() -> Result<()> {
    let (context, scratch) = (Context::default(), tempfile::tempdir()?);
    let listing = match std::env::args_os().nth(1) {
        Some(path) => Data::new(path),
        None => {
            let batch = Settings { size: 128, ..Settings::default() };
            let design = Simulation { strains: 8, batches: 6, replicates: 3, batch, seed: 0 };
            println!("{}", design.write(scratch.path(), &context)?.summary.concat());
            Data::new(scratch.path().join("truth.csv"))
        }
    };
    // The paper halves its photos at random. Whole groups make the harder and fairer test.
    let (data, grouping) = read_photos(&listing, &context)?;
    let split = hold_out(&data, 0.5, 0)?;
    let (training, test) = (data.subset(&split.train), data.subset(&split.test));

    let mut filters =
        Report::new("What the first layers have learnt", &listing.path.to_string_lossy());
    for name in ["huang-cnn", "huang-alexnet-svm", "huang-autoencoder"] {
        let learner = PhotoLearner::new(recipe(name)?, &DeviceChoice::Auto.open()?)?;
        let model = match learner.fit(&training, &Silent) {
            Err(error) if lacks_weights(&error) => {
                println!("\n{name} is skipped: {error}");
                continue;
            }
            fitted => fitted?,
        };
        let scores =
            Scores::new(model.classes(), &model.answer(&test)?, &test, "a half", grouping)?;
        println!("\n{name}: accuracy {} over all classes, split by {grouping}", scores.accuracy);
        print_classes(&scores);
        // Figures 4 and 5.
        if let Some(picture) = filter_picture(&model.classifier) {
            filters.section(name, [picture]);
        }
    }
    let page = std::env::temp_dir().join("huang-filters.html");
    bactolens::io::write_whole(&page, filters.to_string())?;
    println!("\nThe learnt filters are in {}", page.display());
    Ok(())
}
