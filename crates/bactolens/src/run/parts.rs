//! The finished inputs of a batch, kept on disk for a resumed run or a merge.

use std::fs;
use std::path::{Path, PathBuf};

use bactolens_core::Result;
use bactolens_io::write_whole;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::folder::files_in;
use crate::Error;
use crate::error::At;

/// The hidden folder, in an output folder, that holds a folder of parts for each batch.
pub(super) const PARTS: &str = ".bactolens-parts";

/// One input's result, and the names and sizes of the files that were written for it.
#[derive(Serialize, Deserialize)]
struct Record<T> {
    value: T,
    files: Vec<(PathBuf, u64)>,
}

/// What one output folder holds of one batch.
pub(super) struct Parts {
    root: PathBuf,
    folder: PathBuf,
}

impl Parts {
    /// `key` stands for all that decides the batch's results.
    pub fn new(root: &Path, key: &str) -> Self {
        Self { root: root.to_owned(), folder: root.join(PARTS).join(key) }
    }

    /// Those that other jobs have left in `folder` and in its subfolders.
    pub fn of_jobs(folder: &Path, key: &str) -> Result<Vec<Self>> {
        let below = folder.read_dir().at(folder)?.flatten().map(|entry| entry.path());
        let all = below.chain([folder.to_owned()]).map(|root| Self::new(&root, key));
        let found: Vec<Self> = all.filter(|parts| parts.folder.is_dir()).collect();
        if found.is_empty() {
            let problem = "it holds no results of this command with --only; the jobs must have \
                           had the same inputs, spelt alike and unchanged since, and the same options";
            return Err(Error::at(folder, problem).into());
        }
        Ok(found)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Where an input's files are until the run ends.
    pub fn files(&self, index: usize) -> PathBuf {
        self.folder.join(index.to_string())
    }

    fn record(&self, index: usize) -> PathBuf {
        self.folder.join(format!("{index}.cbor"))
    }

    /// The inputs that have a record.
    pub fn finished(&self) -> impl Iterator<Item = usize> {
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.strip_suffix(".cbor")?.parse().ok())
    }

    /// Marks an input as finished.
    pub fn keep(&self, index: usize, value: &impl Serialize) -> Result<()> {
        let folder = self.files(index);
        let sized = |name: PathBuf| Ok((name.clone(), fs::metadata(folder.join(name))?.len()));
        let files = files_in(&folder)?.into_iter().map(sized).collect::<Result<_>>()?;
        let mut bytes = Vec::new();
        ciborium::into_writer(&Record { value, files }, &mut bytes)?;
        Ok(write_whole(self.record(index), bytes)?)
    }

    /// Removes what an unfinished input has left.
    pub fn discard(&self, index: usize) -> Result<()> {
        let files = self.files(index);
        if files.exists() {
            fs::remove_dir_all(&files).at(&files)?;
        }
        Ok(())
    }

    /// An input's result from `other`, whose files are brought here; `None` unless all is whole.
    pub fn take<T: DeserializeOwned>(&self, index: usize, other: &Self) -> Result<Option<T>> {
        let bytes = fs::read(other.record(index)).unwrap_or_default();
        let Ok(Record { value, files }) = ciborium::from_reader(&*bytes) else { return Ok(None) };
        // A run that has ended has moved its files into place.
        let from =
            if other.files(index).exists() { other.files(index) } else { other.root.clone() };
        let is_whole = |(name, size): &(PathBuf, u64)| {
            super::folder::stays_inside(name)
                && fs::metadata(from.join(name)).is_ok_and(|file| file.len() == *size)
        };
        if !files.iter().all(is_whole) {
            return Ok(None);
        }
        if from != self.files(index) {
            self.discard(index)?;
            for (name, _) in &files {
                let (from, to) = (from.join(name), self.files(index).join(name));
                fs::create_dir_all(to.parent().unwrap_or(&to)).at(&to)?;
                fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop)).at(&to)?;
            }
        }
        Ok(Some(value))
    }
}
