//! The reduced frame with its tilt taken out.

use std::ops::Range;

use bactolens_imaging::{Point, Window};
use ndarray::{Array2, ArrayView2};

pub(super) struct Straight {
    /// Traps are vertical in it, and it covers the whole frame.
    pub image: Array2<f32>,
    /// The image less its running mean over one pitch: the traps without the light they stand in.
    pub detail: Array2<f32>,
    pub pitch: f32,
    window: Window,
    frame_cols: usize,
}

impl Straight {
    pub fn new(frame: ArrayView2<'_, f32>, lean_deg: f64, pitch: f32) -> Self {
        let (height, width) = (frame.nrows() as f64, frame.ncols() as f64);
        let slope = lean_deg.to_radians().tan().abs();
        let (rows, cols) = ((height + slope * width).ceil(), (width + slope * height).ceil());
        let mut window =
            Window { origin: Point::default(), lean_deg, rows: rows as usize, cols: cols as usize };
        let middle = window.locate(Point { x: cols / 2.0, y: rows / 2.0 });
        window.origin = Point { x: width / 2.0 - middle.x, y: height / 2.0 - middle.y };

        let image: Array2<f32> = window.sample(frame);
        let mut detail = image.clone();
        let span = (pitch.round() as usize).clamp(1, window.cols);
        let mut totals = vec![0.0f64; window.cols + 1];
        for mut row in detail.rows_mut() {
            for (x, value) in row.iter().enumerate() {
                totals[x + 1] = totals[x] + f64::from(*value);
            }
            for (x, value) in row.iter_mut().enumerate() {
                let start = x.saturating_sub(span / 2).min(window.cols - span);
                *value -= (totals[start + span] - totals[start]) as f32 / span as f32;
            }
        }
        Self { image, detail, pitch, window, frame_cols: frame.ncols() }
    }

    /// Where a place in the straight image lies in the frame.
    pub fn locate(&self, x: f32, y: f32) -> Point {
        self.window.locate(Point { x: x.into(), y: y.into() })
    }

    /// The nearest column, or the image's width past its right edge.
    pub fn clamp_col(&self, x: f32) -> usize {
        (x.round() as usize).min(self.window.cols)
    }

    /// Whether both walls of a trap lie in the frame, from one end to the other.
    pub fn shows(&self, x: f32, rows: Range<usize>, width: f32) -> bool {
        let margin = f64::from(0.4 * width);
        let inside = margin..self.frame_cols as f64 - 1.0 - margin;
        [rows.start, rows.end].iter().all(|&y| inside.contains(&self.locate(x, y as f32).x))
    }

    /// The strip of `cols` columns that is centred on `x`.
    pub fn strip(&self, x: f32, rows: Range<usize>, cols: usize) -> Array2<f32> {
        let origin = Point { x: f64::from(x) - (cols - 1) as f64 / 2.0, y: rows.start as f64 };
        Window::upright(origin, rows.len(), cols).sample(self.image.view())
    }
}
