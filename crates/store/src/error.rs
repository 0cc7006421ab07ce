//! Why a model file could not be made, written or read.

use std::path::PathBuf;

use crate::FORMAT;

/// A problem with a model file.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.as_ref().map_or("the model".into(), |path| path.to_string_lossy()))]
pub struct StoreError {
    /// The file; `None` for a model that is still being put together.
    pub path: Option<PathBuf>,
    /// What is wrong with it.
    pub cause: Cause,
}

/// What is wrong with a model file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The system refused to read it.
    #[error("cannot read the model file: {0}")]
    Read(std::io::Error),
    /// The system refused to write it.
    #[error("cannot write the model file: {0}")]
    Write(std::io::Error),
    /// It is some other kind of file.
    #[error("not a Bactolens model; expected a file written by `bactolens train`")]
    NotAModel,
    /// It is a safetensors file of some other program.
    #[error(
        "a safetensors file without a Bactolens header; expected a file written by `bactolens train`"
    )]
    Foreign,
    /// It has a format that this release does not know.
    #[error(
        "written in format {0} by a newer release; this one reads format {FORMAT}, so update Bactolens"
    )]
    Newer(u32),
    /// It is not as it was written.
    #[error("the model file is damaged or cut short ({0}); copy or train it again")]
    Damaged(String),
    /// It lacks the named section or tensor.
    #[error("has no {0}; it may be another kind of model")]
    Missing(String),
    /// Two parts of the model claim the named section or tensor.
    #[error("two parts of the model write the {0}")]
    Duplicate(String),
    /// A section does not match its type.
    #[error("the section `{name}` is not valid, or is from a newer release: {problem}")]
    Section {
        /// The section's name.
        name: &'static str,
        /// The offending value, and what was expected.
        problem: String,
    },
    /// A tensor has another shape than its part needs.
    #[error("the tensor `{name}` has the shape {found:?}; expected {expected:?}")]
    Shape {
        /// The tensor's full name.
        name: String,
        /// Its shape in the file.
        found: Vec<usize>,
        /// The shape that was asked for.
        expected: Vec<usize>,
    },
}
