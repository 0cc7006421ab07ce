//! Which cell each pixel is in, and where in it.

use std::ops::Range;

use ndarray::Array2;

use super::layout::{Body, distance};

/// A pixel in or just beside a cell. Lengths are in usual cell widths.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    /// The index of the nearest body.
    pub body: usize,
    /// How far inside its outline the pixel is; negative outside.
    inside: f32,
    /// The same for the next nearest body.
    second: f32,
    /// From the middle of the spine towards one pole, and from the spine to one side.
    pub along: f32,
    pub across: f32,
}

impl Spot {
    /// How far the pixel is from its cell's wall, which is flat where two press together.
    pub fn depth(&self) -> f32 {
        self.inside.min((self.inside - self.second) / 2.0)
    }
}

/// The cells as they fall on a grid of pixels.
pub(super) struct Raster<'a> {
    pub bodies: &'a [Body],
    /// The length of each body's spine.
    pub reaches: Vec<f32>,
    pub spots: Array2<Option<Spot>>,
    /// The pixels of one cell width.
    pub width: f32,
}

/// The pixels of an axis of `length` that lie from `low` to `high`.
pub(super) fn span(low: f32, high: f32, length: usize) -> Range<usize> {
    (low.ceil() as usize).min(length)..((high + 1.0) as usize).min(length)
}

impl<'a> Raster<'a> {
    pub fn new(bodies: &'a [Body], (rows, cols): (usize, usize), width: f32) -> Self {
        let reaches = bodies.iter().map(Body::reach).collect();
        let mut raster = Self { bodies, reaches, spots: Array2::default((rows, cols)), width };
        for (index, body) in bodies.iter().enumerate() {
            let mut start = -raster.reaches[index] / 2.0;
            for ends in body.spine.windows(2) {
                raster.draw(index, [ends[0], ends[1]], start);
                start += distance(ends[0], ends[1]);
            }
        }
        raster
    }

    /// One straight piece of a body, which starts at `start` along its spine.
    fn draw(&mut self, index: usize, [from, to]: [[f32; 2]; 2], start: f32) {
        let (&Body { radius, constriction, .. }, width) = (&self.bodies[index], self.width);
        let (length, margin) = (distance(from, to), 1.0 / width);
        let (sin, cos) = match length {
            0.0 => (index as f32).sin_cos(),
            _ => ((to[1] - from[1]) / length, (to[0] - from[0]) / length),
        };
        let [cols, rows] =
            [(0, self.spots.ncols()), (1, self.spots.nrows())].map(|(axis, side)| {
                let (low, high) = (from[axis].min(to[axis]), from[axis].max(to[axis]));
                span((low - radius - margin) * width, (high + radius + margin) * width, side)
            });
        for (row, col) in rows.flat_map(|row| cols.clone().map(move |col| (row, col))) {
            let (x, y) = (col as f32 / width - from[0], row as f32 / width - from[1]);
            let (ahead, across) = (x * cos + y * sin, y * cos - x * sin);
            let (past, along) = (ahead - ahead.clamp(0.0, length), start + ahead);
            let waist = constriction * (1.0 - along.abs() / (0.8 * radius)).max(0.0).powi(2);
            let inside = radius * (1.0 - waist) - (past * past + across * across).sqrt();
            if inside < -margin {
                continue;
            }
            let own = Spot { body: index, inside, second: f32::MIN, along, across };
            let spot = &mut self.spots[[row, col]];
            *spot = Some(match *spot {
                None => own,
                Some(old) if old.body == index && inside > old.inside => {
                    Spot { second: old.second, ..own }
                }
                Some(old) if old.body == index => old,
                Some(old) if inside > old.inside => Spot { second: old.inside, ..own },
                Some(old) => Spot { second: old.second.max(inside), ..old },
            });
        }
    }

    /// The body that covers the middle of a pixel.
    pub fn body_at(&self, row: usize, col: usize) -> Option<usize> {
        self.spots[[row, col]].filter(|spot| spot.inside > 0.0).map(|spot| spot.body)
    }

    /// The thickness of the cell at a spot, in usual widths.
    pub fn thickness(&self, spot: &Spot) -> f32 {
        let radius = self.bodies[spot.body].radius;
        let depth = spot.depth().clamp(0.0, radius);
        2.0 * (depth * (2.0 * radius - depth)).sqrt()
    }

    /// An image that has `value` of each pixel's spot and place, fading out across the outline.
    pub fn paint(&self, value: impl Fn(&Spot, (usize, usize)) -> f32) -> Array2<f32> {
        Array2::from_shape_fn(self.spots.dim(), |at| {
            self.spots[at].map_or(0.0, |spot| {
                (spot.inside * self.width + 0.5).clamp(0.0, 1.0) * value(&spot, at)
            })
        })
    }
}
