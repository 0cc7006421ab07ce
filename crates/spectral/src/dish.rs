//! Finding the agar, and the part of the image that it covers.

use bactolens_core::{Labels, Mask};
use bactolens_segment::{Connectivity, Object, components, objects};
use ndarray::Zip;

use crate::hull::Hull;
use crate::overview::{Overview, State};
use crate::spread;
use crate::tint::Tint;

/// How far agar may differ from its typical tint, as a share of its size.
pub(crate) const UNEVEN: f32 = 0.3;
/// Anything narrower than this, in pixels, is too small to be a dish with colonies on it.
const NARROWEST: usize = 48;

/// The inside of the dish. In a cube that is cropped inside one, that is the whole image.
pub(crate) struct Dish {
    pub(crate) agar: Tint,
    /// Without the rim and the meniscus beside it.
    pub(crate) inside: Hull,
    /// Usable pixels on a grid over the image.
    pub(crate) samples: Vec<[usize; 2]>,
}

/// How near the image's centre a pixel lies: 1 there, and about 0.1 at the middle of a side.
fn centrality([row, col]: [usize; 2], (rows, cols): (usize, usize)) -> f32 {
    let off = |at: usize, length: usize| ((at as f32 + 0.5) / length as f32 - 0.5).powi(2);
    (-8.0 * (off(row, rows) + off(col, cols))).exp()
}

/// The typical tint of the material that has the most weight.
fn commonest(samples: &[(Tint, f32)]) -> Option<Tint> {
    let members = |tint: Tint| {
        let resembles = tint.resembled(UNEVEN / 2.0);
        samples.iter().filter(move |sample| resembles(sample.0))
    };
    let weighed = spread(samples.len(), 47)
        .map(|at| samples[at].0)
        .map(|tint| (members(tint).map(|sample| sample.1).sum::<f32>(), tint));
    let (_, tint) = weighed.max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(Tint::median(&members(tint).map(|sample| sample.0).collect::<Vec<_>>()))
}

impl Dish {
    /// The material at the image's border is the agar, unless it surrounds a dish of another.
    pub(crate) fn find(overview: &Overview) -> Self {
        let (tints, size @ (rows, cols)) = (&overview.tints, overview.tints.dim());
        let grid = spread(rows, 48).flat_map(|row| spread(cols, 48).map(move |col| [row, col]));
        let samples: Vec<_> = grid.filter(|&at| overview.states[at] == State::Usable).collect();
        let sides = spread(rows, 64).flat_map(|row| [[row, 0], [row, cols - 1]]);
        let border = sides.chain(spread(cols, 64).flat_map(|col| [[0, col], [rows - 1, col]]));
        let outer =
            commonest(&border.map(|at| (tints[at], 1.0)).collect::<Vec<_>>()).unwrap_or_default();

        let is_outer = outer.resembled(UNEVEN);
        let others = samples.iter().filter(|&&at| !is_outer(tints[at]));
        let others: Vec<_> = others.map(|&at| (tints[at], centrality(at, size))).collect();
        // Trays and belts are black, grey or white far more often than agar is.
        let least = if outer.colour() < 0.01 + 0.08 * outer.size() { 0.08 } else { 0.25 };
        let inner = commonest(&others).and_then(|agar| {
            let resembles = agar.resembled(UNEVEN);
            let share = others.iter().filter(|sample| resembles(sample.0)).count() as f32;
            (share >= least * samples.len() as f32).then_some(())?;
            let (hull, main) = extent(overview, agar, &samples)?;
            let within = samples.iter().filter(|&&at| hull.holds(at));
            let surround =
                within.clone().filter(|&&at| is_outer(tints[at]) && !resembles(tints[at]));
            let is_dish = main.area as f32 >= least * tints.len() as f32
                && main.bounds.rows.max(main.bounds.cols) >= NARROWEST
                && 5 * surround.count() < within.count();
            is_dish.then_some((agar, hull))
        });
        let (agar, hull) = inner.unwrap_or_else(|| {
            let hull = extent(overview, outer, &samples).map(|(hull, _)| hull);
            (outer, hull.unwrap_or_else(|| Hull::of(size, |_, _| true)))
        });
        let margin = 1 + (hull.area() as f32).sqrt() as usize / 250;
        Self { agar, inside: hull.shrunk(margin), samples }
    }
}

/// The hull of the pieces of one material that belong to the dish, and the chief of them.
fn extent(overview: &Overview, material: Tint, samples: &[[usize; 2]]) -> Option<(Hull, Object)> {
    let (resembles, size @ (rows, cols)) = (material.resembled(UNEVEN), overview.tints.dim());
    let mask = Mask(Zip::from(&overview.tints).par_map_collect(|&tint| resembles(tint)));
    let labels = components(&mask, Connectivity::Four);
    let (pieces, Labels(labels)) = (objects(&labels), labels);
    let mut weights = vec![0.0; pieces.len() + 1];
    samples.iter().for_each(|&at| weights[labels[at] as usize] += centrality(at, size));
    let weight = |piece: &Object| weights[piece.label as usize];
    let main = *pieces.iter().max_by(|a, b| weight(a).total_cmp(&weight(b)))?;
    // Growth may cut the agar into pieces, but what lies outside a whole dish reaches the border.
    let is_open = |Object { bounds: b, .. }: &Object| {
        b.top.min(b.left) == 0 || b.top + b.rows == rows || b.left + b.cols == cols
    };
    let belongs =
        |piece: &Object| 20 * piece.area >= main.area && (is_open(&main) || !is_open(piece));
    let chosen: Vec<bool> = [false].into_iter().chain(pieces.iter().map(belongs)).collect();
    let inside = |row, col| {
        chosen[labels[[row, col]] as usize] && overview.states[[row, col]] != State::Glare
    };
    Some((Hull::of(size, inside), main))
}
