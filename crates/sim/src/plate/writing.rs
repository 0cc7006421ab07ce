//! The strokes of handwriting, print and scratches.

use std::f32::consts::PI;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::canvas::{Place, step};
use crate::random::Draw;

pub(super) type Pieces = Vec<[Place; 2]>;

/// A line of this length, whose direction changes by about `bend` over it.
pub(super) fn curve(mut from: Place, length: f32, bend: f32, rng: &mut ChaCha8Rng) -> Pieces {
    const PIECES: usize = 12;
    let (mut angle, mut turn) = (rng.within(PI), rng.within(bend));
    let piece = |_| {
        turn += rng.within(0.6 * bend);
        angle += turn / PIECES as f32;
        let to = step(from, length / PIECES as f32, angle);
        [std::mem::replace(&mut from, to), to]
    };
    (0..PIECES).map(piece).collect()
}

/// A word of scrawled letters of this height.
pub(super) fn scrawl(start: Place, height: f32, rng: &mut ChaCha8Rng) -> Pieces {
    let (angle, mut pieces) = (rng.within(PI), Vec::new());
    for letter in 0..rng.random_range(1..7) {
        let place = step(start, 0.8 * height * letter as f32, angle);
        for _ in 0..rng.random_range(1..3) {
            let (length, bend) = (height * rng.scale(0.4, 3.0), rng.scale(0.5, 9.0));
            pieces.extend(curve(place, length, bend, rng));
        }
    }
    pieces
}

/// The bars of a letter in a cell 4 wide and 6 high: those of a digital display, and others.
const BARS: [[[f32; 2]; 2]; 11] = [
    [[0.5, 0.0], [3.5, 0.0]],
    [[0.5, 3.0], [3.5, 3.0]],
    [[0.5, 6.0], [3.5, 6.0]],
    [[0.0, 0.5], [0.0, 3.0]],
    [[0.0, 3.0], [0.0, 5.5]],
    [[4.0, 0.5], [4.0, 3.0]],
    [[4.0, 3.0], [4.0, 5.5]],
    [[2.0, 0.0], [2.0, 6.0]],
    [[0.0, 6.0], [4.0, 1.0]],
    [[2.0, 2.0], [2.0, 2.0]],
    [[2.0, 5.0], [2.0, 5.0]],
];

/// Lines of print about a place, whose letters are 6 `pitch` high; `dotted`, as an ink jet's.
pub(super) fn print(
    middle: Place,
    angle: f32,
    [lines, letters]: [usize; 2],
    pitch: f32,
    dotted: bool,
    rng: &mut ChaCha8Rng,
) -> Pieces {
    let ((sin, cos), mut pieces) = (angle.sin_cos(), Vec::new());
    for cell in 0..lines * letters {
        let left = 6.0 * ((cell % letters) as f32 - letters as f32 / 2.0);
        let top = 8.5 * ((cell / letters) as f32 - lines as f32 / 2.0);
        let placed = |[x, y]: Place| {
            let (x, y) = (pitch * (left + x), pitch * (top + y));
            [middle[0] + x * cos - y * sin, middle[1] + x * sin + y * cos]
        };
        let bits: u32 = rng.random();
        let letter = match bits >> 28 {
            0 | 1 => 0,
            2 => bits & 0x600,
            3..6 => bits & 0x187,
            _ => (bits | bits >> 11) & 0x7f,
        };
        for (_, &[from, to]) in BARS.iter().enumerate().filter(|(bar, _)| letter >> bar & 1 == 1) {
            if !dotted {
                pieces.push([placed(from), placed(to)]);
                continue;
            }
            let gaps = ((to[0] - from[0]).abs().max((to[1] - from[1]).abs()) + 0.4) as usize;
            pieces.extend((0..=gaps).map(|dot| {
                let share = dot as f32 / gaps.max(1) as f32;
                [placed([0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]))); 2]
            }));
        }
    }
    pieces
}
