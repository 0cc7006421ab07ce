//! `study`.

use std::path::Path;

use crate::Bench;

const STUDY: &str = r#"
title = "A <b>study</b>"
seeds = 2
across = "minutes"
metrics = ["accuracy", "class_auc"]
recipe = { base = "traps-small", training = { epochs = 2, min_steps = 0 } }
simulate.chip.experiments = 4
simulate.chip.chip = { traps = 8, frames = 8, pixel_size_um = 0.13, species = ["E. coli", "S. aureus"] }
axes.minutes = { key = "minutes", values = [0, 4, 14] }
axes.share = { key = "train_share", values = [0.5, 1.0] }
"#;

#[test]
fn a_grid_shares_its_models_and_resumes() {
    let bench = Bench::new();
    bench.write("study.toml", STUDY);
    assert!(bench.ok("study study.toml --out out").contains("12 runs on simulated data"));
    let column = |name| bench.numbers("out/runs.csv", name);
    // The minutes change slowest, and the seeds fastest.
    assert_eq!(column("fit_s")[..4], column("fit_s")[8..]);
    assert!(column("train_samples")[0] < column("train_samples")[2]);
    let mean = (column("accuracy")[0] + column("accuracy")[1]) / 2.0;
    assert!((bench.numbers("out/summary.csv", "accuracy")[0] - mean).abs() < 1e-4);
    let report = bench.read("out/report.html");
    assert!(report.contains("class=\"strips\"") && report.contains("A &lt;b&gt;study"));

    // A run that was made again would have another time.
    let before = column("predict_s");
    let kept = bench.path("out/runs").read_dir().unwrap().next().unwrap().unwrap();
    std::fs::remove_file(kept.path()).unwrap();
    bench.ok("study study.toml --out out");
    let same = before.iter().zip(column("predict_s")).filter(|(a, b)| **a == *b).count();
    assert!(same >= 11 && kept.path().exists());
}

#[test]
fn runs_may_be_shared_among_jobs() {
    let bench = Bench::new();
    bench.write("study.toml", STUDY.replace("[0, 4, 14]", "[14]"));
    bench.ok("study study.toml --out whole");
    bench.ok("study study.toml --only 0/2 --out jobs/0");
    bench.ok("study study.toml --only 1/2 --out jobs/1");
    assert!(bench.notes("study study.toml --merge jobs --out merged").contains("4 of 4"));
    for column in ["share", "seed", "train_samples", "accuracy", "micro_auc"] {
        assert_eq!(bench.column("merged/runs.csv", column), bench.column("whole/runs.csv", column));
    }
}

#[test]
fn a_slip_is_named_before_any_run() {
    let bench = Bench::new();
    let slips = [
        ("\"train_share\"", "\"recipe.training.epoch\"", "`epoch`"),
        ("0.5, 1.0", "0.5, 2.0", "train_share is 2"),
        ("across = \"minutes\"", "", "`across`"),
        ("seeds = 2", "seeds = 2000", "12000 runs"),
        ("seeds = 2", "seed = 2", "`seed`"),
    ];
    for (right, wrong, named) in slips {
        bench.write("study.toml", STUDY.replace(right, wrong));
        bench.fails("study study.toml --out out", &["study.toml", named]);
    }
    assert!(!bench.path("out").exists());
}

#[test]
fn absent_weights_fail_their_own_runs_unless_random_ones_are_allowed() {
    let bench = Bench::new();
    let axis = "axes.start.levels = [{ name = 'a' }, { name = 'b', recipe.weights = 'published' }]";
    let study = STUDY.replace("[0, 4, 14]", "[14]").replace("seeds = 2", "seeds = 1");
    bench.write("study.toml", format!("{study}{axis}\nquick.random_if_no_weights = true"));
    bench.fails("study study.toml --out strict", &["b, seed 0", "no weights"]);
    assert_eq!(bench.column("strict/runs.csv", "start"), ["a", "a"]);
    bench.ok("study study.toml --quick --out quick");
    assert!(bench.column("quick/runs.csv", "notes")[1].contains("Started from random weights"));
}

#[test]
fn every_shipped_study_is_valid_in_both_settings() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/studies");
    let files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(files.len() >= 7);
    for file in files {
        bactolens::Study::read(&file).unwrap();
        bactolens::Study::read_quick(&file).unwrap();
    }
}
