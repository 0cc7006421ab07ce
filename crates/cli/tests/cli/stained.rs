//! `label`, corrections and `rates`.

use crate::Bench;

const QUICK: &str = "base = 'traps-small'\n[training]\nepochs = 3\nmin_steps = 0";

#[test]
fn labels_match_the_truth_and_train_a_model_as_they_are() {
    let bench = Bench::with_chip("--experiments 3 --frame-interval 600 --species E.coli,S.aureus");
    bench.ok("label raw/images --out stained");
    for column in ["position", "trap", "label"] {
        assert_eq!(
            bench.column("stained/labels.csv", column),
            bench.column("raw/truth.csv", column)
        );
    }
    assert!(bench.numbers("stained/labels.csv", "quality").iter().any(|&quality| quality > 0.2));
    bench.write("quick.toml", format!("{QUICK}\n[sampling]\nsampler = 'quality'\nper_class = 5"));
    let trained = bench.ok("train stained/labels.csv --recipe quick.toml --out model");
    assert!(trained.contains("2 classes") && trained.contains("by experiment"), "{trained}");

    bench.ok("label raw/images/pos001.ome.tif --out alone");
    assert_eq!(
        bench.column("alone/labels.csv", "label"),
        bench.column("raw/truth.csv", "label")[8..16]
    );
    assert!(bench.ok("traps raw --out cut").contains("at 3 positions"));
}

#[test]
fn a_users_tables_are_followed_and_their_faults_named() {
    let bench = Bench::with_chip("--frame-interval 600 --species E.coli");
    bench.write("own.csv", "species,channels\nrod,cy3\ncoccus,Texas Red + Cy5");
    bench.write("loaded.csv", "position,species\n0,rod");
    assert!(
        bench
            .ok("label raw --stains own.csv --expected loaded.csv --out own")
            .contains("rod                     7")
    );

    bench.fails("label raw --expected loaded.csv", &["loaded.csv", "line 2", "rod is expected"]);
    bench.write("same.csv", "species,channels\nrod,Cy3+Cy5\ncoccus,Cy5+Cy3");
    bench.fails("label raw --stains same.csv", &["same.csv", "rod and coccus", "Cy3+Cy5"]);
    bench.write("odd.csv", "species,channels\nrod,Cy9");
    bench.fails("label raw --stains odd.csv", &["Cy9"]);
    let stain = |dye: &str| bench.path(&format!("raw/images/stains/pos000_{dye}.ome.tif"));
    std::fs::copy(stain("Cy5"), stain("Cy7")).unwrap();
    bench.fails("label raw", &["Cy7 is unknown"]);
    std::fs::remove_file(stain("Cy5")).unwrap();
    bench.fails("label raw", &["Cy5 is missing"]);
    bench.ok("simulate chip --traps 8 --frames 2 --no-stains --out bare");
    bench.fails("label bare", &["no stain images"]);
}

#[test]
fn a_segmenter_trained_on_fluorescence_labels_the_stains() {
    let bench = Bench::with_chip("--fluorescence --frame-interval 600");
    bench.ok("traps raw/images --model phase --out cut");
    let training = "training = { epochs = 1, min_steps = 60, batch_size = 4 }";
    bench.write("glow.toml", format!("base = 'masks-fluorescence'\nchannel = 1\n{training}"));
    bench.ok("train cut/stacks --masks cut/masks --recipe glow.toml --out glow");
    bench.ok("label raw --model glow --out stained");
    let [found, truth] =
        ["stained/labels.csv", "raw/truth.csv"].map(|it| bench.column(it, "label"));
    assert_eq!(found, truth);
    bench.fails("label raw --model phase", &["no segmenter of fluorescent traps"]);
}

#[test]
fn a_planted_mislabel_is_listed_and_its_correction_read() {
    let bench = Bench::with_chip("--experiments 8 --no-stains --species P.aeruginosa,S.aureus");
    bench.write("quick.toml", QUICK.replace("min_steps = 0", "min_steps = 200"));
    let truth = bench.read("raw/truth.csv");
    bench.write("raw/slip.csv", truth.replacen("S. aureus", "P. aeruginosa", 1));
    let planted =
        bench.column("raw/truth.csv", "label").iter().position(|it| it == "S. aureus").unwrap();
    bench.ok("evaluate raw/slip.csv --recipe quick.toml --folds 2 --out folds");
    let listed = |column| bench.column("folds/mislabels.csv", column);
    let row = (0..listed("trap").len())
        .find(|&at| listed("position")[at] == "0" && listed("trap")[at] == planted.to_string());
    assert_eq!(listed("best_guess")[row.expect("it is listed")], "S. aureus");
    assert!(listed("trap").len() <= 6, "of 56 traps");
    assert!(bench.read("folds/report.html").contains("taken for S. aureus"));

    let table = bench.read("folds/mislabels.csv");
    let lines: Vec<&str> = table.lines().collect();
    bench.write("fixed.csv", format!("{}\n{}s. aureus", lines[0], lines[1 + row.unwrap()]));
    bench.write("quick.toml", QUICK);
    bench.ok("train raw/slip.csv --corrections fixed.csv --recipe quick.toml --out model");
    let truths = |data: &str| {
        bench.ok(&format!("evaluate {data} --model model --out scored --overwrite"));
        bench.column("scored/answers.csv", "truth")
    };
    assert_eq!(truths("raw/slip.csv --corrections fixed.csv"), truths("raw/truth.csv"));

    // One trap of a movie that is labelled as a whole.
    bench.write("whole.csv", "path,label\nraw/images/pos000.ome.tif,S. aureus");
    bench.write(
        "one.csv",
        format!("path,trap,correction\nraw/images/pos000.ome.tif,{planted},discard"),
    );
    assert_eq!(truths("whole.csv --corrections one.csv").len() + 1, truths("whole.csv").len());
}

#[test]
fn rates_show_which_species_a_drug_slows() {
    let bench = Bench::new();
    bench.ok("simulate chip --positions 2 --traps 14 --frames 18 --frame-interval 240 --pixel-size 0.1 \
              --species E.coli,P.mirabilis --treated 1 --resistant P.mirabilis --no-stains --out raw");
    let said =
        bench.ok("rates raw --labels raw/truth.csv --treatments raw/treatments.csv --out rates");
    assert!(said.contains("for research"));
    let [found, truth] =
        ["rates/rates.csv", "raw/truth.csv"].map(|table| bench.column(table, "rate_per_h"));
    let agree =
        |(found, truth): (&String, &String)| match (found.parse::<f64>(), truth.parse::<f64>()) {
            (Ok(found), Ok(truth)) => (found / truth - 1.0).abs() < 0.1,
            _ => found == truth,
        };
    assert!(
        found.iter().zip(&truth).filter(|&pair| agree(pair)).count() >= 25,
        "{found:?} {truth:?}"
    );
    let (labels, ratios) =
        (bench.column("rates/ratios.csv", "label"), bench.numbers("rates/ratios.csv", "ratio"));
    for (species, expected) in [("E. coli", 0.4), ("P. mirabilis", 1.0)] {
        let last = ratios[labels.iter().rposition(|label| label == species).unwrap()];
        assert!((last - expected).abs() < 0.15, "{species}: {last}");
    }
    bench.write("drugs.csv", "position,treatment\n0,control\n1,drug");
    bench.fails("rates raw --treatments drugs.csv", &["drugs.csv", "`reference`"]);
    bench.write("drugs.csv", "position,treatment\n1,Reference\n2,drug");
    bench.fails("rates raw --treatments drugs.csv", &["line 3", "no position 2"]);
}
