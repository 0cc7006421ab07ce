//! Random forests.

mod grow;
mod tree;

use bactolens_core::{Progress, Result};
use bactolens_store::ModelFile;
use ndarray::{Array2, ArrayView2, Axis, concatenate, s};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::grow::Soil;
use self::tree::Tree;
use super::FeatureError;
use super::error::require;
use super::labelled::Labelled;
use super::model::Scored;
use super::tensors::{index, matrix, put, vector};

/// Trees that are each grown to pure leaves on a bootstrap sample, and vote (Breiman 2001).
///
/// A class scores the logarithm of its share of the votes, with half a vote added to each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Forest {
    /// The number of trees; accuracy gains little beyond the default, 100.
    pub trees: usize,
    /// The features that each node chooses among; by default the square root of their number.
    pub features_per_node: Option<usize>,
    /// The share of the trees that must agree, or else the forest abstains by an infinite
    /// unfamiliarity. With the default, 0, it never does.
    pub agreement: f64,
    /// Decides the samples and features of each tree.
    pub seed: u64,
}

impl Default for Forest {
    fn default() -> Self {
        Self { trees: 100, features_per_node: None, agreement: 0.0, seed: 0 }
    }
}

/// A fitted [`Forest`].
#[derive(Clone, Debug)]
pub(super) struct Trees {
    trees: Vec<Tree>,
    classes: usize,
    agreement: f64,
}

impl Forest {
    pub(super) fn check(&self) -> Result<(), FeatureError> {
        require((1..=100_000).contains(&self.trees), "forest.trees", self.trees, "1 to 100000")?;
        require(self.features_per_node != Some(0), "forest.features_per_node", 0, "at least 1")?;
        require((0.0..=1.0).contains(&self.agreement), "forest.agreement", self.agreement, "0 to 1")
    }

    pub(super) fn solve(&self, data: &Labelled<'_>, progress: &dyn Progress) -> Trees {
        let (columns, classes) = (data.rows.t(), data.classes.len());
        let columns = columns.as_standard_layout();
        let tries = self.features_per_node.unwrap_or(columns.nrows().isqrt());
        let soil = Soil { columns: columns.view(), labels: &data.labels, classes, tries };
        progress.start("Growing trees", self.trees as u64);
        let grow = |number: usize| {
            let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
            rng.set_stream(number as u64);
            let tree = soil.grow(&mut rng);
            progress.advance(1);
            tree
        };
        let trees = (0..self.trees).into_par_iter().with_max_len(1).map(grow).collect();
        Trees { trees, classes, agreement: self.agreement }
    }
}

impl Trees {
    pub(super) fn score(&self, rows: ArrayView2<'_, f32>) -> Scored {
        /// Enough samples to be worth bringing each tree into the cache.
        const BATCH: usize = 512;
        let (samples, features) = rows.dim();
        let rows = rows.as_standard_layout();
        let mut votes = Array2::zeros((samples, self.classes));
        let flat = rows.as_slice().zip(votes.as_slice_mut()).expect("both are in standard layout");
        let batches =
            flat.0.par_chunks(BATCH * features).zip(flat.1.par_chunks_mut(BATCH * self.classes));
        batches.for_each(|(rows, votes)| {
            self.trees.iter().for_each(|tree| tree.vote(rows, features, votes, self.classes));
        });

        let trees = self.trees.len() as f64;
        let falls_short = |&votes: &f32| f64::from(votes) / trees < self.agreement;
        let abstains =
            votes.rows().into_iter().map(|votes| votes.iter().all(falls_short)).collect();
        let total = trees as f32 + self.classes as f32 / 2.0;
        Scored { scores: votes.mapv_into(|votes| ((votes + 0.5) / total).ln()), abstains }
    }

    pub(super) fn save(&self, file: &mut ModelFile, part: &str) -> Result<()> {
        let nodes: Vec<_> = self.trees.iter().map(Tree::to_rows).collect();
        let views: Vec<_> = nodes.iter().map(|tree| tree.view()).collect();
        put(file, part, "sizes", &nodes.iter().map(|tree| tree.nrows() as f32).collect())?;
        put(file, part, "nodes", &concatenate(Axis(0), &views)?)
    }

    pub(super) fn load(
        file: &ModelFile,
        part: &str,
        settings: &Forest,
        features: usize,
        classes: usize,
    ) -> Result<Self> {
        let (nodes, mut start) = (matrix(file, part, "nodes", 3)?, 0);
        let trees = vector(file, part, "sizes", settings.trees)?.into_iter().map(|size| {
            let own = start..start + index(size, nodes.nrows() - start + 1, part)?;
            start = own.end;
            Tree::from_rows(nodes.slice(s![own, ..]), features, classes, part)
        });
        Ok(Self { trees: trees.collect::<Result<_>>()?, classes, agreement: settings.agreement })
    }
}
