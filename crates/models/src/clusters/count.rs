//! From the answers for an image's clusters to its number of cells.

use bactolens_core::{Labels, Result};
use bactolens_learn::{Answer, Calibrated};
use bactolens_segment::cluster::Cluster;
use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::ClusterClassifier;

/// Why a cluster's count is less sure than its probability says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    /// It is a piece of one that was too large for the frame or the classes.
    Split,
    /// It is too large and shows no line to split it along, so it counts as no cell.
    TooLarge,
    /// It is unlike the training clusters. Its best guess counts.
    Unfamiliar,
}

impl Flag {
    /// The word for it in tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Split => "split",
            Self::TooLarge => "too large",
            Self::Unfamiliar => "unfamiliar",
        }
    }
}

/// A cluster or a piece of one, and its cells.
#[derive(Clone, Debug)]
pub struct Counted {
    /// The number of the image's cluster that it is, or is a piece of.
    pub number: usize,
    /// What was classified.
    pub piece: Cluster,
    /// The classifier's answer.
    pub answer: Answer,
    /// The cells that it adds to the count.
    pub cells: usize,
    /// What is amiss, if anything.
    pub flag: Option<Flag>,
}

/// The sums over an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// The sum of the best guesses.
    pub cells: usize,
    /// The lower end of a 95% interval, if the clusters err independently and as in calibration.
    pub low: usize,
    /// Its upper end.
    pub high: usize,
    /// The clusters and pieces that were classified.
    pub pieces: usize,
    /// The clusters that were split.
    pub split: usize,
    /// The clusters and pieces that are too large, and were not counted.
    pub too_large: usize,
    /// The clusters and pieces that are unlike the training data.
    pub unfamiliar: usize,
}

/// The cells of an image.
#[derive(Clone, Debug)]
pub struct Count {
    /// In the reading order of their clusters.
    pub pieces: Vec<Counted>,
    /// Their sums.
    pub tally: Tally,
    size: (usize, usize),
}

/// Counts the bright cells of an image (row, column), cluster by cluster.
///
/// The highest class also takes every larger cluster, so a cluster that gets it is split like one
/// that is too large, and its pieces are counted.
pub fn count(
    model: &Calibrated<ClusterClassifier>,
    image: ArrayView2<'_, f32>,
    pixel_size_um: Option<f64>,
) -> Result<Count> {
    let (classifier, cells) = (&model.classifier, model.classifier.cells());
    let most = cells.iter().copied().max().unwrap_or(0);
    let mut found = Cluster::find(image);
    found.iter_mut().for_each(|cluster| cluster.pixel_size_um = pixel_size_um);
    let mut waiting = Cluster::split(found, |cluster| classifier.is_too_large(cluster));
    let mut pieces = Vec::new();
    while !waiting.is_empty() {
        let (numbers, clusters): (Vec<_>, Vec<_>) = waiting.drain(..).unzip();
        let answers = model.answer(&clusters)?;
        for ((number, piece), answer) in numbers.into_iter().zip(clusters).zip(answers) {
            let (guess, is_too_large) = (cells[answer.best], classifier.is_too_large(&piece));
            if let Some(halves) = (guess == most && most > 1).then(|| piece.halves()).flatten() {
                waiting.extend(halves.map(|half| (number, half)));
            } else if is_too_large {
                pieces.push(Counted {
                    number,
                    piece,
                    answer,
                    cells: 0,
                    flag: Some(Flag::TooLarge),
                });
            } else {
                let flag = answer.unknown.then_some(Flag::Unfamiliar);
                pieces.push(Counted { number, piece, answer, cells: guess, flag });
            }
        }
    }
    pieces.sort_by_key(|piece| piece.number);
    let mut split = 0;
    for parts in pieces.chunk_by_mut(|a, b| a.number == b.number).filter(|parts| parts.len() > 1) {
        parts.iter_mut().for_each(|part| part.flag = part.flag.or(Some(Flag::Split)));
        split += 1;
    }
    Ok(Count { tally: Tally::of(&pieces, cells, split), pieces, size: image.dim() })
}

impl Tally {
    fn of(pieces: &[Counted], classes: &[usize], split: usize) -> Self {
        let (mut mean, mut variance) = (0.0, 0.0);
        for piece in pieces.iter().filter(|piece| piece.flag != Some(Flag::TooLarge)) {
            let outcomes = || piece.answer.probabilities.iter().zip(classes);
            let own: f64 = outcomes().map(|(p, &cells)| p * cells as f64).sum();
            variance += outcomes().map(|(p, &cells)| p * (cells as f64 - own).powi(2)).sum::<f64>();
            mean += own;
        }
        let (cells, reach) = (pieces.iter().map(|piece| piece.cells).sum(), 1.96 * variance.sqrt());
        let flagged = |flag| pieces.iter().filter(|piece| piece.flag == Some(flag)).count();
        Self {
            cells,
            low: ((mean - reach).round() as usize).min(cells),
            high: ((mean + reach).round() as usize).max(cells),
            pieces: pieces.len(),
            split,
            too_large: flagged(Flag::TooLarge),
            unfamiliar: flagged(Flag::Unfamiliar),
        }
    }
}

impl Count {
    /// One label for each cell that was counted. The network gives only their number, so the lines
    /// between them are a watershed's guess.
    pub fn labels(&self) -> Labels {
        let shared = self.pieces.par_iter().map(|it| it.piece.shared_among(it.cells));
        let (mut labels, mut used) = (Array2::zeros(self.size), 0);
        for (counted, Labels(own)) in self.pieces.iter().zip(shared.collect::<Vec<_>>()) {
            let at = counted.piece.window();
            let mut window =
                labels.slice_mut(s![at.top..at.top + at.rows, at.left..at.left + at.cols]);
            window.zip_mut_with(&own, |label, &cell| {
                *label = if cell > 0 { used + cell } else { *label }
            });
            used += own.fold(0, |most, &cell| cell.max(most));
        }
        Labels(labels)
    }
}
