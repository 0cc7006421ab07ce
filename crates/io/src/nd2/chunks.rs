//! The named chunks of an ND2 file.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

use openreadout_nd2::{CHUNK_MAGIC_BYTES, CHUNK_MAP_SIGNATURE, Nd2File, lv_decode, variant_decode};
use serde_json::Value;

use crate::error::{Cause, fail};
use crate::limits;
use crate::page::Chunk;
use crate::positioned::{check_holds, little_endian, read_block};

/// Where each chunk of a file starts.
pub(super) struct Chunks {
    pub length: u64,
    starts: HashMap<String, u64>,
}

impl Chunks {
    pub fn of(path: &Path, file: &File) -> Result<Self, Cause> {
        // Looked at first, because the library would search all of a cut file for what is left.
        let length = file.metadata()?.len();
        let tail = read_block(file, length, length.saturating_sub(40), 40)?;
        if !tail.starts_with(CHUNK_MAP_SIGNATURE.as_bytes()) {
            fail!(CutShort, "it lacks the table of contents that ends an ND2 file");
        }
        let mut chunks = Self { length, starts: HashMap::new() };
        let map = chunks.at(file, little_endian(&tail[32..]), openreadout_nd2::FILE_MAP_NAME)?;
        limits::check_metadata(map.bytes)?;
        let parsed = Nd2File::open(path)?;
        if parsed.rescued {
            fail!(Damaged, "its table of contents cannot be read");
        }
        chunks.starts = parsed.map.into_iter().map(|it| (it.name, it.chunk_offset)).collect();
        Ok(chunks)
    }

    /// How many chunks there are.
    pub fn count(&self) -> usize {
        self.starts.len()
    }

    /// The content of the chunk that starts at an offset, which must have this name.
    fn at(&self, file: &File, start: u64, name: &str) -> Result<Chunk, Cause> {
        let head = read_block(file, self.length, start, 16 + name.len() as u64)?;
        if head[..4] != CHUNK_MAGIC_BYTES || head[16..] != *name.as_bytes() {
            fail!(Damaged, "the chunk {name} is not at byte {start}");
        }
        let (offset, bytes) =
            (start + 16 + little_endian(&head[4..8]), little_endian(&head[8..16]));
        check_holds(self.length, offset, bytes)?;
        Ok(Chunk { offset, bytes })
    }

    /// Where a chunk's content lies, if there is such a chunk.
    pub fn find(&self, file: &File, name: &str) -> Result<Option<Chunk>, Cause> {
        self.starts.get(name).map(|&start| self.at(file, start, name)).transpose()
    }

    fn read(&self, file: &File, name: &str) -> Result<Option<Vec<u8>>, Cause> {
        let read = |Chunk { offset, bytes }| read_block(file, self.length, offset, bytes);
        self.find(file, name)?.map(read).transpose()
    }

    /// The values of one of the tables that have a row per image; none if it is absent.
    pub fn column(&self, file: &File, name: &str) -> Result<Vec<f64>, Cause> {
        let bytes = self.read(file, &format!("CustomData|{name}!"))?.unwrap_or_default();
        Ok(bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
    }

    /// A chunk of settings, in the binary form of version 3 or the XML of version 2; else null.
    pub fn settings(&self, file: &File, name: &str, ending: &str) -> Result<Value, Cause> {
        let decoded = if let Some(bytes) = self.read(file, &format!("{name}LV{ending}!"))? {
            lv_decode(&bytes)
        } else if let Some(xml) = self.read(file, &format!("{name}{ending}!"))? {
            limits::check_nesting(&xml)?;
            variant_decode(&xml)
        } else {
            Ok(Value::Null)
        };
        decoded.map_err(|problem| Cause::Damaged(format!("its {name} cannot be read ({problem})")))
    }
}
