//! The convex hull and the smallest enclosing disk.

use bactolens_imaging::Point;
use bactolens_segment::convex_chain;

use crate::Patch;
use crate::contour::gap;

/// The corners of the convex hull of the pixels' centres.
pub(crate) fn hull(patch: &Patch) -> Vec<Point> {
    let rows = || patch.runs().chunk_by(|a, b| a.row == b.row);
    let left = rows().map(|runs| [runs[0].row, runs[0].cols.start]);
    let right = rows().rev().map(|runs| [runs[0].row, runs[runs.len() - 1].cols.end - 1]);
    let mut corners = convex_chain(left.map(|point| point.map(|at| at as f64)));
    corners.extend(convex_chain(right.map(|point| point.map(|at| at as f64))));
    corners.into_iter().map(|[y, x]| Point { x, y }).collect()
}

#[derive(Clone, Copy)]
pub(crate) struct Disk {
    pub centre: Point,
    radius: f64,
}

impl Disk {
    /// The smallest around at least one point, by Welzl's method.
    pub(crate) fn around(points: &[Point]) -> Self {
        // In the hull's order each point would lie outside the disk so far. A prime stride mixes
        // them, and visits all, since a hull on the grid has far fewer corners.
        const STRIDE: usize = 1_000_003;
        let points: Vec<_> = (0..points.len()).map(|i| points[i * STRIDE % points.len()]).collect();
        let mut disk = Self::across(points[0], points[0]);
        for (i, &a) in points.iter().enumerate() {
            if disk.holds(a) {
                continue;
            }
            disk = Self::across(a, a);
            for (j, &b) in points[..i].iter().enumerate() {
                if disk.holds(b) {
                    continue;
                }
                disk = Self::across(a, b);
                for &c in &points[..j] {
                    if !disk.holds(c) {
                        disk = Self::through(a, b, c);
                    }
                }
            }
        }
        disk
    }

    fn holds(self, point: Point) -> bool {
        gap(self.centre, point) <= self.radius + 1e-6
    }

    fn across(a: Point, b: Point) -> Self {
        let centre = Point { x: a.x.midpoint(b.x), y: a.y.midpoint(b.y) };
        Self { centre, radius: gap(centre, a) }
    }

    fn through(a: Point, b: Point, c: Point) -> Self {
        let (bx, by, cx, cy) = (b.x - a.x, b.y - a.y, c.x - a.x, c.y - a.y);
        let (bb, cc, cross) = (bx * bx + by * by, cx * cx + cy * cy, 2.0 * (bx * cy - by * cx));
        let centre =
            Point { x: a.x + (cy * bb - by * cc) / cross, y: a.y + (bx * cc - cx * bb) / cross };
        Self { centre, radius: gap(centre, a) }
    }
}
