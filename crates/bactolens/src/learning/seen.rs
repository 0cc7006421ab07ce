//! Telling whether a test set holds samples that a model was trained on.

use std::collections::BTreeSet;

use bactolens_core::{Dataset, Result, Samples};
use bactolens_store::Section;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Kind;

/// A 48-bit digest of each training sample, which JSON holds exactly.
#[derive(Serialize, Deserialize)]
pub(super) struct Seen(BTreeSet<u64>);

impl Section for Seen {
    const NAME: &'static str = "seen";
}

impl Seen {
    pub fn of<K: Kind>(data: &Dataset<K::Sample>) -> Result<Self> {
        Ok(Self(digests::<K>(data)?.into_iter().collect()))
    }

    /// How many samples of `data` are among these.
    pub fn count_in<K: Kind>(&self, data: &Dataset<K::Sample>) -> Result<usize> {
        Ok(digests::<K>(data)?.iter().filter(|digest| self.0.contains(digest)).count())
    }
}

fn digests<K: Kind>(data: &Dataset<K::Sample>) -> Result<Vec<u64>> {
    let digest = |index| {
        let bytes: Vec<u8> =
            K::fingerprint(&*data.load(index)?).flat_map(f32::to_le_bytes).collect();
        Ok(Sha256::digest(bytes)[..6].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    };
    (0..data.count()).into_par_iter().map(digest).collect()
}
