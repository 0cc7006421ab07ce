//! Where the cells lie. Lengths are in usual cell widths, and places are x and y.
//!
//! A cluster gains one strand at a time, which is a cell or a chain of them. It starts against a
//! neighbour and grows at both ends until it is long enough or meets another.

use std::collections::{HashMap, VecDeque};
use std::f32::consts::{PI, TAU};

use ndarray::Array2;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::{Imaging, Settings, Shape};
use crate::random::Draw;

/// The distance between the beads that a strand is made of.
const STEP: f32 = 0.25;
/// The side of the squares that beads are filed under, which is more than any two can touch across.
const SQUARE: f32 = 1.7;
/// The least gap between two clusters.
const APART: f32 = 1.5;

/// One cell: all within `radius` of its spine, less a constriction in its middle.
pub(super) struct Body {
    pub spine: Vec<[f32; 2]>,
    pub radius: f32,
    /// The share of the radius that is lost at the middle.
    pub constriction: f32,
    pub cluster: usize,
}

impl Body {
    /// The length of the spine, without the caps.
    pub fn reach(&self) -> f32 {
        self.spine.windows(2).map(|ends| distance(ends[0], ends[1])).sum()
    }
}

#[derive(Clone, Copy)]
struct Bead {
    at: [f32; 2],
    heading: f32,
    radius: f32,
    cluster: usize,
}

/// How one population grows.
#[derive(Clone, Copy)]
struct Habit {
    radius: f32,
    /// The middle length from pole to pole, in the population's own widths.
    length: f32,
    /// The most cells in a strand, and the distance in radii from one's spine to the next's.
    chain: usize,
    joint: f32,
    /// The deviation of the change of heading along one width.
    bend: f32,
    /// The deepest constriction of a cell that is still one.
    waist: f32,
}

impl Habit {
    fn new(shape: Shape, imaging: Imaging, rng: &mut ChaCha8Rng) -> Self {
        // Fringes hide whether a waist has closed, so there a rod is one until its halves part.
        let is_vague = imaging == Imaging::BrightField;
        let rod = Self {
            waist: if is_vague { 0.5 } else { 0.33 },
            radius: 0.5,
            length: rng.scale(2.0, 5.8),
            chain: if is_vague { 1 } else { rng.random_range(1..=2) },
            // A wall without a waist ends a cell only where a stain shows it.
            joint: rng.random_range(if imaging == Imaging::Membrane { 0.9 } else { 1.75 }..2.1),
            bend: if rng.random_bool(0.1) { 0.25 } else { rng.scale(0.01, 0.1) },
        };
        let round = Self {
            length: rng.random_range(1.0..1.2),
            joint: rng.random_range(1.5..2.1),
            chain: 2,
            waist: 0.25,
            ..rod
        };
        match shape {
            Shape::Rods => rod,
            Shape::Filaments => {
                Self { length: rng.scale(6.0, 18.0), bend: rod.bend.min(0.1), ..rod }
            }
            Shape::Cocci => round,
            Shape::Chains if !is_vague && rng.random() => Self { chain: 7, ..rod },
            Shape::Chains => Self { chain: 12, length: rng.scale(1.0, 1.6), bend: 0.2, ..round },
            Shape::Mixed => {
                let shapes = [
                    (Shape::Rods, 4),
                    (Shape::Cocci, 3),
                    (Shape::Chains, 1),
                    (Shape::Filaments, 1),
                ];
                let own = Self::new(rng.weighted(&shapes), imaging, rng);
                Self { radius: rng.scale(0.38, 0.66), ..own }
            }
        }
    }
}

struct Slide<'a> {
    size: [f32; 2],
    squares: Array2<Vec<Bead>>,
    bodies: Vec<Body>,
    /// The distance at which two cells touch, over the sum of their radii.
    squeeze: f32,
    /// The deviation of a cell's heading from its neighbour's.
    disorder: f32,
    rng: &'a mut ChaCha8Rng,
}

/// The cells on the slide, and those that lie on them. Some reach past the field's edges.
pub(super) fn layers(settings: &Settings, rng: &mut ChaCha8Rng) -> [Vec<Body>; 2] {
    let size = [settings.cols, settings.rows].map(|side| side as f32 / settings.width_px);
    let imaging = settings.imaging;
    let kinds = if settings.shape == Shape::Mixed { 3 } else { 1 };
    let habits = Vec::from_iter((0..kinds).map(|_| Habit::new(settings.shape, imaging, rng)));
    let lower = layer(size, settings.cells, settings.largest_cluster, &habits, rng);
    if settings.overlap == 0.0 {
        return [lower, Vec::new()];
    }
    // A sparse layer over the whole field, of which those cells stay that have one to lie on.
    let room = size[0] * size[1] / (0.5 + habits[0].length);
    let upper = layer(size, (settings.overlap * room) as usize, 6, &habits, rng);
    let square = |at: &[f32; 2]| at.map(|place| place.floor() as i32);
    let below: HashMap<_, _> = lower
        .iter()
        .flat_map(|body| body.spine.iter().map(|at| (square(at), body.cluster)))
        .collect();
    let resting = upper.into_iter().filter_map(|body| {
        let cluster = *body.spine.iter().find_map(|at| below.get(&square(at)))?;
        Some(Body { cluster, ..body })
    });
    let upper = resting.collect();
    [lower, upper]
}

fn layer(
    size: [f32; 2],
    cells: usize,
    largest_cluster: usize,
    habits: &[Habit],
    rng: &mut ChaCha8Rng,
) -> Vec<Body> {
    let mut slide = Slide {
        size,
        squares: Array2::default(size.map(|side| (side / SQUARE) as usize + 5)),
        bodies: Vec::new(),
        squeeze: rng.random_range(0.82..1.05),
        disorder: rng.scale(0.05, 0.5),
        rng,
    };
    let (mut cluster, mut failures) = (0, 0);
    while slide.bodies.len() < cells && failures < 200 {
        let before = slide.bodies.len();
        let wanted = slide.rng.random_range(1..=largest_cluster);
        slide.grow_cluster(cluster, (before + wanted).min(cells), habits);
        let grew = slide.bodies.len() > before;
        (cluster, failures) = if grew { (cluster + 1, 0) } else { (cluster, failures + 1) };
    }
    slide.bodies
}

impl Slide<'_> {
    /// Adds cells until the slide has `total`, or the cluster is hemmed in.
    fn grow_cluster(&mut self, cluster: usize, total: usize, habits: &[Habit]) {
        let at = self.size.map(|side| side * self.rng.random::<f32>());
        let first = Bead { at, heading: TAU * self.rng.random::<f32>(), radius: 0.0, cluster };
        let habit = habits[self.rng.random_range(0..habits.len())];
        let mut parents =
            VecDeque::from_iter(self.grow(Bead { radius: habit.radius, ..first }, habit, total));
        // Many tries at each strand fill every hole beside it, and few leave a loose cluster.
        let tries = if self.rng.random_bool(0.7) { 60.0 } else { self.rng.scale(5.0, 30.0) };
        while let Some(parent) = parents.pop_front() {
            for _ in 0..(tries * (1.0 + parent.len() as f32 / 20.0)) as usize {
                if self.bodies.len() >= total {
                    return;
                }
                let habit = habits[self.rng.random_range(0..habits.len())];
                let start = self.beside(&parent, habit);
                parents.extend(self.grow(start, habit, total));
            }
        }
    }

    /// A bead that touches the side or a pole of a strand.
    fn beside(&mut self, parent: &[Bead], habit: Habit) -> Bead {
        let rng = &mut *self.rng;
        let place = rng.random_range(0..parent.len() + 4).saturating_sub(2).min(parent.len() - 1);
        let (bead, radius) = (parent[place], habit.radius * rng.factor(0.06));
        let (towards, turn) = if place == 0 || place + 1 == parent.len() {
            (TAU * rng.random::<f32>(), rng.normal(0.3 + self.disorder))
        } else {
            (
                bead.heading + if rng.random() { PI / 2.0 } else { -PI / 2.0 },
                rng.normal(self.disorder),
            )
        };
        let gap = (bead.radius + radius) * self.squeeze * (1.02 + rng.normal(0.05).abs());
        Bead { at: ahead(bead.at, towards, gap), heading: bead.heading + turn, radius, ..bead }
    }

    /// Lays a strand through `start` if there is room for a cell, and gives its beads.
    fn grow(&mut self, start: Bead, habit: Habit, total: usize) -> Option<Vec<Bead>> {
        if !self.is_free(start) {
            return None;
        }
        let count = self.rng.random_range(1..=habit.chain).min(total - self.bodies.len());
        let is_round = habit.length < 1.7;
        let length = habit.length * self.rng.factor(if is_round { 0.1 } else { 0.27 });
        let length = if count == 2 && !is_round { 0.8 * length } else { length };
        let reach = 2.0 * start.radius * (length - 1.0).max(if is_round { 0.0 } else { 0.4 });
        let joint = start.radius * habit.joint * self.rng.random_range(1.0..1.1);
        let wanted = ((count as f32 * (reach + joint) - joint) / STEP).round() as usize + 1;

        let (mut beads, mut bend) = (vec![start], self.rng.normal(habit.bend));
        let half = self.rng.random_range(1..=wanted);
        for most in [half, wanted, wanted] {
            while beads.len() < most
                && let Some(next) = self.step(beads[beads.len() - 1], bend)
            {
                beads.push(next);
                bend = 0.97 * bend + self.rng.normal(0.24 * habit.bend);
            }
            beads.reverse();
            beads.iter_mut().for_each(|bead| bead.heading += PI);
            bend = -bend;
        }
        let laid = (beads.len() - 1) as f32 * STEP;
        if laid + STEP / 2.0 < (0.6 * reach).min(2.5) {
            return None;
        }
        let count = (((laid + joint + STEP) / (reach + joint)) as usize).clamp(1, count);
        self.divide(&beads, count, joint, habit.waist);
        for &bead in &beads {
            let square = self.square(bead.at);
            self.squares[square].push(bead);
        }
        Some(beads)
    }

    /// The next bead, which gives way a little to what it meets.
    fn step(&self, from: Bead, bend: f32) -> Option<Bead> {
        let mut turned = [bend * STEP, 0.05, -0.05].into_iter().map(|turn| {
            let heading = from.heading + turn;
            Bead { at: ahead(from.at, heading, STEP), heading, ..from }
        });
        turned.find(|&bead| self.is_free(bead))
    }

    /// Makes `count` cells of a strand, whose spines end `joint` apart.
    fn divide(&mut self, beads: &[Bead], count: usize, joint: f32, waist: f32) {
        let laid = (beads.len() - 1) as f32 * STEP;
        let at = |along: f32| {
            let first = ((along / STEP) as usize).min(beads.len() - 1);
            ahead(beads[first].at, beads[first].heading, along - first as f32 * STEP)
        };
        let (pitch, Bead { radius, cluster, .. }) = ((laid + joint) / count as f32, beads[0]);
        let (usual, mut from) = ((pitch - joint).max(0.0), 0.0);
        for cell in 1..=count {
            let uneven = if cell < count { self.rng.within(0.15 * usual) } else { 0.0 };
            let reach = (cell as f32 * pitch - joint + uneven - from).max(0.0);
            let pieces = (reach / 0.8).ceil().max(1.0);
            let spine = (0..=pieces as usize).map(|piece| at(from + reach * piece as f32 / pieces));
            let divides = reach > radius && self.rng.random::<f32>() < 1.2 * waist;
            let constriction = if divides { self.rng.random_range(0.0..waist) } else { 0.0 };
            self.bodies.push(Body { spine: spine.collect(), radius, constriction, cluster });
            from += reach + joint;
        }
    }

    fn square(&self, at: [f32; 2]) -> [usize; 2] {
        at.map(|place| (place / SQUARE + 2.0) as usize)
    }

    fn is_free(&self, bead: Bead) -> bool {
        if bead
            .at
            .iter()
            .zip(self.size)
            .any(|(place, side)| !(-SQUARE..side + SQUARE).contains(place))
        {
            return false;
        }
        let ([x, y], (across, down)) = (self.square(bead.at), self.squares.dim());
        let near = |place: usize, count: usize| place.saturating_sub(2)..(place + 3).min(count);
        let squares = near(x, across).flat_map(|x| near(y, down).map(move |y| [x, y]));
        squares.map(|square| (square, &self.squares[square])).all(|(square, beads)| {
            let is_far = square[0].abs_diff(x) > 1 || square[1].abs_diff(y) > 1;
            // A square's first bead is of the earliest cluster in it.
            if is_far && beads.first().is_none_or(|other| other.cluster == bead.cluster) {
                return true;
            }
            beads.iter().all(|other| {
                let both = bead.radius + other.radius;
                let least =
                    if other.cluster == bead.cluster { both * self.squeeze } else { both + APART };
                let [dx, dy] = [0, 1].map(|axis| bead.at[axis] - other.at[axis]);
                dx * dx + dy * dy >= least * least
            })
        })
    }
}

fn ahead([x, y]: [f32; 2], heading: f32, by: f32) -> [f32; 2] {
    let (sin, cos) = heading.sin_cos();
    [x + by * cos, y + by * sin]
}

pub(super) fn distance(from: [f32; 2], to: [f32; 2]) -> f32 {
    (to[0] - from[0]).hypot(to[1] - from[1])
}
