//! Finds the image files in a folder.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::{Cause, Error, Result};
use crate::{format, limits};

/// Orders paths as people do: `t2` before `t10`, whatever the letter case.
pub(crate) fn natural_key(path: &Path) -> Vec<(usize, String)> {
    let text: Vec<char> = path.to_string_lossy().to_lowercase().chars().collect();
    let runs = text.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| {
        let text = String::from_iter(run);
        if run[0].is_ascii_digit() {
            let digits = text.trim_start_matches('0');
            (digits.len(), digits.to_owned())
        } else {
            // The separator sorts first, which keeps a folder's files together.
            (usize::MAX, text.replace(std::path::MAIN_SEPARATOR, "\0"))
        }
    })
    .collect()
}

/// Sorts paths in natural order, whatever order they come in.
pub(crate) fn sort_naturally(paths: &mut [PathBuf]) {
    paths.sort_by_cached_key(|path| (natural_key(path), path.clone()));
}

/// Whether a file or folder is one that operating systems and microscopes leave beside the data.
pub(crate) fn is_clutter(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.starts_with(['.', '$'])
        || ["__macosx", "@eadir", "system volume information"].contains(&&*name)
        || name.starts_with("downsampled_x")
        || ["_thumb_", "_thumb."].iter().any(|mark| name.contains(mark))
}

/// Whether this is a folder of stacks or of masks that a run has written.
fn is_output(path: &Path) -> bool {
    (path.ends_with("stacks") || path.ends_with("masks"))
        && path.with_file_name("settings.toml").is_file()
        && ["traps.csv", "counts.csv"].iter().any(|table| path.with_file_name(table).is_file())
}

/// The images in a folder and below it, and the subfolders that cannot be searched.
pub(crate) struct Found {
    /// In natural order.
    pub images: Vec<PathBuf>,
    pub failures: Vec<Error>,
}

/// Searches a folder, which must hold an image. The stacks of earlier runs are passed over.
pub(crate) fn find_images(folder: &Path) -> Result<Found> {
    let mut found = Found { images: Vec::new(), failures: Vec::new() };
    let mut output = None;
    let mut entries = WalkDir::new(folder).follow_links(true).min_depth(1).into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                // A link back up the tree leads to nothing new, and has no I/O error.
                if let Some(error) = error.into_io_error()
                    && (path == folder || !is_clutter(&path))
                {
                    if format::is_image(&path) {
                        found.images.push(path);
                    } else if path.is_dir() {
                        found.failures.push(Cause::from(error).at(&path));
                    }
                }
                continue;
            }
        };
        let path = entry.path();
        if !entry.file_type().is_dir() {
            if entry.file_type().is_file() && format::is_image(path) && !is_clutter(path) {
                found.images.push(entry.into_path());
            }
            continue;
        }
        if is_output(path) {
            output = Some(path.with_file_name("stacks"));
        } else if format::is_zarr(path) && !is_clutter(path) {
            found.images.push(entry.into_path());
        } else if entry.depth() > limits::FOLDER_DEPTH {
            let text = format!("folders are nested more than {} deep", limits::FOLDER_DEPTH);
            found.failures.push(Cause::TooLarge(text).at(path));
        } else if !is_clutter(path) {
            continue;
        }
        entries.skip_current_dir();
    }
    if found.images.is_empty() {
        let text = match output {
            Some(stacks) => {
                format!("it holds only results; to read those, name {}", stacks.display())
            }
            None => "the folder holds no image file".to_owned(),
        };
        return Err(found.failures.pop().unwrap_or_else(|| Cause::Missing(text).at(folder)));
    }
    sort_naturally(&mut found.images);
    Ok(found)
}
