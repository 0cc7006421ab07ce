//! The loop over a run's inputs, which resumes after a fault and can be shared among jobs.

use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::path::{Path, PathBuf};

use bactolens_core::{Result, Source};
use bactolens_io::Input;
use bactolens_report::Block;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::parts::{PARTS, Parts};
use super::stamp::stamp;
use super::{Failure, Only, Position, Run, counted, digest, is_simulated};

/// The numbered inputs of a batch.
pub(crate) trait Inputs {
    fn count(&self) -> usize;

    /// Says which input this cause is about.
    fn failure(&self, index: usize, cause: String) -> Failure;
}

impl Inputs for Input {
    fn count(&self) -> usize {
        self.positions()
    }

    fn failure(&self, index: usize, cause: String) -> Failure {
        Position::failure(self, index, cause)
    }
}

impl Inputs for Vec<PathBuf> {
    fn count(&self) -> usize {
        self.len()
    }

    fn failure(&self, index: usize, cause: String) -> Failure {
        Failure { input: self[index].clone(), position: None, cause }
    }
}

/// All that one input adds to a run, but for its files.
#[derive(Serialize, Deserialize)]
struct Part<T> {
    value: T,
    simulated: bool,
    warnings: Vec<String>,
    sections: Vec<(String, Vec<Block>)>,
}

impl Run<'_> {
    /// Calls `analyse` on each input that was asked for, and returns what it gave for those that
    /// did not fail. The others are recorded, unless the results could not be written.
    ///
    /// An input's value, files, warnings and sections are kept on disk and may come from an earlier
    /// process, so `analyse` must have no other effect, and must not depend on earlier calls.
    pub fn each<T: Serialize + DeserializeOwned>(
        &mut self,
        inputs: &impl Inputs,
        analyse: impl FnMut(&mut Self, usize) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut values = Vec::new();
        self.stream(inputs, analyse, |value| {
            values.push(value);
            Ok(())
        })?;
        Ok(values)
    }

    /// Like [`each`](Self::each), for values that are too large to hold all at once.
    pub fn stream<T: Serialize + DeserializeOwned>(
        &mut self,
        inputs: &impl Inputs,
        mut analyse: impl FnMut(&mut Self, usize) -> Result<T>,
        mut collect: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let (context, count) = (self.context, inputs.count());
        let chosen = context.only.map_or(Ok(Vec::from_iter(0..count)), |it| it.among(count))?;
        let is_kept = count > 1 || context.only.is_some() || !context.merge.is_empty();
        // A run may have several batches, so each one's key goes into the next.
        self.identity += &if is_kept { stamp(&self.inputs) } else { String::new() };
        self.identity = digest(&self.identity);
        let own = Parts::new(self.folder.root(), &self.identity);
        let mut jobs = Vec::new();
        for folder in context.merge {
            jobs.extend(Parts::of_jobs(folder, &self.identity)?);
        }
        let sources = jobs.iter().chain(is_kept.then_some(&own));
        let finished = sources.flat_map(|parts| parts.finished().map(move |index| (index, parts)));
        let finished: HashMap<usize, &Parts> = finished.collect();
        let reused = chosen.iter().filter(|index| finished.contains_key(index)).count();
        if reused > 0 {
            let all = counted(chosen.len(), "input");
            context.progress.note(&format!("Taking the finished results of {reused} of {all}."));
        }
        if context.only.is_some() {
            self.folder.keep(own.folder());
            self.say(format!("Took {} of {}.", chosen.len(), counted(count, "input")));
        }

        for (rank, index) in chosen.into_iter().enumerate() {
            // A share draws what the whole batch would, so that a merged report is no larger.
            self.rank = if let Some(Only::Share { .. }) = context.only { index } else { rank };
            let earlier = finished.get(&index).map(|other| own.take::<Part<T>>(index, other));
            let part = match earlier.transpose()?.flatten() {
                Some(part) => {
                    part.warnings.iter().for_each(|warning| self.tell(warning));
                    part
                }
                None => {
                    own.discard(index)?;
                    match self.part(own.files(index), |run| analyse(run, index)) {
                        Ok(part) if is_kept => own.keep(index, &part).map(|()| part)?,
                        Ok(part) => part,
                        Err(cause) => {
                            own.discard(index)?;
                            // Whatever wraps it, a full disk's error names the file being written.
                            if cause.to_string().contains(PARTS) {
                                let advice = "The same command goes on from here";
                                return Err(format!("{cause}. {advice}").into());
                            }
                            self.fail(inputs.failure(index, cause.to_string()));
                            continue;
                        }
                    }
                }
            };
            self.folder.include(own.files(index));
            self.analysed(part.simulated);
            self.warnings.extend(part.warnings);
            self.sections.extend(part.sections);
            collect(part.value)?;
        }
        Ok(())
    }

    /// Runs `analyse` with its files in `folder`, and sets apart what it adds to the report.
    fn part<T>(
        &mut self,
        folder: PathBuf,
        analyse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Part<T>> {
        let before = (self.analysed, take(&mut self.simulated));
        let (warnings, sections) = (self.warnings.len(), self.sections.len());
        self.part_folder = Some(folder);
        let value = analyse(self);
        self.part_folder = None;
        let simulated = self.simulated;
        (self.analysed, self.simulated) = before;
        let warnings = self.warnings.split_off(warnings);
        let sections = self.sections.split_off(sections);
        Ok(Part { value: value?, simulated, warnings, sections })
    }

    /// Like [`each`](Self::each), for the opened positions of an input.
    pub fn each_position<T: Serialize + DeserializeOwned>(
        &mut self,
        input: &Input,
        mut analyse: impl FnMut(&mut Self, &Position) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.each(input, |run, index| {
            let position = run.open(input, index)?;
            analyse(run, &position)
        })
    }

    /// Opens a position, and notes whether it is simulated.
    pub fn open<'i>(&mut self, input: &'i Input, index: usize) -> Result<Position<'i>> {
        let position = Position::open(input, index)?;
        self.simulated |= is_simulated(&*position.stack);
        Ok(position)
    }

    /// The present input's place in the batch, by which a report draws only the first few.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// A folder for the checkpoints of trainings, which outlasts a fault but not the run.
    pub fn checkpoints(&self) -> PathBuf {
        self.folder.root().join(PARTS).join("checkpoints")
    }

    /// Names more that decides a batch's results than the plan does.
    pub fn depends_on(&mut self, identity: &str) {
        self.identity += identity;
    }
}

/// For each position, its file's name without the extension, made unique among them all.
pub(crate) fn unique_stems(input: &Input) -> Vec<String> {
    let mut taken = HashSet::new();
    let unique = |index| {
        let mut name = stem(input.path(index).unwrap_or(Path::new("")));
        // Some file systems ignore the letter case.
        while !taken.insert(name.to_lowercase()) {
            name = format!("{name}_pos{index:03}");
        }
        name
    };
    (0..input.positions()).map(unique).collect()
}

/// A file's name without its extension, which may be a double one such as `.ome.tif`.
fn stem(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem.strip_suffix(".ome").unwrap_or(&stem).to_owned()
}
