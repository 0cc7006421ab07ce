//! How a pipeline ended.

use std::fmt;
use std::path::PathBuf;

/// How a pipeline ended, when it was not stopped as a whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use = "some inputs may have failed"]
pub struct Outcome {
    /// The results, in a few lines for the user.
    pub summary: Vec<String>,
    /// The inputs that could not be analysed. The others were.
    pub failures: Vec<Failure>,
    /// The file to open first; `None` if no input could be analysed, and so nothing was written.
    pub main_file: Option<PathBuf>,
}

/// An input that could not be analysed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The file or folder, as it was given.
    pub input: PathBuf,
    /// Which position, if there are several.
    pub position: Option<usize>,
    /// Why.
    pub cause: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(position) = self.position {
            write!(f, "position {position}: ")?;
        }
        // An error in reading already opens with the file, or with one in the folder.
        let input = self.input.display().to_string();
        if !self.cause.starts_with(&input) {
            write!(f, "{input}: ")?;
        }
        f.write_str(&self.cause)
    }
}
