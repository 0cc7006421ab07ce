//! `--only` and `--merge`.

use crate::Bench;

impl Bench {
    /// Checks that the merged results of three jobs are those of one process, byte for byte.
    pub fn assert_jobs_agree(&self, line: &str) {
        self.ok(&format!("{line} --out whole"));
        for job in 0..3 {
            self.ok(&format!("{line} --only {job}/3 --out jobs/{job}"));
        }
        let notes = self.notes(&format!("{line} --merge jobs --out merged"));
        let words = Vec::from_iter(notes.split_once("results of ").expect(&notes).1.split(' '));
        assert_eq!(words[0], words[2], "every input comes from a job");
        self.assert_alike("merged", "whole");
        for folder in ["whole", "jobs", "merged"] {
            std::fs::remove_dir_all(self.path(folder)).unwrap();
        }
    }
}

#[test]
fn positions_may_be_shared_among_jobs() {
    let bench = Bench::with_chip("--positions 4");
    bench.write("model", include_bytes!("stored/traps.safetensors"));
    for command in ["traps", "label", "rates", "predict model"] {
        bench.assert_jobs_agree(&format!("{command} raw/images"));
    }
}

#[test]
fn cubes_may_be_shared_among_more_jobs_than_there_are() {
    let bench = Bench::new();
    bench.ok("simulate cube --plates 2 --rows 200 --cols 200 --colonies 8 --out raw");
    bench.write("model", include_bytes!("stored/spectra.safetensors"));
    bench.assert_jobs_agree("signatures raw/images");
    bench.assert_jobs_agree("predict model raw/images");
}

#[test]
fn images_may_be_shared_among_jobs() {
    let bench = Bench::new();
    bench.ok("simulate plate --plates 3 --size 600 --out plates");
    bench.ok("simulate colonies --strains 2 --replicates 2 --batches 1 --out morphology");
    bench.ok("simulate cells --images 3 --size 192 --cells 20 --out cells");
    for command in ["plates", "morphology", "cells"] {
        bench.assert_jobs_agree(&format!("{command} {command}/images"));
    }
}

#[test]
fn chosen_positions_keep_their_numbers() {
    let bench = Bench::with_chip("--positions 4");
    bench.ok("traps raw/images --only 1,3 --out some");
    assert_eq!(bench.column("some/positions.csv", "position"), ["1", "3"]);
    bench.fails("traps raw/images --only 4 --out more", &["number 4", "there are 4"]);
    bench.fails("traps raw/images --only 0 --out some", &["exists"]);

    // A merge makes up for what is absent or damaged, and takes nothing from another command.
    bench.write("some/stacks/pos001_trap000.ome.tif", "cut short");
    bench.ok("traps raw/images --merge some --out merged");
    bench.ok("traps raw/images --out whole");
    bench.assert_alike("merged", "whole");
    bench.fails("traps raw/images --channel 0 --merge some --out other", &["no results of this"]);
}
