//! Outlines without the staircase of the pixel grid.

use std::f64::consts::PI;

use bactolens_imaging::Point;

use crate::Patch;

/// A pixel or a step, as `[x, y]`.
type Cell = [i64; 2];

/// The outer edge of one 8-connected piece.
pub(crate) struct Contour {
    /// The minimum-perimeter polygon (Sklansky, Chazin and Hansen, 1972): a string pulled taut
    /// around the centres of the piece's pixels and inside those of the background's.
    pub corners: Vec<Point>,
    /// The number of pixel sides along the edge.
    pub sides: usize,
    /// The number of pixels inside, with those of holes.
    pub filled: f64,
}

pub(crate) fn gap(a: Point, b: Point) -> f64 {
    ((a.x - b.x).powi(2) + (a.y - b.y).powi(2)).sqrt()
}

/// The sides of a closed polygon.
pub(crate) fn edges(corners: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    corners.iter().copied().zip(corners.iter().copied().cycle().skip(1))
}

pub(crate) fn length(corners: &[Point]) -> f64 {
    edges(corners).map(|(a, b)| gap(a, b)).sum()
}

impl Contour {
    /// How far the true edge lies outside the polygon: by Steiner's formula, the offset at which
    /// the polygon encloses as much as the pixels do. The offset polygon's length is the perimeter,
    /// and as an offset keeps the isoperimetric deficit, no piece comes out rounder than a disk.
    pub fn offset(&self) -> f64 {
        let origin = self.corners[0];
        let swept = |(a, b): (Point, Point)| (a.x + b.x - 2.0 * origin.x) * (b.y - a.y) / 2.0;
        let area = edges(&self.corners).map(swept).sum::<f64>().abs();
        let length = length(&self.corners);
        ((length.powi(2) + 4.0 * PI * (self.filled - area)).sqrt() - length) / (2.0 * PI)
    }

    pub fn perimeter(&self) -> f64 {
        length(&self.corners) + 2.0 * PI * self.offset()
    }
}

/// The outer edge of every piece, in reading order.
pub(crate) fn contours(patch: &Patch) -> Vec<Contour> {
    let runs = patch.runs();
    let find = |[x, y]: Cell| {
        let (row, col) = (usize::try_from(y).ok()?, usize::try_from(x).ok()?);
        let index = runs.partition_point(|run| (run.row, run.cols.end) <= (row, col));
        runs.get(index).filter(|run| run.row == row && run.cols.start <= col).map(|_| index)
    };
    let plus = |a: Cell, b: Cell| [a[0] + b[0], a[1] + b[1]];
    const LEFT: Cell = [-1, 0];

    let (mut found, mut gates) = (Vec::new(), Vec::new());
    // Every edge, a hole's too, passes the left end of some run.
    let mut passed = vec![false; runs.len()];
    for (first, run) in runs.iter().enumerate() {
        if passed[first] {
            continue;
        }
        let start = [run.cols.start as i64, run.row as i64];
        let (mut inside, mut outwards, mut index, mut filled) = (start, LEFT, first, 0);
        gates.clear();
        while gates.is_empty() || (inside, outwards) != (start, LEFT) {
            passed[index] |= outwards == LEFT;
            filled += outwards[0] * inside[0] + outwards[0].max(0);
            gates.push([inside, plus(inside, outwards)]);
            let onwards = [-outwards[1], outwards[0]];
            let ahead = plus(inside, onwards);
            (inside, outwards, index) = if let Some(run) = find(plus(ahead, outwards)) {
                (plus(ahead, outwards), [-onwards[0], -onwards[1]], run)
            } else if let Some(run) = find(ahead) {
                (ahead, outwards, run)
            } else {
                (inside, onwards, index)
            };
        }
        if filled > 0 {
            let sides = gates.len();
            gates.push([start, start]);
            found.push(Contour { corners: taut(&gates), sides, filled: filled as f64 });
        }
    }
    found
}

/// The shortest way through gates `[inside, outside]` that go clockwise from and to a corner of the
/// convex hull, by narrowing a funnel from each corner in turn.
fn taut(gates: &[[Cell; 2]]) -> Vec<Point> {
    let mut corners = vec![gates[0][0]];
    let mut next = 1;
    while next < gates.len() {
        let apex = corners[corners.len() - 1];
        // Positive if `b` lies beyond `a` towards the funnel's other wall.
        let inwards = |side: usize, a: Cell, b: Cell| {
            let cross = (a[0] - apex[0]) * (b[1] - apex[1]) - (a[1] - apex[1]) * (b[0] - apex[0]);
            if side == 0 { -cross } else { cross }
        };
        let mut walls = [(apex, next); 2];
        let mut bend = None;
        'funnel: for (index, gate) in gates.iter().enumerate().skip(next) {
            for side in 0..2 {
                let (post, other) = (gate[side], walls[1 - side]);
                if inwards(side, walls[side].0, post) >= 0 {
                    if inwards(side, other.0, post) > 0 {
                        bend = Some(other);
                        break 'funnel;
                    }
                    walls[side] = (post, index);
                }
            }
        }
        let Some((corner, index)) = bend else { break };
        corners.push(corner);
        next = index + 1;
    }
    corners.into_iter().map(|[x, y]| Point { x: x as f64, y: y as f64 }).collect()
}
