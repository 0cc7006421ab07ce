//! Photos that are loaded on demand, so that a data set need not fit in memory.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use bactolens_core::{Calibration, Photo, Result, Sample, Samples};
use ndarray::Array3;

use super::read::Still;

/// Where one photo is.
pub(super) enum Shelved {
    /// At a position of its own file, which is read again at every use.
    File(PathBuf, usize),
    /// In the [`Scratch`] file, since it was costly to make.
    Kept {
        start: u64,
        dim: (usize, usize, usize),
        /// The photo, without its pixels.
        rest: Photo,
    },
}

/// A nameless file of 8-bit pixels.
pub(super) struct Scratch(Mutex<File>);

impl Scratch {
    pub fn new() -> Result<Self> {
        Ok(Self(Mutex::new(tempfile::tempfile()?)))
    }

    pub fn keep(&self, photo: Photo) -> Result<Shelved> {
        let bytes: Vec<u8> =
            photo.pixels.iter().map(|&value| u8::from_f32(255.0 * value)).collect();
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(&bytes).map_err(|cause| {
            format!(
                "cannot write to a temporary file in {}: {cause}",
                std::env::temp_dir().display()
            )
        })?;
        let dim = photo.pixels.dim();
        Ok(Shelved::Kept {
            start,
            dim,
            rest: Photo { pixels: Array3::default((0, 0, 0)), ..photo },
        })
    }

    fn pixels(&self, start: u64, dim: (usize, usize, usize)) -> Result<Array3<f32>> {
        let mut bytes = vec![0; dim.0 * dim.1 * dim.2];
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut bytes)?;
        drop(file);
        Ok(Array3::from_shape_vec(dim, bytes)?.mapv(|value| f32::from(value) / 255.0))
    }
}

pub(super) struct Shelf {
    pub photos: Vec<Shelved>,
    pub scratch: Scratch,
    pub calibration: Calibration,
}

impl Samples<Photo> for Shelf {
    fn count(&self) -> usize {
        self.photos.len()
    }

    fn load(&self, index: usize) -> Result<Cow<'_, Photo>> {
        Ok(Cow::Owned(match &self.photos[index] {
            Shelved::File(path, position) => {
                let input = bactolens_io::open_each(&[path])?.with_calibration(self.calibration);
                let still = Still::read(&*input.stack(*position)?)?;
                still.photo(still.whole())
            }
            Shelved::Kept { start, dim, rest } => {
                Photo { pixels: self.scratch.pixels(*start, *dim)?, ..rest.clone() }
            }
        }))
    }
}
