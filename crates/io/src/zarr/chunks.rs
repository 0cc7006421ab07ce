//! The decoded chunks of one array.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use bactolens_core::SampleType;
use serde_json::Value;
use zarrs::array::codec::ShardingCodec;
use zarrs::array::{
    Array, ArrayBytes, ArrayError, ArrayMetadata, ArrayShardedExt, ArrayShardedReadableExt,
    ArrayShardedReadableExtCache, ArraySubset, CodecError, CodecOptions, data_type,
};
use zarrs::storage::StorageError;
use zarrs::storage::store::MemoryStore;

use super::ngff::Node;
use super::store::{Packing, Store};
use crate::error::{At, Cause, Result, contain, fail};
use crate::{limits, memory};

/// How much is kept of chunks that hold several planes, besides the latest.
const KEPT_BYTES: usize = 1 << 28;

pub(super) struct Chunks {
    array: Array<Store>,
    shards: ArrayShardedReadableExtCache,
    pub sample_type: SampleType,
    /// The shape of what is decoded at a time: a chunk, or a part of a shard.
    pub unit: Vec<u64>,
    /// Whether part of a chunk can be read without the rest.
    pub is_plain: bool,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    chunks: HashMap<Vec<u64>, Arc<Vec<u8>>>,
    /// Oldest first.
    order: VecDeque<Vec<u64>>,
}

fn damaged(error: impl std::fmt::Display) -> Cause {
    Cause::Damaged(error.to_string())
}

/// The bytes of a chunk, if it is within the limits and in proportion to its array.
fn check_size(
    unit: &[u64],
    shape: &[u64],
    sample_type: SampleType,
    is_plain: bool,
) -> Result<u64, Cause> {
    /// Writers give even a small array chunks of up to this size.
    const USUAL: u64 = 1 << 26;
    let [chunk, whole] = [unit, shape].map(|sides| {
        sides.iter().fold(sample_type.bytes() as u64, |all, &side| all.saturating_mul(side))
    });
    if chunk > limits::IMAGE_BYTES as u64 && !is_plain {
        fail!(TooLarge, "chunks of shape {unit:?}; the limit is {} GiB", limits::IMAGE_BYTES >> 30);
    } else if chunk > USUAL && chunk / 16 > whole {
        fail!(TooLarge, "chunks of shape {unit:?} for an array of shape {shape:?}");
    }
    Ok(chunk)
}

impl Chunks {
    pub fn open(node: &Node, has_every_chunk: bool) -> Result<Self, Cause> {
        let Value::Object(_) = node.array else { fail!(Missing, "there is no Zarr array") };
        let metadata: ArrayMetadata = serde_json::from_value(node.array.clone())
            .map_err(|_| damaged("its metadata does not describe a Zarr array"))?;
        let array = Array::new_with_metadata(Arc::new(MemoryStore::new()), "/", metadata)
            .map_err(|error| Cause::Unsupported(format!("this Zarr array ({error})")))?;
        let types = [
            (data_type::uint8(), SampleType::U8),
            (data_type::bool(), SampleType::U8),
            (data_type::uint16(), SampleType::U16),
            (data_type::uint32(), SampleType::U32),
            (data_type::int8(), SampleType::I8),
            (data_type::int16(), SampleType::I16),
            (data_type::int32(), SampleType::I32),
            (data_type::float32(), SampleType::F32),
            (data_type::float64(), SampleType::F64),
        ];
        let Some(&(_, sample_type)) = types.iter().find(|(known, _)| known == array.data_type())
        else {
            fail!(
                Unsupported,
                "samples of {}; integers of up to 32 bits and floats of 32 or 64 are read",
                array.data_type()
            );
        };
        let grid = &node.array["chunk_grid"]["name"];
        if !grid.is_null() && grid != "regular" {
            fail!(Unsupported, "Zarr chunks on a {grid} grid");
        }
        let outer = array.chunk_shape(&vec![0; array.dimensionality()]).map_err(damaged)?;
        let unit = array.effective_subchunk_shape().unwrap_or_else(|| outer.clone());
        let unit: Vec<u64> = unit.iter().map(|side| side.get()).collect();
        let parts = outer.iter().zip(&unit).map(|(outer, inner)| (outer.get() / inner) as usize);
        limits::count_planes(&Vec::from_iter(parts))?;

        let codecs = array.codecs();
        let is_sharded = codecs.array_to_bytes_codec().as_any().is::<ShardingCodec>();
        let is_plain = !is_sharded && codecs.bytes_to_bytes_codecs().is_empty();
        let chunk_bytes = check_size(&unit, array.shape(), sample_type, is_plain)?;
        let names =
            [&node.array["codecs"], &node.array["compressor"]].map(Value::to_string).concat();
        let packing = Packing { blosc: names.contains("blosc"), zstd: names.contains("zstd") };
        let store = Store { folder: node.folder.clone(), chunk_bytes, packing, has_every_chunk };
        let array = array.with_storage(Arc::new(store));
        let shards = ArrayShardedReadableExtCache::new(&array);
        Ok(Self { array, shards, sample_type, unit, is_plain, kept: Mutex::default() })
    }

    pub fn shape(&self) -> &[u64] {
        self.array.shape()
    }

    /// The samples of the unit at this place on the grid, in C order.
    pub fn unit_at(&self, place: &[u64], keep: bool) -> Result<Arc<Vec<u8>>> {
        let kept = || self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = kept().chunks.get(place) {
            return Ok(Arc::clone(found));
        }
        let start: Vec<u64> = place.iter().zip(&self.unit).map(|(at, side)| at * side).collect();
        let bytes = Arc::new(self.decode(&start, &self.unit, |options| {
            self.array.retrieve_subchunk_opt(&self.shards, place, options)
        })?);
        let mut kept = kept();
        if keep && kept.chunks.insert(place.to_vec(), Arc::clone(&bytes)).is_none() {
            kept.order.push_back(place.to_vec());
            if (kept.order.len() - 1) * bytes.len().max(256) > KEPT_BYTES
                && let Some(oldest) = kept.order.pop_front()
            {
                kept.chunks.remove(&oldest);
            }
        }
        Ok(bytes)
    }

    /// The samples of a box inside one plain chunk, in C order.
    pub fn part(&self, start: &[u64], shape: &[u64]) -> Result<Vec<u8>> {
        let ranges = start.iter().zip(shape).map(|(&start, &side)| start..start + side);
        let subset = ArraySubset::new_with_ranges(&Vec::from_iter(ranges));
        self.decode(start, shape, |options| self.array.retrieve_array_subset_opt(&subset, options))
    }

    /// Runs a retrieval of samples from `start` on. A failure names the file that holds them.
    fn decode(
        &self,
        start: &[u64],
        shape: &[u64],
        retrieve: impl FnOnce(&CodecOptions) -> Result<ArrayBytes<'static>, ArrayError>,
    ) -> Result<Vec<u8>> {
        let expected = shape.iter().product::<u64>() as usize * self.sample_type.bytes();
        let decoded = contain(|| {
            memory::check_room(expected)?;
            // Chunks and planes are already shared out among the threads.
            let bytes =
                retrieve(&CodecOptions::default().with_concurrent_target(1)).map_err(|error| {
                    match error {
                        ArrayError::StorageError(StorageError::Other(text))
                        | ArrayError::CodecError(CodecError::StorageError(StorageError::Other(
                            text,
                        ))) => Cause::Mismatch(text),
                        error => damaged(format!("it is cut short or cannot be decoded ({error})")),
                    }
                })?;
            match bytes.into_fixed().map_err(damaged)?.into_owned() {
                bytes if bytes.len() == expected => Ok(bytes),
                bytes => fail!(Damaged, "it gives {} of {expected} bytes", bytes.len()),
            }
        });
        decoded.or_else(|cause| {
            let place = self.array.chunk_grid().chunk_indices(start).ok().flatten();
            let key = place.map(|place| self.array.chunk_key(&place).to_string());
            Err(cause).at(&self.array.storage().folder.join(key.unwrap_or_default()))
        })
    }
}
