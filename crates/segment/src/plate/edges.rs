//! The edges of a small copy of a photo, and the centres that they lie around.

use std::f32::consts::PI;

use bactolens_imaging::{gaussian_blur, gradients};
use ndarray::{Array2, Zip};

use crate::peaks;

/// The faintest edge, as a change per pixel over the photo's brightest value.
const FAINTEST: f32 = 0.003;
/// How much an edge's gradient across it must outweigh that along it, which rules out texture.
const STRAIGHTNESS: f32 = 0.6;
/// The side in pixels of the squares in which votes for a centre are counted.
const BALLOT: f32 = 3.0;
/// The directions that edges are sorted into, and the most of each that vote.
const DIRECTIONS: usize = 90;
const MOST_PARALLEL: usize = 300;

/// A pixel on an edge and a unit vector across the edge, both as x and y, and its steepness.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub place: [f32; 2],
    pub normal: [f32; 2],
    pub strength: f32,
}

/// Thin edges of any colour, from channels of one size.
pub(super) fn edges(channels: &[Array2<f32>]) -> Vec<Edge> {
    let size @ (rows, cols) = channels[0].dim();
    let white =
        channels.iter().map(|it| it.fold(0.0_f32, |top, &it| top.max(it))).fold(0.0, f32::max);
    let [mut xx, mut xy, mut yy] = [(); 3].map(|()| Array2::<f32>::zeros(size));
    for channel in channels {
        let [down, across] = gradients(gaussian_blur(channel.view(), 0.7).view());
        Zip::from(&mut xx).and(&mut xy).and(&mut yy).and(&across).and(&down).for_each(
            |xx, xy, yy, x, y| {
                (*xx, *xy, *yy) = (*xx + x * x, *xy + x * y, *yy + y * y);
            },
        );
    }
    let (strength, least) = (&xx + &yy, channels.len() as f32 * (FAINTEST * white).powi(2));
    let [xx, xy, yy] = [xx, xy, yy].map(|part| gaussian_blur(part.view(), 1.5));
    let edge = |(at @ (row, col), &own): ((usize, usize), &f32)| {
        (own > least && (2..rows - 2).contains(&row) && (2..cols - 2).contains(&col))
            .then_some(())?;
        let (cos, sin) = (xx[at] - yy[at], 2.0 * xy[at]);
        let directed = (cos * cos + sin * sin).sqrt();
        // Noise beside a strong edge would borrow its direction.
        let around = xx[at] + yy[at];
        (directed > STRAIGHTNESS * around && own > 0.5 * around).then_some(())?;
        // Halves the angle.
        let half = |cos: f32| (0.5 + 0.5 * cos / directed).max(0.0).sqrt();
        let normal = [half(cos), half(-cos).copysign(sin)];
        let [right, down] = normal.map(|part| (1.3 * part + 1.5) as usize);
        let sides = [(row + down - 1, col + right - 1), (row + 1 - down, col + 1 - right)];
        (own >= strength[sides[0]] && own >= strength[sides[1]]).then_some(Edge {
            place: [col as f32, row as f32],
            normal,
            strength: own.sqrt(),
        })
    };
    strength.indexed_iter().filter_map(edge).collect()
}

/// The places about which most edges at least `nearest` pixels away are symmetric, the likeliest
/// first. Two parallel edges that face each other vote for the place between them.
pub(super) fn centres(edges: &[Edge], (rows, cols): (usize, usize), nearest: f32) -> Vec<[f32; 2]> {
    let mut parallel = vec![Vec::new(); DIRECTIONS];
    for edge in edges {
        let turn = edge.normal[1].atan2(edge.normal[0]) / PI + 1.0;
        parallel[(turn * DIRECTIONS as f32) as usize % DIRECTIONS].push(*edge);
    }
    let squares = |length: usize| (length as f32 / BALLOT) as usize + 2;
    let mut votes = Array2::<f32>::zeros((squares(rows), squares(cols)));
    for edges in parallel {
        let edges = Vec::from_iter(edges.iter().step_by(edges.len() / MOST_PARALLEL + 1));
        // Or stripes and print, whose edges share a direction, would outvote a wall.
        let vote = 1.0 / edges.len() as f32;
        for (index, Edge { place, normal, .. }) in edges.iter().enumerate() {
            for other in &edges[..index] {
                let [x, y] = [0, 1].map(|axis| other.place[axis] - place[axis]);
                let (across, along) =
                    (x * normal[0] + y * normal[1], x * normal[1] - y * normal[0]);
                if across.abs() > (2.0 * nearest).max(3.0 * along.abs()) {
                    let middle = [place[1] + y / 2.0, place[0] + x / 2.0];
                    votes[middle.map(|at| (at / BALLOT + 0.5) as usize)] += vote;
                }
            }
        }
    }
    // Less what any busy part of a photo gets.
    let votes = gaussian_blur(votes.view(), 1.2) - gaussian_blur(votes.view(), 8.0);
    let most = votes.fold(0.0_f32, |most, &it| most.max(it));
    let found =
        peaks(votes.view(), 0.25 * most).into_iter().take_while(|peak| peak.height > 0.3 * most);
    found.map(|peak| [peak.col as f32 * BALLOT, peak.row as f32 * BALLOT]).collect()
}
