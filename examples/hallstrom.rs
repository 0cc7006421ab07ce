//! The method of Hallström et al. (2025): from raw frames to a species for each trap.
//!
//! `cargo run --release --example hallstrom` simulates the chips. A path after it names your own
//! traps: the `labels.csv` of `bactolens label`, or a folder of stacks per species.

use bactolens::core::{Classifier, Dataset, Learner, Result, Silent, Source, TrapMovie};
use bactolens::learn::{Calibrating, Grouping, Scores, hold_out};
use bactolens::models::DeviceChoice;
use bactolens::models::clips::{ClipLearner, ClipRecipe};
use bactolens::mother_machine::read_traps;
use bactolens::sim::chip::{Experiment, Label, Settings};
use bactolens::traps::survey;
use bactolens::{Context, Data};

/// Films 15 chips, and keeps the traps that hold a single species.
fn simulated_traps() -> Result<Dataset<TrapMovie>> {
    let (mut movies, mut species, mut experiments) = (Vec::new(), Vec::new(), Vec::new());
    for seed in 0..15 {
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
    let (origin, (data, grouping)) = match std::env::args_os().nth(1) {
        Some(path) => ("your", read_traps(&Data::new(path), &Context::default())?),
        None => ("simulated", (simulated_traps()?, Grouping::Experiment)),
    };
    // The test traps come from experiments of their own.
    let split = hold_out(&data, 0.2, 0)?;
    let (training, test) = (data.subset(&split.train), data.subset(&split.test));

    // Sections 4.10 and 4.11: train on short clips along the cells. The paper's own network is the
    // recipe `hallstrom-r2plus1d`; the default is a small one of its kind, for a CPU.
    println!("Training on {origin} traps, {} in all…", split.train.len());
    let learner = ClipLearner::new(ClipRecipe::default(), &DeviceChoice::Auto.open()?)?;
    let model = Calibrating::new(learner, 0).fit(&training, &Silent)?;

    // A trap's logits are summed over its tiles.
    let answers = model.answer(&test)?;
    let scores = Scores::new(model.classes(), &answers, &test, "held out", grouping)?;
    println!("Accuracy on {origin} traps, held out by {grouping}: {}", scores.accuracy);
    for class in &scores.classes {
        if let Some(auc) = class.auc {
            println!("{:16} AUC {auc}", class.name);
        }
    }
    Ok(())
}
