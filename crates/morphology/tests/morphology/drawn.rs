//! Figures whose metrics are known.

use std::f64::consts::PI;

use bactolens_core::Mask;
use bactolens_morphology::{Patch, Shape};
use ndarray::Array2;

/// An ellipse or a rectangle.
#[derive(Clone, Copy, Debug)]
pub struct Figure {
    pub is_round: bool,
    /// The half axes, the longer first.
    pub axes: [f64; 2],
    pub centre: [f64; 2],
    pub angle: f64,
}

impl Figure {
    pub fn holds(&self, x: f64, y: f64) -> bool {
        let (x, y, (sin, cos)) = (x - self.centre[0], y - self.centre[1], self.angle.sin_cos());
        let (u, v) = ((x * cos + y * sin) / self.axes[0], (y * cos - x * sin) / self.axes[1]);
        if self.is_round { u * u + v * v < 1.0 } else { u.abs().max(v.abs()) < 1.0 }
    }

    pub fn patch(&self) -> Patch {
        let side = self.centre[0].max(self.centre[1]) + self.axes[0].hypot(self.axes[1]) + 2.0;
        patch(side as usize, |x, y| self.holds(x, y))
    }

    /// The relative error of each metric against its closed form.
    pub fn errors(&self, shape: &Shape) -> [f64; 6] {
        let [a, b] = self.axes;
        let diagonal = a.hypot(b);
        let (area, perimeter, distance) = if self.is_round {
            let h = ((a - b) / (a + b)).powi(2);
            let ramanujan = PI * (a + b) * (1.0 + 3.0 * h / (10.0 + (4.0 - 3.0 * h).sqrt()));
            (PI * a * b, ramanujan, ramanujan / (3.0 * PI))
        } else {
            let distance =
                diagonal / 3.0 + (a * a / b * (b / a).asinh() + b * b / a * (a / b).asinh()) / 6.0;
            (4.0 * a * b, 4.0 * (a + b), distance)
        };
        [
            shape.area / area,
            shape.perimeter / perimeter,
            shape.mean_centroid_distance / distance,
            shape.circularity / ((4.0 * PI * area).sqrt() / perimeter),
            shape.mean_caliper_diameter / (perimeter / PI),
            // The ratio of the axes, as the eccentricity's own slope is infinite at a disk.
            (1.0 - shape.eccentricity.powi(2)).sqrt() / (b / a),
        ]
        .map(|ratio| ratio - 1.0)
    }

    #[track_caller]
    pub fn check(&self, shape: &Shape) {
        let errors = self.errors(shape);
        assert!(errors.iter().all(|error| error.abs() < 0.01), "{self:?}: {errors:.4?}");
        let centre = shape.bounding_disk_centre;
        let off = (centre.x - self.centre[0]).hypot(centre.y - self.centre[1]);
        // Half a pixel at a blunt end moves the points of contact by about the root of its radius.
        assert!(off < 0.6 * self.axes[0].sqrt(), "{self:?}: {centre:?}");
    }
}

/// The pixels of a square image whose centres are `inside`.
pub fn patch(side: usize, inside: impl Fn(f64, f64) -> bool) -> Patch {
    let mask = Array2::from_shape_fn((side, side), |(y, x)| inside(x as f64, y as f64));
    Patch::of_mask(&Mask(mask)).unwrap()
}
