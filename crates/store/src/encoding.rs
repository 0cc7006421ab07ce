//! The bytes of a model file; `docs/model-file.md` describes them.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};

use ndarray::{ArrayD, ArrayViewD};
use safetensors::{Dtype, SafeTensors, View};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{Cause, ModelFile, SampleKind};

/// The format that this release writes and reads.
pub const FORMAT: u32 = 1;

/// The only metadata key: safetensors writes several in a random order.
const KEY: &str = "bactolens";
/// The size of the number that opens a safetensors file.
const LENGTH_BYTES: usize = 8;
/// What follows that number in every model file.
const MAGIC: &[u8] = br#"{"__metadata__":{"bactolens":"#;
/// The tensor that holds the SHA-256 of all bytes before it. It ends the file, since safetensors
/// puts narrower types last. Its name has no dot, so no part can claim it.
const CHECKSUM: &str = "checksum";
const CHECKSUM_BYTES: usize = 32;

/// All that one format may assume of another.
#[derive(Deserialize)]
struct Version {
    format: u32,
}

#[derive(Serialize, Deserialize)]
struct Header<'a> {
    format: u32,
    sample: SampleKind,
    sections: Cow<'a, BTreeMap<String, Value>>,
}

enum Entry<'a> {
    Tensor(ArrayViewD<'a, f32>),
    Checksum,
}

impl View for Entry<'_> {
    fn dtype(&self) -> Dtype {
        match self {
            Self::Tensor(_) => Dtype::F32,
            Self::Checksum => Dtype::U8,
        }
    }

    fn shape(&self) -> &[usize] {
        match self {
            Self::Tensor(values) => values.shape(),
            Self::Checksum => &[CHECKSUM_BYTES],
        }
    }

    fn data(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Tensor(values) => values.iter().flat_map(|value| value.to_le_bytes()).collect(),
            Self::Checksum => Cow::Borrowed(&[0; CHECKSUM_BYTES]),
        }
    }

    fn data_len(&self) -> usize {
        self.shape().iter().product::<usize>() * (self.dtype().bitsize() / 8)
    }
}

pub(crate) fn encode(file: &ModelFile) -> io::Result<Vec<u8>> {
    let sections = Cow::Borrowed(&file.sections);
    let header = serde_json::to_string(&Header { format: FORMAT, sample: file.sample, sections })?;
    let tensors = file.tensors.iter().map(|(name, values)| (&**name, Entry::Tensor(values.view())));
    let entries = tensors.chain([(CHECKSUM, Entry::Checksum)]);
    let metadata = HashMap::from([(KEY.to_owned(), header)]);
    let mut bytes = safetensors::serialize(entries, Some(metadata)).map_err(io::Error::other)?;
    let end = bytes.len() - CHECKSUM_BYTES;
    let (body, checksum) = bytes.split_at_mut(end);
    checksum.copy_from_slice(&Sha256::digest(body));
    Ok(bytes)
}

pub(crate) fn decode(reader: impl Read) -> Result<ModelFile, Cause> {
    let bytes = read_if_model(reader)?;
    let (length, metadata) = SafeTensors::read_metadata(&bytes).map_err(damaged)?;
    let header = metadata.metadata().as_ref().and_then(|keys| keys.get(KEY));
    let header = header.ok_or(Cause::Foreign)?;
    let Version { format } = serde_json::from_str(header).map_err(damaged)?;
    if format > FORMAT {
        return Err(Cause::Newer(format));
    }
    let (body, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
    if Sha256::digest(body)[..] != *checksum {
        return Err(damaged("its checksum does not match"));
    }
    let Header { sample, sections, .. } = serde_json::from_str(header)
        .map_err(|error| Cause::Section { name: "sample", problem: error.to_string() })?;

    let data = &bytes[LENGTH_BYTES + length..];
    let mut tensors = BTreeMap::new();
    for (name, info) in metadata.tensors().into_iter().filter(|(name, _)| name != CHECKSUM) {
        let (words, _) = data[info.data_offsets.0..info.data_offsets.1].as_chunks();
        let values = words.iter().copied().map(f32::from_le_bytes).collect();
        tensors.insert(name, ArrayD::from_shape_vec(&info.shape[..], values).map_err(damaged)?);
    }
    Ok(ModelFile { path: None, sample, sections: sections.into_owned(), tensors })
}

/// Reads everything, but only once the first bytes have shown that it is not, say, a movie.
fn read_if_model(mut reader: impl Read) -> Result<Vec<u8>, Cause> {
    let mut bytes = Vec::new();
    let mut opening = reader.by_ref().take((LENGTH_BYTES + MAGIC.len()) as u64);
    opening.read_to_end(&mut bytes).map_err(Cause::Read)?;
    let start = bytes.get(LENGTH_BYTES..).unwrap_or_default();
    if !MAGIC.starts_with(start) {
        return Err(if start.starts_with(b"{\"") { Cause::Foreign } else { Cause::NotAModel });
    }
    reader.read_to_end(&mut bytes).map_err(Cause::Read)?;
    Ok(bytes)
}

fn damaged(evidence: impl ToString) -> Cause {
    Cause::Damaged(evidence.to_string())
}
