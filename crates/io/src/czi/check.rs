//! What must hold of a CZI file before the library, which forgives much, is let at it.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use openreadout_czi::{CompressionId, CziFile, DirectoryEntry, SEGMENT_HEADER_LEN, master_path};

use crate::error::{Cause, fail};
use crate::limits;
use crate::page::Compression;
use crate::positioned::{check_holds, little_endian, read_block};

/// The first file of the document that a file is part of.
pub(super) fn master_of(path: &Path) -> Result<PathBuf, Cause> {
    let file = File::open(path)?;
    let number = read_block(&file, file.metadata()?.len(), SEGMENT_HEADER_LEN + 48, 4)?;
    match master_path(path) {
        _ if number == [0; 4] => Ok(path.to_owned()),
        Some(master) if master.is_file() => Ok(master),
        _ => {
            fail!(Missing, "it is a later part of a CZI document whose first file is not beside it")
        }
    }
}

/// What a document that is whole and within the limits consists of.
pub(super) struct Contents {
    pub files: Vec<PathBuf>,
    /// The bytes of all its tiles, once decoded.
    pub decoded_bytes: u64,
}

pub(super) fn check(path: &Path) -> Result<Contents, Cause> {
    let document = CziFile::open(path)?;
    if document.header.directory_position == 0 {
        fail!(CutShort, "it lacks the directory that is written when an acquisition ends");
    }
    let mut parts = HashMap::from([(0, Part::open(path)?)]);
    for part in &document.parts {
        if let Some(problem) = &part.part_problem {
            fail!(Missing, "{problem}");
        }
        parts.insert(part.file_part, Part::open(&part.path)?);
    }
    let segment = |part: u32, start: u64| match parts.get(&part) {
        Some(found) if part == 0 => found.segment(start),
        Some(found) => found.segment(start).map_err(|cause| {
            Cause::Damaged(found.path.display().to_string() + ": " + &cause.to_string())
        }),
        None => fail!(Missing, "part {part} of the document is missing"),
    };
    let header = &document.header;
    let tables =
        [header.directory_position, header.metadata_position, header.attachment_directory_position];
    for start in tables.into_iter().filter(|&start| start != 0) {
        limits::check_metadata(segment(0, start)?)?;
    }
    for attachment in &document.attachments {
        segment(attachment.file_part, attachment.file_position)?;
    }
    limits::check_nesting(document.xml.as_bytes())?;
    if document.entries.is_empty() {
        fail!(Damaged, "its directory lists no image");
    }
    limits::count_planes(&[document.entries.len()])?;
    let mut decoded_bytes = 0;
    for tile in &document.entries {
        decoded_bytes += check_tile(tile, segment(tile.file_part, tile.file_position)?)?;
    }
    let later = document.parts.iter().map(|part| part.path.clone());
    Ok(Contents { files: [path.to_owned()].into_iter().chain(later).collect(), decoded_bytes })
}

struct Part {
    path: PathBuf,
    file: File,
    length: u64,
}

impl Part {
    fn open(path: &Path) -> Result<Self, Cause> {
        let file = File::open(path)?;
        Ok(Self { path: path.to_owned(), length: file.metadata()?.len(), file })
    }

    /// The length of a segment that is all there.
    fn segment(&self, start: u64) -> Result<u64, Cause> {
        let head = read_block(&self.file, self.length, start, SEGMENT_HEADER_LEN)?;
        let (allotted, used) = (little_endian(&head[16..24]), little_endian(&head[24..]));
        let bytes = if used == 0 { allotted } else { used };
        check_holds(self.length, start + SEGMENT_HEADER_LEN, bytes)?;
        Ok(bytes)
    }
}

/// The decoded size of a tile, which its stored bytes must be able to hold.
fn check_tile(tile: &DirectoryEntry, stored: u64) -> Result<u64, Cause> {
    let [rows, cols] =
        ['Y', 'X'].map(|axis| tile.dim(axis).map_or(0, |it| it.stored_size as usize));
    let depths = ['T', 'C', 'Z'].map(|axis| tile.dim(axis).map_or(1, |it| it.size.max(1) as usize));
    let pixel_bytes = tile.pixel_type.bytes_per_pixel() as usize * limits::count_planes(&depths)?;
    limits::check_image(rows, cols, pixel_bytes)?;
    let best_ratio = match tile.compression {
        CompressionId::Uncompressed => 1,
        _ => Compression::Zstd.best_ratio(),
    };
    let decoded = (rows * cols * pixel_bytes) as u64;
    if stored.saturating_mul(best_ratio) < decoded {
        fail!(
            Damaged,
            "{stored} bytes at byte {} cannot hold {decoded} of pixels",
            tile.file_position
        );
    }
    Ok(decoded)
}
