//! Which samples training sees, and how often: the samplers of Hallström et al., section 4.8.

use bactolens_core::Dataset;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::LearnError;

/// A way to deal with classes of unequal size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sampler {
    /// Every sample once in each epoch.
    All,
    /// Draws with replacement, weighted so that all classes come up equally often.
    Weighted,
    /// At most [`per_class`](Sampling::per_class) samples of each class, chosen at random.
    Random,
    /// At most [`per_class`](Sampling::per_class) samples of each class: those of highest quality.
    Quality,
}

/// A sampler and its cap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sampling {
    /// [`Sampler::All`] by default.
    pub sampler: Sampler,
    /// The cap of the two samplers that have one. By default the paper's, 2600.
    pub per_class: usize,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { sampler: Sampler::All, per_class: 2600 }
    }
}

/// The samples that an epoch is drawn from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Pool {
    members: Vec<usize>,
    /// The members of each class that has any, if draws are weighted.
    weighted: Option<Vec<Vec<usize>>>,
}

impl Sampling {
    /// Chooses among `members`, which are indices into `data`. Equal qualities are ordered by the
    /// seed, and a larger cap keeps all that a smaller one does.
    ///
    /// Fails if the cap is 0, or if a class must be cut by a quality that a sample lacks.
    pub fn pool<S: Clone>(
        self,
        data: &Dataset<S>,
        members: &[usize],
        seed: u64,
    ) -> Result<Pool, LearnError> {
        let mut by_class = vec![Vec::new(); data.classes().len()];
        members.iter().for_each(|&index| by_class[data.labels()[index]].push(index));
        match self.sampler {
            Sampler::All => return Ok(Pool::every(members.to_vec())),
            Sampler::Weighted => {
                by_class.retain(|class| !class.is_empty());
                return Ok(Pool { members: members.to_vec(), weighted: Some(by_class) });
            }
            _ if self.per_class == 0 => return Err(LearnError::ZeroCap),
            Sampler::Random | Sampler::Quality => {}
        }
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        for (class, name) in by_class.iter_mut().zip(data.classes()) {
            class.shuffle(&mut rng);
            if self.sampler == Sampler::Quality && class.len() > self.per_class {
                if class.iter().any(|&index| data.quality(index).is_none()) {
                    return Err(LearnError::NoQuality(name.clone()));
                }
                let quality = |&index: &usize| data.quality(index).unwrap_or_default();
                class.sort_by(|a, b| quality(b).total_cmp(&quality(a)));
            }
            class.truncate(self.per_class);
        }
        let mut kept = by_class.concat();
        kept.sort_unstable();
        Ok(Pool::every(kept))
    }
}

impl Pool {
    /// Each of these samples once in an epoch.
    pub fn every(members: Vec<usize>) -> Self {
        Self { members, weighted: None }
    }

    /// The samples that can be drawn. An epoch has as many draws.
    pub fn members(&self) -> &[usize] {
        &self.members
    }

    /// The sample for one draw of an epoch.
    ///
    /// # Panics
    /// If `draw` is not below the number of members.
    pub fn pick(&self, draw: usize, rng: &mut impl Rng) -> usize {
        let Some(classes) = &self.weighted else { return self.members[draw] };
        let class = &classes[rng.random_range(0..classes.len())];
        class[rng.random_range(0..class.len())]
    }
}
