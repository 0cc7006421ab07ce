//! One stage position of an input.

use std::path::Path;

use bactolens_core::{Result, Source, Stack};
use bactolens_io::Input;

use super::{Failure, counted};

/// One opened position of an input.
pub(crate) struct Position<'a> {
    /// Its number, and that of all positions.
    pub index: usize,
    pub count: usize,
    /// Its file or folder, as it was given.
    pub path: &'a Path,
    pub stack: Box<dyn Stack>,
}

impl<'a> Position<'a> {
    pub fn open(input: &'a Input, index: usize) -> Result<Self> {
        let stack = input.stack(index)?;
        let path = input.path(index).unwrap_or(Path::new(""));
        Ok(Self { index, count: input.positions(), path, stack })
    }

    pub fn failure(input: &Input, index: usize, cause: impl ToString) -> Failure {
        Failure {
            input: input.path(index).map(Path::to_owned).unwrap_or_default(),
            position: (input.positions() > 1).then_some(index),
            cause: cause.to_string(),
        }
    }

    /// A task's name for the progress bar.
    pub fn task(&self, name: &str) -> String {
        match self.count {
            1 => name.to_owned(),
            count => format!("{name} ({} of {count})", self.index + 1),
        }
    }
}

/// Simulators say so in the names of their stacks, which what is cut from them inherits.
pub(crate) fn is_simulated(stack: &dyn Stack) -> bool {
    stack.info().name.as_ref().is_some_and(|name| name.contains("simulated"))
}

/// Fails unless masks have their images' size and frames.
pub(crate) fn check_sizes(images: &dyn Stack, masks: &dyn Stack) -> Result<()> {
    let [images, masks] = [images, masks].map(|stack| {
        let shape = stack.info().shape;
        format!("{} of {}×{} pixels", counted(shape.frames, "frame"), shape.cols, shape.rows)
    });
    if images == masks {
        return Ok(());
    }
    Err(format!("the mask has {masks}; expected its image's {images}").into())
}
