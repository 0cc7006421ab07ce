//! The crate's error: a file and what is wrong with it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The result of reading or writing a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A file or folder that could not be read or written.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    /// The file or folder at fault.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: Cause,
}

/// Why a file or folder could not be read or written.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The operating system refused.
    #[error("{0}")]
    Io(Arc<io::Error>),
    /// The file ends before the data that it announces.
    #[error("the file is cut short: {0}")]
    CutShort(String),
    /// The file breaks the rules of its format.
    #[error("the file is damaged: {0}")]
    Damaged(String),
    /// The format, or this kind of it, is not one that the crate handles.
    #[error("not supported: {0}")]
    Unsupported(String),
    /// The file claims more than a stated limit.
    #[error("too large: {0}")]
    TooLarge(String),
    /// The input has more than one reading.
    #[error("ambiguous: {0}")]
    Ambiguous(String),
    /// Something that the input or output needs is absent.
    #[error("{0}")]
    Missing(String),
    /// Parts that must agree do not.
    #[error("{0}")]
    Mismatch(String),
    /// One line of a table is at fault.
    #[error("line {line}: {problem}")]
    Line {
        /// The line's number, counting from 1.
        line: u64,
        /// What is wrong with it.
        problem: String,
    },
}

impl Cause {
    pub(crate) fn at(self, path: &Path) -> Error {
        Error { path: path.to_owned(), cause: self }
    }
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::CutShort("it ends inside its data".into()),
            _ => Self::Io(Arc::new(error)),
        }
    }
}

/// Names the file that a failure is about.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Cause>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| cause.into().at(path))
    }
}

/// Runs another crate's parser, and takes its panic for a sign of damage.
#[cfg(any(feature = "nd2", feature = "czi", feature = "zarr"))]
pub(crate) fn contain<T>(work: impl FnOnce() -> Result<T, Cause>) -> Result<T, Cause> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Cause::Damaged("it holds values that its reader fails on".into())))
}

#[cfg(any(feature = "nd2", feature = "czi"))]
impl From<openreadout_core::Error> for Cause {
    fn from(error: openreadout_core::Error) -> Self {
        use openreadout_core::Error::{Corrupt, Io, Unsupported};
        match error {
            Corrupt { detail, .. } if detail.contains("truncated") => Self::CutShort(detail),
            Corrupt { detail, .. } => Self::Damaged(detail),
            Unsupported { feature, .. } => Self::Unsupported(feature),
            Io { source, .. } => source.into(),
            other => Self::Damaged(other.to_string()),
        }
    }
}

/// Returns early with a [`Cause`] of the named kind and a formatted text.
macro_rules! fail {
    ($kind:ident, $($text:tt)*) => {
        return Err($crate::error::Cause::$kind(format!($($text)*)))
    };
}
pub(crate) use fail;
