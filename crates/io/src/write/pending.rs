//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{At, Result};

/// A hidden file beside its destination, which [`finish`](Self::finish) moves into place.
///
/// Dropping it first removes it and leaves the destination as it was. It keeps no file open.
#[derive(Debug)]
pub struct PendingFile {
    hidden: TempPath,
    destination: PathBuf,
}

impl PendingFile {
    /// Creates the empty hidden file, and the destination's folder if there is none.
    pub fn create(destination: impl AsRef<Path>) -> Result<Self> {
        let destination = destination.as_ref();
        let folder = destination.parent().unwrap_or(destination);
        if !folder.is_dir() {
            fs::create_dir_all(folder).at(destination)?;
        }
        // Made by hand, because a temporary file is otherwise private to its owner.
        let file = tempfile::Builder::new()
            .prefix(".bactolens-")
            .suffix(".part")
            .make_in(folder, |path| File::create_new(path));
        Ok(Self { hidden: file.at(destination)?.into_temp_path(), destination: destination.into() })
    }

    /// The hidden file, to write to.
    pub fn path(&self) -> &Path {
        &self.hidden
    }

    pub(crate) fn destination(&self) -> &Path {
        &self.destination
    }

    /// Opens the hidden file for writing, keeping what it holds.
    pub(crate) fn open(&self) -> Result<File> {
        File::options().write(true).open(&self.hidden).at(&self.destination)
    }

    /// Moves the file into place, replacing any that is there.
    pub fn finish(self) -> Result<()> {
        self.hidden.persist(&self.destination).map_err(|error| error.error).at(&self.destination)
    }
}

/// Writes a file so that it appears whole or not at all.
pub fn write_whole(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
    let file = PendingFile::create(&path)?;
    file.open()?.write_all(bytes.as_ref()).at(path.as_ref())?;
    file.finish()
}
