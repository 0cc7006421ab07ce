//! Splitting the foreground into colonies, and choosing the pixels that speak for each.

use std::f32::consts::PI;

use bactolens_core::{Labels, Mask};
use bactolens_imaging::profile::quantile;
use bactolens_segment::{Connectivity, Peak, watershed};
use ndarray::Array2;

use crate::Settings;
use crate::dish::Dish;
use crate::overview::{Overview, State};
use crate::tint::Tint;

/// The share of a colony's radius that is its core.
const CORE: f32 = 0.7;
/// The radii out to which a colony may reach. What is attached beyond that is not part of it.
const REACH: f32 = 3.0;

/// One basin of the watershed.
pub(crate) struct Patch {
    /// The centre and radius of the widest disc in it.
    peak: Peak,
    /// (row, column)
    pub(crate) pixels: Vec<[usize; 2]>,
    /// The number of further pixels, which lie out of reach.
    beyond: usize,
}

/// What a patch turns out to be.
pub(crate) enum Verdict {
    /// A colony, with the pixels of its signature.
    Colony(Vec<[usize; 2]>),
    Glare,
    /// Too long for a colony: a streak, a scratch, or a piece of the rim.
    Streak,
}

/// The square of a pixel's distance from a peak, in radii.
fn apart(peak: &Peak, [row, col]: [usize; 2]) -> f32 {
    (row.abs_diff(peak.row).pow(2) + col.abs_diff(peak.col).pow(2)) as f32 / peak.height.powi(2)
}

/// The pixels of an image of this size that lie within so many radii of a peak.
pub(crate) fn disc(
    peak: Peak,
    radii: f32,
    (rows, cols): (usize, usize),
) -> impl Iterator<Item = [usize; 2]> {
    let radius = (radii * peak.height).min((rows + cols) as f32);
    let near = |at: usize, reach: f32, end: usize| {
        at.saturating_sub(reach as usize)..(at + reach as usize + 1).min(end)
    };
    near(peak.row, radius, rows).flat_map(move |row| {
        let half = (radius * radius - row.abs_diff(peak.row).pow(2) as f32).sqrt();
        near(peak.col, half, cols).map(move |col| [row, col])
    })
}

/// Floods the cosine-distance map downwards from the disc around each centre.
///
/// On a flat colony the map is only noise, so a flood from single pixels would wander.
pub(crate) fn split(mask: &Mask, centres: &[Peak], unlikeness: &Array2<f32>) -> Vec<Patch> {
    let size = mask.0.dim();
    let mut markers = Labels(Array2::zeros(size));
    for (label, &peak) in (1..).zip(centres) {
        for at in disc(peak, 0.9, size) {
            let rival = markers.0[at].checked_sub(1).map(|other| &centres[other as usize]);
            if rival.is_none_or(|rival| apart(&peak, at) < apart(rival, at)) {
                markers.0[at] = label;
            }
        }
    }
    let Labels(labels) = watershed((-unlikeness).view(), &markers, mask, Connectivity::Four)
        .expect("the images have one size");
    let mut patches: Vec<_> =
        centres.iter().map(|&peak| Patch { peak, pixels: Vec::new(), beyond: 0 }).collect();
    for (row, line) in labels.rows().into_iter().enumerate() {
        for (col, &label) in line.iter().enumerate().filter(|&(_, &label)| label != 0) {
            let patch = &mut patches[label as usize - 1];
            if apart(&patch.peak, [row, col]) <= REACH * REACH {
                patch.pixels.push([row, col]);
            } else {
                patch.beyond += 1;
            }
        }
    }
    patches
}

impl Patch {
    pub(crate) fn judge(&self, overview: &Overview, dish: &Dish, settings: &Settings) -> Verdict {
        let Self { peak, pixels, beyond } = self;
        let is_usable = |at: &[usize; 2]| overview.states[*at] == State::Usable;
        let usable: Vec<[usize; 2]> = pixels.iter().copied().filter(is_usable).collect();
        let core: Vec<_> =
            usable.iter().copied().filter(|&at| apart(peak, at) <= CORE * CORE).collect();
        if 2 * usable.len() < pixels.len() || core.is_empty() {
            return Verdict::Glare;
        }
        // A halo or a blurred edge differs from the agar far less than the colony does.
        let strength = |at: &[usize; 2]| overview.tints[*at].less(dish.agar).size();
        let strong = quantile(core.iter().map(strength), 0.8);
        let weak = quantile(core.iter().map(strength), 0.2);
        let mut chosen: Vec<_> =
            core.iter().copied().filter(|at| strength(at) >= strong / 2.0).collect();
        let typical =
            Tint::median(&chosen.iter().map(|&at| overview.tints[at]).collect::<Vec<_>>());

        // A reflection adds grey light to the agar and fades outwards; a colony hides the agar.
        let added = typical.less(dish.agar);
        let has_glare = pixels.iter().any(|&at| overview.states[at] == State::Glare);
        let (tinted, even) = if has_glare { (0.17, 0.75) } else { (0.05, 0.6) };
        let fades = weak < even * strong
            || (has_glare && quantile(usable.iter().map(strength), 0.5) < 0.6 * strong);
        if added.colour() < tinted * added.size() && added.0[0] > 0.0 && fades {
            return Verdict::Glare;
        }
        // A disc gives 1, the end of a strip about 2 and its middle 3.8.
        let discs = pixels.len() as f32 / (PI * (peak.height - 0.3).powi(2));
        let touching = 1.0 + 1.0 / peak.height;
        let at_rim = disc(*peak, touching, overview.tints.dim()).any(|at| !dish.inside.holds(at));
        let most = match at_rim {
            _ if *beyond > pixels.len() => 1.6,
            true => 2.0,
            false => 3.0,
        };
        if discs > most || (at_rim && peak.height < 3.0) {
            return Verdict::Streak;
        }
        if settings.whole_colony {
            return Verdict::Colony(usable);
        }
        // What is left of glints, dust and overlapping neighbours.
        let oddity = |at: &[usize; 2]| overview.tints[*at].less(typical).size();
        let most = 3.0 * quantile(chosen.iter().map(oddity), 0.5) + 0.002;
        chosen.retain(|at| oddity(at) <= most);
        Verdict::Colony(chosen)
    }

    /// The corners `[x, y]` of its outline: both ends of each row.
    pub(crate) fn outline(&self) -> Vec<[f64; 2]> {
        // The pixels are in reading order.
        let rows = self.pixels.chunk_by(|a, b| a[0] == b[0]);
        let ends = rows.map(|line| {
            let ([row, first], [_, last]) = (line[0], line[line.len() - 1]);
            ([first as f64 - 0.5, row as f64], [last as f64 + 0.5, row as f64])
        });
        let (left, right): (Vec<_>, Vec<_>) = ends.unzip();
        left.into_iter().chain(right.into_iter().rev()).collect()
    }
}
