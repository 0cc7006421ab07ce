//! The method of Rattray et al. (2023): from photos of single colonies to their strains.
//!
//! `cargo run --release --example rattray` simulates the photos. A path after it names your own: a
//! folder per strain, or a table with the columns `path` and `label`.

use std::path::PathBuf;

use bactolens::core::{Classifier, Dataset, Learner, Photo, Plane, Result, Samples, Silent};
use bactolens::learn::{Anova, Grouping, Scores, hold_out};
use bactolens::models::photos::{Method, PhotoLearner, PhotoRecipe};
use bactolens::models::{DeviceChoice, lacks_weights};
use bactolens::morphology::{Metrics, PhotoView, Variation, describe};
use bactolens::photos::{Simulation, read_photos};
use bactolens::{Context, Data};

const SEEDS: u64 = 3;

/// Figure 4: a useful metric varies less among a strain's replicates than among the strains.
fn print_variation(data: &Dataset<Photo>) -> Result<()> {
    let mut colonies = Vec::new();
    for (index, &strain) in data.labels().iter().enumerate() {
        let photo = data.load(index)?;
        let planes: Vec<Plane> = photo.pixels.outer_iter().map(|it| it.to_owned().into()).collect();
        colonies.extend(describe(&PhotoView::new(&planes)?).map(|metrics| (strain, metrics)));
    }
    println!("\n{:24} within strains  between strains (SD over mean)", "metric");
    for (at, name) in Metrics::NAMES.into_iter().enumerate() {
        let spread = Variation::of(colonies.iter().map(|(strain, it)| (strain, f64::from(it[at]))));
        let [within, between] = [spread.within, spread.between].map(|it| it.unwrap_or(f64::NAN));
        println!("{name:24} {within:14.3}  {between:15.3}");
    }
    Ok(())
}

/// The paper's recipe, cut down to what two cores do in seconds.
fn recipe(name: &str, seed: u64) -> Result<PhotoRecipe> {
    let mut recipe = PhotoRecipe::builtin(name).ok_or("no such recipe")?;
    (*recipe.seed_mut(), recipe.view.size) = (seed, 96);
    if let Method::Network(network) = &mut recipe.method {
        network.augmentation.copies = 1;
        (network.training.epochs, network.training.learning_rate) = (8, 1e-3);
    }
    Ok(recipe)
}

/// The scores on photos like those trained on, and on those of other groups.
fn run(data: &Dataset<Photo>, grouping: Grouping, name: &str, seed: u64) -> Result<[Scores; 2]> {
    // Both splits come before any augmentation.
    let by_group = hold_out(data, 0.25, seed)?;
    let known = data.subset(&by_group.train);
    let by_photo = hold_out(&known.clone().ungrouped(), 0.1, seed)?;
    let learner = PhotoLearner::new(recipe(name, seed)?, &DeviceChoice::Auto.open()?)?;
    let model = learner.fit(&known.subset(&by_photo.train), &Silent)?;
    let score = |photos: Dataset<Photo>| -> Result<Scores> {
        Ok(Scores::new(model.classes(), &model.answer(&photos)?, &photos, "held out", grouping)?)
    };
    Ok([score(known.subset(&by_photo.test))?, score(data.subset(&by_group.test))?])
}

fn main() -> Result<()> {
    let (given, scratch) = (std::env::args_os().nth(1).map(PathBuf::from), tempfile::tempdir()?);
    if given.is_none() {
        let design = Simulation { strains: 10, replicates: 2, batches: 4, ..Simulation::default() };
        println!("{}", design.write(scratch.path(), &Context::default())?.summary.concat());
    }
    let listing = Data::new(given.unwrap_or(scratch.path().join("truth.csv")));
    let (data, grouping) = read_photos(&listing, &Context::default())?;
    print_variation(&data)?;

    // Figure 5 and table 2.
    println!(
        "\nMeans of {SEEDS} seeds, at 96×96 and 8 epochs; the test photos are split by {grouping}."
    );
    println!("{:22} validation accuracy, loss    test accuracy, loss", "recipe");
    let (mut names, mut accuracies) = (Vec::new(), Vec::new());
    for name in PhotoRecipe::names().filter(|name| name.starts_with("rattray-")) {
        let runs = match (0..SEEDS).map(|seed| run(&data, grouping, name, seed)).collect() {
            Err(error) if lacks_weights(&error) => {
                println!("{name:22} skipped: {error}");
                continue;
            }
            runs => Result::<Vec<_>>::from(runs)?,
        };
        let [validation, test] = [0, 1].map(|set| {
            let mean = |of: fn(&Scores) -> f64| {
                runs.iter().map(|it| of(&it[set])).sum::<f64>() / SEEDS as f64
            };
            format!("{:.3}  {:.3}", mean(|it| it.accuracy.value), mean(|it| it.loss))
        });
        println!("{name:22} {validation:>25} {test:>22}");
        names.push(name);
        accuracies.push(Vec::from_iter(runs.iter().map(|[_, test]| test.accuracy.value)));
    }

    if let Some(anova) = Anova::of(&accuracies) {
        let Anova { f, between, within, p, .. } = anova;
        println!("\nTest accuracy: F({between}, {within}) = {f:.1}, p = {p:.4}. Tukey's HSD:");
        for pair in anova.tukey() {
            let (first, second) = (names[pair.first], names[pair.second]);
            println!("{first:22} against {second:22} {:+.3}, p = {:.4}", pair.difference, pair.p);
        }
    }
    Ok(())
}
