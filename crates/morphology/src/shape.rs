//! The metrics of an object's shape.

use std::f64::consts::PI;

use bactolens_imaging::Point;
use serde::{Deserialize, Serialize};

use crate::contour::{Contour, contours, length};
use crate::convex::{Disk, hull};
use crate::{Patch, Run};

/// Rattray's shape metrics, in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    /// The number of pixels.
    pub area: f64,
    /// Their mean place.
    pub centroid: Point,
    /// The radius of a disk of that area.
    pub equivalent_disk_radius: f64,
    /// The length of the outer edge, whatever its direction on the grid.
    pub perimeter: f64,
    /// The paper's perimeter: the number of outer pixel sides, which is 4/π too long on a disk.
    pub perimeter_length: f64,
    /// The pixels' mean distance from the centroid.
    pub mean_centroid_distance: f64,
    /// Of the ellipse with the same second moments: 0 for a disk, towards 1 for a line.
    pub eccentricity: f64,
    /// The equivalent disk's perimeter over [`perimeter`](Self::perimeter); at most 1.
    pub circularity: f64,
    /// The centre of the smallest disk around it.
    pub bounding_disk_centre: Point,
    /// Its width between parallel jaws, averaged over all directions.
    pub mean_caliper_diameter: f64,
}

impl Shape {
    /// Measures a patch. Holes do not count towards the perimeter, and every piece does.
    pub fn of(patch: &Patch) -> Self {
        let (area, centroid) = (patch.area() as f64, patch.centroid());
        let contours = contours(patch);
        let perimeter: f64 = contours.iter().map(Contour::perimeter).sum();
        let offset = contours.iter().map(Contour::offset).sum::<f64>() / contours.len() as f64;
        let hull = hull(patch);
        let equivalent_disk_radius = (area / PI).sqrt();
        let distances = patch.runs().iter().map(|run| summed_distance(run, centroid));
        Self {
            area,
            centroid,
            equivalent_disk_radius,
            perimeter,
            perimeter_length: contours.iter().map(|contour| contour.sides as f64).sum(),
            mean_centroid_distance: distances.sum::<f64>() / area,
            eccentricity: eccentricity(patch, centroid),
            // Only rounding could pass 1.
            circularity: (2.0 * PI * equivalent_disk_radius / perimeter).min(1.0),
            bounding_disk_centre: Disk::around(&hull).centre,
            mean_caliper_diameter: length(&hull) / PI + 2.0 * offset,
        }
    }
}

/// The sum of a run's distances from `centre`; along a long one, the integral.
fn summed_distance(run: &Run, centre: Point) -> f64 {
    let y = (run.row as f64 - centre.y).abs().max(1e-9);
    if run.cols.len() < 32 {
        return run.cols.clone().map(|col| ((col as f64 - centre.x).powi(2) + y * y).sqrt()).sum();
    }
    let integral = |col: usize| {
        let x = col as f64 - 0.5 - centre.x;
        let distance = (x * x + y * y).sqrt();
        (x * distance + y * y * ((x.abs() + distance) / y).ln().copysign(x)) / 2.0
    };
    integral(run.cols.end) - integral(run.cols.start)
}

/// Pixels count as squares, so that a rectangle's moments are exact.
fn eccentricity(patch: &Patch, centre: Point) -> f64 {
    let (mut xx, mut xy, mut yy) = (0.0, 0.0, 0.0);
    for Run { row, cols } in patch.runs() {
        let count = cols.len() as f64;
        let x = (cols.start + cols.end - 1) as f64 / 2.0 - centre.x;
        let y = *row as f64 - centre.y;
        xx += count * (x * x + count * count / 12.0);
        xy += count * x * y;
        yy += count * (y * y + 1.0 / 12.0);
    }
    let spread = (xx - yy).hypot(2.0 * xy);
    (2.0 * spread / (xx + yy + spread)).sqrt()
}
