//! What every pipeline takes besides its own arguments.

use std::path::{Path, PathBuf};

use bactolens_core::{Calibration, Progress, Result, Silent};
use bactolens_io::Input;
#[cfg(feature = "models")]
use bactolens_models::DeviceChoice;

use crate::{Error, Only};

/// What every pipeline takes besides its own arguments. The default is silent and safe.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// Hears how the work goes.
    pub progress: &'a dyn Progress,
    /// Where networks run.
    #[cfg(feature = "models")]
    pub device: DeviceChoice,
    /// Takes the place of the pixel size or frame interval that the images state.
    pub calibration: Calibration,
    /// Whether files that another run wrote may be replaced.
    pub overwrite: bool,
    /// The inputs of a batch that are analysed; all by default.
    pub only: Option<&'a Only>,
    /// Folders that hold, or whose subfolders hold, the results of the same pipeline for
    /// [`only`](Self::only) some inputs. A batch takes these and analyses what they lack.
    pub merge: &'a [PathBuf],
}

impl Default for Context<'_> {
    fn default() -> Self {
        Self {
            progress: &Silent,
            #[cfg(feature = "models")]
            device: DeviceChoice::default(),
            calibration: Calibration::default(),
            overwrite: false,
            only: None,
            merge: &[],
        }
    }
}

impl Context<'_> {
    /// Opens images at the calibration that was asked for.
    pub(crate) fn open(&self, paths: &[impl AsRef<Path>]) -> Result<Input> {
        Ok(bactolens_io::open_all(paths)?.with_calibration(self.calibration))
    }

    /// The same for unrelated images, each of which is a position.
    pub(crate) fn open_each(&self, paths: &[impl AsRef<Path>]) -> Result<Input> {
        Ok(bactolens_io::open_each(paths)?.with_calibration(self.calibration))
    }

    /// Fails if writing to `path` would replace something unasked.
    pub(crate) fn check_free(&self, path: &Path) -> Result<(), Error> {
        let is_empty_folder = path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        if self.overwrite || !path.exists() || is_empty_folder {
            return Ok(());
        }
        Err(Error::Exists(path.to_owned()))
    }
}
