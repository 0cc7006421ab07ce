//! Finding the centres of colonies, also of those that touch.

use bactolens_core::Mask;
use bactolens_segment::{Peak, distance, peaks};

use crate::Settings;
use crate::overview::Overview;
use crate::tint::Tint;

/// How much narrower than a colony, in pixels of radius, its neck to a neighbour must be.
const NECK: f32 = 0.9;
/// The step in tint from one pixel to the next that is an edge, as a share of the stronger one.
const EDGE: f32 = 0.4;
/// How much stronger both sides of a groove are than its floor.
const GROOVE: f32 = 1.08;

/// No colony has this radius in pixels; a mask without agar has an endless one.
const WIDEST: f32 = 10_000.0;

type Step = [isize; 2];
const SIDES: [Step; 4] = [[0, 1], [1, 0], [0, -1], [-1, 0]];
const LINES: [Step; 4] = [[0, 1], [1, 0], [1, 1], [1, -1]];

fn moved(at: [usize; 2], step: Step, times: isize) -> [usize; 2] {
    [0, 1].map(|axis| at[axis].wrapping_add_signed(times * step[axis]))
}

/// The centres, widest first, each with its radius as its height: the peaks of the distance to the
/// agar, once the necks between colonies are deepened.
pub(crate) fn centres(
    mask: &Mask,
    overview: &Overview,
    agar: Tint,
    settings: &Settings,
) -> Vec<Peak> {
    let mut found = peaks(distance(&carved(mask, overview, agar, settings)).view(), NECK);
    found.retain_mut(|peak| {
        let is_solid = (settings.min_radius_px - 0.6..WIDEST).contains(&peak.height);
        // The carving also took the colony's own blurred edge, which its radius gets back.
        let is_clear = |more: &f32| {
            let wider = Peak { height: peak.height + more - 0.11, ..*peak };
            crate::colonies::disc(wider, 1.0, mask.0.dim()).all(|at| mask.0[at])
        };
        if is_solid {
            let steps = (1..=4 + 2 * peak.height as u16).map(|step| f32::from(step) / 2.0 + 0.1);
            peak.height += steps.take_while(is_clear).last().unwrap_or(0.0);
        }
        is_solid && peak.height >= settings.min_radius_px
    });
    found
}

/// The mask without the blurred edges and the grooves between domes that can be reached from the
/// agar. A speck or a glint on a colony cannot be, so it leaves no hole.
fn carved(mask: &Mask, overview: &Overview, agar: Tint, settings: &Settings) -> Mask {
    let strength =
        |at: [usize; 2]| overview.tints.get(at).map_or(0.0, |tint| tint.less(agar).size());
    let gives_way = |at: [usize; 2]| {
        let own = strength(at);
        let is_edge = |beside: [usize; 2]| {
            let other = strength(beside);
            let step = || overview.tints[beside].less(overview.tints[at]).size();
            other > own && step() > (EDGE * other).max(settings.contrast)
        };
        let bank = GROOVE * own + settings.contrast / 2.0;
        let is_high =
            |line: Step, sign: isize| (1..=2).any(|n| strength(moved(at, line, sign * n)) > bank);
        SIDES.iter().any(|&side| is_edge(moved(at, side, 1)))
            || LINES.iter().any(|&line| is_high(line, 1) && is_high(line, -1))
    };

    let (mut kept, mut untried) = (mask.0.clone(), mask.0.clone());
    let cols = mask.0.ncols();
    let grown = mask
        .0
        .iter()
        .enumerate()
        .filter(|(_, grows)| **grows)
        .map(|(at, _)| [at / cols, at % cols]);
    let is_outer =
        |&at: &[usize; 2]| SIDES.iter().any(|&side| mask.0.get(moved(at, side, 1)) == Some(&false));
    let mut front: Vec<[usize; 2]> = grown.filter(is_outer).collect();
    while let Some(at) = front.pop() {
        if untried.get_mut(at).is_some_and(std::mem::take) && gives_way(at) {
            kept[at] = false;
            front.extend(LINES.iter().flat_map(|&line| [moved(at, line, 1), moved(at, line, -1)]));
        }
    }
    Mask(kept)
}
