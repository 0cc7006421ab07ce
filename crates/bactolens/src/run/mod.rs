//! What analyses share: an output folder, a report, and a list of the inputs that failed.

mod batch;
mod folder;
mod only;
mod outcome;
mod parts;
mod position;
mod stamp;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use bactolens_core::Result;
use bactolens_io::write_whole;
use bactolens_report::{Block, Report, Table};
use serde::Serialize;
use sha2::{Digest, Sha256};

pub(crate) use self::batch::{Inputs, unique_stems};
pub(crate) use self::folder::Folder;
pub use self::only::Only;
pub use self::outcome::{Failure, Outcome};
pub(crate) use self::position::{Position, check_sizes, is_simulated};
use crate::Context;

const REPORT: &str = "report.html";
const SETTINGS: &str = "settings.toml";

/// What an analysis is about to do.
pub(crate) struct Plan<'a, S> {
    /// The command's name.
    pub command: &'a str,
    /// The report's title.
    pub title: &'a str,
    /// The files and folders that it reads.
    pub inputs: Vec<&'a Path>,
    /// All else that decides the results: a struct or map.
    pub settings: S,
    /// The files and folders that it writes, besides its settings and report.
    pub outputs: &'a [&'a str],
}

/// An analysis under way.
pub(crate) struct Run<'a> {
    pub context: &'a Context<'a>,
    folder: Folder,
    report: Report,
    settings: String,
    /// The files and folders that are read, and all else that decides a batch's results.
    inputs: Vec<PathBuf>,
    identity: String,
    /// The place in its batch of the input that is being analysed, and the folder for its files.
    rank: usize,
    part_folder: Option<PathBuf>,
    sections: Vec<(String, Vec<Block>)>,
    warnings: Vec<String>,
    /// The warnings that the user has had.
    told: HashSet<String>,
    simulated: bool,
    analysed: bool,
    outcome: Outcome,
}

impl<'a> Run<'a> {
    /// Claims the output folder.
    pub fn start(plan: Plan<impl Serialize>, out: &Path, context: &'a Context) -> Result<Self> {
        #[derive(Serialize)]
        struct Record<'a, S> {
            command: &'a str,
            inputs: &'a [String],
            #[serde(flatten)]
            calibration: bactolens_core::Calibration,
            #[serde(flatten)]
            settings: S,
        }
        let Plan { command, title, inputs, settings, outputs } = plan;
        let mut read = Vec::from_iter(inputs.iter().map(PathBuf::from));
        let inputs: Vec<String> = inputs.iter().map(|path| path.display().to_string()).collect();
        let calibration = context.calibration;
        let record = Record { command, inputs: &inputs, calibration, settings };
        read.extend(stamp::named_files(&toml::Value::try_from(&record)?));
        let mut settings = toml::to_string(&record)?;
        let identity = format!("{}\n{settings}", env!("CARGO_PKG_VERSION"));
        if let Some(only) = context.only {
            settings.insert_str(0, &format!("only = \"{only}\"\n"));
        }
        let outputs = [outputs, &[REPORT]].concat();
        let subtitle = match &inputs[..] {
            [first, rest @ ..] if rest.len() > 2 => format!("{first} and {} more", rest.len()),
            all => all.join(", "),
        };
        Ok(Self {
            context,
            folder: Folder::open(out, SETTINGS, &settings, &outputs, context)?,
            report: Report::new(title, &subtitle),
            settings,
            inputs: read,
            identity,
            rank: 0,
            part_folder: None,
            sections: Vec::new(),
            warnings: Vec::new(),
            told: HashSet::new(),
            simulated: false,
            analysed: false,
            outcome: Outcome::default(),
        })
    }

    /// Makes this run an update of outputs that others may be reading, so that none is ever absent.
    /// Its report reloads itself after this many seconds, if any.
    pub fn update(&mut self, refresh_s: Option<u32>) {
        self.folder.is_update = true;
        self.report.refresh(refresh_s);
    }

    /// Where to write one of the plan's outputs.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        match &self.part_folder {
            Some(folder) => folder.join(name),
            None => self.folder.path(name),
        }
    }

    /// Adds a section to the report.
    pub fn section(&mut self, title: &str, blocks: impl IntoIterator<Item = Block>) {
        self.insert_section(self.sections(), title, blocks);
    }

    /// The number of sections so far.
    pub fn sections(&self) -> usize {
        self.sections.len()
    }

    /// Adds a section before some that were made first, as a summary is.
    pub fn insert_section(
        &mut self,
        at: usize,
        title: &str,
        blocks: impl IntoIterator<Item = Block>,
    ) {
        self.sections.insert(at, (title.to_owned(), Vec::from_iter(blocks)));
    }

    /// Adds a line to the summary.
    pub fn say(&mut self, line: impl Into<String>) {
        self.outcome.summary.push(line.into());
    }

    /// Tells the user of something that makes the results less sure, once.
    pub fn warn(&mut self, text: impl Into<String>) {
        let text = text.into();
        self.tell(&text);
        self.warnings.push(text);
    }

    fn tell(&mut self, warning: &str) {
        if self.told.insert(warning.to_owned()) {
            self.context.progress.note(warning);
        }
    }

    /// Records that an input was analysed, and whether it was simulated.
    pub fn analysed(&mut self, simulated: bool) {
        self.analysed = true;
        self.simulated |= simulated;
    }

    /// Records that an input could not be analysed.
    pub fn fail(&mut self, failure: Failure) {
        if !self.outcome.failures.contains(&failure) {
            self.outcome.failures.push(failure);
        }
    }

    /// Writes the report and moves all outputs into place, unless every input failed.
    pub fn finish(mut self) -> Result<Outcome> {
        if !self.analysed {
            return Ok(Outcome { failures: self.outcome.failures, ..Outcome::default() });
        }
        let report = &mut self.report;
        if self.simulated {
            report.push(Block::simulated(
                "These results come from simulated data. They test the software, and say nothing \
                 of real bacteria.",
            ));
        }
        let warnings = self.warnings.iter().filter(|&text| self.told.remove(text));
        report.push(Block::from_iter(warnings.map(|text| Block::warning(text))));
        if !self.outcome.failures.is_empty() {
            let rows = self.outcome.failures.iter().map(|failure| [failure]);
            report.section("Not analysed", [Table::new(["Input and cause"], rows).into()]);
        }
        for (title, blocks) in self.sections {
            report.section(&title, blocks);
        }
        report.section("Settings", [Block::code(&self.settings)]);
        write_whole(self.folder.path(REPORT), report.to_string())?;
        Ok(Outcome { main_file: Some(self.folder.commit()?.join(REPORT)), ..self.outcome })
    }
}

/// A count with its noun, as in `1 trap` and `2 traps`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {}", if count == 1 { noun.to_owned() } else { plural(noun) })
}

pub(crate) fn plural(noun: &str) -> String {
    noun.strip_suffix("colony").map_or(format!("{noun}s"), |before| format!("{before}colonies"))
}

/// A number for a table, without digits that mean nothing and without a negative zero.
pub(crate) fn rounded(value: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    (value * scale).round() / scale + 0.0
}

/// Sixteen hexadecimal digits that stand for these bytes.
pub(crate) fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
