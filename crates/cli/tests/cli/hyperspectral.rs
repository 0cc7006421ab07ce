//! `simulate cube` and `signatures`, and learning from cubes and from tables of spectra.

use crate::Bench;

const SMALL: &str = "--rows 300 --cols 320 --colonies 32";

fn with_plates(options: &str) -> Bench {
    let bench = Bench::new();
    bench.ok(&format!("simulate cube {SMALL} --out raw {options}"));
    bench
}

/// For each row of `truth`, the row of `found` that lies within three pixels of it.
fn matches(bench: &Bench, truth: &str, found: &str) -> Vec<usize> {
    let places = |table| {
        Vec::from_iter(bench.numbers(table, "x").into_iter().zip(bench.numbers(table, "y")))
    };
    let found = places(found);
    let near = |(x, y): (f64, f64)| found.iter().position(|at| (at.0 - x).hypot(at.1 - y) < 3.0);
    places(truth).into_iter().filter_map(near).collect()
}

#[test]
fn signatures_need_no_flags_and_take_any_name_of_a_cube() {
    let bench = with_plates("--seed 1");
    assert!(bench.ok("signatures raw/images --out a").contains("32 colonies"));
    assert_eq!(matches(&bench, "raw/truth.csv", "a/signatures.csv").len(), 32);
    let table = bench.read("a/signatures.csv");
    assert!(table.starts_with("input,colony,x,y,430.5,433.3,"));
    assert_eq!(table.lines().next().unwrap().split(',').count(), 4 + 125);
    assert!(bench.read("a/report.html").contains("Simulated"));

    let references = "--white raw/images/plate000_white.raw --dark raw/images/plate000_dark.hdr";
    bench
        .ok(&format!("signatures raw/images/plate000.raw {references} --keep-reflectance --out b"));
    assert_eq!(
        bench.column("b/signatures.csv", "520.1"),
        bench.column("a/signatures.csv", "520.1")
    );
    bench.ok("signatures b/reflectance/plate000.hdr --out c");
    let [raw, calibrated] =
        ["a", "c"].map(|out| bench.numbers(&format!("{out}/signatures.csv"), "520.1"));
    assert_eq!(raw.len(), calibrated.len());
    assert!(raw.iter().zip(calibrated).all(|(raw, calibrated)| (raw - calibrated).abs() < 0.003));
}

#[test]
fn a_cube_that_cannot_give_reflectance_is_refused() {
    let bench = with_plates("");
    let copy = |from: &str, to: &str| {
        for ending in ["hdr", "raw"] {
            let bytes = std::fs::read(bench.path(&format!("raw/images/{from}.{ending}"))).unwrap();
            bench.write(&format!("{to}.{ending}"), bytes);
        }
    };
    copy("plate000", "lone/plate");
    bench.fails("signatures lone/plate.hdr", &["lone/plate.hdr", "raw counts", "--white"]);
    copy("plate000_white", "lone/whiteReference");
    bench.fails("signatures lone", &["no dark reference", "--no-dark"]);
    bench.ok("simulate cube --rows 64 --cols 70 --out narrow");
    bench.fails("signatures lone --dark narrow/images/plate000_dark.hdr", &["70 samples", "320"]);
    bench.write("lone/plate.raw", [0; 1000]);
    bench.fails("signatures lone", &["1000 bytes", "27840000"]);
    assert!(!bench.path("bactolens-signatures/signatures.csv").exists());
}

#[test]
fn a_model_of_simulated_plates_names_the_colonies_of_a_raw_cube() {
    let bench = with_plates("--seed 1 --plates 5");
    assert!(bench.ok("train raw/truth.csv --out model").contains("8 classes (simulated)"));
    bench.ok(&format!("simulate cube {SMALL} --seed 2 --out test"));
    bench.ok("predict model test/images/plate000.hdr --out named");
    let guesses = bench.column("named/predictions.csv", "best_guess");
    let rows = matches(&bench, "test/truth.csv", "named/predictions.csv");
    let truths = bench.column("test/truth.csv", "label");
    assert_eq!(rows.len(), truths.len());
    let right = rows.iter().zip(truths).filter(|(row, truth)| guesses[**row] == *truth).count();
    assert!(right >= 28, "{right} of 32");

    // The table of a cube's signatures gives what the cube does.
    bench.ok("signatures test/images --out table");
    bench.ok("predict model table/signatures.csv --out again");
    assert_eq!(bench.column("again/predictions.csv", "best_guess"), guesses);
    bench.write("blue.csv", "name,400,500,600\na,0.1,0.2,0.3");
    bench.fails("predict model blue.csv", &["400 to 600", "430.5 to 777.7"]);
    bench.fails("export model model.onnx", &["only networks"]);
}

/// Spectra in columns, named by class and day, with a peak that tells the class.
fn peaks() -> String {
    let names = (0..36).map(|at| format!(",{}_day{}_{at}", ["rod", "coccus"][at % 2], at / 12));
    let line = |band: usize| {
        let value = |at: usize| {
            let peak = 8 - band.abs_diff(6 + 8 * (at % 2)).min(8);
            format!(",{}", 20 * peak + (at * at * 31 + band * band * 17 + at * band) % 13)
        };
        format!("\n{}{}", 500 + 5 * band, (0..36).map(value).collect::<String>())
    };
    format!("nm{}{}", names.collect::<String>(), (0..20).map(line).collect::<String>())
}

#[test]
fn every_recipe_learns_from_a_table_of_spectra() {
    let bench = Bench::new();
    bench.write("peaks.csv", peaks());
    bench.write("cnn.toml", "base = 'turra-cnn'\nmethod.network.training.min_steps = 30");
    let table = r"peaks.csv --pattern (?<label>[a-z]+)_(?<group>day\d)";
    bench.fails("train peaks.csv --out model", &["peaks.csv", "--pattern"]);
    let classical = [
        "spectra-search",
        "spectra-svm",
        "turra-svm",
        "turra-svm-pca",
        "turra-forest",
        "turra-forest-pca",
    ];
    for recipe in classical.into_iter().chain(["cnn.toml"]) {
        bench.ok(&format!("train {table} --recipe {recipe} --out model --overwrite"));
        bench.ok("predict model peaks.csv --out named --overwrite");
        let [names, guesses] =
            ["sample", "best_guess"].map(|c| bench.column("named/predictions.csv", c));
        assert_eq!(names.len(), 36);
        assert!(
            names.iter().zip(guesses).all(|(name, guess)| name.starts_with(&guess)),
            "{recipe}"
        );
    }
    bench.ok("export model model.onnx");
    bench.write("fix.csv", "path,sample,colony,correction\npeaks.csv,rod_day0_2,,discard");
    assert!(
        bench.ok(&format!("train {table} --corrections fix.csv --out less")).contains("35 samples")
    );
    let rows = "../peaks.csv,rod_day0_2,,discard\n../peaks.csv,rod_day0_2,,ROD";
    bench.write("notes/fix.csv", format!("path,sample,colony,correction\n{rows}"));
    let line = format!("train {table} --corrections notes/fix.csv --out twice");
    bench.fails(&line, &["line 3", "already corrected to discard"]);
    for (split, groups) in [("group", 3), ("random", 36)] {
        bench.ok(&format!("evaluate {table} --split {split} --out {split}"));
        let scores = bench.json(&format!("{split}/scores.json"));
        assert_eq!((&scores["groups"], &scores["accuracy"]), (&groups.into(), &1.0.into()));
    }
}
