//! Writes uncompressed OME-TIFF: the header, the XML and every directory, then the pixels.

use std::io::Write;
use std::path::Path;

use bactolens_core::{Acquisition, Plane, PlaneIndex, Sample, StackInfo, with_samples};
use ndarray::ArrayView2;

use super::ome_xml::{type_names, xml};
use super::planes::{PlaneFile, measure};
use super::{Header, PendingFile};
use crate::error::{At, Cause, Result};
use crate::tiff::tag;

/// Writes one stack as OME-TIFF, taking its planes in any order and from any thread.
///
/// It keeps neither pixels nor an open file, so thousands can be alive at once. The file appears
/// only when [`finish`](Self::finish) succeeds.
#[derive(Debug)]
pub struct OmeTiffWriter(PlaneFile);

impl OmeTiffWriter {
    /// Starts a file for a stack of this shape and type, with its calibration and names.
    pub fn create(path: impl AsRef<Path>, info: &StackInfo) -> Result<Self> {
        let header = Header { info: info.clone(), acquisition: Acquisition::default() };
        create(path.as_ref(), &[header]).map(Self)
    }

    /// Writes a plane, which must have the stack's size and sample type.
    pub fn write(&self, index: PlaneIndex, plane: &Plane) -> Result<()> {
        with_samples!(plane, samples => self.write_samples(index, samples.view()))
    }

    /// Like [`write`](Self::write), for a view (row, column) of any array.
    pub fn write_samples<T: Sample>(
        &self,
        index: PlaneIndex,
        samples: ArrayView2<'_, T>,
    ) -> Result<()> {
        self.0.write(0, index, samples)
    }

    /// Moves the file into place. It fails if a plane was never written.
    pub fn finish(self) -> Result<()> {
        self.0.finish()
    }
}

/// Starts a file with one OME image per stack.
pub(super) fn create(path: &Path, stacks: &[Header]) -> Result<PlaneFile> {
    let head = head(stacks).at(path)?;
    let file = PendingFile::create(path)?;
    file.open()?.write_all(&head).at(path)?;
    PlaneFile::new(file, head.len() as u64, stacks)
}

const ASCII: u64 = 2;
const SHORT: u64 = 3;
const LONG: u64 = 4;
const LONG8: u64 = 16;

/// Bytes of a TIFF file in the machine's byte order.
struct Encoder {
    bytes: Vec<u8>,
    /// The size of an offset: 4 bytes, or 8 in BigTIFF.
    word: usize,
}

impl Encoder {
    fn integer(&mut self, value: u64, size: usize) {
        let skipped = if cfg!(target_endian = "big") { 8 - size } else { 0 };
        self.bytes.extend(&value.to_ne_bytes()[skipped..skipped + size]);
    }

    fn pad_to(&mut self, multiple: usize) {
        self.bytes.resize(self.bytes.len().next_multiple_of(multiple), 0);
    }

    /// Appends a directory of (tag, type, count, value), up to its link to the next.
    fn directory(&mut self, entries: impl Iterator<Item = (u16, u64, u64, u64)> + Clone) {
        self.integer(entries.clone().count() as u64, if self.word == 4 { 2 } else { 8 });
        for (tag, kind, count, value) in entries {
            self.integer(tag.into(), 2);
            self.integer(kind, 2);
            self.integer(count, self.word);
            let size = if kind == SHORT { 2 } else { self.word };
            self.integer(value, size);
            self.integer(0, self.word - size);
        }
    }
}

/// All that comes before the pixels.
fn head(stacks: &[Header]) -> Result<Vec<u8>, Cause> {
    /// Each directory's share of the head, which is enough for 11 BigTIFF entries.
    const DIRECTORY_BYTES: usize = 240;
    /// Pixels start on a page of memory, for those who map the file.
    const ALIGNMENT: usize = 4096;
    let sizes = stacks.iter().map(|stack| measure(&stack.info)).collect::<Result<Vec<_>, _>>()?;
    let xml = xml(stacks, true) + "\0";
    let pages: usize = sizes.iter().map(|size| size.0).sum();
    let xml_start = 16;
    let first_directory = (xml_start + xml.len()).next_multiple_of(8);
    let head_bytes = (first_directory + pages * DIRECTORY_BYTES).next_multiple_of(ALIGNMENT);
    let pixel_bytes: u64 = sizes.iter().map(|&(planes, bytes)| planes as u64 * bytes).sum();
    let is_big = head_bytes as u64 + pixel_bytes > u64::from(u32::MAX);
    let (word, wide) = if is_big { (8, LONG8) } else { (4, LONG) };

    let mut out = Encoder { bytes: Vec::with_capacity(head_bytes), word };
    out.bytes.extend(if cfg!(target_endian = "big") { b"MM" } else { b"II" });
    let version: &[u64] = if is_big { &[43, 8, 0] } else { &[42] };
    version.iter().for_each(|&value| out.integer(value, 2));
    out.integer(first_directory as u64, word);
    out.pad_to(xml_start);
    out.bytes.extend(xml.as_bytes());

    let mut offset = head_bytes as u64;
    let planes = stacks
        .iter()
        .zip(sizes)
        .flat_map(|(stack, (planes, bytes))| std::iter::repeat_n((&stack.info, bytes), planes));
    for (page, (info, bytes)) in planes.enumerate() {
        let (rows, cols) = (info.shape.rows as u64, info.shape.cols as u64);
        let entries = [
            (tag::WIDTH, wide, 1, cols),
            (tag::HEIGHT, wide, 1, rows),
            (tag::BITS, SHORT, 1, 8 * info.sample_type.bytes() as u64),
            (tag::COMPRESSION, SHORT, 1, 1),
            (tag::PHOTOMETRIC, SHORT, 1, 1),
            (tag::DESCRIPTION, ASCII, xml.len() as u64, xml_start as u64),
            (tag::STRIP_OFFSETS, wide, 1, offset),
            (tag::SAMPLES, SHORT, 1, 1),
            (tag::ROWS_PER_STRIP, wide, 1, rows),
            (tag::STRIP_BYTES, wide, 1, bytes),
            (tag::SAMPLE_FORMAT, SHORT, 1, type_names(info.sample_type).1),
        ];
        let start = first_directory + page * DIRECTORY_BYTES;
        out.bytes.resize(start, 0);
        out.directory(entries.into_iter().filter(|entry| page == 0 || entry.0 != tag::DESCRIPTION));
        out.integer(if page + 1 < pages { (start + DIRECTORY_BYTES) as u64 } else { 0 }, word);
        offset += bytes;
    }
    out.bytes.resize(head_bytes, 0);
    Ok(out.bytes)
}
