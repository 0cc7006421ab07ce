//! Where the chip lies in each frame: tilt, drift and jitter.

use bactolens_imaging::{Point, Shift};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::Settings;
use super::layout::{Layout, Place};
use crate::random::{Draw, Seed};

/// How precisely the stage returns to a position.
const JITTER_UM: f32 = 0.07;
/// Drift is a multiple of this many pixels, so that adding whole pixels to it never rounds.
const DRIFT_STEP: f64 = 1.0 / 1024.0;

/// The rotation, scale and shift that take the chip into an image.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pose {
    origin: Point,
    pub sin: f64,
    pub cos: f64,
    pub pixel_size_um: f64,
}

impl Pose {
    pub fn point(&self, Place { across, along }: Place) -> Point {
        self.origin
            + Shift {
                rows: (along * self.cos - across * self.sin) / self.pixel_size_um,
                cols: (across * self.cos + along * self.sin) / self.pixel_size_um,
            }
    }

    pub fn place(&self, point: Point) -> Place {
        let (x, y) = (point.x - self.origin.x, point.y - self.origin.y);
        Place {
            across: (x * self.cos - y * self.sin) * self.pixel_size_um,
            along: (y * self.cos + x * self.sin) * self.pixel_size_um,
        }
    }

    pub fn shifted(self, shift: Shift) -> Self {
        Self { origin: self.origin + shift, ..self }
    }
}

/// The movement of one position.
#[derive(Debug)]
pub(super) struct Stage {
    pub tilt_deg: f64,
    /// The pose in frame 0.
    pub pose: Pose,
    pub drift: Vec<Shift>,
}

impl Stage {
    pub fn new(settings: &Settings, layout: &Layout, seed: Seed) -> Self {
        let mut rng = seed.stream();
        let tilt_deg = settings.max_tilt_deg * rng.random_range(-1.0..1.0);
        let (sin, cos) = tilt_deg.to_radians().sin_cos();
        let [down, right] = [(); 2].map(|()| wander(settings, &mut rng));
        let in_steps = |pixels: f64| (pixels / DRIFT_STEP).round() * DRIFT_STEP;
        let drift = down
            .iter()
            .zip(&right)
            .map(|(y, x)| Shift { rows: in_steps(y - down[0]), cols: in_steps(x - right[0]) });

        let centre = Point { x: (layout.cols - 1) as f64 / 2.0, y: (layout.rows - 1) as f64 / 2.0 };
        let about_zero =
            Pose { origin: Point::default(), sin, cos, pixel_size_um: layout.pixel_size_um };
        let middle = about_zero.point(Place { across: 0.0, along: layout.trap_length_um / 2.0 });
        let start = Shift { rows: down[0] - middle.y, cols: right[0] - middle.x };
        Self {
            tilt_deg,
            pose: Pose { origin: centre + start, ..about_zero },
            drift: drift.collect(),
        }
    }
}

/// The chip's distance in pixels from the frame's centre along one axis, frame by frame: a creep
/// that slows as the chip settles, and the stage's jitter.
fn wander(settings: &Settings, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let limit = settings.max_drift_um as f32 / 2.0;
    let jitter = JITTER_UM.min(limit / 10.0);
    let reach = rng.within(limit - 3.0 * jitter);
    let settling = rng.random_range(0.2..2.5f32);
    (0..settings.frames)
        .map(|frame| {
            let time = frame as f32 / (settings.frames - 1).max(1) as f32;
            let done = (-settling * time).exp_m1() / (-settling).exp_m1();
            f64::from(reach * (2.0 * done - 1.0) + rng.normal(jitter)) / settings.pixel_size_um
        })
        .collect()
}
