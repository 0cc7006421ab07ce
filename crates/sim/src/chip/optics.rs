//! The microscope of one experiment.
//!
//! Brightness is measured in units of an empty trap's excess over the chip around it.

use bactolens_imaging::Point;
use rand::RngExt;

use super::layout::Layout;
use crate::camera::Camera;
use crate::random::{Draw, Seed};

/// The standard deviation of the point spread in perfect focus.
const SHARPEST_UM: f32 = 0.105;
/// The pixel whose light [`Optics::electrons`] is drawn for.
const USUAL_PIXEL_UM: f64 = 0.069;

#[derive(Debug)]
pub(super) struct Optics {
    pub camera: Camera,
    /// Electrons per pixel at a brightness of 1, in phase contrast.
    pub electrons: f32,
    /// The brightness of the chip between the traps.
    pub background: f32,
    /// How much of a trap's brightness a cell 1 µm wide takes away.
    pub contrast: f32,
    /// The height of the halo, as a share of the contrast that casts it.
    pub halo: f32,
    /// The strength of the glare along the channels at both ends, about 1.
    pub glare: f32,
    /// Blur from imperfect focus, before positions and frames add their own.
    defocus_um: f32,
    /// The shadows of dust on the camera, which do not drift.
    pub dust: Vec<Mote>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mote {
    pub centre: Point,
    pub radius_px: f64,
    /// The share of the light that it takes at its centre.
    pub shadow: f32,
}

/// What changes from one frame to the next.
#[derive(Clone, Copy, Debug)]
pub(super) struct Exposure {
    /// The standard deviation of the point spread.
    pub blur_um: f32,
    /// The lamp's brightness, about 1.
    pub lamp: f32,
}

impl Optics {
    pub fn new(layout: &Layout, seed: Seed) -> Self {
        let mut rng = seed.stream();
        let mote = |_| Mote {
            centre: Point {
                x: rng.random_range(0.0..layout.cols as f64),
                y: rng.random_range(0.0..layout.rows as f64),
            },
            radius_px: rng.random_range(0.5..1.4) / layout.pixel_size_um,
            shadow: rng.random_range(0.02..0.1),
        };
        let dust = (0..layout.traps.div_ceil(7)).map(mote).collect();
        // Larger pixels gather more light, until the exposure must be cut to keep them in range.
        let area = (layout.pixel_size_um / USUAL_PIXEL_UM).powi(2).min(1.5) as f32;
        let mut rng = seed.named("alignment").stream();
        Self {
            camera: Camera::new(layout.rows, layout.cols, seed.named("camera")),
            electrons: area * rng.random_range(1500.0..6000.0),
            background: rng.random_range(0.15..0.6),
            contrast: rng.random_range(0.54..0.7),
            halo: rng.random_range(0.06..0.16),
            glare: rng.random_range(0.65..1.15),
            defocus_um: rng.random_range(0.02..0.11),
            dust,
        }
    }

    /// The focus and light of each frame of one position.
    pub fn exposures(&self, frames: usize, seed: Seed) -> Vec<Exposure> {
        let mut rng = seed.stream();
        let (defocus, lamp) = (self.defocus_um + rng.normal(0.02), rng.factor(0.03));
        let exposure = |_| Exposure {
            blur_um: SHARPEST_UM.hypot(defocus + rng.normal(0.012)),
            lamp: lamp * rng.factor(0.008),
        };
        (0..frames).map(exposure).collect()
    }
}

/// The greater of `x` and 0, in one instruction where `max` takes three to mind NaN.
#[inline(always)]
pub(super) fn positive(x: f32) -> f32 {
    if x > 0.0 { x } else { 0.0 }
}

/// Rises smoothly from 0 at -1 to 1 at 1.
#[inline(always)]
pub(super) fn edge(x: f32) -> f32 {
    let x = x.clamp(-1.0, 1.0);
    0.5 + x * (0.75 - 0.25 * x * x)
}

/// Falls smoothly from 1 at 0 to nothing at -1 and 1.
#[inline(always)]
pub(super) fn bump(x: f32) -> f32 {
    positive(1.0 - x * x).powi(2)
}

/// The share of a trap's contrast that is left this far past its mouth.
#[inline(always)]
pub(super) fn shade_off(past_mouth_um: f32) -> f32 {
    edge(-0.9 * past_mouth_um - 0.8)
}

/// Half the width of an edge before it is blurred: at least a pixel, so that it does not alias.
pub(super) fn softness_um(pixel_size_um: f64) -> f32 {
    (pixel_size_um as f32).max(0.09)
}
