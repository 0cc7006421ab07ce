//! Giving every cluster one size.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::threshold::grain;
use super::{Cluster, DARK, MARGIN};

/// What fills a frame around a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Framing {
    /// Black, from the edge of the cluster's window.
    NullBumper,
    /// The level and the noise of its own background, which the window's margin fades into.
    BlendedBumper,
    /// Black, from the edge of the cluster itself.
    Mask,
}

impl Cluster {
    /// In the middle of a square (row, column), at its own scale. What does not fit is cut off.
    pub fn framed(&self, framing: Framing, side: usize) -> Array2<f32> {
        let (rows, cols) = self.pixels.dim();
        Array2::from_shape_fn((side, side), |(row, col)| {
            let at =
                ((row + rows / 2).wrapping_sub(side / 2), (col + cols / 2).wrapping_sub(side / 2));
            let background = || DARK + self.noise * grain((row, col));
            let value = match (framing, self.pixels.get(at)) {
                (Framing::BlendedBumper, None) => background(),
                (Framing::BlendedBumper, Some(&value)) if !self.mask.0[at] => {
                    let inside = at.0.min(at.1).min(rows - 1 - at.0).min(cols - 1 - at.1);
                    let kept = ((inside + 1) as f32 / MARGIN as f32).min(1.0);
                    kept * value + (1.0 - kept) * background()
                }
                (Framing::Mask, Some(_)) if !self.mask.0[at] => 0.0,
                (_, value) => value.copied().unwrap_or(0.0),
            };
            value.clamp(0.0, 1.0)
        })
    }
}
