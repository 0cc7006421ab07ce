//! The TIFF container: its header, and the chain of directories with their tags.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

use crate::error::{Cause, fail};
use crate::limits;
use crate::positioned::{check_holds, read_block, regular_length};

/// The tags that are read or written.
pub(crate) mod tag {
    pub const SUBFILE_TYPE: u16 = 254;
    pub const WIDTH: u16 = 256;
    pub const HEIGHT: u16 = 257;
    pub const BITS: u16 = 258;
    pub const COMPRESSION: u16 = 259;
    pub const PHOTOMETRIC: u16 = 262;
    pub const FILL_ORDER: u16 = 266;
    pub const DESCRIPTION: u16 = 270;
    pub const STRIP_OFFSETS: u16 = 273;
    pub const ORIENTATION: u16 = 274;
    pub const SAMPLES: u16 = 277;
    pub const ROWS_PER_STRIP: u16 = 278;
    pub const STRIP_BYTES: u16 = 279;
    pub const X_RESOLUTION: u16 = 282;
    pub const Y_RESOLUTION: u16 = 283;
    pub const PLANAR: u16 = 284;
    pub const RESOLUTION_UNIT: u16 = 296;
    pub const PREDICTOR: u16 = 317;
    pub const COLOUR_MAP: u16 = 320;
    pub const TILE_WIDTH: u16 = 322;
    pub const TILE_HEIGHT: u16 = 323;
    pub const TILE_OFFSETS: u16 = 324;
    pub const TILE_BYTES: u16 = 325;
    pub const EXTRA_SAMPLES: u16 = 338;
    pub const SAMPLE_FORMAT: u16 = 339;
    pub const JPEG_TABLES: u16 = 347;
    pub const DEPTH: u16 = 32997;
    pub const METAMORPH_PLANES: u16 = 33629;
    pub const ZEISS_LSM: u16 = 34412;
    pub const IMAGEJ_BLOCK_BYTES: u16 = 50838;
    pub const IMAGEJ_BLOCKS: u16 = 50839;
    pub const MICRO_MANAGER: u16 = 51123;
}

/// An open TIFF or BigTIFF file.
pub(super) struct TiffFile {
    file: File,
    pub length: u64,
    pub big_endian: bool,
    /// The size of an offset: 4 bytes, or 8 in BigTIFF.
    word: usize,
    pub first: u64,
    bytes_read: Cell<u64>,
}

impl TiffFile {
    pub fn open(path: &Path) -> Result<Self, Cause> {
        let (length, file) = (regular_length(path)?, File::open(path)?);
        let mut tiff =
            Self { file, length, big_endian: false, word: 4, first: 0, bytes_read: Cell::new(0) };
        let header = tiff.bytes(0, 16)?;
        tiff.big_endian = header.starts_with(b"MM");
        tiff.word = match (&header[..2], tiff.integer(&header[2..4])) {
            (b"II" | b"MM", 42) => 4,
            (b"II" | b"MM", 43) => 8,
            _ => fail!(Damaged, "it has no TIFF header"),
        };
        tiff.first = tiff.integer(&header[tiff.word..2 * tiff.word]);
        if tiff.first == 0 {
            fail!(CutShort, "its header points to no image");
        }
        Ok(tiff)
    }

    /// The unsigned integer of up to 8 bytes, in the file's byte order.
    pub fn integer(&self, bytes: &[u8]) -> u64 {
        let append = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        if self.big_endian {
            bytes.iter().fold(0, append)
        } else {
            bytes.iter().rev().fold(0, append)
        }
    }

    pub fn bytes(&self, offset: u64, count: u64) -> Result<Vec<u8>, Cause> {
        check_holds(self.length, offset, count)?;
        // Pages that all point to one long table would take time and memory without bound.
        self.bytes_read.set(self.bytes_read.get() + count);
        if self.bytes_read.get() / 16 > self.length {
            fail!(Damaged, "its pages point to the same tags again and again");
        }
        read_block(&self.file, self.length, offset, count)
    }

    pub fn first_directory(&self) -> Result<Directory<'_>, Cause> {
        self.directory(self.first)
    }

    /// Visits every directory in the file's order.
    pub fn for_each_directory(
        &self,
        mut visit: impl FnMut(&Directory) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let mut seen = HashSet::new();
        let mut offset = self.first;
        while offset != 0 {
            if !seen.insert(offset) {
                fail!(Damaged, "its pages form a loop at byte {offset}");
            }
            limits::count_planes(&[seen.len()])?;
            let directory = self.directory(offset)?;
            visit(&directory)?;
            offset = directory.next;
        }
        Ok(())
    }

    pub fn directory(&self, offset: u64) -> Result<Directory<'_>, Cause> {
        let count_bytes = if self.word == 4 { 2 } else { 8 };
        let count = self.integer(&self.bytes(offset, count_bytes)?);
        if count > u64::from(u16::MAX) {
            fail!(Damaged, "the page at byte {offset} claims {count} tags");
        }
        let entry_bytes = count as usize * (4 + 2 * self.word);
        let mut entries = self.bytes(offset + count_bytes, (entry_bytes + self.word) as u64)?;
        let next = self.integer(&entries[entry_bytes..]);
        entries.truncate(entry_bytes);
        Ok(Directory { file: self, entries, next })
    }
}

/// The tags of one page. Values that lie elsewhere in the file are read when asked for.
pub(super) struct Directory<'a> {
    pub file: &'a TiffFile,
    entries: Vec<u8>,
    next: u64,
}

struct Entry<'a> {
    /// The size of one value in bytes.
    size: usize,
    count: u64,
    /// The values if they fit, else their offset.
    field: &'a [u8],
}

impl Directory<'_> {
    /// Every entry with this tag: Micro-Manager writes two descriptions.
    fn entries(&self, tag: u16) -> impl Iterator<Item = Entry<'_>> {
        let file = self.file;
        let all = self.entries.chunks_exact(4 + 2 * file.word);
        all.filter(move |entry| file.integer(&entry[..2]) == u64::from(tag)).map(|entry| Entry {
            size: match file.integer(&entry[2..4]) {
                3 | 8 => 2,
                4 | 9 | 11 | 13 => 4,
                5 | 10 | 12 | 16..=18 => 8,
                _ => 1,
            },
            count: file.integer(&entry[4..4 + file.word]),
            field: &entry[4 + file.word..],
        })
    }

    fn values<'a>(&self, entry: &Entry<'a>) -> Result<Cow<'a, [u8]>, Cause> {
        let bytes = entry.count.saturating_mul(entry.size as u64);
        if bytes <= entry.field.len() as u64 {
            return Ok(entry.field[..bytes as usize].into());
        }
        Ok(self.file.bytes(self.file.integer(entry.field), bytes)?.into())
    }

    /// How many values a tag has, if the page has it.
    pub fn count(&self, tag: u16) -> Option<u64> {
        self.entries(tag).next().map(|entry| entry.count)
    }

    /// A tag's raw values; none if it is absent.
    pub fn bytes(&self, tag: u16) -> Result<Cow<'_, [u8]>, Cause> {
        self.entries(tag).next().map_or(Ok(Cow::default()), |entry| self.values(&entry))
    }

    /// A tag's values as unsigned integers; none if it is absent.
    pub fn integers(&self, tag: u16) -> Result<Vec<u64>, Cause> {
        let Some(entry) = self.entries(tag).next() else { return Ok(Vec::new()) };
        let values = self.values(&entry)?;
        Ok(values.chunks_exact(entry.size).map(|value| self.file.integer(value)).collect())
    }

    /// A tag's value, which must be the same for every sample of a pixel.
    pub fn integer(&self, tag: u16, default: usize) -> Result<usize, Cause> {
        let values = self.integers(tag)?;
        if let Some(pair) = values.windows(2).find(|pair| pair[0] != pair[1]) {
            fail!(Unsupported, "samples that differ in TIFF tag {tag}: {pair:?}");
        }
        Ok(values.first().map_or(default, |&value| value.try_into().unwrap_or(usize::MAX)))
    }

    pub fn rational(&self, tag: u16) -> Result<Option<f64>, Cause> {
        let bytes = self.bytes(tag)?;
        let part = |bytes| self.file.integer(bytes) as f64;
        Ok((bytes.len() == 8).then(|| part(&bytes[..4]) / part(&bytes[4..])))
    }

    /// The page's descriptions. Bytes that are not UTF-8 become U+FFFD.
    pub fn descriptions(&self) -> Result<Vec<String>, Cause> {
        let text = |bytes: Cow<[u8]>| String::from_utf8_lossy(&bytes).trim_end_matches('\0').into();
        self.entries(tag::DESCRIPTION).take(2).map(|entry| self.values(&entry).map(text)).collect()
    }
}
