//! Hands the files of one array to `zarrs`, which takes any size that it is told on trust.

use std::fs::File;
use std::io::ErrorKind;
use std::path::PathBuf;

use zarrs::storage::byte_range::{ByteRange, ByteRangeIterator};
use zarrs::storage::{Bytes, MaybeBytesIterator, ReadableStorageTraits, StorageError, StoreKey};

use crate::error::{Cause, fail};
use crate::memory;
use crate::positioned::{check_holds, little_endian, read_at, regular_length};

pub(super) struct Store {
    pub folder: PathBuf,
    /// The size of one chunk, or of one part of a shard, once decoded.
    pub chunk_bytes: u64,
    /// What compresses the chunks, as far as it states their size.
    pub packing: Packing,
    /// Whether an absent chunk is lost, and not empty.
    pub has_every_chunk: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Packing {
    pub blosc: bool,
    pub zstd: bool,
}

impl Store {
    fn open(&self, key: &StoreKey) -> Result<Option<(File, u64)>, Cause> {
        let path = self.folder.join(key.as_str());
        match regular_length(&path) {
            Err(Cause::Io(error)) if error.kind() == ErrorKind::NotFound => {
                match self.has_every_chunk {
                    true => fail!(Missing, "the file is missing"),
                    false => Ok(None),
                }
            }
            Ok(0) => fail!(CutShort, "it has 0 bytes"),
            length => Ok(Some((File::open(path)?, length?))),
        }
    }

    fn read(&self, (file, length): &(File, u64), range: ByteRange) -> Result<Bytes, Cause> {
        let (offset, count) = match range {
            ByteRange::FromStart(start, count) => {
                (start, count.unwrap_or(length.saturating_sub(start)))
            }
            ByteRange::Suffix(count) => (length.saturating_sub(count), count),
        };
        check_holds(*length, offset, count)?;
        let mut bytes = memory::zeros(count as usize)?;
        read_at(file, offset, &mut bytes)?;
        let claimed = match bytes[..] {
            // A checksum may follow what Blosc counts.
            [2, 1, ..] if self.packing.blosc && count >= 16 => {
                let packed = little_endian(&bytes[12..16]);
                (packed..=packed + 4).contains(&count).then(|| little_endian(&bytes[4..8]))
            }
            _ if self.packing.zstd => {
                zstd::zstd_safe::get_frame_content_size(&bytes).ok().flatten()
            }
            _ => None,
        };
        match claimed {
            Some(claimed) if claimed > self.chunk_bytes => {
                fail!(Damaged, "it claims {claimed} bytes, but a chunk has {}", self.chunk_bytes)
            }
            _ => Ok(bytes.into()),
        }
    }
}

fn refusal(cause: Cause) -> StorageError {
    StorageError::Other(cause.to_string())
}

impl ReadableStorageTraits for Store {
    fn get_partial_many<'a>(
        &'a self,
        key: &StoreKey,
        ranges: ByteRangeIterator<'a>,
    ) -> Result<MaybeBytesIterator<'a>, StorageError> {
        let Some(file) = self.open(key).map_err(refusal)? else { return Ok(None) };
        Ok(Some(Box::new(ranges.map(move |range| self.read(&file, range).map_err(refusal)))))
    }

    fn size_key(&self, key: &StoreKey) -> Result<Option<u64>, StorageError> {
        Ok(self.open(key).map_err(refusal)?.map(|(_, length)| length))
    }

    fn supports_get_partial(&self) -> bool {
        true
    }
}
