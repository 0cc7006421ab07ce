//! The images of a data set and their masks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::error::{Cause, Result};
use crate::folder::find_images;
use crate::input::is_image_folder;
use crate::listing::file_in;
use crate::table::{Row, Table};

/// The words in a path that mark a mask, and those that mark an image.
const MASK_WORDS: [&str; 7] =
    ["mask", "label", "seg", "segmentation", "gt", "target", "annotation"];
const IMAGE_WORDS: [&str; 5] = ["image", "img", "raw", "source", "stack"];

/// One image or movie, and its mask.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MaskEntry {
    /// A file, or the folder of a movie's frames.
    pub image: PathBuf,
    /// Likewise.
    pub mask: PathBuf,
    /// The group that a split must keep together.
    pub group: Option<String>,
}

/// What [`read_mask_listing`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MaskListing {
    /// At least one.
    pub entries: Vec<MaskEntry>,
    /// The images that have no mask.
    pub unmasked: Vec<PathBuf>,
}

/// Pairs images with their masks, without opening them.
///
/// `images` and `masks` are two files or two folders. They may also be the same: a [`Table`] with
/// the columns `path`, `mask` and optionally `group`, or a folder in which a word such as `mask` or
/// `labels` in a file's path marks it as a mask. Files are paired by what is left of their paths
/// without such words. Two folders without any pair are taken for one movie each.
pub fn read_mask_listing(images: &Path, masks: &Path) -> Result<MaskListing> {
    let whole = || vec![MaskEntry { image: images.into(), mask: masks.into(), group: None }];
    if !is_image_folder(images) || !is_image_folder(masks) {
        let entries = if images == masks { from_table(images)? } else { whole() };
        return Ok(MaskListing { entries, unmasked: Vec::new() });
    }
    let (mut image_files, mut mask_files) = (files_in(images)?, files_in(masks)?);
    if images == masks {
        mask_files.retain(|file| words(masks, file).iter().any(|word| is_among(word, &MASK_WORDS)));
    }
    image_files.retain(|file| !mask_files.contains(file));
    if mask_files.is_empty() || image_files.is_empty() {
        let text = "expected images and their masks, such as images/a.tif and masks/a.tif, or \
                    a.tif and a_mask.tif";
        return Err(Cause::Missing(text.into()).at(images));
    }

    let (mut by_name, mut entries) = (by_name(masks, mask_files)?, Vec::new());
    let mut unmasked = Vec::new();
    for (name, image) in self::by_name(images, image_files)? {
        match by_name.remove(&name) {
            Some(mask) => entries.push(MaskEntry { image, mask, group: None }),
            None => unmasked.push(image),
        }
    }
    match by_name.into_values().next() {
        None => Ok(MaskListing { entries, unmasked }),
        Some(_) if entries.is_empty() && images != masks => {
            Ok(MaskListing { entries: whole(), unmasked: Vec::new() })
        }
        Some(mask) => {
            let text = format!(
                "no image in {} has this mask's name; rename it, or list the pairs in a table \
                 with the columns path and mask",
                images.display()
            );
            Err(Cause::Missing(text).at(&mask))
        }
    }
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = find_images(folder)?;
    found.failures.pop().map_or(Ok(found.images), Err)
}

/// The runs of letters and of digits in a file's path below `root`, in lower case.
fn words(root: &Path, file: &Path) -> Vec<String> {
    let path = file.strip_prefix(root).unwrap_or(file).with_extension("");
    let path = path.to_string_lossy().to_lowercase();
    let text: Vec<char> = path.strip_suffix(".ome").unwrap_or(&path).chars().collect();
    let kind = |letter: &char| (letter.is_alphabetic(), letter.is_numeric());
    let runs = text.chunk_by(|a, b| kind(a) == kind(b));
    runs.filter(|run| run[0].is_alphanumeric()).map(String::from_iter).collect()
}

fn is_among(word: &str, singulars: &[&str]) -> bool {
    singulars.contains(&word.strip_suffix('s').unwrap_or(word))
}

fn by_name(root: &Path, files: Vec<PathBuf>) -> Result<BTreeMap<Vec<String>, PathBuf>> {
    let mut named = BTreeMap::new();
    for file in files {
        let mut name = words(root, &file);
        name.retain(|word| !is_among(word, &MASK_WORDS) && !is_among(word, &IMAGE_WORDS));
        if let Some(other) = named.insert(name, file.clone()) {
            let text = format!(
                "its name is too like that of {} to pair it by; list the pairs in a table with \
                 the columns path and mask",
                other.display()
            );
            return Err(Cause::Missing(text).at(&file));
        }
    }
    Ok(named)
}

fn from_table(path: &Path) -> Result<Vec<MaskEntry>> {
    let table = Table::read(path, &["path", "mask"])?;
    if table.rows().len() == 0 {
        return Err(Cause::Missing("the table has no row below its header".into()).at(path));
    }
    let entry = |row: Row| {
        let group = row.text("group").map(str::to_owned);
        let [image, mask] = ["path", "mask"].map(|column| file_in(&row, column, path));
        Ok(MaskEntry { image: image?, mask: mask?, group })
    };
    table.rows().map(entry).collect()
}
