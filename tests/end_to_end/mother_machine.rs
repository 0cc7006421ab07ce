//! From raw frames to species, on three species that differ in shape.

use std::path::{Path, PathBuf};

use bactolens::Context;
use bactolens::core::Result;
use bactolens::io::Table;
use bactolens::mother_machine::Demo;
use bactolens::sim::chip::Species;

fn short_demo(out: &Path) -> Result<()> {
    let mut demo = Demo { test_positions: 1, ..Demo::default() };
    demo.simulation.experiments = 7;
    let chip = &mut demo.simulation.chip;
    (chip.traps, chip.frames, chip.trap_length_um) = (21, 10, 25.0);
    let names = ["E. coli", "P. aeruginosa", "S. aureus"];
    chip.species = names.into_iter().map(str::parse::<Species>).collect::<Result<_, _>>()?;
    (demo.recipe.training.epochs, demo.recipe.training.min_steps) = (1, 300);
    assert_eq!(demo.run(out, &Context::default())?.failures, []);
    Ok(())
}

#[test]
fn the_demo_learns_and_is_scored_on_an_unseen_experiment() -> Result<()> {
    let out = tempfile::tempdir()?;
    short_demo(out.path())?;
    let scores: serde_json::Value =
        serde_json::from_slice(&std::fs::read(out.path().join("scores.json"))?)?;
    assert_eq!(scores["split"], "a test set that the model has not seen");
    assert!(scores["accuracy"].as_f64() > Some(0.85), "{}", scores["accuracy"]);
    assert!(scores["unknown_share"].as_f64() < Some(0.3), "{}", scores["unknown_share"]);
    for table in ["traps.csv", "predictions.csv"] {
        assert_eq!(Table::read(out.path().join(table), &["trap"])?.rows().len(), 21);
    }
    Ok(())
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_traps_are_unknown_to_a_model_of_simulated_ones() -> Result<()> {
    let data = PathBuf::from(std::env::var_os("BACTOLENS_DATA").ok_or("set BACTOLENS_DATA")?);
    let folder = tempfile::tempdir()?;
    short_demo(folder.path())?;
    let (model, out) = (folder.path().join("model.safetensors"), folder.path().join("real"));
    let movie = data.join("mother_machine/delta/movie");
    assert_eq!(bactolens::predict(&model, &[movie], &out, &Context::default())?.failures, []);
    let table = Table::read(out.join("predictions.csv"), &["label"])?;
    let labels: Vec<_> = table.rows().map(|row| row.text("label")).collect();
    assert_eq!(labels, [Some("unknown"); 18]);
    Ok(())
}
