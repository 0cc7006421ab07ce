//! Tells the formats apart and hands a file to its reader.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bactolens_core::Stack;
use image::ImageFormat;

use crate::envi::{EnviFile, envi_header_of};
use crate::error::{At, Cause, Result};
use crate::photo::Photo;
use crate::tiff;

/// A file, or a set of files that refer to each other, of which only the header has been read.
///
/// Neither it nor its stacks keep a file open, so any number of them can be alive.
pub(crate) trait Container: Send + Sync {
    /// The number of positions, at least one.
    fn positions(&self) -> usize {
        1
    }

    /// Opens a position below [`positions`](Self::positions).
    fn stack(&self, position: usize) -> Result<Box<dyn Stack>>;

    /// The files that hold a position's pixels, in a format that may have several.
    fn files(&self, _position: usize) -> Vec<PathBuf> {
        Vec::new()
    }
}

const READ: &str = "TIFF, OME-TIFF, PNG, JPEG and ENVI";

/// The extension in lower case and in its shorter spelling.
pub(crate) fn extension(path: &Path) -> String {
    match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "tiff" => "tif".into(),
        "jpeg" => "jpg".into(),
        other => other.into(),
    }
}

/// The name of the image format that a path has, if there is no reader for it.
pub(crate) fn without_reader(path: &Path) -> Option<&'static str> {
    Some(match extension(path).as_str() {
        "nd2" => "Nikon ND2",
        "czi" => "Zeiss CZI",
        "lif" => "Leica LIF",
        "zarr" => "OME-Zarr",
        _ => return None,
    })
}

/// Whether the extension is that of an image, readable or not.
pub(crate) fn is_image(path: &Path) -> bool {
    matches!(extension(path).as_str(), "tif" | "btf" | "tf8" | "stk" | "png" | "jpg" | "hdr")
        || without_reader(path).is_some()
}

/// Reads a file's header. The first bytes decide the format, whatever the extension says.
pub(crate) fn open(path: &Path) -> Result<Arc<dyn Container>> {
    let mut start = Vec::with_capacity(8);
    if !path.is_dir() {
        File::open(path).and_then(|file| file.take(8).read_to_end(&mut start)).at(path)?;
    }
    let cause = match start[..] {
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => return tiff::open(path),
        [0x89, b'P', b'N', b'G', ..] => return Ok(Arc::new(Photo::open(path, ImageFormat::Png)?)),
        [0xff, 0xd8, 0xff, ..] => return Ok(Arc::new(Photo::open(path, ImageFormat::Jpeg)?)),
        _ if extension(path) == "ome" => return tiff::open_companion(path),
        _ if envi_header_of(path).is_some() => return Ok(Arc::new(EnviFile::open(path)?)),
        _ => match without_reader(path) {
            Some(format) => {
                Cause::Unsupported(format!("{format}; export it as OME-TIFF ({READ} are read)"))
            }
            None if start.len() < 8 => Cause::CutShort(format!("it has {} bytes", start.len())),
            None => Cause::Unsupported(format!("the content is none of {READ}")),
        },
    };
    Err(cause.at(path))
}

/// The channel names of a colour image.
pub(crate) fn colour_names() -> Vec<String> {
    ["red", "green", "blue"].map(String::from).into()
}

/// One name per channel, or none at all if no channel has one.
pub(crate) fn complete_names(names: Vec<Option<String>>) -> Vec<String> {
    if names.iter().all(Option::is_none) {
        return Vec::new();
    }
    let numbered = names.into_iter().enumerate();
    numbered.map(|(index, name)| name.unwrap_or_else(|| format!("channel {index}"))).collect()
}
