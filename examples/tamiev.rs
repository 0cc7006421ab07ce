//! The study of Tamiev, Furman and Reuel (2020): three ways to frame and augment clusters of cells,
//! against ImageJ's count. Run it with `cargo run --release --example tamiev`.
//!
//! It simulates its images, unless it is given two folders, to train on and to test on, that each
//! hold `images/` and `masks/`. Words such as `size=200` and `training.epochs=72` change the recipes,
//! which by default are cut down to a minute or two.

use std::path::{Path, PathBuf};

use bactolens::cells::Simulation;
use bactolens::clusters::compare_counts;
use bactolens::core::Result;
use bactolens::{Context, Data, Recipe, sim, train};

/// Fields of fluorescent rods, from sparse to crowded, with debris among them.
fn simulate(folder: &Path, seed: u32, images: usize, context: &Context) -> Result<()> {
    for (seed, cells) in (seed..).zip([40, 80, 120, 160]) {
        let field = sim::cells::Settings { rows: 768, cols: 768, cells, ..Default::default() };
        let simulation = Simulation { seed, images: images / 4, field };
        drop(simulation.write(&folder.join(seed.to_string()), context)?);
    }
    Ok(())
}

fn masked(folder: &Path) -> Data {
    let mut data = Data::new(folder);
    data.masks = Some(folder.to_owned());
    data
}

fn main() -> Result<()> {
    let (changes, folders): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|it| it.contains('='));
    let (out, context) =
        (Path::new("bactolens-tamiev"), Context { overwrite: true, ..Context::default() });
    let [training, test] = match &folders[..] {
        [training, test] => [training, test].map(PathBuf::from),
        [] => {
            let [training, test] = ["training", "test"].map(|name| out.join(name));
            simulate(&training, 0, 120, &context)?;
            // The paper counts 24 new images.
            simulate(&test, 100, 24, &context)?;
            println!("The images are simulated.");
            [training, test]
        }
        _ => return Err("expected no folder, or one to train on and one to test on".into()),
    };

    // Each training thresholds the images, cuts out the clusters, takes their numbers of cells from
    // the masks, frames them, and shows the network their mirror images and turns.
    let mut models = Vec::new();
    for name in ["tamiev-null", "tamiev-blended", "tamiev-rotated"] {
        let quick = Recipe::from_toml(&format!(
            "base = '{name}'\nsize = 64\ntraining = {{ epochs = 3, batch_size = 16 }}"
        ))?;
        let recipe = quick.with(changes.join("\n").parse()?)?;
        let model = out.join(format!("{name}.safetensors"));
        println!(
            "{name}: {}",
            train(&masked(&training), &recipe, &model, &context)?.summary.concat()
        );
        models.push(model);
    }

    // The classes of unseen clusters, and their sums beside a threshold and watershed's count.
    let outcome = compare_counts(&masked(&test), &models, &out.join("results"), &context)?;
    outcome.summary.iter().for_each(|line| println!("{line}"));
    outcome.main_file.iter().for_each(|report| println!("The plots are in {}", report.display()));
    Ok(())
}
