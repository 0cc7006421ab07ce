//! Kills and full disks, after which the same command gives what an undisturbed one does.
#![cfg(unix)]

use std::process::{Command, Stdio};
use std::time::Duration;

use crate::Bench;

impl Bench {
    /// Kills a command that writes in `disk` once a file with this extension has appeared there.
    fn kill(&self, line: &str, extension: &str) {
        // On a busy machine, the command may end before this thread gets its turn.
        for _ in 0..10 {
            let _ = std::fs::remove_dir_all(self.path("disk"));
            let mut child = self.command(line).stderr(Stdio::null()).spawn().unwrap();
            let has_begun = || self.files("disk").iter().any(|name| name.ends_with(extension));
            while !has_begun() && child.try_wait().unwrap().is_none() {
                std::thread::sleep(Duration::from_millis(1));
            }
            child.kill().unwrap();
            let was_killed = child.wait().unwrap().code().is_none();
            if was_killed && self.files("disk").iter().all(|name| name.starts_with('.')) {
                return;
            }
        }
        panic!("{line} could not be killed before it wrote a result");
    }

    /// The errors of a command that fails because the folder `disk` has little room left.
    ///
    /// That is a small file system where the system allows one, and else a limit on files' sizes.
    fn on_full_disk(&self, line: &str, room_kb: u32) -> String {
        let may_mount =
            Command::new("unshare").args(["-Urm", "mount", "-t", "tmpfs", "-", "/mnt"]).output();
        let (mut shell, script) = if may_mount.is_ok_and(|output| output.status.success()) {
            let mut shell = Command::new("unshare");
            shell.args(["-Urm", "bash"]);
            let script = format!(
                "mkdir -p disk && mv disk held && mkdir disk
                 mount -t tmpfs -o size=$(($(du -sk held | cut -f1) + {room_kb}))k - disk
                 cp -a held/. disk && rm -r held
                 \"$0\" {line}; code=$?
                 cp -a disk held && umount disk && rmdir disk && mv held disk; exit $code"
            );
            (shell, script)
        } else {
            (Command::new("bash"), format!("trap '' XFSZ; ulimit -f {room_kb}; exec \"$0\" {line}"))
        };
        let shell = shell.args(["-c", &script, crate::BINARY]).current_dir(&self.0);
        let output = shell.output().unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{errors}");
        assert!(errors.contains("No space left") || errors.contains("File too large"), "{errors}");
        assert!(self.files("disk").iter().all(|name| name.starts_with('.')), "no result shows");
        errors
    }
}

#[test]
fn a_killed_batch_resumes() {
    let bench = Bench::with_chip("--positions 8 --no-stains");
    bench.ok("traps raw/images --out whole");
    bench.kill("traps raw/images --out disk", ".cbor");
    assert!(bench.notes("traps raw/images --out disk").contains("Taking the finished results"));
    bench.assert_alike("disk", "whole");
}

#[test]
fn an_input_that_changed_after_the_kill_is_analysed_again() {
    let bench = Bench::with_chip("--positions 8 --no-stains");
    bench.kill("traps raw/images --out disk", ".cbor");
    let image = |position| bench.path(&format!("raw/images/pos00{position}.ome.tif"));
    std::fs::copy(image(7), image(0)).unwrap();
    bench.ok("traps raw/images --out disk");
    bench.ok("traps raw/images --out whole");
    bench.assert_alike("disk", "whole");
}

#[test]
fn a_batch_resumes_after_a_full_disk() {
    let bench = Bench::new();
    for (name, frames) in [("a", 1), ("b", 90)] {
        let chip = format!("--traps 6 --frames {frames} --pixel-size 0.13 --no-stains");
        bench.ok(&format!("simulate chip {chip} --out {name}"));
    }
    bench.ok("traps a b --out whole");
    assert!(bench.on_full_disk("traps a b --out disk", 600).contains("The same command"));
    assert!(bench.notes("traps a b --out disk").contains("results of 1 of 2"));
    bench.assert_alike("disk", "whole");
}

#[test]
fn a_training_resumes_after_a_kill_and_a_full_disk() {
    let bench = Bench::with_chip("--species E.coli,S.aureus --experiments 3");
    bench.write("quick.toml", "base = 'traps-small'\n[training]\nepochs = 12\nmin_steps = 0");
    let train = |out| format!("train raw/truth.csv --recipe quick.toml --out {out}/model");
    bench.ok(&train("whole"));
    bench.kill(&train("disk"), ".checkpoint");
    bench.on_full_disk(&train("disk"), 8);
    assert!(bench.notes(&train("disk")).contains("Resuming from step"));
    bench.assert_alike("disk", "whole");
}

#[test]
fn two_runs_cannot_write_in_one_folder() {
    let bench = Bench::with_chip("");
    bench.write("out/.settings.toml.lock", "");
    let lock = std::fs::File::open(bench.path("out/.settings.toml.lock")).unwrap();
    lock.lock().unwrap();
    bench.fails("traps raw/images --out out", &["another run is writing"]);
    drop(lock);
    bench.ok("traps raw/images --out out");
}
