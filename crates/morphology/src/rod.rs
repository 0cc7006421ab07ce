//! A cell's length and width.

use std::f64::consts::PI;

use bactolens_imaging::Point;
use serde::{Deserialize, Serialize};

use crate::Patch;
use crate::contour::{contours, edges, gap, length};

/// The size of a cell, in pixels. It may be round, straight, bent or constricted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rod {
    /// Along the midline, from pole to pole.
    pub length: f64,
    /// That of a rod with round ends and the cell's length and area; a coccus's diameter.
    pub width: f64,
}

/// How many points of the outline lie within a distance of about the cell's width.
const POINTS_PER_WIDTH: f64 = 12.0;

impl Rod {
    /// Measures the largest piece of a patch.
    pub fn of(patch: &Patch) -> Self {
        let contours = contours(patch);
        let larger = |best: usize, index: usize| {
            if contours[index].filled > contours[best].filled { index } else { best }
        };
        let contour = &contours[(0..contours.len()).fold(0, larger)];
        let (area, perimeter) = (contour.filled, contour.perimeter());
        // A rod's area and perimeter do not change as it bends, and give its width roughly.
        let rough = (perimeter - (perimeter.powi(2) - 4.0 * PI * area).max(0.0).sqrt()) / PI;
        let ring = evenly(&contour.corners, (POINTS_PER_WIDTH * perimeter / rough) as usize);
        let length = midline(&ring) + 2.0 * contour.offset();
        // A cell is no shorter than the disk of its area, where the two are equal.
        let length = length.max((4.0 * area / PI).sqrt());
        let corners = 4.0 - PI;
        Self { length, width: 2.0 * (length - (length.powi(2) - corners * area).sqrt()) / corners }
    }
}

fn between(a: Point, b: Point, share: f64) -> Point {
    Point { x: a.x + (b.x - a.x) * share, y: a.y + (b.y - a.y) * share }
}

/// This many points at equal steps around a polygon.
fn evenly(corners: &[Point], count: usize) -> Vec<Point> {
    let step = length(corners) / count as f64;
    let (mut points, mut covered) = (vec![corners[0]], 0.0);
    for (a, b) in edges(corners) {
        let side = gap(a, b);
        while points.len() < count && points.len() as f64 * step < covered + side {
            points.push(between(a, b, (points.len() as f64 * step - covered) / side));
        }
        covered += side;
    }
    points
}

/// The length of the line midway between the two flanks of an outline.
fn midline(ring: &[Point]) -> f64 {
    let count = ring.len();
    // At a pole the outline folds back on itself: points equally far before and after it are close.
    let reach = (2 * POINTS_PER_WIDTH as usize).min(count / 4);
    let opening = |at: usize| -> f64 {
        (1..=reach).map(|by| gap(ring[(at + by) % count], ring[(at + count - by) % count])).sum()
    };
    let tightest = |places: std::ops::Range<usize>| {
        let openings = places.map(|at| (opening(at), at));
        openings.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, at)| at)
    };
    let first = tightest(0..count);
    let (opposite, slack) = (first + count / 2, (count / 10).min(reach));
    let second = tightest(opposite - slack..opposite + slack + 1);

    let on_ring =
        |at: f64| between(ring[at as usize % count], ring[(at as usize + 1) % count], at.fract());
    let (first, second) = (first as f64, second as f64);
    let back = first + count as f64;
    // Steps of about a width follow a bend but not the outline's roughness.
    let steps = (count as f64 / (2.0 * POINTS_PER_WIDTH)).max(1.0) as usize;
    let middle = |step: usize| {
        let share = step as f64 / steps as f64;
        let flank = |from: f64| on_ring(from + (second - from) * share);
        between(flank(first), flank(back), 0.5)
    };
    (0..steps).map(|step| gap(middle(step), middle(step + 1))).sum()
}
