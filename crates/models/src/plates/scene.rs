//! A dish, resampled to the sizes at which the network reads it.

use bactolens_core::{Photo, Plane, Result, with_samples};
use bactolens_imaging::bin;
use bactolens_imaging::resize::{Area, resize_frames};
use bactolens_segment::plate::maps::RADII;
use bactolens_segment::plate::{Disc, Dish};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::PlateError;
use super::error::SMALLEST_DISH;

/// The factor from one scale to the next.
const STEP: usize = 3;
/// The dish's diameter in pixels at each scale. The first just fills four of the network's windows.
pub const SCALES: [f64; 3] = [1116.0, 372.0, 124.0];
/// The share of the radius that is kept around the dish.
const MARGIN: f64 = 0.025;

/// The index of the finest of [`SCALES`] that answers for a colony whose radius is this share of
/// the dish's.
pub fn scale_for(share: f64) -> usize {
    SCALES.iter().position(|scale| share * scale / 2.0 < RADII.end).unwrap_or(SCALES.len() - 1)
}

/// The part of a photo that shows the dish.
#[derive(Clone, Debug)]
pub(super) struct Scene {
    /// One plane or three, with white as 1.
    pub channels: Vec<Array2<f32>>,
    /// Where its top left corner lies in the photo, and the side of its pixels there.
    corner: [f64; 2],
    pub pixel: f64,
}

/// Fails unless these are the planes of a grey or a colour photo.
pub(super) fn check(channels: &[Plane]) -> Result<(), PlateError> {
    let alike = channels.iter().all(|plane| plane.dim() == channels[0].dim());
    (alike && matches!(channels.len(), 1 | 3))
        .then_some(())
        .ok_or(PlateError::Channels(channels.len()))
}

impl Scene {
    /// With the dish `diameter` pixels across.
    pub fn new(channels: &[Plane], dish: &Dish, diameter: f64) -> Result<Self> {
        if 2.0 * dish.radius < SMALLEST_DISH {
            return Err(PlateError::TooSmall(2.0 * dish.radius).into());
        }
        let ((rows, cols), pixel) = (channels[0].dim(), 2.0 * dish.radius / diameter);
        // Whole blocks are averaged first, which leaves the filter little to do.
        let factor = (pixel as usize).max(1);
        let span = |centre: f64, length: usize| {
            let (reach, end) = ((1.0 + MARGIN) * dish.radius, (length / factor * factor) as f64);
            let start = (centre + 0.5 - reach).max(0.0);
            (start, (((centre + 0.5 + reach).min(end) - start) / pixel - 1e-6) as usize)
        };
        let ((left, cols), (top, rows)) = (span(dish.x, cols), span(dish.y, rows));
        let [top_edge, left_edge, height, width] =
            [top, left, rows as f64 * pixel, cols as f64 * pixel].map(|it| it / factor as f64);
        let area = Area { top: top_edge, left: left_edge, rows: height, cols: width };
        let scale = 1.0 / Photo::white(channels);
        let resampled = |plane: &Plane| -> Result<_> {
            let binned = with_samples!(plane, samples => bin(samples.view(), factor));
            let plane = resize_frames(binned.view().insert_axis(Axis(0)), area, rows, cols)?;
            plane.sum().is_finite().then_some(()).ok_or(PlateError::NotFinite)?;
            Ok(plane.remove_axis(Axis(0)).mapv_into(|value| (value * scale).clamp(0.0, 1.0)))
        };
        let channels = channels.par_iter().map(resampled).collect::<Result<_>>()?;
        Ok(Self { channels, corner: [left, top], pixel })
    }

    /// This scene, which has the first of the [`SCALES`], and one for each of the others.
    pub fn pyramid(self) -> impl Iterator<Item = Self> {
        let coarser = |scene: &Self| {
            let channels = scene.channels.iter().map(|plane| bin(plane.view(), STEP)).collect();
            Some(Self { channels, corner: scene.corner, pixel: scene.pixel * STEP as f64 })
        };
        std::iter::successors(Some(self), coarser).take(SCALES.len())
    }

    /// Where one of its places lies in the photo.
    pub fn in_photo(&self, at: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| self.corner[axis] + (at[axis] + 0.5) * self.pixel - 0.5)
    }

    /// A disc of the photo in its own pixels.
    pub fn disc(&self, Disc { x, y, radius }: Disc) -> Disc {
        let [x, y] =
            [x - self.corner[0], y - self.corner[1]].map(|at| (at + 0.5) / self.pixel - 0.5);
        Disc { x, y, radius: radius / self.pixel }
    }

    /// The photo's dish in its own pixels.
    pub fn dish(&self, dish: &Dish) -> Dish {
        let Disc { x, y, radius } = self.disc(Disc { x: dish.x, y: dish.y, radius: dish.radius });
        Dish { x, y, radius, ..*dish }
    }
}
