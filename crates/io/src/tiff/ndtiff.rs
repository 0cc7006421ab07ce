//! NDTiff 2 and 3: TIFF files whose axes are in an index file beside them.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bactolens_core::SampleType;
use serde_json::Value;

use super::directory::TiffFile;
use super::indexed::{Entry, Indexed, Place, Position, set_of};
use super::micro_manager::{numbers, summary};
use super::ome_set::beside;
use crate::error::{At, Cause, Result, fail};
use crate::format::Container;
use crate::page::Geometry;
use crate::positioned::{check_holds, little_endian, read_metadata};

/// The name of the index file.
pub(crate) const INDEX: &str = "NDTiff.index";

pub(super) fn is_part(file: &TiffFile) -> bool {
    file.first > 8 && matches!(numbers(file, 8), Ok([483_729]))
}

/// Reads the index of the data set that a file belongs to.
pub(crate) fn open(path: &Path) -> Result<Arc<dyn Container>> {
    let index_path = path.with_file_name(INDEX);
    let mut index = Index::default();
    let read = read_metadata(&index_path).and_then(|bytes| index.read(path, &bytes));
    let about_index = |cause| Cause::Missing(format!("its axes are in {INDEX}: {cause}"));
    read.map_err(|cause| if path == index_path { cause } else { about_index(cause) }).at(path)?;

    let Some(first) = index.ends.keys().next() else {
        return Err(Cause::CutShort("it lists no image".into()).at(&index_path));
    };
    let opened = (path != index_path).then(|| path.to_owned());
    let files = set_of(first, "NDTiffStack")?.into_iter().chain(opened);
    for file in files.chain(index.ends.keys().map(|file| file.to_path_buf())) {
        check_covers(&file, index.ends.get(&*file).copied()).at(&file)?;
    }
    let summary = TiffFile::open(first).and_then(|file| summary(&file, &[16, 20])).at(first)?;
    let positions = index.positions.into_values().collect();
    let channel_names = index.labels.remove("channel").map_or_else(Vec::new, |labels| labels.texts);
    Ok(Arc::new(Indexed { path: path.to_owned(), summary, channel_names, positions }))
}

/// Checks that a file goes as far as its last image in the index, and holds none after it.
fn check_covers(path: &Path, end: Option<u64>) -> Result<(), Cause> {
    let file = TiffFile::open(path)?;
    let next = end.unwrap_or(file.first);
    check_holds(file.length, 0, next)?;
    // A file is made long, and is cut to size only if the acquisition ends in order.
    if next + 16 <= file.length && file.bytes(next, 16)?.iter().any(|&byte| byte != 0) {
        fail!(Mismatch, "it holds images that {INDEX} lacks: that is cut short, or another set's");
    }
    Ok(())
}

/// The texts on one axis, numbered in the order of their first use.
#[derive(Default)]
struct Labels {
    texts: Vec<String>,
    numbers: HashMap<String, i64>,
}

#[derive(Default)]
struct Index {
    /// By their numbers on all axes but time, channel and z.
    positions: BTreeMap<Vec<(String, i64)>, Position>,
    labels: HashMap<String, Labels>,
    /// Where each file's last image ends.
    ends: BTreeMap<Arc<Path>, u64>,
}

fn take<'a>(bytes: &mut &'a [u8], count: u64) -> Result<&'a [u8], Cause> {
    (bytes.split_off(..count as usize)).ok_or_else(|| Cause::CutShort("it ends in an entry".into()))
}

/// Bytes after their count.
fn counted<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8], Cause> {
    let count = little_endian(take(bytes, 4)?);
    take(bytes, count)
}

impl Index {
    fn read(&mut self, path: &Path, mut bytes: &[u8]) -> Result<(), Cause> {
        while bytes.iter().take(4).any(|&byte| byte != 0) {
            let axes = serde_json::from_slice(counted(&mut bytes)?).map_err(|error| {
                Cause::Damaged(format!("an image's axes cannot be read ({error})"))
            })?;
            let file: PathBuf = beside(path, &String::from_utf8_lossy(counted(&mut bytes)?));
            let fields = take(&mut bytes, 32)?;
            let [offset, cols, rows, kind, compression, note, note_bytes] =
                std::array::from_fn(|at| little_endian(&fields[4 * at..][..4]));
            let (samples, sample_type) = match (kind, compression) {
                (0, 0) => (1, SampleType::U8),
                (2, 0) => (3, SampleType::U8),
                (1 | 3..=6, 0) => (1, SampleType::U16),
                _ => fail!(Unsupported, "NDTiff pixel type {kind} with compression {compression}"),
            };
            let geometry =
                Geometry { rows: rows as usize, cols: cols as usize, samples, sample_type };
            let known = self.ends.get_key_value(&*file).map(|(file, _)| Arc::clone(file));
            let file = known.unwrap_or_else(|| file.into());
            let end = self.ends.entry(Arc::clone(&file)).or_default();
            *end = (note + note_bytes).max(*end);
            let place = Place::Pixels { geometry, offset, note: [note, note_bytes] };
            self.insert(axes, Entry { file, place })?;
        }
        Ok(())
    }

    fn insert(&mut self, axes: BTreeMap<String, Value>, entry: Entry) -> Result<(), Cause> {
        let (mut key, mut place, mut name) = ([0; 3], Vec::new(), None);
        for (axis, value) in axes {
            let number = match (&value, value.as_i64()) {
                (_, Some(number)) => number,
                (Value::String(text), _) => {
                    self.labels.entry(axis.clone()).or_default().number(text)
                }
                _ => fail!(Damaged, "an image lies at {value} on the axis {axis:?}"),
            };
            match ["time", "channel", "z"].iter().position(|known| *known == axis) {
                Some(at) => key[at] = number,
                None => {
                    name = name.or(value.as_str().map(Into::into));
                    place.push((axis, number));
                }
            }
        }
        let position = self.positions.entry(place).or_default();
        position.name = name;
        position.images.insert(key, entry);
        Ok(())
    }
}

impl Labels {
    fn number(&mut self, text: &str) -> i64 {
        *self.numbers.entry(text.to_owned()).or_insert_with(|| {
            self.texts.push(text.to_owned());
            self.texts.len() as i64 - 1
        })
    }
}
