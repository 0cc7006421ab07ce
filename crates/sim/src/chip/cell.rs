//! One cell: exponential growth, constriction and adder division.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::layout::TRAP_WIDTH_UM;
use super::species::Biology;
use crate::random::Draw;

/// How a cell looks at one moment. Lengths are in micrometres.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Body {
    /// The centre's distance from the closed end.
    pub along: f32,
    /// How far right of the trap's centre line the centres of the upper and the lower cap lie.
    pub poles: [f32; 2],
    pub length: f32,
    pub radius: f32,
    /// The share of the length that lies above the septum.
    pub septum: f32,
    /// From 0, before the septum starts to close, to 1 at division.
    pub constriction: f32,
    /// Per micrometre; positive when the middle bows to the left.
    pub curvature: f32,
    /// How dark the cell is in phase contrast, about 1.
    pub density: f32,
    /// How bright it is in fluorescence, about 1.
    pub glow: f32,
    /// How much of each [dye](super::DYES) it would take up, about 1 or else 0.
    pub dyes: [f32; 4],
    /// The phases of the ripples that make its texture, in turns.
    pub texture: [f32; 3],
}

impl Body {
    /// The distance between the centres of the caps.
    pub fn spine(&self) -> f32 {
        self.length - 2.0 * self.radius
    }

    /// The part of the spine that runs along the trap.
    pub fn rise(&self) -> f32 {
        (self.spine().powi(2) - (self.poles[1] - self.poles[0]).powi(2)).max(0.0).sqrt()
    }

    /// The distance from the closed end to the lower tip.
    pub fn tip(&self) -> f32 {
        self.along + self.rise() / 2.0 + self.radius
    }
}

#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub body: Body,
    /// Minutes until it parts from the cell below; 0 or less once it has.
    pub attached_min: f32,
    lineage: Biology,
    doubling_min: f32,
    width: f32,
    curvature: f32,
    birth_length: f32,
    division_length: f32,
}

impl Cell {
    /// A cell from a growing culture, at any age.
    pub fn loaded(lineage: Biology, rng: &mut ChaCha8Rng) -> Self {
        let body = Body {
            length: lineage.added_um * rng.factor(0.1),
            poles: [rng.within(0.2), rng.within(0.2)],
            density: rng.factor(0.05),
            glow: rng.factor(0.25),
            dyes: lineage.dyes,
            ..Body::default()
        };
        let mut cell = Self::born(lineage, body, rng);
        cell.body.length *= (cell.division_length / body.length).powf(rng.random());
        cell.grow(0.0, rng);
        cell
    }

    fn born(lineage: Biology, body: Body, rng: &mut ChaCha8Rng) -> Self {
        Self {
            body: Body {
                septum: 0.5 + rng.normal(lineage.asymmetry),
                texture: rng.random(),
                ..body
            },
            attached_min: 0.0,
            lineage,
            doubling_min: lineage.doubling_min * rng.factor(0.1),
            width: (lineage.width_um * rng.factor(0.025)).min(TRAP_WIDTH_UM),
            curvature: rng.normal(lineage.curvature),
            birth_length: body.length,
            division_length: body.length + lineage.added_um * rng.factor(0.15),
        }
    }

    /// Lets time pass. Returns the lower daughter if the cell divides and becomes the upper one.
    pub fn live(&mut self, minutes: f32, rng: &mut ChaCha8Rng) -> Option<Self> {
        self.grow(minutes, rng);
        if self.body.length < self.division_length {
            return None;
        }
        let Body { length, septum, poles: [top, bottom], .. } = self.body;
        let middle = top + septum * (bottom - top);
        let [mut upper, mut lower] = [(septum, [top, middle]), (1.0 - septum, [middle, bottom])]
            .map(|(share, poles)| {
                let body = Body { length: share * length, poles, ..self.body };
                let mut daughter = Self::born(self.lineage, body, rng);
                daughter.grow(0.0, rng);
                daughter
            });
        upper.attached_min = (self.lineage.attached_min * rng.factor(0.3)).max(f32::MIN_POSITIVE);
        lower.attached_min = self.attached_min;
        *self = upper;
        Some(lower)
    }

    fn grow(&mut self, minutes: f32, rng: &mut ChaCha8Rng) {
        let body = &mut self.body;
        body.length *= (minutes / self.doubling_min).exp2();
        body.radius = self.width.min(body.length) / 2.0;
        let cycles_left = (self.division_length / body.length).ln()
            / (self.division_length / self.birth_length).ln();
        body.constriction = (1.0 - cycles_left / self.lineage.constricting).clamp(0.0, 1.0);
        for phase in &mut body.texture {
            *phase += rng.within(0.1 * minutes.sqrt());
        }
    }

    /// The share of its usual pace that it keeps once this share of a drug's effect has set in.
    pub fn pace(&self, effect: f32) -> f32 {
        1.0 - effect * self.lineage.inhibition
    }

    /// How far its new pole jumps when it parts from its sister.
    pub fn snap_um(&self) -> f32 {
        self.lineage.snap_um
    }

    /// Keeps the cell between the walls, which straighten a curved one that would not fit.
    pub fn confine(&mut self) {
        let body = &mut self.body;
        let (room, spine) = (TRAP_WIDTH_UM / 2.0 - body.radius, body.spine());
        let [top, bottom] = body.poles.map(|pole| pole.clamp(-room, room));
        let (middle, lean) =
            ((top + bottom) / 2.0, (bottom - top).clamp(-0.7 * spine, 0.7 * spine));
        body.poles = [middle - lean / 2.0, middle + lean / 2.0];
        let bow_per_curvature = (spine * spine / 8.0).max(1e-3);
        let bow = (self.curvature * bow_per_curvature).max(middle - room).min(middle + room);
        body.curvature = bow / bow_per_curvature;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chip::Species;
    use crate::random::Seed;

    /// The age in minutes and the length at birth and at division, down a line of mother cells.
    fn cycles(biology: Biology) -> Vec<[f32; 3]> {
        let mut rng = Seed(3).stream();
        let mut cell = Cell::loaded(biology, &mut rng);
        let cycle = |_| {
            let (birth, mut age) = (cell.body.length, 0.0);
            loop {
                age += 0.25;
                if let Some(sister) = cell.live(0.25, &mut rng) {
                    return [age, birth, cell.body.length + sister.body.length];
                }
            }
        };
        (0..2000).map(cycle).collect()
    }

    #[test]
    fn a_cycle_lasts_one_doubling_time_and_adds_a_length_unrelated_to_the_length_at_birth() {
        for species in Species::ALL {
            let biology = species.biology();
            let cycles = cycles(biology);
            let mean = |of: &dyn Fn(&[f32; 3]) -> f32| {
                cycles.iter().map(of).sum::<f32>() / cycles.len() as f32
            };
            let (age, birth) = (mean(&|c| c[0]), mean(&|c| c[1]));
            assert!((age / biology.doubling_min - 1.0).abs() < 0.04, "{species}: {age}");
            assert!((birth / biology.added_um - 1.0).abs() < 0.04, "{species}: {birth}");
            // The slope is 0 for a sizer, 1 for an adder and 2 for a timer.
            let slope = mean(&|c| (c[1] - birth) * c[2]) / mean(&|c| (c[1] - birth).powi(2));
            assert!((slope - 1.0).abs() < 0.15, "{species}: {slope}");
        }
    }
}
