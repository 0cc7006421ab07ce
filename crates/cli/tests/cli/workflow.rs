//! The Snakemake workflow, run on this machine.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::{BINARY, Bench};

const ANALYSES: [(&str, &str); 2] =
    [("traps", "traps raw/images"), ("cubes", "signatures cube/images")];

/// Stands in for the binary, and is killed in the first job that it is given.
const FRAIL: &str = "#!/bin/sh\nif mkdir was-killed 2>/dev/null; then kill -9 $$; fi\nexec";

fn snakemake(bench: &Bench) -> (bool, String) {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/cluster/Snakefile");
    let mut command = Command::new("snakemake");
    command.args(["--snakefile", file, "--cores", "2", "--scheduler", "greedy", "--keep-going"]);
    let output = command.current_dir(&bench.0).output().expect("snakemake is installed");
    (output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
#[ignore = "needs Snakemake"]
fn tool_snakemake_gives_the_results_of_one_process_despite_a_kill() {
    let bench = Bench::with_chip("--positions 3");
    bench.ok("simulate cube --plates 2 --rows 200 --cols 200 --colonies 8 --out cube");
    bench.write("frail", format!("{FRAIL} '{BINARY}' \"$@\"\n"));
    std::fs::set_permissions(bench.path("frail"), PermissionsExt::from_mode(0o755)).unwrap();
    let analyses = ANALYSES.map(|(name, line)| {
        format!("  {name}: {{command: [{}], jobs: 2}}\n", line.replace(' ', ", "))
    });
    bench.write("bactolens.yaml", format!("bactolens: ./frail\nanalyses:\n{}", analyses.concat()));

    let (succeeded, log) = snakemake(&bench);
    assert!(succeeded && log.contains("Error in rule share"), "{log}");
    for (name, line) in ANALYSES {
        bench.ok(&format!("{line} --out whole/{name}"));
        bench.assert_alike(&format!("results/{name}"), &format!("whole/{name}"));
    }
    assert!(snakemake(&bench).1.contains("Nothing to be done"));

    bench.write("raw/images/pos001.ome.tif", "cut short");
    let (succeeded, log) = snakemake(&bench);
    assert!(!succeeded && log.contains("pos001.ome.tif"), "{log}");
    assert_eq!(bench.column("results/traps/positions.csv", "position"), ["0", "2"]);
}
