//! `train`, `predict`, `evaluate` and `export` on traps, with a training too short to learn much.

use crate::Bench;

fn with_recipe(options: &str) -> Bench {
    let bench = Bench::with_chip(&format!("--species E.coli,S.aureus {options}"));
    bench.write("quick.toml", "base = 'traps-small'\n[training]\nepochs = 3\nmin_steps = 0");
    bench
}

#[test]
fn a_model_names_raw_movies_and_their_stacks_alike() {
    let bench = with_recipe("--experiments 3");
    let train =
        |out: &str| bench.ok(&format!("train raw/truth.csv --recipe quick.toml --out {out}"));
    assert!(train("model").contains("held out by experiment"));
    train("again");
    let bytes = |name| std::fs::read(bench.path(name)).unwrap();
    assert!(bytes("model") == bytes("again"), "a seed reproduces a run");

    bench.ok("simulate chip --seed 9 --traps 10 --frames 6 --frame-interval 60 --out new");
    bench.ok("predict model new/images --out movie");
    bench.ok("traps new/images --out cut");
    bench.ok("predict model cut/stacks --out stacks");
    let column = |folder: &str, name| bench.column(&format!("{folder}/predictions.csv"), name);
    for name in ["position", "trap", "occupied", "label", "best_guess", "probability"] {
        assert_eq!(column("movie", name).len(), 10);
        assert_eq!(column("movie", name), column("stacks", name), "{name}");
    }
    let empty = bench.column("new/truth.csv", "label").iter().position(|it| it == "empty").unwrap();
    assert_eq!(column("movie", "label")[empty], "unknown");
    bench.fails("predict model new/images --pixel-size 350 --out far", &["pos000", "pixel size"]);
    bench.fails("predict quick.toml new/images", &["quick.toml"]);

    bench.ok("export model model.onnx");
    assert!(String::from_utf8_lossy(&bytes("model.onnx")).contains("S. aureus"));
}

#[test]
fn scores_say_whether_the_traps_were_held_out() {
    let bench = with_recipe("--experiments 3");
    bench.ok("train raw/truth.csv --recipe quick.toml --out model");
    assert!(bench.ok("evaluate raw/truth.csv --model model --out own").contains("was trained on"));
    bench.ok("simulate chip --seed 1 --traps 8 --frames 4 --species E.coli,S.aureus --out new");
    assert!(bench.ok("evaluate new/truth.csv --model model --out test").contains("has not seen"));

    bench.ok("evaluate raw/truth.csv --recipe quick.toml --out folds");
    let scores = bench.json("folds/scores.json");
    assert_eq!(scores["split"], "3-fold cross-validation, split by experiment");
    assert_eq!(scores["simulated"], true);
    let [truth, guess] =
        ["truth", "best_guess"].map(|name| bench.column("folds/answers.csv", name));
    let right = truth.iter().zip(&guess).filter(|(truth, guess)| truth == guess).count();
    assert!(
        (scores["accuracy"].as_f64().unwrap() - right as f64 / truth.len() as f64).abs() < 1e-9
    );
}

#[test]
fn stacks_sorted_into_folders_are_still_grouped_by_position() {
    let bench = with_recipe("--positions 3");
    bench.ok("traps raw/images --out cut");
    let labels = bench.column("raw/truth.csv", "label");
    for (number, path) in bench.column("cut/traps.csv", "path").into_iter().enumerate() {
        let stack = std::fs::read(bench.path("cut").join(path)).unwrap();
        bench.write(&format!("sorted/{}/{number}.tif", labels[number]), stack);
    }
    assert!(bench.ok("train sorted --recipe quick.toml --out model").contains("by position"));
}

#[test]
fn a_bad_table_or_device_is_refused_before_training() {
    let bench = with_recipe("");
    bench.write("gone.csv", "path,label\nraw/images/pos000.ome.tif,a\ngone.tif,b");
    bench.fails("train gone.csv --out model", &["gone.csv", "line 3", "gone.tif"]);
    bench.write("far.csv", "path,trap,label\nraw/images/pos000.ome.tif,8,a");
    bench.fails("train far.csv --out model", &["pos000.ome.tif", "trap 8", "8 were found"]);
    if !cfg!(feature = "cuda") {
        bench.fails("train raw/truth.csv --device cuda --out model", &["cuda"]);
    }
    assert!(!bench.path("model").exists());
}
