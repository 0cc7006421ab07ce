//! Files and folders as one source of positions.

use std::path::{Path, PathBuf};

use bactolens_core::{
    Acquisition, Calibration, Plane, PlaneIndex, Region, Source, Stack, StackError, StackInfo,
};

use crate::error::{Cause, Result};
use crate::folder::{self, Grouping, Position, natural_key};
use crate::format;

/// The positions in some files and folders. It keeps no file open.
pub struct Input {
    positions: Vec<Position>,
    calibration: Calibration,
    grouping: Grouping,
}

/// Opens an image file, or all the images in a folder and its subfolders, without reading pixels.
///
/// In a folder, the names decide which files are the frames and channels of one position. A
/// position that is damaged or incomplete fails only when it is opened. Stain images are no
/// positions, but the [`stills`](Input::stills) of their movie.
pub fn open(path: impl AsRef<Path>) -> Result<Input> {
    open_all(&[path])
}

/// Opens several files and folders as one source, in the natural order of their paths.
///
/// Files are grouped by their names as they would be in a folder. Of several paths, one that
/// cannot be read becomes a position that fails alone.
pub fn open_all(paths: &[impl AsRef<Path>]) -> Result<Input> {
    let grouping = Grouping::ByName;
    let positions = folder::attach(find(paths, grouping)?);
    Ok(Input { positions, calibration: Calibration::default(), grouping })
}

/// Like [`open_all`], for unrelated images: every file is a position of its own, whatever its name.
///
/// A file with several positions gives them all, and files that refer to each other stay one set.
/// A TIFF photo comes as viewers show it, like a PNG or JPEG: upright, without transparency, and
/// with inks or a palette turned into red, green and blue.
///
/// ```
/// use bactolens_core::{MemoryStack, Source};
///
/// let folder = tempfile::tempdir()?;
/// let image = MemoryStack::new(ndarray::Array5::<u8>::zeros((1, 3, 1, 8, 6)));
/// for name in ["plate_1.tif", "plate_2.tif"] {
///     bactolens_io::write_stack(&image, folder.path().join(name))?;
/// }
/// let plates = bactolens_io::open_each(&[folder.path()])?;
/// assert_eq!(plates.positions(), 2);
/// assert_eq!(plates.stack(1)?.channels(0, 0)?.len(), 3);
/// # Ok::<(), bactolens_core::Error>(())
/// ```
pub fn open_each(paths: &[impl AsRef<Path>]) -> Result<Input> {
    let grouping = Grouping::Apart;
    Ok(Input { positions: find(paths, grouping)?, calibration: Calibration::default(), grouping })
}

fn find(paths: &[impl AsRef<Path>], grouping: Grouping) -> Result<Vec<Position>> {
    let mut paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
    paths.sort_unstable();
    paths.dedup();
    match paths[..] {
        [] => return Err(Cause::Missing("no input was given".into()).at(Path::new("."))),
        [path] if is_image_folder(path) => return folder::positions_in(path, grouping),
        [path] => return Ok(Position::all_in(path, &format::open(path)?)),
        _ => {}
    }
    let (folders, files): (Vec<_>, Vec<_>) =
        paths.into_iter().partition(|path| is_image_folder(path));
    let files = files.into_iter().map(PathBuf::from).collect();
    let mut positions = folder::positions_among(files, grouping);
    for path in folders {
        let found = folder::positions_in(path, grouping);
        positions.extend(found.unwrap_or_else(|error| vec![error.into()]));
    }
    positions.sort_by_cached_key(|position| natural_key(&position.order));
    Ok(positions)
}

/// Whether a path is a folder of images, and not a file or a Zarr store, which is one image.
pub fn is_image_folder(path: &Path) -> bool {
    path.is_dir() && !format::is_zarr(path)
}

impl Input {
    /// States a pixel size or frame interval, in place of what the files say or leave unsaid.
    pub fn with_calibration(self, calibration: Calibration) -> Self {
        Self { calibration, ..self }
    }

    /// Keeps one position, which becomes position 0.
    pub fn only(mut self, index: usize) -> bactolens_core::Result<Self> {
        let positions = self.positions.len();
        let kept = self.positions.drain(..).nth(index);
        self.positions.push(kept.ok_or(StackError::NoSuchPosition { index, positions })?);
        Ok(self)
    }

    /// Where a position comes from, spelt as it was given: its file, or the folder of its files.
    /// For files that were given one by one, it is the first of them.
    pub fn path(&self, position: usize) -> Option<&Path> {
        self.positions.get(position).map(|position| &*position.path)
    }

    /// Like [`Source::position`], but the stack may outlive the input.
    pub fn stack(&self, index: usize) -> bactolens_core::Result<Box<dyn Stack>> {
        let absent = StackError::NoSuchPosition { index, positions: self.positions.len() };
        let position = self.positions.get(index).ok_or(absent)?;
        let stack = match self.grouping {
            Grouping::ByName => position.open()?,
            Grouping::Apart => position.picture()?,
        };
        let calibration = self.calibration.or(stack.info().calibration);
        let info = StackInfo { calibration, ..stack.info().clone() };
        Ok(Box::new(Calibrated { info, stack }))
    }

    /// One of the input's files or stores that writing to `path` would replace or change.
    pub fn endangered_by(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        let path = std::path::absolute(path).ok()?;
        let (known, real) = path.ancestors().find_map(|it| Some((it, it.canonicalize().ok()?)))?;
        let target = real.join(path.strip_prefix(known).ok()?);
        let overlaps = |file: PathBuf| file.starts_with(&target) || target.starts_with(file);
        let mut files = self.positions.iter().flat_map(Position::files);
        files.find(|file| file.canonicalize().is_ok_and(overlaps))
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

    fn channels(&self, frame: usize, slice: usize) -> bactolens_core::Result<Vec<Plane>> {
        self.stack.channels(frame, slice)
    }

    fn acquisition(&self) -> Acquisition {
        let mut acquisition = self.stack.acquisition();
        // Whoever states another interval does not trust the file's clock.
        if self.info.calibration.frame_interval_s != self.stack.info().calibration.frame_interval_s
        {
            acquisition.frame_times_s.clear();
        }
        acquisition
    }
}
