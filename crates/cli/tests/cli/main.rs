//! The binary, as a user runs it.

mod browser;
mod cells;
mod clusters;
mod faults;
mod files;
mod help;
mod hyperspectral;
mod jobs;
mod learning;
mod live;
mod masks;
mod morphology;
mod outputs;
mod photos;
mod plates;
mod stained;
mod stored;
mod study;
mod traps;
mod workflow;

use std::path::PathBuf;
use std::process::{Command, Output};

use bactolens::io::Table;
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_bactolens");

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

    /// A command line, whose words hold no spaces.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(line.split_whitespace()).current_dir(&self.0);
        command
    }

    fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    fn succeed(&self, line: &str) -> Output {
        let output = self.run(line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        output
    }

    /// The standard output of a command that must succeed.
    fn ok(&self, line: &str) -> String {
        String::from_utf8(self.succeed(line).stdout).unwrap()
    }

    /// The standard error of a command that must succeed.
    fn notes(&self, line: &str) -> String {
        String::from_utf8(self.succeed(line).stderr).unwrap()
    }

    /// The files in a folder and below it, hidden ones too, by their paths from there.
    fn files(&self, folder: &str) -> Vec<String> {
        let folder = self.path(folder);
        let entries = walkdir::WalkDir::new(&folder).sort_by_file_name().into_iter().flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.map(|file| file.path().strip_prefix(&folder).unwrap().display().to_string()).collect()
    }

    /// Checks that two folders hold the same results, and nothing else but their own lists of them.
    fn assert_alike(&self, one: &str, other: &str) {
        assert_eq!(self.files(one), self.files(other));
        assert!(!self.files(one).is_empty());
        for name in self.files(one).iter().filter(|name| !name.starts_with('.')) {
            let bytes = |folder| std::fs::read(self.path(folder).join(name)).unwrap();
            assert!(bytes(one) == bytes(other), "{name} differs");
        }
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
