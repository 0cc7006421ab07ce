//! What a command may and may not replace.

use crate::Bench;

#[test]
fn another_runs_results_are_replaced_only_when_asked() {
    let bench = Bench::with_chip("--positions 2");
    bench.ok("traps raw/images --out out");
    let both = bench.read("out/traps.csv");
    bench.ok("traps raw/images --out out");
    bench.fails("traps raw/images/pos000.ome.tif --out out", &["exists", "--overwrite"]);
    assert_eq!(bench.read("out/traps.csv"), both);

    bench.write("out/stacks/notes.txt", "mine");
    bench.ok("traps raw/images/pos000.ome.tif --out out --overwrite");
    assert_eq!(bench.column("out/traps.csv", "trap").len(), 8);
    assert_eq!(bench.path("out/stacks").read_dir().unwrap().count(), 8 + 1);
    assert_eq!(bench.read("out/stacks/notes.txt"), "mine");

    let traps = bench.read("out/traps.csv");
    bench.ok("rates raw/images --out out --overwrite");
    assert_eq!(bench.read("out/traps.csv"), traps);
}

#[test]
fn a_users_own_file_is_not_replaced() {
    let bench = Bench::with_chip("");
    bench.write("out/report.html", "mine");
    bench.fails("traps raw/images --out out", &["report.html exists"]);
    bench.fails("train raw/truth.csv --out raw/truth.csv", &["truth.csv exists"]);
    bench.fails("simulate chip --seed 1 --out raw", &["images exists"]);
    assert_eq!(bench.read("out/report.html"), "mine");
}

#[test]
fn a_run_in_which_everything_fails_leaves_the_last_results() {
    let bench = Bench::with_chip("");
    bench.ok("traps raw/images --out out");
    let before = bench.read("out/traps.csv");
    bench.fails("traps raw/images --channel 5 --out out --overwrite", &["no channel 5"]);
    assert_eq!(bench.read("out/traps.csv"), before);
}

#[test]
fn results_inside_the_input_are_not_analysed_again() {
    let bench = Bench::with_chip("");
    assert_eq!(bench.ok("traps raw --out raw/out"), bench.ok("traps raw --out raw/out"));
}
