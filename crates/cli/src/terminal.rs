//! Progress on standard error: a bar on a terminal, and a line for each task elsewhere.

use std::io::IsTerminal;

use bactolens::core::Progress;
use indicatif::{ProgressBar, ProgressStyle};

pub struct Terminal {
    bar: ProgressBar,
    as_lines: bool,
}

impl Terminal {
    /// A `quiet` one shows only notes.
    pub fn new(quiet: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        let style =
            ProgressStyle::with_template("{prefix} {bar:30} {percent}% {eta} left {wide_msg}");
        bar.set_style(style.expect("a valid template"));
        Self { bar, as_lines: !quiet && !std::io::stderr().is_terminal() }
    }
}

impl Progress for Terminal {
    fn start(&self, task: &str, steps: u64) {
        if self.as_lines {
            eprintln!("{task}");
        }
        self.bar.set_prefix(task.to_owned());
        self.bar.set_message("");
        self.bar.set_length(steps);
        self.bar.reset();
    }

    fn advance(&self, steps: u64) {
        self.bar.inc(steps);
    }

    fn status(&self, text: &str) {
        self.bar.set_message(text.to_owned());
    }

    fn note(&self, text: &str) {
        self.bar.suspend(|| eprintln!("note: {text}"));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
