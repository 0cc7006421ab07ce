//! What Micro-Manager adds to TIFF: a note on each image, and an index in each stack.
//!
//! A finished stack is read by its OME-XML. The index serves one that never got any.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::directory::{Directory, TiffFile, tag};
use super::indexed::{Entry, Indexed, Place, Position, set_of};
use crate::error::{At, Cause, Result, fail};
use crate::units;

/// The numbers that announce the index's offset, the index and the summary.
const INDEX_OFFSET: u64 = 54_773_648;
const INDEX: u64 = 3_453_623;
const SUMMARY: u64 = 2_355_492;

/// What the JSON that goes with one image says.
pub(super) struct Note {
    pub position: Option<String>,
    pub time_s: Option<f64>,
    pub stage_um: Option<[f64; 2]>,
    pub pixel_size_um: Option<f64>,
}

impl Note {
    pub fn of(tags: &Directory) -> Result<Self, Cause> {
        Ok(Self::parse(&tags.bytes(tag::MICRO_MANAGER)?))
    }

    pub fn parse(bytes: &[u8]) -> Self {
        let note = json(bytes);
        let number = |keys: &[&str]| {
            let mut values = keys.iter().map(|key| &note[key]);
            values.find_map(|value| value.as_f64().or_else(|| value.as_str()?.parse().ok()))
        };
        let x = number(&["XPositionUm", "XPosition_um_Intended"]);
        Self {
            position: note["PositionName"].as_str().filter(|name| !name.is_empty()).map(Into::into),
            time_s: number(&["ElapsedTime-ms"]).map(|ms| ms / 1e3).filter(|s| s.is_finite()),
            stage_um: units::stage(x, number(&["YPositionUm", "YPosition_um_Intended"])),
            // 1 µm is what Micro-Manager writes for an objective that was never calibrated.
            pixel_size_um: number(&["PixelSizeUm", "PixelSize_um"])
                .and_then(units::positive)
                .filter(|&um| um != 1.0),
        }
    }
}

/// Null for what is not JSON.
fn json(bytes: &[u8]) -> Value {
    serde_json::from_str(String::from_utf8_lossy(bytes).trim_end_matches('\0')).unwrap_or_default()
}

/// The 32-bit numbers from `offset` on.
pub(super) fn numbers<const N: usize>(file: &TiffFile, offset: u64) -> Result<[u64; N], Cause> {
    let bytes = file.bytes(offset, 4 * N as u64)?;
    Ok(std::array::from_fn(|at| file.integer(&bytes[4 * at..][..4])))
}

/// The summary that is announced at one of these offsets, or null.
pub(super) fn summary(file: &TiffFile, offsets: &[u64]) -> Result<Value, Cause> {
    for &offset in offsets {
        if let [SUMMARY, length] = numbers(file, offset)? {
            return Ok(json(&file.bytes(offset + 8, length)?));
        }
    }
    Ok(Value::Null)
}

pub(super) fn is_stack(file: &TiffFile) -> bool {
    file.first > 8 && matches!(numbers(file, 8), Ok([INDEX_OFFSET]))
}

/// Reads the indices of a stack and of the others of its acquisition.
pub(super) fn open(path: &Path) -> Result<Indexed> {
    let summary = TiffFile::open(path).and_then(|file| summary(&file, &[32])).at(path)?;
    let mut positions = BTreeMap::new();
    for file in set_of(path, "_MMStack")? {
        read_index(&file, &mut positions).at(&file)?;
    }
    if positions.is_empty() {
        return Err(Cause::CutShort("it has no OME-XML, and its index is empty".into()).at(path));
    }
    let names = summary["ChNames"].as_array().into_iter().flatten();
    Ok(Indexed {
        path: path.to_owned(),
        channel_names: names.map_while(|name| name.as_str().map(Into::into)).collect(),
        summary,
        positions: positions.into_values().collect(),
    })
}

fn read_index(path: &Path, positions: &mut BTreeMap<i64, Position>) -> Result<(), Cause> {
    let (file, path) = (TiffFile::open(path)?, Arc::<Path>::from(path));
    let [INDEX_OFFSET, start @ 1..=u64::MAX] = numbers(&file, 8)? else {
        fail!(CutShort, "it has neither OME-XML nor Micro-Manager's index");
    };
    let [INDEX, count] = numbers(&file, start)? else {
        fail!(Damaged, "Micro-Manager's index is not at byte {start}");
    };
    for entry in file.bytes(start + 8, 20 * count)?.chunks_exact(20) {
        let field = |at: usize| file.integer(&entry[4 * at..][..4]);
        let [channel, slice, frame, position] = [0, 1, 2, 3].map(|at| i64::from(field(at) as i32));
        // The room for images that were never taken is left as zeros.
        if field(4) != 0 {
            let entry = Entry { file: Arc::clone(&path), place: Place::Directory(field(4)) };
            positions.entry(position).or_default().images.insert([frame, channel, slice], entry);
        }
    }
    Ok(())
}
