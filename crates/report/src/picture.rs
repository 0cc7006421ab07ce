//! Images with marks drawn over them.

use base64::prelude::{BASE64_STANDARD, Engine};
use ndarray::{ArrayView2, ArrayView3};

use crate::encoded::Encoded;
use crate::html::{Key, Text, each, figure};
use crate::{Block, Colour};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shape {
    Polygon,
    Line,
    Point,
}

/// A shape on a [`Picture`]. Points are `[x, y]`, with whole numbers at the centres of pixels.
///
/// Lines keep their width, and labels stay legible, however large the picture is shown.
#[derive(Clone, Debug)]
pub struct Mark {
    shape: Shape,
    points: Vec<[f64; 2]>,
    colour: Colour,
    label: Option<String>,
}

impl Mark {
    /// The outline through these corners.
    pub fn polygon(corners: impl IntoIterator<Item = [f64; 2]>, colour: Colour) -> Self {
        Self { shape: Shape::Polygon, ..Self::line(corners, colour) }
    }

    /// A line through these points, with a gap at each that is not finite.
    pub fn line(points: impl IntoIterator<Item = [f64; 2]>, colour: Colour) -> Self {
        Self { shape: Shape::Line, points: points.into_iter().collect(), colour, label: None }
    }

    /// A dot.
    pub fn point(at: [f64; 2], colour: Colour) -> Self {
        Self { shape: Shape::Point, ..Self::line([at], colour) }
    }

    /// Writes a short label above the shape.
    pub fn label(self, label: impl ToString) -> Self {
        Self { label: Some(label.to_string()), ..self }
    }

    fn stretches(&self) -> impl Iterator<Item = &[[f64; 2]]> {
        self.points.split(|point| !point.iter().all(|value| value.is_finite()))
    }

    /// The shape, where points are in percent of the picture.
    fn outline(&self) -> String {
        let close = if self.shape == Shape::Polygon { "Z" } else { "" };
        let path = each(self.stretches().filter(|points| !points.is_empty()), |points| {
            // The step of no length lets a lone point show as the line's round cap.
            format!("M{}h0{close}", each(points, |[x, y]| format!(" {x:.2},{y:.2}")))
        });
        let class = if self.shape == Shape::Point { r#" class="dot""# } else { "" };
        format!(r#"<path{class} stroke="{}" d="{path}"/>"#, self.colour)
    }

    /// The label, centred on the shape's top, where points are in percent of the picture.
    fn caption(&self) -> Option<String> {
        let label = Text(self.label.as_ref()?);
        let along = |axis: usize| self.stretches().flatten().map(move |point| point[axis]);
        let x = (along(0).reduce(f64::min)? + along(0).reduce(f64::max)?) / 2.0;
        let y = along(1).reduce(f64::min)?.max(0.0);
        // A label with no room above its shape goes inside it.
        let dy = if y < 5.0 { 14 } else { -6 };
        Some(format!(
            r#"<text x="{x:.2}%" y="{y:.2}%" dy="{dy}" fill="{}">{label}</text>"#,
            self.colour
        ))
    }
}

/// An image with marks over it.
#[derive(Clone, Debug)]
pub struct Picture {
    title: String,
    image: Option<Encoded>,
    /// The width and height of the image that was given.
    given: [f64; 2],
    /// Its width and height in the marks' coordinates.
    span: [f64; 2],
    marks: Vec<Mark>,
    keys: Vec<Key>,
}

impl Picture {
    /// Shows an image (row, column) with its contrast stretched, and binned to at most 2048 pixels
    /// a side. It is encoded at once, so the picture holds only the JPEG.
    pub fn new(title: &str, image: ArrayView2<'_, f32>) -> Self {
        Self::of(title, Encoded::new(image).ok(), image.dim())
    }

    /// Shows linear red, green and blue (row, column, colour) as they are, with 1 as white.
    pub fn colour(title: &str, image: ArrayView3<'_, f32>) -> Self {
        Self::of(title, Encoded::colour(image).ok(), (image.dim().0, image.dim().1))
    }

    fn of(title: &str, image: Option<Encoded>, (rows, cols): (usize, usize)) -> Self {
        let (title, given) = (title.to_owned(), [cols as f64, rows as f64]);
        Self { title, image, given, span: given, marks: Vec::new(), keys: Vec::new() }
    }

    /// Says that the image stands for `width` by `height` pixels of the marks' coordinates, as when
    /// it is a reduced copy of a raw frame. The two axes may be reduced differently.
    pub fn spanning(self, width: f64, height: f64) -> Self {
        Self { span: [width, height], ..self }
    }

    /// Gives it another title.
    pub fn titled(self, title: &str) -> Self {
        Self { title: title.to_owned(), ..self }
    }

    /// Adds a mark, over those before it.
    pub fn mark(self, mark: Mark) -> Self {
        self.marks([mark])
    }

    /// Adds several marks.
    pub fn marks(mut self, marks: impl IntoIterator<Item = Mark>) -> Self {
        self.marks.extend(marks);
        self
    }

    /// Says in the legend what a colour means.
    pub fn key(mut self, colour: Colour, meaning: &str) -> Self {
        self.keys.push(Key { name: meaning.to_owned(), colour, dashed: false });
        self
    }
}

impl From<Picture> for Block {
    fn from(Picture { title, image, given, span, mut marks, keys }: Picture) -> Self {
        /// The most that a picture is shown high, in CSS pixels, so that it fits a laptop's window.
        const HIGHEST: f64 = 620.0;

        let Some(Encoded { jpeg, size, bin }) = image else {
            return figure(&title, r#"<p class="aside">The image has no pixels.</p>"#, &[]);
        };
        for point in marks.iter_mut().flat_map(|mark| &mut mark.points) {
            *point = [0, 1].map(|axis| {
                100.0 * (point[axis] + 0.5) / span[axis] * given[axis] / (size[axis] * bin) as f64
            });
        }
        let outlines = each(&marks, Mark::outline);
        let captions: String = marks.iter().filter_map(Mark::caption).collect();
        // Labels shrink, within limits, until they would all fit side by side.
        let labels = marks.iter().filter_map(|mark| mark.label.as_ref());
        let font = 100.0 / labels.fold(1.0, |ems, label| ems + 0.5 + 0.7 * label.len() as f64);
        let [width, height] = size;
        let (widest, alt) = (HIGHEST * width as f64 / height as f64, Text(&title));
        let jpeg = BASE64_STANDARD.encode(jpeg);
        let body = format!(
            r#"<div class="picture" style="max-width:{widest:.0}px">
<img alt="{alt}" width="{width}" height="{height}" src="data:image/jpeg;base64,{jpeg}"/>
<svg viewBox="0 0 100 100" preserveAspectRatio="none">{outlines}</svg><svg style="font-size:clamp(7px,{font:.2}cqw,12px)">{captions}</svg></div>"#
        );
        figure(&title, &body, &keys)
    }
}
