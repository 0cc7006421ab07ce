//! Clusters of bright cells, cut out and framed for a classifier as in Tamiev, Furman and Reuel
//! (2020), and the count of ImageJ that they compare with.

mod baseline;
mod divide;
mod frame;
mod threshold;

use bactolens_core::{Labels, Mask, Region};
use bactolens_imaging::profile::{median, quantile};
use ndarray::{Array2, ArrayView2, Zip};
use rayon::prelude::*;

pub use self::baseline::threshold_and_watershed;
pub use self::frame::Framing;
pub use self::threshold::adaptive_threshold;
use self::threshold::{grain, noise};
use crate::{Connectivity, components, distance, objects, otsu};

/// The pixels around a cluster's rectangle that are cut out with it.
const MARGIN: usize = 5;
/// Fewer pixels than this are noise.
const SMALLEST: usize = 12;
/// What the background and the cells' brightness become in [`Cluster::pixels`].
const DARK: f32 = 0.15;
const BRIGHT: f32 = 0.8;

/// Some cells that touch, one cell, or debris, cut from an image.
#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    window: Region,
    pixels: Array2<f32>,
    mask: Mask,
    /// The standard deviation of the noise in `pixels`.
    noise: f32,
    /// The side of a pixel, which finding a cluster leaves unknown.
    pub pixel_size_um: Option<f64>,
}

impl Cluster {
    /// The clusters of an image (row, column) under the [`adaptive_threshold`], in reading order.
    pub fn find(image: ArrayView2<'_, f32>) -> Vec<Self> {
        let image = finite(image);
        let labels = components(&adaptive_threshold(image.view()), Connectivity::Eight);
        Self::cut_each(image.view(), &labels, SMALLEST, noise(image.view()))
    }

    /// The cluster in a picture (row, column) that was cut for it: all that is brighter than Otsu's
    /// threshold. `None` if the picture is blank.
    pub fn of_crop(image: ArrayView2<'_, f32>) -> Option<Self> {
        let image = finite(image);
        let level = otsu(image.iter().copied())?;
        let labels = Labels(image.mapv(|value| u32::from(value >= level)));
        Self::cut_each(image.view(), &labels, 1, noise(image.view())).pop()
    }

    fn cut_each(
        image: ArrayView2<'_, f32>,
        labels: &Labels,
        least: usize,
        noise: f32,
    ) -> Vec<Self> {
        let found = objects(labels).into_par_iter().filter(|object| object.area >= least);
        let cut = |object: crate::Object| {
            let Region { top, left, rows, cols } = object.bounds;
            let (bottom, right) = (top + rows + MARGIN, left + cols + MARGIN);
            let (top, left) = (top.saturating_sub(MARGIN), left.saturating_sub(MARGIN));
            let (rows, cols) = (bottom.min(image.nrows()) - top, right.min(image.ncols()) - left);
            let window = Region { top, left, rows, cols };
            Self::cut(window, window.of(image), window.of(labels.0.view()), object.label, noise)
        };
        found.map(cut).collect()
    }

    fn cut(
        window: Region,
        image: ArrayView2<'_, f32>,
        labels: ArrayView2<'_, u32>,
        own: u32,
        noise: f32,
    ) -> Self {
        let to_own = distance(&Mask(labels.mapv(|label| label != own)));
        let to_other = distance(&Mask(labels.mapv(|label| label == own || label == 0)));
        let pixels = |wanted: &dyn Fn(f32, f32) -> bool| -> Vec<f32> {
            let all = image.iter().zip(&to_own).zip(&to_other);
            all.filter(|((_, own), other)| wanted(**own, **other)).map(|((v, _), _)| *v).collect()
        };
        let bright = quantile(pixels(&|own, _| own == 0.0), 0.9);
        // The clearest background that there is.
        let around =
            [3.0, 1.0, 0.0].into_iter().map(|gap| pixels(&|own, other| own.min(other) >= gap));
        let dark = median(around.into_iter().find(|found| !found.is_empty()).unwrap_or_default());
        // A speck that is hardly more than noise stays faint.
        let gain = (BRIGHT - DARK) / (bright - dark).max(5.0 * noise).max(f32::MIN_POSITIVE.sqrt());
        let noise = gain * noise;
        // Neighbours are counted by themselves, so they are painted over.
        let pixels =
            Zip::indexed(image).and(&to_own).and(&to_other).map_collect(|at, v, own, other| {
                let painted = ((own - other + 1.0) / 2.0).clamp(0.0, 1.0);
                DARK + (1.0 - painted) * gain * (v - dark) + painted * noise * grain(at)
            });
        let mask = Mask(labels.mapv(|label| label == own));
        Self { window, pixels, mask, noise, pixel_size_um: None }
    }

    /// Where it was cut from the image.
    pub fn window(&self) -> Region {
        self.window
    }

    /// The window (row, column), with its background near 0.15, its cells near 0.8, and other
    /// clusters painted over.
    pub fn pixels(&self) -> ArrayView2<'_, f32> {
        self.pixels.view()
    }

    /// Which of the window's pixels are the cluster's.
    pub fn mask(&self) -> &Mask {
        &self.mask
    }

    /// The number of its pixels.
    pub fn area(&self) -> usize {
        self.places().count()
    }

    /// The side in pixels of the smallest frame that holds it at any turn.
    pub fn span(&self) -> f64 {
        let [down, across] = [self.window.rows, self.window.cols].map(|n| (n - 1) as f64 / 2.0);
        let reach = |[row, col]: [f64; 2]| (row - down).powi(2) + (col - across).powi(2);
        2.0 * self.places().map(reach).fold(0.0, f64::max).sqrt() + 1.0
    }

    /// The row and column of each of its pixels in the window.
    fn places(&self) -> impl Iterator<Item = [f64; 2]> {
        let own = self.mask.0.indexed_iter().filter(|(_, own)| **own);
        own.map(|((row, col), _)| [row as f64, col as f64])
    }

    /// How many of the `cells` of the image each of its clusters holds. A cell belongs to the one
    /// that covers most of it, and to none if none touches it.
    ///
    /// # Panics
    /// If a cluster lies outside `cells`.
    pub fn census(clusters: &[Self], cells: &Labels) -> Vec<usize> {
        let mut covered = std::collections::BTreeMap::<(u32, usize), usize>::new();
        for (index, cluster) in clusters.iter().enumerate() {
            Zip::from(cluster.window.of(cells.0.view())).and(&cluster.mask.0).for_each(
                |&cell, &own| {
                    if own && cell != 0 {
                        *covered.entry((cell, index)).or_default() += 1;
                    }
                },
            );
        }
        let mut counts = vec![0; clusters.len()];
        for shares in Vec::from_iter(covered).chunk_by(|a, b| a.0.0 == b.0.0) {
            let most = shares.iter().max_by_key(|(_, pixels)| *pixels);
            most.into_iter().for_each(|((_, index), _)| counts[*index] += 1);
        }
        counts
    }
}

/// The image with its lowest value in place of those that are not finite.
fn finite(image: ArrayView2<'_, f32>) -> Array2<f32> {
    let low = image.iter().copied().filter(|v| v.is_finite()).reduce(f32::min).unwrap_or(0.0);
    image.mapv(|value| if value.is_finite() { value } else { low })
}
