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

    /// Like [`stack`](Self::stack), with the colours and orientation that a viewer shows.
    fn picture(&self, position: usize) -> Result<Box<dyn Stack>> {
        self.stack(position)
    }

    /// The files that hold a position's pixels, in a format that may have several.
    fn files(&self, _position: usize) -> Vec<PathBuf> {
        Vec::new()
    }
}

const READ: &str = "TIFF, ND2, CZI, OME-Zarr, PNG, JPEG and ENVI";

/// The extension in lower case and in its shorter spelling.
pub(crate) fn extension(path: &Path) -> String {
    match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "tiff" => "tif".into(),
        "jpeg" => "jpg".into(),
        other => other.into(),
    }
}

/// The name of the image format that a path has, if there is no reader for it.
fn without_reader(path: &Path) -> Option<&'static str> {
    Some(match extension(path).as_str() {
        "lif" => "Leica LIF",
        "lsm" => "Zeiss LSM",
        "oib" | "oir" | "vsi" => "an Olympus file",
        "heic" | "heif" => "HEIC",
        _ => return None,
    })
}

/// Whether the extension is that of an image file, readable or not.
pub(crate) fn is_image(path: &Path) -> bool {
    ["tif", "btf", "tf8", "stk", "nd2", "czi", "png", "jpg", "hdr"].contains(&&*extension(path))
        || without_reader(path).is_some()
}

/// The files of which one marks a folder as a Zarr group or array.
const ZARR_MARKS: [&str; 4] = ["zarr.json", ".zgroup", ".zarray", ".zattrs"];

/// Whether a folder is a Zarr store, by its content.
pub(crate) fn holds_zarr(folder: &Path) -> bool {
    ZARR_MARKS.iter().any(|mark| folder.join(mark).is_file())
}

/// Whether a folder is one image, and not a folder of images.
pub(crate) fn is_zarr(folder: &Path) -> bool {
    extension(folder) == "zarr" || holds_zarr(folder)
}

/// The failure of a format that this build was made without.
#[cfg(not(all(feature = "nd2", feature = "czi", feature = "zarr")))]
pub(crate) fn switched_off(format: &str, feature: &str) -> Cause {
    Cause::Unsupported(format!("{format}, in a build without the Cargo feature `{feature}`"))
}

/// Opens a file with the module of a format, if its feature is on.
macro_rules! optional {
    ($module:ident, $feature:literal, $format:literal, $path:expr) => {{
        #[cfg(feature = $feature)]
        let open = crate::$module::open;
        #[cfg(not(feature = $feature))]
        let open = |path| Err(switched_off($format, $feature).at(path));
        open($path)
    }};
}

/// Reads a file's header. The first bytes decide the format, whatever the extension says.
pub(crate) fn open(path: &Path) -> Result<Arc<dyn Container>> {
    const START: usize = 10;
    if path.is_dir() {
        return optional!(zarr, "zarr", "OME-Zarr", path);
    }
    let mut start = Vec::with_capacity(START);
    File::open(path).and_then(|file| file.take(START as u64).read_to_end(&mut start)).at(path)?;
    let name = path.file_name().unwrap_or_default();
    let cause = match start[..] {
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => return tiff::open(path),
        [0x89, b'P', b'N', b'G', ..] => return Ok(Arc::new(Photo::open(path, ImageFormat::Png)?)),
        [0xff, 0xd8, 0xff, ..] => return Ok(Arc::new(Photo::open(path, ImageFormat::Jpeg)?)),
        [0xda, 0xce, 0xbe, 0x0a, ..] => return optional!(nd2, "nd2", "Nikon ND2", path),
        _ if start == b"ZISRAWFILE" => return optional!(czi, "czi", "Zeiss CZI", path),
        [0, 0, 0, 12, b'j', b'P', ..] if extension(path) == "nd2" => Cause::Unsupported(
            "the JPEG 2000 kind of ND2, from NIS-Elements 2; save it again with a later one".into(),
        ),
        _ if extension(path) == "ome" => return tiff::open_companion(path),
        _ if name == tiff::NDTIFF_INDEX => return tiff::open_ndtiff(path),
        _ if ZARR_MARKS.iter().any(|mark| name == *mark) => return open(&path.with_file_name(".")),
        _ if envi_header_of(path).is_some() => return Ok(Arc::new(EnviFile::open(path)?)),
        _ => match without_reader(path) {
            Some(format) => Cause::Unsupported(format!(
                "{format}; export it in another format ({READ} are read)"
            )),
            None if start.len() < START => Cause::CutShort(format!("it has {} bytes", start.len())),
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

/// The names of the channels that these become, each having a name and one sample or three.
#[cfg(any(feature = "nd2", feature = "czi"))]
pub(crate) fn sample_names(channels: &[(Option<String>, usize)]) -> Vec<String> {
    let names = channels.iter().enumerate().flat_map(|(index, (name, samples))| {
        let prefix = name.clone().unwrap_or_else(|| format!("channel {index}"));
        let prefix = if channels.len() == 1 { String::new() } else { prefix + " " };
        match samples {
            3 => colour_names().iter().map(|colour| Some(format!("{prefix}{colour}"))).collect(),
            _ => vec![name.clone(); *samples],
        }
    });
    complete_names(names.collect())
}
