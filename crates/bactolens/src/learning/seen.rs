//! Telling whether a test set holds samples that a model was trained on.

use std::collections::BTreeSet;

use bactolens_core::{Dataset, Result, Samples};
use bactolens_store::{ModelFile, Section};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::run::{Run, plural};

/// Gives numbers that hardly any other sample has.
type Fingerprint<S> = fn(&S) -> Vec<f32>;

/// A 48-bit digest of each training sample, which JSON holds exactly.
#[derive(Serialize, Deserialize)]
pub(crate) struct Seen(BTreeSet<u64>);

impl Section for Seen {
    const NAME: &'static str = "seen";
}

impl Seen {
    pub fn of<S: Clone>(data: &Dataset<S>, fingerprint: Fingerprint<S>) -> Result<Self> {
        Ok(Self(digests(data, fingerprint)?.into_iter().collect()))
    }
}

/// Says in words how a test set was kept from a model's training, and warns if it was not.
pub(crate) fn split_of_test<S: Clone>(
    model: &ModelFile,
    test: &Dataset<S>,
    fingerprint: Fingerprint<S>,
    noun: &str,
    run: &mut Run,
) -> Result<String> {
    // A model that was saved by another program need not list what it has seen.
    let Ok(Seen(seen)) = model.get() else { return Ok("a test set".to_owned()) };
    match digests(test, fingerprint)?.iter().filter(|digest| seen.contains(digest)).count() {
        0 => Ok("a test set that the model has not seen".to_owned()),
        seen => {
            let nouns = plural(noun);
            run.warn(format!(
                "The model was trained on {seen} of these {nouns}, so its scores here are too high."
            ));
            Ok(format!("no held-out set: the model was trained on {seen} of the {nouns}"))
        }
    }
}

pub(crate) fn digests<S: Clone>(
    data: &Dataset<S>,
    fingerprint: Fingerprint<S>,
) -> Result<Vec<u64>> {
    let digest = |index| {
        let bytes: Vec<u8> =
            fingerprint(&*data.load(index)?).into_iter().flat_map(f32::to_le_bytes).collect();
        Ok(Sha256::digest(bytes)[..6].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    };
    (0..data.count()).into_par_iter().map(digest).collect()
}
