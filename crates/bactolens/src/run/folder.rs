//! An output folder that gets a run's files all together, and loses no other's unasked.

use std::fs;
use std::path::{Component, Path, PathBuf};

use bactolens_core::Result;
use bactolens_io::write_whole;

use crate::Context;
use crate::error::At;

/// Where a run's files go. They are made in a hidden folder, and moved into place together.
pub(crate) struct Folder {
    root: PathBuf,
    /// Whether the root was made for this run.
    is_new: bool,
    staging: PathBuf,
    /// Lists the files of the last run. This one removes those that lie among its own `outputs`.
    manifest: PathBuf,
    outputs: Vec<String>,
    /// Whether files are replaced in one step, for those who read them meanwhile.
    pub is_update: bool,
}

impl Folder {
    /// Starts with `record`, a file that holds the run's `settings`. Fails if it or one of the
    /// `outputs` is there from a run with other settings.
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
        let folder = Self {
            root: root.to_owned(),
            is_new: !root.exists(),
            staging: root.join(format!(".{record}.partial")),
            manifest: root.join(format!(".{record}.files")),
            outputs: outputs.iter().map(|&name| name.to_owned()).collect(),
            is_update: false,
        };
        if folder.staging.exists() {
            fs::remove_dir_all(&folder.staging).at(&folder.staging)?;
        }
        fs::create_dir_all(&folder.staging).at(root)?;
        write_whole(folder.path(record), settings)?;
        Ok(folder)
    }

    /// Where to write an output.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.staging.join(name)
    }

    /// Moves the outputs into place, removes what is left of the last run's, and returns the root.
    pub fn commit(self) -> Result<PathBuf> {
        let mut names = Vec::new();
        for entry in walkdir::WalkDir::new(&self.staging).sort_by_file_name() {
            let entry = entry?;
            let name = entry.path().strip_prefix(&self.staging)?;
            let place = self.root.join(name);
            if entry.file_type().is_dir() {
                fs::create_dir_all(&place).at(&place)?;
            } else {
                names.push(name.to_string_lossy().into_owned());
            }
        }
        // Removing comes first even for what is replaced: a rename over a file makes some file
        // systems write the new one out at once.
        for name in fs::read_to_string(&self.manifest).unwrap_or_default().lines() {
            let stays = self.is_update && names.iter().any(|new| new == name);
            let path = Path::new(name);
            let is_own = self.outputs.iter().any(|output| path.starts_with(output))
                && path.components().all(|part| matches!(part, Component::Normal(_)));
            if is_own && !stays {
                // The user may have removed it already.
                let _ = fs::remove_file(self.root.join(name));
            }
        }
        write_whole(&self.manifest, names.join("\n"))?;
        for name in &names {
            let place = self.root.join(name);
            fs::rename(self.path(name), &place).at(&place)?;
        }
        Ok(self.root.clone())
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Whatever stays is removed by the next run.
        let _ = fs::remove_dir_all(&self.staging);
        if self.is_new {
            // This fails, as it should, unless the folder is empty.
            let _ = fs::remove_dir(&self.root);
        }
    }
}
