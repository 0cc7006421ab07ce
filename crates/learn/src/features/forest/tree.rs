//! One fitted decision tree.

use bactolens_core::Result;
use ndarray::{Array2, ArrayView2};

use crate::features::tensors::index;

/// The samples that walk a tree side by side, so that none waits for memory or a branch.
const ABREAST: usize = 8;

/// A question, or a leaf, which is a question that every sample answers by staying.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    feature: u32,
    threshold: f32,
    /// Where a sample up to the threshold goes; one above it goes to the node after that.
    next: u32,
    class: u32,
}

impl Node {
    pub(super) fn branch(feature: usize, threshold: f32, left: usize) -> Self {
        Self { feature: feature as u32, threshold, next: left as u32, class: 0 }
    }

    pub(super) fn leaf(at: usize, class: usize) -> Self {
        Self { feature: 0, threshold: f32::INFINITY, next: at as u32, class: class as u32 }
    }
}

/// The nodes, each before its children.
#[derive(Clone, Debug)]
pub(super) struct Tree(pub(super) Vec<Node>);

impl Tree {
    /// Adds this tree's vote to `votes` (sample, class) for `rows` (sample, feature), both flat.
    pub(super) fn vote(&self, rows: &[f32], features: usize, votes: &mut [f32], classes: usize) {
        for (rows, votes) in
            rows.chunks(ABREAST * features).zip(votes.chunks_mut(ABREAST * classes))
        {
            // Spare lanes of the last few samples repeat the last one.
            let starts: [usize; ABREAST] =
                std::array::from_fn(|lane| (lane * features).min(rows.len() - features));
            let mut places = [0u32; ABREAST];
            let mut moved = 1;
            while moved != 0 {
                moved = 0;
                for (place, start) in places.iter_mut().zip(starts) {
                    let node = &self.0[*place as usize];
                    let next =
                        node.next + u32::from(rows[start + node.feature as usize] > node.threshold);
                    moved |= next ^ *place;
                    *place = next;
                }
            }
            for (votes, place) in votes.chunks_mut(classes).zip(places) {
                votes[self.0[place as usize].class as usize] += 1.0;
            }
        }
    }

    /// One row per node: its left child, feature and threshold, or for a leaf 0, its class and 0.
    pub(super) fn to_rows(&self) -> Array2<f32> {
        let row = |(at, node): (usize, &Node)| {
            if node.next as usize == at {
                [0.0, node.class as f32, 0.0]
            } else {
                [node.next as f32, node.feature as f32, node.threshold]
            }
        };
        Array2::from(self.0.iter().enumerate().map(row).collect::<Vec<_>>())
    }

    pub(super) fn from_rows(
        rows: ArrayView2<'_, f32>,
        features: usize,
        classes: usize,
        part: &str,
    ) -> Result<Self> {
        index(0.0, rows.nrows(), part)?;
        let nodes = rows.rows().into_iter().enumerate().map(|(at, row)| {
            if row[0] == 0.0 {
                return Ok(Node::leaf(at, index(row[1], classes, part)?));
            }
            // Children come later, so that no walk is endless.
            let ahead = index(row[0] - (at + 1) as f32, rows.nrows().saturating_sub(at + 2), part)?;
            Ok(Node::branch(index(row[1], features, part)?, row[2], at + 1 + ahead))
        });
        Ok(Self(nodes.collect::<Result<_>>()?))
    }
}
