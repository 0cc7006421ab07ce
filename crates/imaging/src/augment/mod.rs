//! Random changes to a training clip that leave its class as it is.
//!
//! The set and the probabilities are those of Hallström et al. (2025), and the strengths are the
//! defaults of Albumentations 1.3. One draw holds for all frames of a clip.
//!
//! ```
//! use bactolens_imaging::augment::Augmentation;
//! use rand::SeedableRng;
//!
//! let mut clip = ndarray::Array3::from_elem((10, 114, 52), 0.5);
//! Augmentation::default().apply(&mut clip, &mut rand_chacha::ChaCha8Rng::seed_from_u64(1));
//! assert!(clip.iter().all(|value| (0.0..=1.0).contains(value)));
//! ```

mod erasing;
mod geometry;
mod intensity;

use std::ops::RangeInclusive;

use ndarray::{Array3, Axis};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

pub use erasing::{CoarseDropout, FrameErasing, GridDropout, PixelDropout};
pub use geometry::{ShiftScaleRotate, turn};
pub use intensity::{Blur, BrightnessContrast};

/// Which changes are made, how often and how strongly. The default is the paper's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Augmentation {
    /// The probability of swapping left and right; 0.5.
    pub horizontal_flip: f64,
    /// The probability of swapping top and bottom; 0.5.
    pub vertical_flip: f64,
    /// Moves, zooms and turns the clip.
    pub shift_scale_rotate: ShiftScaleRotate,
    /// Changes gain and offset.
    pub brightness_contrast: BrightnessContrast,
    /// Erases a few squares.
    pub coarse_dropout: CoarseDropout,
    /// Erases a regular grid of squares.
    pub grid_dropout: GridDropout,
    /// Erases single pixels.
    pub pixel_dropout: PixelDropout,
    /// Averages neighbouring pixels.
    pub blur: Blur,
    /// Erases whole frames.
    pub frame_erasing: FrameErasing,
}

impl Default for Augmentation {
    fn default() -> Self {
        Self {
            horizontal_flip: 0.5,
            vertical_flip: 0.5,
            shift_scale_rotate: ShiftScaleRotate::default(),
            brightness_contrast: BrightnessContrast::default(),
            coarse_dropout: CoarseDropout::default(),
            grid_dropout: GridDropout::default(),
            pixel_dropout: PixelDropout::default(),
            blur: Blur::default(),
            frame_erasing: FrameErasing::default(),
        }
    }
}

/// A setting of an [`Augmentation`] is out of range.
#[derive(Debug, thiserror::Error)]
#[error("augmentation.{key} is {value}: expected {} to {}", allowed.start(), allowed.end())]
pub struct AugmentationError {
    key: String,
    value: f64,
    allowed: RangeInclusive<f64>,
}

impl Augmentation {
    /// The default strengths with every probability zero, to switch single changes on from.
    pub fn none() -> Self {
        let mut none = Self::default();
        none.probabilities().into_iter().for_each(|(_, probability)| *probability = 0.0);
        none
    }

    fn probabilities(&mut self) -> [(&'static str, &mut f64); 9] {
        [
            ("horizontal_flip", &mut self.horizontal_flip),
            ("vertical_flip", &mut self.vertical_flip),
            ("shift_scale_rotate.probability", &mut self.shift_scale_rotate.probability),
            ("brightness_contrast.probability", &mut self.brightness_contrast.probability),
            ("coarse_dropout.probability", &mut self.coarse_dropout.probability),
            ("grid_dropout.probability", &mut self.grid_dropout.probability),
            ("pixel_dropout.probability", &mut self.pixel_dropout.probability),
            ("blur.probability", &mut self.blur.probability),
            ("frame_erasing.probability", &mut self.frame_erasing.probability),
        ]
    }

    /// Names the first setting that is out of range.
    pub fn check(&self) -> Result<(), AugmentationError> {
        let Self { shift_scale_rotate: warp, coarse_dropout: holes, frame_erasing, .. } = self;
        let strengths = [
            ("shift_scale_rotate.shift", warp.shift, 0.0..=1.0),
            ("shift_scale_rotate.scale", warp.scale, 0.0..=0.9),
            ("shift_scale_rotate.degrees", warp.degrees, 0.0..=180.0),
            ("brightness_contrast.brightness", self.brightness_contrast.brightness, 0.0..=1.0),
            ("brightness_contrast.contrast", self.brightness_contrast.contrast, 0.0..=1.0),
            ("coarse_dropout.holes", holes.holes as f64, 1.0..=1000.0),
            ("coarse_dropout.size", holes.size as f64, 1.0..=1000.0),
            ("grid_dropout.ratio", self.grid_dropout.ratio, 0.0..=1.0),
            ("pixel_dropout.share", self.pixel_dropout.share, 0.0..=1.0),
            ("blur.max_size", self.blur.max_size as f64, 3.0..=99.0),
            ("frame_erasing.max_places", frame_erasing.max_places as f64, 1.0..=1000.0),
            ("frame_erasing.max_frames", frame_erasing.max_frames as f64, 1.0..=1000.0),
        ];
        let probabilities = self.clone().probabilities().map(|(key, p)| (key, *p, 0.0..=1.0));
        let mut settings = probabilities.into_iter().chain(strengths);
        match settings.find(|(_, value, allowed)| !allowed.contains(value)) {
            Some((key, value, allowed)) => {
                Err(AugmentationError { key: key.to_owned(), value, allowed })
            }
            None => Ok(()),
        }
    }

    /// Changes a clip (time, row, column) whose black is 0 and whose white is 1, and leaves it in
    /// standard layout. An image is a clip of one frame. Erased pixels become 0.
    pub fn apply(&self, clip: &mut Array3<f32>, rng: &mut impl Rng) {
        if clip.is_empty() {
            return;
        }
        if happens(self.shift_scale_rotate.probability, rng) {
            self.shift_scale_rotate.apply(clip, rng);
        }
        if happens(self.brightness_contrast.probability, rng) {
            self.brightness_contrast.apply(clip, rng);
        }
        if happens(self.coarse_dropout.probability, rng) {
            self.coarse_dropout.apply(clip, rng);
        }
        if happens(self.grid_dropout.probability, rng) {
            self.grid_dropout.apply(clip);
        }
        if happens(self.pixel_dropout.probability, rng) {
            self.pixel_dropout.apply(clip, rng);
        }
        if happens(self.blur.probability, rng) {
            self.blur.apply(clip, rng);
        }
        if happens(self.frame_erasing.probability, rng) {
            self.frame_erasing.apply(clip, rng);
        }
        for (probability, axis) in [(self.horizontal_flip, 2), (self.vertical_flip, 1)] {
            if happens(probability, rng) {
                clip.invert_axis(Axis(axis));
            }
        }
        if !clip.is_standard_layout() {
            *clip = clip.as_standard_layout().into_owned();
        }
    }
}

fn happens(probability: f64, rng: &mut impl Rng) -> bool {
    rng.random::<f64>() < probability
}

/// A uniform draw between `-limit` and `limit`.
fn within(limit: f64, rng: &mut impl Rng) -> f64 {
    limit * (2.0 * rng.random::<f64>() - 1.0)
}

/// Folds any index into `0..length` by mirroring at the outermost pixels, which are not repeated.
fn mirror(index: isize, length: usize) -> usize {
    if (0..length as isize).contains(&index) {
        return index as usize;
    }
    let period = (2 * length - 2).max(1);
    let place = index.unsigned_abs() % period;
    place.min(period - place)
}

#[cfg(test)]
mod tests;
