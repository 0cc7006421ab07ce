//! Files and folders as one source of positions.

use std::path::{Path, PathBuf};

use bactolens_core::{
    Calibration, Plane, PlaneIndex, Region, Source, Stack, StackError, StackInfo,
};

use crate::error::{Cause, Result};
use crate::folder::{self, Position, natural_key};
use crate::format;

/// The positions in some files and folders. It keeps no file open.
pub struct Input {
    positions: Vec<Position>,
    calibration: Calibration,
}

/// Opens an image file, or all the images in a folder and its subfolders, without reading pixels.
///
/// In a folder, the names decide which files are the frames and channels of one position. A
/// position that is damaged or incomplete fails only when it is opened. Stain images are no
/// positions, but the [`stills`](Input::stills) of their movie.
pub fn open(path: impl AsRef<Path>) -> Result<Input> {
    let path = path.as_ref();
    let positions = if is_folder(path) {
        folder::positions_in(path)?
    } else {
        Position::all_in(path, &format::open(path)?)
    };
    Ok(Input { positions: folder::attach(positions), calibration: Calibration::default() })
}

/// Opens several files and folders as one source, in the natural order of their paths.
///
/// Files are grouped by their names as they would be in a folder. Of several paths, one that
/// cannot be read becomes a position that fails alone.
pub fn open_all(paths: &[impl AsRef<Path>]) -> Result<Input> {
    let mut paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
    paths.sort_unstable();
    paths.dedup();
    match paths[..] {
        [] => return Err(Cause::Missing("no input was given".into()).at(Path::new("."))),
        [path] => return open(path),
        _ => {}
    }
    let (folders, files): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_folder(path));
    let mut positions = folder::positions_among(files.into_iter().map(PathBuf::from).collect());
    for path in folders {
        positions.extend(folder::positions_in(path).unwrap_or_else(|error| vec![error.into()]));
    }
    positions.sort_by_cached_key(|position| natural_key(&position.order));
    Ok(Input { positions: folder::attach(positions), calibration: Calibration::default() })
}

fn is_folder(path: &Path) -> bool {
    path.is_dir() && format::without_reader(path).is_none()
}

impl Input {
    /// States a pixel size or frame interval, in place of what the files say or leave unsaid.
    pub fn with_calibration(self, calibration: Calibration) -> Self {
        Self { calibration, ..self }
    }

    /// Where a position comes from, spelt as it was given: its file, or the folder of its files.
    /// For files that were given one by one, it is the first of them.
    pub fn path(&self, position: usize) -> Option<&Path> {
        self.positions.get(position).map(|position| &*position.path)
    }

    /// Like [`Source::position`], but the stack may outlive the input.
    pub fn stack(&self, index: usize) -> bactolens_core::Result<Box<dyn Stack>> {
        let absent = StackError::NoSuchPosition { index, positions: self.positions.len() };
        let stack = self.positions.get(index).ok_or(absent)?.open()?;
        let calibration = self.calibration.or(stack.info().calibration);
        let info = StackInfo { calibration, ..stack.info().clone() };
        Ok(Box::new(Calibrated { info, stack }))
    }

    /// The single images that were taken after a position's movie: those of the same stage position
    /// with a dye, such as `Cy3`, or a word such as `stains` in their paths.
    pub fn stills(&self, position: usize) -> Result<Vec<Box<dyn Stack>>> {
        let stills = self.positions.get(position).into_iter().flat_map(|movie| &movie.stills);
        stills.map(Position::open).collect()
    }
}

impl Source for Input {
    fn positions(&self) -> usize {
        self.positions.len()
    }

    fn position(&self, index: usize) -> bactolens_core::Result<Box<dyn Stack + '_>> {
        self.stack(index)
    }
}

/// A stack with the calibration of its input.
struct Calibrated {
    info: StackInfo,
    stack: Box<dyn Stack>,
}

impl Stack for Calibrated {
    fn info(&self) -> &StackInfo {
        &self.info
    }

    fn region(&self, index: PlaneIndex, region: Region) -> bactolens_core::Result<Plane> {
        self.stack.region(index, region)
    }
}
