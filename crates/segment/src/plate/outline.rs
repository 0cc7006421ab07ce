//! A colony's outline, as far as it reaches in each direction.

use std::f64::consts::{PI, TAU};

use ndarray::{Array2, s};

use super::grid::Grid;
use super::maps::{INSIDE, Level};
use super::{Colony, Disc};

const CORNERS: usize = 32;
/// The furthest that an outline lies from the centre, in radii.
pub(super) const REACH: f64 = 1.35;
/// Where the map shows no margin beyond this many radii, the colony is taken to be round.
const NEAREST: f64 = 0.6;

/// How far the colony's pixels reach in a direction.
fn margin(Disc { x, y, radius }: Disc, [cos, sin]: [f64; 2], level: &Level) -> f64 {
    const STEPS: usize = 10;
    let step = (REACH - NEAREST) * radius / STEPS as f64;
    let odds = |distance: f64| level.at(INSIDE, x + distance * cos, y + distance * sin);
    let (mut distance, mut here) = (NEAREST * radius, odds(NEAREST * radius));
    for _ in 0..if here > 0.0 { STEPS } else { 0 } {
        let next = odds(distance + step);
        if next <= 0.0 {
            return distance + step * here / (here - next);
        }
        (distance, here) = (distance + step, next);
    }
    radius
}

/// The colony at one of the grid's discs. It ends at the chord that it shares with a neighbour.
pub(super) fn colony(index: usize, score: f64, grid: &Grid, level: &Level) -> Colony {
    let own @ Disc { x, y, radius } = grid.discs[index];
    let mut near: Vec<_> = grid.near(Disc { radius: REACH * radius, ..own }).collect();
    near.sort_unstable_by_key(|it| it.0);
    near.dedup_by_key(|it| it.0);
    // For each neighbour, the way to it and how far off the chord is. One on top has no chord.
    let border = |(_, other): (usize, Disc)| {
        let apart = other.distance(x, y);
        let chord = (apart * apart + radius * radius - other.radius.powi(2)) / (2.0 * apart);
        let way = [(other.x - x) / apart, (other.y - y) / apart];
        (apart > (radius - other.radius).abs())
            .then_some((way, chord.clamp(0.2 * apart, 0.8 * apart)))
    };
    let borders: Vec<_> = near.into_iter().filter_map(border).collect();

    let mut touching = false;
    let corner = |corner: usize| {
        let (sin, cos) = (TAU * corner as f64 / CORNERS as f64).sin_cos();
        let free = margin(own, [cos, sin], level);
        let limits = borders.iter().map(|([a, b], chord)| chord / (a * cos + b * sin).max(1e-9));
        let distance = limits.fold(free, f64::min);
        touching |= distance < free;
        (distance * distance, [x + distance * cos, y + distance * sin])
    };
    let (squares, outline): (Vec<f64>, _) = (0..CORNERS).map(corner).unzip();
    let area = PI * squares.iter().sum::<f64>() / CORNERS as f64;
    let radius = if touching { radius } else { (area / PI).sqrt() };
    Colony { x, y, radius, area, score, touching, outline }
}

/// Gives a label to the pixels within a colony's outline, and always to the one at its centre.
pub(super) fn fill(labels: &mut Array2<u32>, colony: &Colony, label: u32) {
    let (rows, cols) = labels.dim();
    let pixel = |at: f64, count: usize| (at.ceil() as usize).min(count);
    let corners = &colony.outline;
    let reach = corners.iter().map(|corner| (corner[1] - colony.y).abs()).fold(0.0, f64::max);
    let mut crossings = Vec::new();
    for row in pixel(colony.y - reach, rows)..pixel(colony.y + reach, rows) {
        let y = row as f64;
        let sides = corners.iter().zip(corners.iter().cycle().skip(1));
        let crossed = sides.filter(|(a, b)| (a[1] <= y) != (b[1] <= y));
        crossings.clear();
        crossings.extend(
            crossed.map(|(a, b)| pixel(a[0] + (b[0] - a[0]) * (y - a[1]) / (b[1] - a[1]), cols)),
        );
        crossings.sort_unstable();
        for &[from, to] in crossings.as_chunks().0 {
            labels.slice_mut(s![row, from..to]).fill(label);
        }
    }
    if let Some(centre) = labels.get_mut((colony.y.round() as usize, colony.x.round() as usize)) {
        *centre = label;
    }
}
