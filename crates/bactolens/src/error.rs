//! What pipelines fail with, besides the errors of the crates that they join.

use std::io;
use std::path::{Path, PathBuf};

/// A pipeline's own error. Pipelines return it boxed, as they do those of the other crates.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Error {
    #[error(
        "{} exists and is not a result of this same command; choose another output, or replace it \
         with --overwrite",
        .0.display()
    )]
    Exists(PathBuf),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: bactolens_core::Error },
    #[cfg(feature = "models")]
    #[error(
        "`{0}` is neither a file nor a built-in recipe; those are {names}",
        names = crate::Recipe::names().collect::<Vec<_>>().join(", ")
    )]
    UnknownRecipe(String),
    #[error("{}: there is no labelled sample to use{reasons}", data.display())]
    NoSamples { data: PathBuf, reasons: String },
}

impl Error {
    /// An error about one file or folder.
    pub(crate) fn at(path: &Path, cause: impl Into<bactolens_core::Error>) -> Self {
        Self::File { path: path.to_owned(), cause: cause.into() }
    }
}

/// Names the file that the operating system refused.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T, Error>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, Error> {
        self.map_err(|cause| Error::at(path, cause))
    }
}
