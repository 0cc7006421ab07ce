//! A labelled image at the network's scale, and the tiles that are drawn from it.

use bactolens_core::Region;
use bactolens_imaging::{Point, gaussian_blur};
use bactolens_segment::objects;
use ndarray::{Array2, Array3, Axis, Slice, Zip, s};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::depth::{Depth, resampled};
use super::input::{Zoomed, channels, deviation};
use super::{CellError, DEPTH, FIT, INSIDE, LabelledImage, MAPS, SIZE};
use crate::dense::Cut;
use crate::training::{Example, Maps, Target};

/// The share of tiles that show the cells far too large or too small, to teach the scale.
const OTHER_SCALES: f64 = 0.25;
/// The logarithms of the zoom up to which cells fit the network wholly, and at all.
const FITS: [f32; 2] = [0.28, 0.5];

/// What the network is to learn from one image.
pub(super) struct Lesson {
    /// In units of its contrast.
    pub image: Array2<f32>,
    /// 255 on cells, and 0 elsewhere.
    inside: Array2<u8>,
    /// As in [`Depth`].
    pub depth: Array2<u8>,
    decisive: Array2<u8>,
    centres: Vec<Point>,
}

impl Lesson {
    /// For an image whose cells are, or would be, `width_px` wide.
    pub fn new(sample: &LabelledImage, width_px: f32) -> Result<Self, CellError> {
        let (image, mask) = (sample.image.dim(), sample.labels.0.dim());
        if image != mask || sample.image.is_empty() {
            return Err(CellError::MaskSize { image, mask });
        }
        let zoomed = Zoomed::new(sample.image.view(), super::scale::zoom(image, width_px)?)?;
        let mut image = zoomed.pixels(Region::whole(zoomed.size.0, zoomed.size.1))?;
        let (level, gain) =
            (image[[0, 0]], if zoomed.contrast > 0.0 { zoomed.contrast.recip() } else { 0.0 });
        image.mapv_inplace(|value| (value - level) * gain);

        let labels = resampled(&sample.labels, zoomed.size);
        let Depth { depth, decisive } = Depth::new(&labels);
        let centres = objects(&labels).iter().map(|cell| Point { x: cell.x, y: cell.y }).collect();
        let inside = labels.0.mapv(|label| if label == 0 { 0 } else { u8::MAX });
        Ok(Self { image, inside, depth, decisive, centres })
    }

    /// A random tile, as another microscope might show it.
    pub fn tile(&self, side: usize, rng: &mut ChaCha8Rng) -> Example {
        let size: f32 = match rng.random_bool(OTHER_SCALES) {
            true => rng.random_range(FITS[0]..1.3) * if rng.random() { 1.0 } else { -1.0 },
            false => FITS[0] * (rng.random::<f32>() - rng.random::<f32>()),
        };
        let centre = self.centre(side as f64 / f64::from(size.exp()), rng);
        let cut =
            Cut::random(centre, side, size.exp(), rng).stretched(rng.random_range(0.88..1.13));
        let (mut image, contrast) = relit(cut.sample(self.image.view()), rng);
        let mut truth = [&self.inside, &self.depth, &self.decisive]
            .map(|plane| cut.sample(plane.view()) / 255.0);
        if rng.random_bool(0.08) {
            // Registration leaves a black band along an edge.
            let (axis, rows) = (Axis(rng.random_range(0..2)), rng.random_range(1..=5));
            let band = if rng.random() { Slice::from(..rows) } else { Slice::from(-rows..) };
            let black =
                image.fold(f32::MAX, |least, value| value.min(least)) - rng.random_range(0.0..5.0);
            image.slice_axis_mut(axis, band).fill(black);
            truth.iter_mut().for_each(|plane| plane.slice_axis_mut(axis, band).fill(0.0));
        }
        let target = Target::Maps(wanted(&truth, size));
        Example { input: channels(image, contrast).into_dyn(), target }
    }

    /// The middle of a tile that spans `reach` pixels: mostly near a cell, and else anywhere.
    fn centre(&self, reach: f64, rng: &mut ChaCha8Rng) -> Point {
        let near = (!self.centres.is_empty() && rng.random_bool(0.7))
            .then(|| self.centres[rng.random_range(0..self.centres.len())]);
        let mut along = |length: usize, near: Option<f64>| {
            let (length, share) = (length as f64, rng.random::<f64>());
            let margin = (0.2 * reach).min(length / 2.0);
            near.map_or(share * length, |at| at + (share - 0.5) * reach)
                .clamp(margin, length - margin)
        };
        let (rows, cols) = self.image.dim();
        Point { x: along(cols, near.map(|at| at.x)), y: along(rows, near.map(|at| at.y)) }
    }
}

/// A tile with other focus, response and noise, and the contrast of an image that it may be from.
fn relit(mut tile: Array2<f32>, rng: &mut ChaCha8Rng) -> (Array2<f32>, f32) {
    match rng.random_range(0..8) {
        0 | 1 => tile = gaussian_blur(tile.view(), rng.random_range(0.4..1.2)),
        2 => tile = &tile + rng.random_range(0.3..2.0) * (&tile - gaussian_blur(tile.view(), 1.2)),
        _ => {}
    }
    let before = deviation(&tile);
    if rng.random_bool(0.4) && before > 0.0 {
        // A camera that saturates, or one with a gamma: the bright side is squeezed or stretched.
        let (knee, slope) = (
            tile.mean().unwrap_or(0.0) + before * rng.random_range(-0.5..2.5),
            rng.random_range(-1.0..0.7),
        );
        tile.mapv_inplace(|value| value + slope * (value - knee).max(0.0));
    }
    if rng.random_bool(0.5) {
        let noise = 0.3 * before.min(1.0) * rng.random::<f32>().powi(2);
        tile.mapv_inplace(|value| value + noise * rng.sample::<f32, _>(StandardNormal));
    }
    // Some images are saved with black and white exchanged.
    if rng.random_bool(0.04) {
        tile *= -1.0;
    }
    let least = 0.3 * deviation(&tile);
    (tile, least.max(1.0) * rng.random_range(-0.9..0.5_f32).exp())
}

/// The targets of a tile whose cells are `size.exp()` times [`WIDTH`](super::WIDTH) wide.
fn wanted([inside, depth, decisive]: &[Array2<f32>; 3], size: f32) -> Maps {
    let fit = ((FITS[1] - size.abs()) / (FITS[1] - FITS[0])).clamp(0.0, 1.0);
    let mut values = Array3::from_elem((MAPS.len(), inside.nrows(), inside.ncols()), size);
    let mut weights = Array3::from_elem(values.dim(), 1.2 - 0.7 * fit);
    values.index_axis_mut(Axis(0), INSIDE).assign(inside);
    values.index_axis_mut(Axis(0), DEPTH).assign(depth);
    values.index_axis_mut(Axis(0), FIT).assign(&(inside * fit));
    weights.index_axis_mut(Axis(0), INSIDE).fill(0.3 + 0.7 * fit);
    weights.index_axis_mut(Axis(0), SIZE).assign(&(inside * (0.8 + 0.7 * fit)));
    let among = gaussian_blur(inside.view(), 2.0);
    Zip::from(weights.slice_mut(s![DEPTH, .., ..])).and(&among).and(decisive).for_each(
        |weight, among, decisive| {
            *weight = fit * (0.1 + (8.0 * among).min(2.5) + 16.0 * decisive);
        },
    );
    Maps { values, weights, logistic: SIZE }
}
