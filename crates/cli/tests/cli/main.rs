//! The binary, as a user runs it.

mod files;
mod hyperspectral;
mod learning;
mod live;
mod masks;
mod outputs;
mod stained;
mod stored;
mod study;
mod traps;

use std::path::PathBuf;
use std::process::{Command, Output};

use bactolens::io::Table;
use tempfile::TempDir;

/// A working directory of a test's own.
struct Bench(TempDir);

impl Bench {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// One with a small simulated experiment in `raw`.
    fn with_chip(options: &str) -> Self {
        let bench = Self::new();
        bench.ok(&format!(
            "simulate chip --traps 8 --frames 4 --pixel-size 0.13 --out raw {options}"
        ));
        bench
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        bactolens::io::write_whole(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a command line, whose words hold no spaces.
    fn run(&self, line: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bactolens"));
        command.args(line.split_whitespace()).current_dir(&self.0).output().unwrap()
    }

    /// The standard output of a command that must succeed.
    fn ok(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Checks that a command fails without a panic, and says all these things.
    fn fails(&self, line: &str, said: &[&str]) {
        let output = self.run(line);
        let text = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(1 | 2)), "{line}: {:?} {text}", output.status);
        assert!(said.iter().all(|part| text.contains(part)), "{line}: {text}");
    }

    fn column(&self, table: &str, column: &str) -> Vec<String> {
        let table = Table::read(self.path(table), &[column]).unwrap();
        table.rows().map(|row| row.text(column).unwrap_or_default().to_owned()).collect()
    }

    fn numbers(&self, table: &str, column: &str) -> Vec<f64> {
        self.column(table, column).iter().map(|cell| cell.parse().unwrap()).collect()
    }

    fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }
}
