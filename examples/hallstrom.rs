//! The method of Hallström et al. (2025) on simulated chips: from raw frames to a species for each
//! trap. Run it with `cargo run --release --example hallstrom`.

use bactolens::core::{Classifier, Dataset, Learner, Result, Silent, Source, TrapMovie};
use bactolens::learn::{Calibrating, Grouping, Scores};
use bactolens::models::DeviceChoice;
use bactolens::models::clips::{ClipLearner, ClipRecipe};
use bactolens::sim::chip::{Experiment, Label, Settings};
use bactolens::traps::survey;

/// Films one chip for each seed, and keeps the traps that hold a single species.
fn labelled_traps(seeds: std::ops::Range<u64>) -> Result<Dataset<TrapMovie>> {
    let (mut movies, mut species, mut experiments) = (Vec::new(), Vec::new(), Vec::new());
    for seed in seeds {
        let chip = Experiment::new(Settings { pixel_size_um: 0.115, ..Settings::default() }, seed)?;
        let frames = chip.position(0)?;

        // Section 4.5: straighten and stabilise the chip, and cut out each trap.
        let found = survey(&*frames, &Default::default(), &Silent)?;
        let traps = found.movies(&*frames, 0..found.traps.len())?;

        // The paper reads each trap's species from its stains. The simulator knows it.
        for (movie, truth) in traps.into_iter().zip(chip.truth(0)?.traps) {
            if let Label::Species(loaded) = truth.label {
                movies.push(movie);
                species.push(loaded.name());
                experiments.push(seed.to_string());
            }
        }
    }
    Ok(Dataset::new(movies, &species, &experiments)?)
}

fn main() -> Result<()> {
    // The test traps come from experiments of their own.
    let (training, test) = (labelled_traps(0..12)?, labelled_traps(12..15)?);

    // Sections 4.10 and 4.11: train on short clips along the cells. The paper's own network is the
    // recipe `hallstrom-r2plus1d`; the default is a small one of its kind, for a CPU.
    println!("Training on {} simulated traps…", training.labels().len());
    let learner = ClipLearner::new(ClipRecipe::default(), &DeviceChoice::Auto.open()?)?;
    let model = Calibrating::new(learner, 0).fit(&training, &Silent)?;

    // A trap's logits are summed over its tiles.
    let answers = model.answer(&test)?;
    let split = "three unseen simulated experiments";
    let scores = Scores::new(model.classes(), &answers, &test, split, Grouping::Experiment)?;
    println!("Accuracy on {split}: {:.3}", scores.accuracy.value);
    for class in &scores.classes {
        if let Some(auc) = class.auc {
            println!("{:16} AUC {auc}", class.name);
        }
    }
    Ok(())
}
