//! The shapes that clutter is made of.

use super::canvas::{Canvas, Place, length, offset};
use super::colour::Paint;
use super::noise::{Noise, edge, line};

#[derive(Debug)]
pub(super) enum Shape {
    /// Straight pieces of one half width. A piece without length is a dot.
    Strokes { pieces: Vec<[Place; 2]>, width: f32 },
    /// A rectangle with round corners, turned by an angle, whose edge the noise moves this far.
    Patch { centre: Place, half: [f32; 2], corner: f32, angle: f32, noise: Noise, ragged: f32 },
    /// A circle of this half width, which is fainter towards one side by the length of `fading`.
    Circle { centre: Place, radius: f32, width: f32, fading: Place },
}

#[derive(Debug)]
pub(super) struct Mark {
    pub shape: Shape,
    /// The width over which its edge fades.
    pub soft: f32,
    pub paint: Paint,
}

impl Mark {
    /// Some place on it.
    pub fn place(&self) -> Option<Place> {
        match &self.shape {
            Shape::Strokes { pieces, .. } => pieces.get(pieces.len() / 3).map(|piece| piece[0]),
            Shape::Patch { centre, .. } | Shape::Circle { centre, .. } => Some(*centre),
        }
    }

    pub fn paint(&self, Canvas { view, pixels, stencil }: &mut Canvas) {
        let (blur, paint) = (view.blur() + self.soft, self.paint);
        match &self.shape {
            Shape::Strokes { pieces, width } => {
                let reach = width + blur / 2.0;
                for &[from, to] in pieces {
                    let along = offset(from, to);
                    let scale = 1.0 / length(along).powi(2).max(1e-9);
                    // A dot is spread in two directions, and so fades sooner than a line.
                    let most = ((length(along) + 3.0 * width) / blur).min(1.0);
                    view.each([from, to], reach, |index, place| {
                        let [x, y] = offset(from, place);
                        let share = ((x * along[0] + y * along[1]) * scale).clamp(0.0, 1.0);
                        let distance = length([x - share * along[0], y - share * along[1]]);
                        stencil[index] = stencil[index].max(most * line(distance, *width, blur));
                    });
                }
                for &piece in pieces {
                    view.each(piece, reach, |index, _| {
                        paint.apply(&mut pixels[index], std::mem::take(&mut stencil[index]));
                    });
                }
            }
            &Shape::Patch { centre, half, corner, angle, noise, ragged } => {
                let (sin, cos) = angle.sin_cos();
                view.each([centre; 2], length(half) + ragged + blur / 2.0, |index, place| {
                    let [x, y] = offset(centre, place);
                    let x_out = (x * cos + y * sin).abs() - half[0] + corner;
                    let y_out = (y * cos - x * sin).abs() - half[1] + corner;
                    let outside = length([x_out.max(0.0), y_out.max(0.0)]);
                    let depth = corner - outside - x_out.max(y_out).min(0.0);
                    if depth > -ragged - blur / 2.0 {
                        let depth = depth + ragged * noise.at(place);
                        paint.apply(&mut pixels[index], edge(depth, blur));
                    }
                });
            }
            &Shape::Circle { centre, radius, width, fading } => {
                view.each([centre; 2], radius + width + blur / 2.0, |index, place| {
                    let [x, y] = offset(centre, place);
                    let distance = length([x, y]);
                    let side = (x * fading[0] + y * fading[1]) / distance.max(1e-6);
                    let strength = (1.0 - length(fading) + side).max(0.0);
                    let cover = edge(radius + width - distance, blur)
                        - edge(radius - width - distance, blur);
                    paint.apply(&mut pixels[index], strength * cover);
                });
            }
        }
    }
}
