//! Fitting the nested ellipses of a dish's wall to edges.

use std::f32::consts::TAU;

use bactolens_imaging::profile::{mean, quantile};

use super::edges::Edge;

const SECTORS: usize = u128::BITS as usize;
/// The most that an ellipse's axes differ from their mean, as a share: a tilt of about 40°.
const MOST_STRETCH: f32 = 0.14;
/// How far a dish's outermost circle lies outside its plainest one at most, as a factor.
const WALL: f32 = 1.22;
/// The least share of its whole length, and of that in the photo, along which a wall is seen.
const LEAST_SEEN: [f32; 2] = [0.4, 0.6];

/// A family of nested ellipses: their centre's x and y, and their stretch along the axes and along
/// the diagonals.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape(pub [f32; 4]);

/// One ellipse of a family.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ring {
    pub shape: Shape,
    pub radius: f32,
    /// The share of its length that lies on edges.
    pub seen: f32,
    /// The mean steepness of those edges.
    strength: f32,
}

impl Shape {
    /// To where the ellipses are circles.
    #[inline(always)]
    fn rounded(self, [x, y]: [f32; 2]) -> [f32; 2] {
        let [.., along, aslant] = self.0;
        [x + along * x + aslant * y, y - along * y + aslant * x]
    }

    /// The radius of the ellipse through an edge, if the cosine between them is at least this.
    #[inline(always)]
    fn radius(self, Edge { place, normal, .. }: Edge, cosine: f32) -> Option<f32> {
        let [x, y] = self.rounded([place[0] - self.0[0], place[1] - self.0[1]]);
        let [a, b] = self.rounded([x, y]);
        let follows = (a * normal[0] + b * normal[1]).powi(2) > cosine * cosine * (a * a + b * b);
        follows.then(|| (x * x + y * y).sqrt())
    }

    /// The shape near this one with the highest score, by steps that start at `pixels`.
    fn improved(mut self, pixels: f32, radius: f32, score: impl Fn(Self) -> f32) -> Self {
        let mut best = score(self);
        for step in [pixels, pixels / 2.0, pixels / 4.0] {
            for _ in 0..6 {
                let before = best;
                for (part, side) in (0..4).flat_map(|part| [(part, step), (part, -step)]) {
                    let mut moved = self;
                    moved.0[part] += if part < 2 { side } else { side / radius };
                    let own = score(moved);
                    if own > best {
                        (self, best) = (moved, own);
                    }
                }
                if best == before {
                    break;
                }
            }
        }
        self
    }
}

/// The edges that roughly face a centre, each with the bit of its sector.
struct Facing(Vec<(Edge, u128)>);

impl Facing {
    /// For each multiple of `width` up to `furthest`, the share of the sectors that have an edge
    /// within `width` of that radius.
    fn seen(&self, shape: Shape, width: f32, furthest: f32) -> Vec<f32> {
        let mut sectors = vec![0_u128; (furthest / width) as usize + 1];
        for &(edge, sector) in &self.0 {
            let ring = shape.radius(edge, 0.99).map(|radius| (radius / width) as i32 as usize + 1);
            if let Some(ring) = ring.and_then(|ring| sectors.get_mut(ring)) {
                *ring |= sector;
            }
        }
        sectors
            .windows(2)
            .map(|pair| (pair[0] | pair[1]).count_ones() as f32 / SECTORS as f32)
            .collect()
    }

    /// The one ring near this radius, which parallax may have moved off the family's centre. It is
    /// drawn to the nearest edge in each sector, from less far at each step.
    fn ring(&self, shape: Shape, radius: f32) -> Ring {
        let is_near = |edge| shape.radius(edge, 0.97).is_some_and(|own| (own - radius).abs() < 9.0);
        let near = Vec::from_iter(self.0.iter().filter(|it| is_near(it.0)));
        let mut ring = Ring { shape, radius, seen: 0.0, strength: 0.0 };
        for reach in [6.0, 6.0, 5.0, 4.0, 3.0, 3.0, 2.0, 2.0, 1.5, 1.5, 1.2, 1.2] {
            let mut nearest = [None::<(f32, Edge)>; SECTORS];
            for &&(edge, sector) in &near {
                let held = &mut nearest[sector.trailing_zeros() as usize];
                let off = ring.shape.radius(edge, 0.985).map_or(reach, |own| own - ring.radius);
                if off.abs() < held.map_or(reach, |it| it.0.abs()) {
                    *held = Some((off, edge));
                }
            }
            let (found, [x, y, ..]) = (|| nearest.iter().flatten(), ring.shape.0);
            let count = found().count().max(SECTORS / 3) as f32;
            // Size, place and stretch are the first terms of the offsets' Fourier series.
            for (off, Edge { place, .. }) in found() {
                let [cos, sin] = [place[0] - x, place[1] - y].map(|part| part / radius);
                let stretch = [sin * sin - cos * cos, -2.0 * cos * sin].map(|it| it / radius);
                for (part, term) in ring.shape.0.iter_mut().zip([cos, sin, stretch[0], stretch[1]])
                {
                    *part += 1.5 * off * term / count;
                }
                ring.radius += off / count;
            }
            ring.seen = found().count() as f32 / SECTORS as f32;
            ring.strength = mean(found().map(|it| it.1.strength));
        }
        ring
    }
}

impl Ring {
    /// The share of it that lies in an image of this size.
    fn visible(&self, (rows, cols): (usize, usize)) -> f32 {
        let [x, y, along, aslant] = self.shape.0;
        let inside = |sector: &usize| {
            let (sin, cos) = (TAU * *sector as f32 / SECTORS as f32).sin_cos();
            let [right, down] =
                Shape([x, y, -along, -aslant]).rounded([cos, sin]).map(|it| it * self.radius);
            (2.0..cols as f32 - 2.0).contains(&(x + right))
                && (2.0..rows as f32 - 2.0).contains(&(y + down))
        };
        (0..SECTORS).filter(inside).count() as f32 / SECTORS as f32
    }
}

/// The outer edge of the wall that lies about a centre, at least `nearest` pixels from it.
pub(super) fn wall(
    edges: &[Edge],
    [x, y]: [f32; 2],
    size: (usize, usize),
    nearest: f32,
) -> Option<Ring> {
    let (circles, furthest) = (Shape([x, y, 0.0, 0.0]), 0.8 * size.0.min(size.1) as f32);
    let faces = |edge: &&Edge| circles.radius(**edge, 0.92).is_some_and(|own| own > nearest);
    let with_sector = |&edge: &Edge| {
        let turn = (edge.place[1] - y).atan2(edge.place[0] - x) / TAU + 1.0;
        (edge, 1 << ((turn * SECTORS as f32) as usize % SECTORS))
    };
    let facing = Facing(edges.iter().filter(faces).map(with_sector).collect());
    let few = Facing(facing.0.iter().step_by(facing.0.len() / 2500 + 1).copied().collect());

    let plainness = |seen: &[f32]| seen.iter().map(|share| share.powi(4)).sum::<f32>();
    let stretches = || (-7..=7).map(|step| step as f32 * MOST_STRETCH / 7.0);
    let shapes =
        stretches().flat_map(|along| stretches().map(move |aslant| Shape([x, y, along, aslant])));
    let scored = shapes.filter(|it| it.0[2].hypot(it.0[3]) <= MOST_STRETCH);
    let scored = scored.map(|shape| (plainness(&few.seen(shape, 2.5, furthest)), shape));
    let (_, shape) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    let shape =
        shape.improved(3.0, furthest / 2.0, |shape| plainness(&facing.seen(shape, 1.0, furthest)));

    // A wall shows as several circles close together, and a stand or a lamp as one or two.
    let seen = facing.seen(shape, 1.0, furthest);
    let crowd =
        |radius: usize| plainness(&seen[radius * 9 / 10..(radius * 11 / 10).min(seen.len())]);
    let weight = |&radius: &usize| seen[radius].powi(4) * crowd(radius);
    let plainest = (nearest as usize..seen.len()).max_by(|a, b| weight(a).total_cmp(&weight(b)))?;
    let plainest = facing.ring(shape, plainest as f32);
    let inner = seen.iter().copied().take(plainest.radius as usize).skip(nearest as usize);
    let by_chance = if inner.len() > 20 { quantile(inner, 0.33) } else { 0.0 };
    let is_wall = |ring: &Ring| {
        let seen = (ring.seen - by_chance) / (1.0 - by_chance);
        seen >= LEAST_SEEN[0].max(LEAST_SEEN[1] * ring.visible(size))
    };
    is_wall(&plainest).then_some(())?;

    let outside =
        plainest.radius as usize + 2..((WALL * plainest.radius) as usize).min(seen.len() - 1);
    let is_peak = |&at: &usize| seen[at] > 0.25 && seen[at] >= seen[at + 1].max(seen[at - 1]);
    let rings = outside.rev().filter(is_peak).map(|radius| facing.ring(shape, radius as f32));
    // A far fainter ring is the dish's shadow, or the camera's sharpening.
    let is_plain =
        |ring: &Ring| ring.seen > 0.55 * plainest.seen && ring.strength > 0.2 * plainest.strength;
    let rings = Vec::from_iter(rings.filter(|it| is_wall(it) && is_plain(it)).chain([plainest]));
    // An ellipse that is a little too large can follow half of a true one, but no more.
    let whole = |ring: &Ring| ring.seen / ring.visible(size);
    let is_whole = |ring: &&Ring| {
        let mut close = rings.iter().filter(|other| other.radius > 0.92 * ring.radius);
        close.all(|other| whole(ring) > 0.8 * whole(other).min(1.0))
    };
    Some(*rings.iter().find(is_whole).unwrap_or(&plainest))
}
