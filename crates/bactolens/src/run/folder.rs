//! An output folder that gets a run's files all together, and loses no other's unasked.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::path::{Component, Path, PathBuf};

use bactolens_core::Result;
use bactolens_io::write_whole;

use super::SETTINGS;
use super::parts::PARTS;
use crate::error::At;
use crate::{Context, Error};

/// Where a run's files go. They are made in hidden folders, and moved into place together.
pub(crate) struct Folder {
    root: PathBuf,
    /// Whether the root was made for this run.
    is_new: bool,
    /// The name of the file that holds the run's settings.
    record: String,
    staging: PathBuf,
    /// The folders that hold the files of single inputs.
    parts: Vec<PathBuf>,
    /// The batches whose records outlast the run, for a merge.
    kept: Vec<PathBuf>,
    outputs: Vec<String>,
    /// Whether files are replaced in one step, for those who read them meanwhile.
    pub is_update: bool,
    _lock: File,
}

impl Folder {
    /// Starts with `record`, a file that holds the run's `settings`. Fails if it or one of the
    /// `outputs` is there from a run with other settings, or if another run is writing there.
    pub fn open(
        root: &Path,
        record: &str,
        settings: &str,
        outputs: &[&str],
        context: &Context,
    ) -> Result<Self> {
        if !fs::read_to_string(root.join(record)).is_ok_and(|earlier| earlier == settings) {
            let mut names = outputs.iter().chain([&record]);
            names.try_for_each(|name| context.check_free(&root.join(name)))?;
        }
        let is_new = !root.exists();
        fs::create_dir_all(root).at(root)?;
        let lock = File::create(hidden(root, record, "lock")).at(root)?;
        // Some clusters' file systems have no locks, which is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::at(root, "another run is writing here; give each its own").into());
        }
        let folder = Self {
            root: root.to_owned(),
            is_new,
            record: record.to_owned(),
            staging: hidden(root, record, "partial"),
            parts: Vec::new(),
            kept: Vec::new(),
            outputs: outputs.iter().map(|&name| name.to_owned()).collect(),
            is_update: false,
            _lock: lock,
        };
        if folder.staging.exists() {
            fs::remove_dir_all(&folder.staging).at(&folder.staging)?;
        }
        write_whole(folder.path(record), settings)?;
        Ok(folder)
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    /// Where to write an output.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.staging.join(name)
    }

    /// Counts the files in another folder among the outputs.
    pub(super) fn include(&mut self, part: PathBuf) {
        self.parts.push(part);
    }

    /// Leaves a batch's records where they are.
    pub(super) fn keep(&mut self, batch: &Path) {
        self.kept.push(batch.to_owned());
    }

    /// Moves the outputs into place, removes what is left of the last run's, and returns the root.
    pub fn commit(self) -> Result<PathBuf> {
        let mut files = Vec::new();
        for folder in self.parts.iter().chain([&self.staging]) {
            files.extend(files_in(folder)?.into_iter().map(|name| (folder, name)));
        }
        // The settings go first, so that the same command may finish what a kill interrupts.
        files.sort_by_key(|(_, name)| name != Path::new(&self.record));
        let names = Vec::from_iter(files.iter().map(|(_, name)| name.to_string_lossy()));
        let folders: HashSet<_> = files.iter().filter_map(|(_, name)| name.parent()).collect();
        for folder in folders.into_iter().map(|name| self.root.join(name)) {
            fs::create_dir_all(&folder).at(&folder)?;
        }

        // The manifest lists the last run's files. On a full disk, this fails before any is lost.
        let manifest = hidden(&self.root, &self.record, "files");
        let (earlier, next) = (fs::read_to_string(&manifest), self.path(".files"));
        write_whole(&next, names.join("\n"))?;
        // Removing comes first even for what is replaced: a rename over a file makes some file
        // systems write the new one out at once.
        for name in earlier.unwrap_or_default().lines() {
            let stays = self.is_update && names.iter().any(|new| new == name);
            let path = Path::new(name);
            let is_own = self.outputs.iter().any(|output| path.starts_with(output));
            if is_own && stays_inside(path) && !stays {
                // The user may have removed it already.
                let _ = fs::remove_file(self.root.join(name));
            }
        }
        fs::rename(next, &manifest).at(&manifest)?;
        for (folder, name) in &files {
            let place = self.root.join(name);
            fs::rename(folder.join(name), &place).at(&place)?;
        }
        if self.record == SETTINGS {
            self.clear_parts();
        }
        Ok(self.root.clone())
    }

    /// What cannot be removed does no harm, and is no reason to fail a finished run.
    fn clear_parts(&self) {
        let batches = self.root.join(PARTS).read_dir().into_iter().flatten().flatten();
        let spent = batches.map(|entry| entry.path()).filter(|batch| !self.kept.contains(batch));
        for folder in self.parts.iter().cloned().chain(spent) {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Whatever stays is removed by the next run.
        let _ = fs::remove_dir_all(&self.staging);
        let _ = fs::remove_file(hidden(&self.root, &self.record, "lock"));
        // These fail, as they should, unless the folder is empty.
        let parts = self.root.join(PARTS);
        let batches = parts.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        for folder in batches.chain([parts]).chain(self.is_new.then(|| self.root.clone())) {
            let _ = fs::remove_dir(folder);
        }
    }
}

fn hidden(root: &Path, record: &str, kind: &str) -> PathBuf {
    root.join(format!(".{record}.{kind}"))
}

/// Whether a name that was read from a file leads to a place below the folder it is joined to.
pub(super) fn stays_inside(name: &Path) -> bool {
    name.components().all(|part| matches!(part, Component::Normal(_)))
}

/// The paths, from `folder`, of the files in it and below it; none if there is no such folder.
pub(super) fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut names = Vec::new();
    if folder.exists() {
        for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
            let entry = entry?;
            if !entry.file_type().is_dir() {
                names.push(entry.path().strip_prefix(folder)?.to_owned());
            }
        }
    }
    Ok(names)
}
