//! Zarr stores that appear whole or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::error::{At, Cause, Result};
use crate::format::holds_zarr;

/// A store in a hidden folder beside its destination. Dropping it first removes it.
pub(super) struct PendingStore {
    hidden: TempDir,
    destination: PathBuf,
}

impl PendingStore {
    /// Fails if the destination is a folder that holds anything but a store.
    pub fn create(destination: &Path) -> Result<Self> {
        let is_used = destination.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        if is_used && !holds_zarr(destination) {
            let text = "the folder is not a Zarr store, and so is not replaced by one";
            return Err(Cause::Mismatch(text.into()).at(destination));
        }
        let folder = destination.parent().unwrap_or(destination);
        fs::create_dir_all(folder).at(destination)?;
        let hidden =
            tempfile::Builder::new().prefix(".bactolens-").suffix(".part").tempdir_in(folder);
        Ok(Self { hidden: hidden.at(destination)?, destination: destination.into() })
    }

    /// The folder to write to.
    pub fn path(&self) -> PathBuf {
        self.hidden.path().join("new")
    }

    pub fn destination(&self) -> &Path {
        &self.destination
    }

    /// Moves the store into place, and only then removes any that was there.
    pub fn finish(self) -> Result<()> {
        let (destination, old) = (&self.destination, self.hidden.path().join("old"));
        if destination.symlink_metadata().is_ok() {
            fs::rename(destination, &old).at(destination)?;
        }
        let moved = fs::rename(self.path(), destination);
        if moved.is_err() && old.symlink_metadata().is_ok() {
            fs::rename(&old, destination).at(destination)?;
        }
        moved.at(destination)
    }
}
