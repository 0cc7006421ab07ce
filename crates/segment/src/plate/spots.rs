//! From the peaks of each scale's maps to one list of colonies.

use super::grid::Grid;
use super::maps::{CENTRE, Level, RADII, RADIUS, STRIDE, USUAL_RADIUS};
use super::{Disc, Dish};

/// Lower peaks add nothing to a colony's score.
const FAINTEST: f32 = 0.08;
/// No colony's centre is further out than this share of the dish's radius, where the wall is.
const FURTHEST: f64 = 0.985;

#[derive(Clone, Copy, Debug)]
pub(super) struct Spot {
    pub disc: Disc,
    pub score: f64,
    /// The scale that shows it best.
    pub level: usize,
}

/// The local maxima of a level's centres, placed between its cells.
fn peaks(level: &Level, index: usize) -> Vec<Spot> {
    let (centres, least) = (level.map(CENTRE), (FAINTEST / (1.0 - FAINTEST)).ln());
    let (rows, cols) = centres.dim();
    let peak = |((row, col), &odds): ((usize, usize), &f32)| {
        if odds < least || !(1..rows - 1).contains(&row) || !(1..cols - 1).contains(&col) {
            return None;
        }
        let mut around = (row - 1..=row + 1).flat_map(|r| (col - 1..=col + 1).map(move |c| (r, c)));
        around.all(|at| centres[at] <= odds).then_some(())?;
        // The logarithm of a bell is a parabola.
        let log = |at: (usize, usize)| -(-f64::from(centres[at])).exp().ln_1p();
        let top = log((row, col));
        let [(right, rise), (down, more)] =
            [[(row, col - 1), (row, col + 1)], [(row - 1, col), (row + 1, col)]].map(|sides| {
                let [before, after] = sides.map(log);
                let shift = 0.5 * (after - before) / (2.0 * top - before - after).max(1e-9);
                (shift, (0.25 * (after - before) * shift).min(0.2))
            });
        let [x, y] = level.place(col as f64 + right, row as f64 + down);
        let radius =
            USUAL_RADIUS * level.at(RADIUS, x, y).min(2.0).exp() * level.cell / STRIDE as f64;
        let score = (top + rise + more).exp().min(1.0);
        Some(Spot { disc: Disc { x, y, radius }, score, level: index })
    };
    centres.indexed_iter().filter_map(peak).collect()
}

/// How far a level is believed about a colony of this radius in the photo, from 0 to 1.
fn trust(levels: &[Level], index: usize, radius: f64) -> f64 {
    let radius = radius * STRIDE as f64 / levels[index].cell;
    let within = |ratio: f64| (0.5 + 3.0 * ratio.ln()).clamp(0.0, 1.0);
    let above = if index == 0 { 1.0 } else { within(radius / (1.1 * RADII.start)) };
    let below = if index + 1 == levels.len() { 1.0 } else { within(0.95 * RADII.end / radius) };
    above.min(below)
}

/// Whether two discs are too near to be two colonies; `apart` is in radii of the larger.
fn coincide(a: Disc, b: Disc, apart: f64) -> bool {
    let (small, large) = (a.radius.min(b.radius), a.radius.max(b.radius));
    large < 2.0 * small && a.distance(b.x, b.y) < apart * large
}

/// The colonies of at least this score. One that two scales answer for gets their mean score.
pub(super) fn spots(levels: &[Level], dish: &Dish, least_score: f64) -> Vec<Spot> {
    let believed = |spot: &Spot| spot.score * trust(levels, spot.level, spot.disc.radius);
    let all = levels.iter().enumerate().flat_map(|(index, level)| peaks(level, index));
    let on_agar = all.filter(|spot| dish.distance(spot.disc.x, spot.disc.y) < FURTHEST);
    let mut peaks: Vec<_> =
        on_agar.map(|spot| (believed(&spot), spot)).filter(|it| it.0 > 0.0).collect();
    peaks.sort_by(|a, b| b.0.total_cmp(&a.0));

    // Each spot, and a bit for each level that has added to its score.
    let (mut grid, mut merged) = (Grid::new(dish), Vec::<(Spot, u32)>::new());
    for (_, peak) in peaks {
        let radius = |spot: &Spot| spot.disc.radius;
        let added = |to: &Spot| {
            let all: f64 = (0..levels.len()).map(|level| trust(levels, level, radius(to))).sum();
            peak.score * trust(levels, peak.level, radius(to)) / all
        };
        let same = |&(index, disc): &(usize, Disc)| {
            merged[index].1 >> peak.level & 1 == 0 && coincide(disc, peak.disc, 0.6)
        };
        let off = |disc: Disc| disc.distance(peak.disc.x, peak.disc.y);
        let nearest =
            grid.near(peak.disc).filter(same).min_by(|a, b| off(a.1).total_cmp(&off(b.1)));
        if let Some((index, _)) = nearest {
            let (spot, seen) = &mut merged[index];
            (spot.score, *seen) = (spot.score + added(spot), *seen | 1 << peak.level);
        } else {
            grid.push(peak.disc, 0.0);
            merged.push((Spot { score: added(&peak), ..peak }, 1 << peak.level));
        }
    }

    let mut spots: Vec<_> =
        merged.into_iter().map(|it| it.0).filter(|it| it.score >= least_score).collect();
    spots.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut kept = Grid::new(dish);
    spots.retain(|&Spot { disc, .. }| {
        // A small spot in the very middle of a large one is its papilla, or the large one its halo.
        let concentric =
            |other: Disc| other.distance(disc.x, disc.y) < 0.3 * other.radius.max(disc.radius);
        let new =
            !kept.near(disc).any(|(_, other)| coincide(disc, other, 0.5) || concentric(other));
        new.then(|| kept.push(disc, 0.5)).is_some()
    });
    spots
}
