//! Setting pixels, squares and frames to zero.

use ndarray::{Array3, s};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use super::happens;

/// Erases squares at random places.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CoarseDropout {
    /// How often; 0.1.
    pub probability: f64,
    /// The number of squares, which may overlap; 8.
    pub holes: usize,
    /// Their side in pixels; 8.
    pub size: usize,
}

impl Default for CoarseDropout {
    fn default() -> Self {
        Self { probability: 0.1, holes: 8, size: 8 }
    }
}

impl CoarseDropout {
    pub(super) fn apply(&self, clip: &mut Array3<f32>, rng: &mut impl Rng) {
        let (_, rows, cols) = clip.dim();
        let (height, width) = (self.size.min(rows), self.size.min(cols));
        for _ in 0..self.holes {
            let top = rng.random_range(0..=rows - height);
            let left = rng.random_range(0..=cols - width);
            clip.slice_mut(s![.., top..top + height, left..left + width]).fill(0.0);
        }
    }
}

/// Erases the upper left corner of every cell of a square grid that is ten cells wide.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GridDropout {
    /// How often; 0.1.
    pub probability: f64,
    /// The side of the erased corner over that of the cell; 0.5.
    pub ratio: f64,
}

impl Default for GridDropout {
    fn default() -> Self {
        Self { probability: 0.1, ratio: 0.5 }
    }
}

impl GridDropout {
    pub(super) fn apply(&self, clip: &mut Array3<f32>) {
        let (_, rows, cols) = clip.dim();
        let cell = (cols / 10).max(2);
        let hole = ((cell as f64 * self.ratio) as usize).clamp(1, cell - 1);
        for (top, left) in ndarray::indices((hole.min(rows), hole.min(cols))) {
            clip.slice_mut(s![.., top..;cell, left..;cell]).fill(0.0);
        }
    }
}

/// Erases single pixels at random.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PixelDropout {
    /// How often; 0.1.
    pub probability: f64,
    /// Each pixel's chance of being erased; 0.01.
    pub share: f64,
}

impl Default for PixelDropout {
    fn default() -> Self {
        Self { probability: 0.1, share: 0.01 }
    }
}

impl PixelDropout {
    pub(super) fn apply(&self, clip: &mut Array3<f32>, rng: &mut impl Rng) {
        let (_, rows, cols) = clip.dim();
        for (row, col) in ndarray::indices((rows, cols)) {
            if happens(self.share, rng) {
                clip.slice_mut(s![.., row, col]).fill(0.0);
            }
        }
    }
}

/// Erases short runs of frames. A draw that would leave no frame erases nothing, so images are
/// left alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FrameErasing {
    /// How often; 0.1.
    pub probability: f64,
    /// The most runs, which may overlap; 3.
    pub max_places: usize,
    /// The most frames in a run; 2.
    pub max_frames: usize,
}

impl Default for FrameErasing {
    fn default() -> Self {
        Self { probability: 0.1, max_places: 3, max_frames: 2 }
    }
}

impl FrameErasing {
    pub(super) fn apply(&self, clip: &mut Array3<f32>, rng: &mut impl Rng) {
        let frames = clip.dim().0;
        let mut erased = vec![false; frames];
        for _ in 0..rng.random_range(1..=self.max_places.max(1)) {
            let length = rng.random_range(1..=self.max_frames.clamp(1, frames));
            let first = rng.random_range(0..=frames - length);
            erased[first..first + length].fill(true);
        }
        if erased.contains(&false) {
            let chosen = clip.outer_iter_mut().zip(erased).filter(|(_, erased)| *erased);
            chosen.for_each(|(mut frame, _)| frame.fill(0.0));
        }
    }
}
