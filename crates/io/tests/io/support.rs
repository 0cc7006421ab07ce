//! Files for the tests, made without the crate's own writer.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use bactolens_core::{Source, Stack};
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A temporary folder.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// The names of all that the folder holds, hidden or not.
    pub fn names(&self) -> Vec<String> {
        let entries = self.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name());
        let mut names: Vec<_> = entries.map(|name| name.into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The first position of a new file.
    pub fn stack(&self, bytes: impl AsRef<[u8]>) -> bactolens_core::Result<Box<dyn Stack>> {
        bactolens_io::open(self.put("file.tif", bytes))?.stack(0)
    }
}

/// The first sample of each plane, with z changing fastest and time slowest.
pub fn marks(stack: &dyn Stack) -> Vec<u32> {
    let planes = stack.info().shape.planes().map(|index| stack.plane(index).unwrap());
    planes.map(|plane| plane.to_f32()[[0, 0]] as u32).collect()
}

/// Every sample of every position.
pub fn read_all(path: &Path) -> bactolens_core::Result<Vec<bactolens_core::Plane>> {
    let input = bactolens_io::open(path)?;
    let mut planes = Vec::new();
    for position in 0..input.positions() {
        let stack = input.position(position)?;
        for index in stack.info().shape.planes() {
            planes.push(stack.plane(index)?);
        }
    }
    Ok(planes)
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T, impl Display>, parts: &[&str]) {
    let message = result.err().expect("an error").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} in {message:?}");
}

/// One page of a classic TIFF file, tag by tag.
#[derive(Clone, Default)]
pub struct Page {
    big_endian: bool,
    /// Tag, type, count and the values' bytes.
    tags: Vec<(u16, u16, u32, Vec<u8>)>,
    chunks: Vec<Vec<u8>>,
}

impl Page {
    pub fn new(rows: usize, cols: usize, bits: usize, big_endian: bool) -> Self {
        Self { big_endian, ..Self::default() }.with(256, cols).with(257, rows).with(258, bits)
    }

    /// 2 rows by 3 columns of bytes that all have this value.
    pub fn marked(mark: u8) -> Self {
        Self::new(2, 3, 8, true).chunks(vec![vec![mark; 6]])
    }

    fn encode(&self, value: usize, size: usize) -> Vec<u8> {
        let bytes = value.to_le_bytes().into_iter().take(size);
        if self.big_endian { bytes.rev().collect() } else { bytes.collect() }
    }

    pub fn with(self, tag: u16, value: usize) -> Self {
        self.longs(tag, &[value])
    }

    pub fn longs(mut self, tag: u16, values: &[usize]) -> Self {
        let bytes = values.iter().flat_map(|&value| self.encode(value, 4)).collect();
        self.tags.retain(|entry| entry.0 != tag);
        self.tags.push((tag, 4, values.len() as u32, bytes));
        self
    }

    pub fn bytes(mut self, tag: u16, bytes: impl AsRef<[u8]>) -> Self {
        self.tags.push((tag, 2, bytes.as_ref().len() as u32, bytes.as_ref().to_vec()));
        self
    }

    pub fn described(self, text: impl AsRef<[u8]>) -> Self {
        self.bytes(270, [text.as_ref(), &[0]].concat())
    }

    /// Pixels per unit, across and down.
    pub fn resolution(mut self, per_unit: [usize; 2], unit: usize) -> Self {
        for (tag, value) in [282, 283].into_iter().zip(per_unit) {
            self.tags.push((tag, 5, 1, [self.encode(value, 4), self.encode(1, 4)].concat()));
        }
        self.with(296, unit)
    }

    pub fn chunks(self, chunks: Vec<Vec<u8>>) -> Self {
        Self { chunks, ..self }
    }
}

/// A file of these pages, each with its pixels before its directory.
pub fn tiff(pages: &[Page]) -> Vec<u8> {
    tiff_after(&[], pages).0
}

/// Likewise, with more bytes after the header. Also gives the offset of each directory.
pub fn tiff_after(header: &[u8], pages: &[Page]) -> (Vec<u8>, Vec<usize>) {
    let mut file = if pages[0].big_endian { *b"MM\0*\0\0\0\0" } else { *b"II*\0\0\0\0\0" }.to_vec();
    file.extend(header);
    let (mut link, mut directories) = (4, Vec::new());
    for page in pages {
        let mut append = |bytes: &[u8]| {
            file.extend(bytes);
            file.len() - bytes.len()
        };
        let offsets: Vec<_> = page.chunks.iter().map(|chunk| append(chunk)).collect();
        let sizes: Vec<_> = page.chunks.iter().map(Vec::len).collect();
        let is_tiled = page.tags.iter().any(|entry| entry.0 == 322);
        let (offset_tag, size_tag) = if is_tiled { (324, 325) } else { (273, 279) };
        let mut page = page.clone().longs(offset_tag, &offsets).longs(size_tag, &sizes);
        page.tags.sort_by_key(|entry| entry.0);
        let mut directory = page.encode(page.tags.len(), 2);
        for (tag, kind, count, bytes) in &page.tags {
            let mut field =
                if bytes.len() > 4 { page.encode(append(bytes), 4) } else { bytes.clone() };
            field.resize(4, 0);
            directory.extend([*tag, *kind].iter().flat_map(|&value| page.encode(value.into(), 2)));
            directory.extend([page.encode(*count as usize, 4), field].concat());
        }
        let start = append(&directory);
        file[link..link + 4].copy_from_slice(&page.encode(start, 4));
        directories.push(start);
        link = file.len();
        file.extend([0; 4]);
    }
    (file, directories)
}

/// Marked pages from `first` on, of which the first has this description.
pub fn movie(first: u8, count: u8, description: &str) -> Vec<u8> {
    let mut pages: Vec<_> = (first..first + count).map(Page::marked).collect();
    pages[0] = pages[0].clone().described(description);
    tiff(&pages)
}

/// OME-XML around the given `Image` elements.
pub fn ome(images: &str) -> String {
    format!(
        r#"<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">{images}</OME>"#
    )
}

/// An `Image` element for marked pages.
pub fn ome_image(attributes: &str, inside: &str) -> String {
    format!(
        r#"<Image><Pixels Type="uint8" SizeX="3" SizeY="2" {attributes}>{inside}</Pixels></Image>"#
    )
}
