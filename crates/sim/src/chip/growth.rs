//! The column of cells in one trap: loading, pushing, and leaving at the mouth.

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::Settings;
use super::cell::{Body, Cell};
use super::species::Biology;
use crate::random::{Draw, Seed};

const LONGEST_STEP_MIN: f32 = 1.0;
/// The time constant with which a drug takes effect, from the first frame on.
const DRUG_ONSET_MIN: f32 = 15.0;
const MOST_LOADED: usize = 8;
/// How much one loaded cell's lineage differs from its species.
const LINEAGE_SPREAD: f32 = 0.04;
/// How much conditions differ between traps.
const TRAP_SPREAD: f32 = 0.06;
/// The space between cells that have parted.
const GAP_UM: f32 = 0.02;
/// How far two joined daughters still overlap at the septum.
const JOINT_UM: f32 = 0.07;
/// How far a pole wanders sideways, and how far a neighbour pushes it, in a minute.
const WANDER_UM: f32 = 0.04;
const PUSH_UM: f32 = 0.015;

/// The cells of a trap in each frame, from the closed end, after loading at least one of each kind;
/// and the natural logarithm of their lengthening from each frame to the next.
pub(super) fn grow(
    kinds: &[Biology],
    settings: &Settings,
    rng: &mut ChaCha8Rng,
) -> (Vec<Vec<Body>>, Vec<f32>) {
    let mouth = settings.trap_length_um as f32;
    let interval = settings.frame_interval_s as f32 / 60.0;
    let steps = (interval / LONGEST_STEP_MIN).ceil();
    let minutes = interval / steps;
    let mut cells = load(kinds, rng);
    stack(&mut cells, mouth);
    let bodies = |cells: &[Cell]| cells.iter().map(|cell| cell.body).collect();
    let length = |cells: &[Cell]| cells.iter().map(|cell| cell.body.length).sum::<f32>();
    let (mut frames, mut growth) = (vec![bodies(&cells)], vec![0.0; settings.frames - 1]);
    for (frame, growth) in growth.iter_mut().enumerate() {
        for step in 0..steps as usize {
            let clock = frame as f32 * interval + (step as f32 + 0.5) * minutes;
            let before = length(&cells);
            live(&mut cells, minutes, -(-clock / DRUG_ONSET_MIN).exp_m1(), rng);
            *growth += if before > 0.0 { (length(&cells) / before).ln() } else { 0.0 };
            jostle(&mut cells, minutes, rng);
            stack(&mut cells, mouth);
        }
        frames.push(bodies(&cells));
    }
    (frames, growth)
}

fn load(kinds: &[Biology], rng: &mut ChaCha8Rng) -> Vec<Cell> {
    let extra = (kinds.len()..MOST_LOADED).take_while(|_| rng.random_bool(0.6)).count();
    let conditions = Seed(rng.random());
    let mut cells: Vec<Cell> = (kinds.iter().cycle().take(kinds.len() + extra))
        .map(|kind| {
            let here = kind.vary(TRAP_SPREAD, &mut conditions.stream());
            Cell::loaded(here.vary(LINEAGE_SPREAD, rng), rng)
        })
        .collect();
    cells.shuffle(rng);
    cells
}

fn live(cells: &mut Vec<Cell>, minutes: f32, drug_effect: f32, rng: &mut ChaCha8Rng) {
    for index in (0..cells.len()).rev() {
        let own_minutes = minutes * cells[index].pace(drug_effect);
        if let Some(daughter) = cells[index].live(own_minutes, rng) {
            cells.insert(index + 1, daughter);
        }
    }
}

/// Moves the poles sideways. Joined poles move as one; others slide past each other, which tilts
/// rods and sets cocci in a zigzag.
fn jostle(cells: &mut [Cell], minutes: f32, rng: &mut ChaCha8Rng) {
    for pole in cells.iter_mut().flat_map(|cell| &mut cell.body.poles) {
        *pole += rng.normal(WANDER_UM * minutes.sqrt());
    }
    for index in 1..cells.len() {
        let Ok([upper, lower]) = cells.get_disjoint_mut([index - 1, index]) else { continue };
        let offset = lower.body.poles[0] - upper.body.poles[1];
        let apart = if upper.attached_min > minutes {
            -offset
        } else if upper.attached_min > 0.0 {
            upper.snap_um().copysign(offset)
        } else {
            (PUSH_UM * minutes).copysign(offset)
        };
        upper.attached_min -= minutes;
        upper.body.poles[1] -= apart / 2.0;
        lower.body.poles[0] += apart / 2.0;
    }
}

/// Rests each cell on the one above, as the flow past the stop does, and lets the channel carry
/// off those whose centre has left the mouth.
fn stack(cells: &mut Vec<Cell>, mouth: f32) {
    let mut above: Option<(Body, f32)> = None;
    cells.retain_mut(|cell| {
        cell.confine();
        let body = &mut cell.body;
        let upper_cap = above.map_or(body.radius, |(other, gap)| {
            let (reach, aside) = (other.radius + body.radius + gap, body.poles[0] - other.poles[1]);
            other.tip() - other.radius + (reach * reach - aside * aside).max(0.1).sqrt()
        });
        body.along = upper_cap + body.rise() / 2.0;
        above = Some((*body, if cell.attached_min > 0.0 { -JOINT_UM } else { GAP_UM }));
        body.along < mouth
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chip::Species;
    use crate::chip::layout::TRAP_WIDTH_UM;

    #[test]
    fn biomass_doubles_in_the_species_doubling_time_at_any_frame_interval() {
        for (frames, frame_interval_s) in [(61, 20.0), (2, 1200.0)] {
            let settings =
                Settings { frames, frame_interval_s, trap_length_um: 60.0, ..Settings::default() };
            for species in Species::ALL {
                let mut rng = Seed(5).stream();
                let mass = |cells: &[Body]| cells.iter().map(|body| body.length).sum::<f32>();
                let doublings = (0..200).map(|_| {
                    let (movie, _) = grow(&[species.biology()], &settings, &mut rng);
                    (mass(&movie[frames - 1]) / mass(&movie[0])).log2()
                });
                let doubling_min = 20.0 / (doublings.sum::<f32>() / 200.0);
                let error = doubling_min / species.biology().doubling_min - 1.0;
                assert!(error.abs() < 0.04, "{species}: {doubling_min}");
            }
        }
    }

    #[test]
    fn a_crowded_trap_stays_full_with_its_cells_in_order_between_the_walls() {
        let settings = Settings { frames: 200, trap_length_um: 20.0, ..Settings::default() };
        for species in Species::ALL {
            let (movie, _) = grow(&[species.biology()], &settings, &mut Seed(9).stream());
            for cells in &movie[100..] {
                assert!(cells.is_sorted_by(|a, b| a.along < b.along));
                assert!((16.0..24.0).contains(&cells[cells.len() - 1].tip()), "{species}");
                for body in cells {
                    let widest = body.poles[0].abs().max(body.poles[1].abs()) + body.radius;
                    assert!(widest < TRAP_WIDTH_UM / 2.0 + 1e-4);
                }
            }
        }
    }
}
