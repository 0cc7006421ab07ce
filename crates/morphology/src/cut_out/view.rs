//! Part of a photo, shrunk.

use bactolens_core::Region;
use bactolens_imaging::{gaussian_blur, gradients};
use ndarray::Array2;

use crate::PhotoView;

/// A window of a photo, with blocks of its pixels averaged.
pub(super) struct View {
    pub window: Region,
    /// The side of a block.
    pub factor: usize,
    pub channels: Vec<Array2<f32>>,
}

impl View {
    /// With at most `longest` blocks a side, unless the window would shrink to less than a line.
    pub fn new(photo: &PhotoView<'_>, window: Region, longest: usize) -> Self {
        let factor =
            window.rows.max(window.cols).div_ceil(longest).min(window.rows.min(window.cols));
        Self { window, factor, channels: photo.binned(window, factor) }
    }

    pub fn dim(&self) -> (usize, usize) {
        self.channels[0].dim()
    }

    /// The photo's pixels under some blocks and `margin` more all round, within the window.
    pub fn around(&self, blocks: Region, margin: usize) -> Region {
        around(self.window, self.factor, blocks, margin)
    }

    /// How steeply the colour changes, per block. Smoothing closes small gaps in an edge.
    pub fn relief(&self) -> Array2<f32> {
        const SIGMA: f32 = 0.7;
        let mut squares = Array2::<f32>::zeros(self.dim());
        let (rows, cols) = self.dim();
        // The border's own gradient is unknown, so it takes that of the pixels next to it.
        let inner = |at: usize, count: usize| at.max(1).min(count.saturating_sub(2));
        for channel in &self.channels {
            for slope in gradients(gaussian_blur(channel.view(), SIGMA).view()) {
                squares.zip_mut_with(&slope, |sum, slope| *sum += slope * slope);
            }
        }
        let steepness = Array2::from_shape_fn((rows, cols), |(row, col)| {
            (squares[[inner(row, rows), inner(col, cols)]] / self.channels.len() as f32).sqrt()
        });
        gaussian_blur(steepness.view(), SIGMA)
    }
}

/// The pixels under some of a window's blocks of `factor` pixels a side, and `margin` more.
pub(super) fn around(window: Region, factor: usize, blocks: Region, margin: usize) -> Region {
    let span = |start: usize, count: usize, limit: usize| {
        let first = start.saturating_sub(margin) * factor;
        (first, ((start + count + margin) * factor).min(limit) - first)
    };
    let (top, rows) = span(blocks.top, blocks.rows, window.rows);
    let (left, cols) = span(blocks.left, blocks.cols, window.cols);
    Region { top: window.top + top, left: window.left + left, rows, cols }
}
