//! One file for each trap.

use std::fmt;
use std::path::PathBuf;

use bactolens_core::{Progress, Result, Stack, StackInfo};
use bactolens_io::OmeTiffWriter;
use bactolens_traps::{Cut, Growth, Survey};

use crate::run::Position;

/// The folder of a run's stacks.
pub(super) const STACKS: &str = "stacks";

/// Which trap a stack holds. It is the stack's name, so it stays with a file that is moved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TrapName {
    pub trap: usize,
    pub position: usize,
    /// The name of the raw stack, or else of its file.
    pub movie: String,
}

impl TrapName {
    pub fn new(position: &Position, trap: usize) -> Self {
        let file = position.path.file_name().unwrap_or_default().to_string_lossy();
        let movie = position.stack.info().name.clone().unwrap_or_else(|| file.into_owned());
        Self { trap, position: position.index, movie }
    }

    /// The name of a stack that Bactolens wrote.
    pub fn of(stack: &dyn Stack) -> Option<Self> {
        let name = stack.info().name.as_ref()?.strip_prefix("trap ")?;
        let (trap, rest) = name.split_once(" at position ")?;
        let (position, movie) = rest.split_once(" of ")?;
        Some(Self {
            trap: trap.parse().ok()?,
            position: position.parse().ok()?,
            movie: movie.into(),
        })
    }
}

impl fmt::Display for TrapName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "trap {} at position {} of {}", self.trap, self.position, self.movie)
    }
}

/// Whether a stack holds one upright trap and not a chip: by its name, or by being too narrow for
/// anything else.
pub(crate) fn is_one_trap(stack: &dyn Stack) -> bool {
    let shape = stack.info().shape;
    TrapName::of(stack).is_some() || (shape.cols <= 160 && shape.rows >= 2 * shape.cols)
}

/// A trap's file, from the output folder.
pub(super) fn stack_file(position: usize, trap: usize) -> String {
    trap_file(STACKS, position, trap)
}

/// A trap's file in one of the output's folders.
pub(crate) fn trap_file(folder: &str, position: usize, trap: usize) -> String {
    format!("{folder}/pos{position:03}_trap{trap:03}.ome.tif")
}

/// Writes each trap for which `file` gives a path, shows every cut to `watch`, and measures growth.
pub(super) fn write_stacks(
    position: &Position,
    survey: &Survey,
    file: impl Fn(usize) -> Option<PathBuf>,
    watch: impl Fn(&Cut) + Sync,
    progress: &dyn Progress,
) -> Result<Vec<Growth>> {
    let create = |trap| {
        let name = Some(TrapName::new(position, trap).to_string());
        let info = StackInfo { name, ..survey.stack_info(trap, position.stack.info()) };
        file(trap).map(|path| OmeTiffWriter::create(path, &info)).transpose()
    };
    let writers = (0..survey.traps.len()).map(create).collect::<Result<Vec<_>, _>>()?;
    let growth = survey.cut(&*position.stack, progress, |cut| {
        watch(&cut);
        Ok(writers[cut.trap].iter().try_for_each(|writer| writer.write(cut.index, &cut.plane))?)
    })?;
    writers.into_iter().flatten().try_for_each(OmeTiffWriter::finish)?;
    Ok(growth)
}
