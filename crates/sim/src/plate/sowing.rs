//! Where colonies come to lie.

use std::f32::consts::PI;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::DISH_RADIUS_MM;
use super::canvas::{Place, anywhere, around, length, offset, step};
use super::strain::Strain;
use crate::random::Draw;

#[derive(Clone, Copy, Debug)]
pub(super) struct Colony {
    pub centre: Place,
    pub radius: f32,
    pub strain: usize,
    /// Its contrast over that of its strain.
    pub vigour: f32,
}

/// Colonies, and the squares of the dish that each reaches into.
pub(super) struct Sowing {
    pub colonies: Vec<Colony>,
    /// The agar's radius.
    radius: f32,
    /// The share of colonies that are put against another.
    touching: f64,
    /// The least distance of two centres over the sum of the radii.
    closest: f32,
    /// A loop's streak or a drop, which gets this share of the colonies.
    streak: ([Place; 2], f32, f64),
    /// For each square, its latest entry; and for each entry, a colony and the square's one before.
    latest: Vec<Option<u32>>,
    entries: Vec<(usize, Option<u32>)>,
}

const SQUARES: usize = 48;

fn squares(Colony { centre, radius, .. }: Colony) -> impl Iterator<Item = usize> {
    let index =
        |at: f32| (((at / DISH_RADIUS_MM + 1.0) * SQUARES as f32 / 2.0) as usize).min(SQUARES - 1);
    let [cols, rows] = centre.map(|at| index(at - radius)..index(at + radius) + 1);
    rows.flat_map(move |row| cols.clone().map(move |col| row * SQUARES + col))
}

impl Sowing {
    pub fn new(radius: f32, extreme: bool, rng: &mut ChaCha8Rng) -> Self {
        let ends = [anywhere(radius, rng), anywhere(radius, rng)];
        let streaked = if extreme { rng.sometimes(0.4, |rng| rng.between(0.2, 0.7)) } else { 0.0 };
        Self {
            colonies: Vec::new(),
            radius,
            touching: rng.scale(0.05, if extreme { 0.5 } else { 0.15 }).into(),
            closest: if extreme { rng.between(0.3, 0.55) } else { 0.65 },
            streak: (ends, rng.scale(2.0, 12.0), streaked.into()),
            latest: vec![None; SQUARES * SQUARES],
            entries: Vec::new(),
        }
    }

    /// Adds a colony of one of the `strains`, unless it finds no place that is `free`.
    pub fn sow(
        &mut self,
        strain: usize,
        strains: &[Strain],
        free: impl Fn(Place) -> bool,
        rng: &mut ChaCha8Rng,
    ) {
        let Strain { radius_mm, variation, unevenness, .. } = strains[strain];
        let stunted = if rng.random_bool(0.05) { rng.between(0.45, 0.8) } else { 1.0 };
        let radius = (radius_mm * stunted * rng.factor(variation)).max(radius_mm.min(0.14));
        let vigour = rng.factor(unevenness) * (0.7 + 0.3 * stunted);
        for _ in 0..30 {
            let centre = self.place(radius, rng);
            let colony = Colony { centre, radius, strain, vigour };
            let on_agar = length(centre) < self.radius - 0.4 * radius.min(3.0);
            if on_agar && free(centre) && self.has_room(colony, strains) {
                for square in squares(colony) {
                    let before = self.latest[square].replace(self.entries.len() as u32);
                    self.entries.push((self.colonies.len(), before));
                }
                return self.colonies.push(colony);
            }
        }
    }

    fn place(&self, radius: f32, rng: &mut ChaCha8Rng) -> Place {
        let ([from, to], width, share) = self.streak;
        if let Some(other) = self.colonies.choose(rng).filter(|_| rng.random_bool(self.touching)) {
            around(other.centre, (radius + other.radius) * rng.between(self.closest, 1.1), rng)
        } else if rng.random_bool(share) {
            let along = rng.between(0.0, 1.0);
            [0, 1].map(|axis| from[axis] + along * (to[axis] - from[axis]) + rng.normal(width))
        } else if rng.random_bool(0.04) {
            step([0.0; 2], self.radius - rng.between(0.0, 3.0), rng.within(PI))
        } else {
            anywhere(self.radius, rng)
        }
    }

    /// Whether it could be told from all that it overlaps.
    fn has_room(&self, colony: Colony, strains: &[Strain]) -> bool {
        let entry = |at: Option<u32>| at.map(|at| self.entries[at as usize]);
        let held =
            |square: usize| std::iter::successors(entry(self.latest[square]), |at| entry(at.1));
        squares(colony).flat_map(held).all(|(other, _)| {
            let other = self.colonies[other];
            let apart = length(offset(colony.centre, other.centre));
            let (small, large) = (colony.radius.min(other.radius), colony.radius.max(other.radius));
            let unlike = strains[colony.strain].colour.distance(strains[other.strain].colour) > 0.1;
            let on_top = unlike && other.radius > 2.5 * colony.radius;
            let least = (self.closest * (small + large)).max(large - 0.4 * small).max(0.3);
            apart > if on_top { 0.4 * large } else { least }
        })
    }
}
