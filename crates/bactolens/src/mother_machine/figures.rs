//! Pictures and plots of a position.

use std::sync::{Mutex, PoisonError};

use bactolens_core::{Plane, PlaneIndex, Result, Stack, with_samples};
use bactolens_imaging::{Point, Shift, bin};
use bactolens_report::{Block, Colour, Mark, Picture, Plot, Series};
use bactolens_traps::{Cut, Growth, Survey};
use ndarray::{Array2, ArrayView2, s};

use super::EMPTY;

/// The positions that a report has a picture of. Tables hold them all.
pub(super) const PICTURED: usize = 200;
/// The longest side of a frame's picture.
const FRAME_SIDE: usize = 1600;

fn binned(plane: &Plane, factor: usize) -> Array2<f32> {
    with_samples!(plane, samples => bin(samples.view(), factor))
}

/// One raw frame with each trap's crop drawn on it, in the colour and with the label that `style`
/// gives for its number.
fn frame_picture(
    stack: &dyn Stack,
    survey: &Survey,
    frame: usize,
    style: impl Fn(usize) -> (Colour, String),
) -> Result<Picture> {
    let plane = stack.plane(survey.plane_index(stack, frame))?;
    let (rows, cols) = plane.dim();
    let factor = rows.max(cols).div_ceil(FRAME_SIDE).min(rows.min(cols));
    let image = binned(&plane, factor);
    let span = [image.ncols(), image.nrows()].map(|side| (side * factor) as f64);

    // Labels are thinned out where traps stand too close for them.
    let every = (span[0] / survey.pitch / 50.0).ceil() as usize;
    let pair = |point: Point| [point.x, point.y];
    let boxes = (0..survey.traps.len()).map(|trap| {
        let (colour, label) = style(trap);
        let outline = Mark::polygon(survey.outline(trap, frame).map(pair), colour);
        if trap % every == 0 { outline.label(label) } else { outline }
    });
    Ok(Picture::new(&format!("Frame {frame}"), image.view())
        .spanning(span[0], span[1])
        .marks(boxes))
}

/// One raw frame with each trap in the colour of its label: one of the `species`, or another word.
pub(super) fn labelled_frame(
    stack: &dyn Stack,
    survey: &Survey,
    frame: usize,
    labels: &[&str],
    species: &[String],
) -> Result<Picture> {
    use Colour::{Black, Blue, Green, Grey, Orange, Purple, Sky, Vermilion, Yellow};
    const COLOURS: [Colour; 7] = [Orange, Sky, Yellow, Green, Purple, Vermilion, Blue];
    let key = |label: &str| match species.iter().position(|name| name == label) {
        Some(at) => (at, COLOURS[at % COLOURS.len()]),
        None if label == EMPTY => (species.len() + 1, Black),
        None => (species.len(), Grey),
    };
    let picture =
        frame_picture(stack, survey, frame, |trap| (key(labels[trap]).1, trap.to_string()))?;
    let mut shown = labels.to_vec();
    shown.sort_by_key(|label| key(label).0);
    shown.dedup();
    Ok(shown.into_iter().fold(picture, |picture, label| picture.key(key(label).1, label)))
}

/// The first or the last frame that shows the chip.
pub(super) fn usable_frames(survey: &Survey) -> [usize; 2] {
    let usable = || (0..survey.frames.len()).filter(|&frame| survey.frames[frame].usable);
    [usable().next(), usable().next_back()].map(Option::unwrap_or_default)
}

/// A frame with its traps, occupied or empty, and the marks that were passed over.
pub(super) fn occupancy(
    stack: &dyn Stack,
    survey: &Survey,
    growth: &[Growth],
    frame: usize,
) -> Result<Block> {
    let colour =
        |trap: usize| if growth[trap].is_occupied() { Colour::Orange } else { Colour::Sky };
    let mut picture = frame_picture(stack, survey, frame, |trap| (colour(trap), trap.to_string()))?
        .key(Colour::Orange, "Occupied")
        .key(Colour::Sky, "Empty");
    if !survey.marks.is_empty() {
        let marks = survey.marks.iter().map(|&mark| mark + survey.frames[frame].drift);
        let dots = marks.map(|Point { x, y }| Mark::point([x, y], Colour::Purple));
        picture = picture.marks(dots).key(Colour::Purple, "Barcode or other mark");
    }
    Ok(picture.into())
}

pub(super) fn drift_plot(survey: &Survey) -> Block {
    let series = |name, part: fn(Shift) -> f64| {
        let frames = survey.frames.iter().enumerate().filter(|(_, frame)| frame.usable);
        Series::new(name, frames.map(|(number, frame)| [number as f64, part(frame.drift)]))
    };
    let plot = Plot::new("Drift", "Frame", "Pixels");
    plot.series(series("dx", |shift| shift.cols)).series(series("dy", |shift| shift.rows)).into()
}

pub(super) fn growth_plot(growth: &[Growth]) -> Block {
    let curves = growth.iter().filter(|growth| growth.is_occupied()).map(|growth| {
        let frames = spread(growth.cells.len(), 100);
        let points = frames.map(|frame| [frame as f64, extent(growth, frame)]);
        Series::new("", points).colour(Colour::Blue)
    });
    curves.fold(Plot::new("Extent of each occupied trap", "Frame", "Pixels"), Plot::series).into()
}

fn extent(growth: &Growth, frame: usize) -> f64 {
    growth.extent(frame).map_or(f64::NAN, |rows| rows as f64)
}

/// At most `most` of `count` frames, evenly spaced from the first to the last.
fn spread(count: usize, most: usize) -> impl Iterator<Item = usize> {
    let shown = count.min(most);
    (0..shown).map(move |place| place * (count - 1) / (shown - 1).max(1))
}

/// Some frames of one trap, small and side by side.
pub(super) struct Kymograph {
    frames: Vec<usize>,
    factor: usize,
    image: Array2<f32>,
}

impl Kymograph {
    const FRAMES: usize = 36;
    /// The least width of one frame, unless the trap is narrower.
    const STRIP: usize = 10;

    /// A blank one, for a trap with these frames, rows and columns.
    pub fn new(frames: usize, rows: usize, cols: usize) -> Self {
        let frames: Vec<usize> = spread(frames, Self::FRAMES).collect();
        let factor = (cols / Self::STRIP).max(1);
        let image = Array2::zeros((rows / factor, frames.len() * (cols / factor)));
        Self { frames, factor, image }
    }

    /// Draws a frame, if it is one of those shown.
    pub fn draw<T: bactolens_core::Sample>(&mut self, frame: usize, crop: ArrayView2<'_, T>) {
        if let Ok(place) = self.frames.binary_search(&frame) {
            let strip = bin(crop, self.factor);
            let left = place * strip.ncols();
            self.image.slice_mut(s![.., left..left + strip.ncols()]).assign(&strip);
        }
    }

    /// The picture, with a line along the end of the cells.
    pub fn picture(&self, title: &str, growth: &Growth) -> Picture {
        let strip = (self.image.ncols() / self.frames.len()) as f64;
        let ends = self.frames.iter().enumerate().map(|(place, &frame)| {
            [(place as f64 + 0.5) * strip - 0.5, extent(growth, frame) / self.factor as f64 - 0.5]
        });
        Picture::new(title, self.image.view()).mark(Mark::line(ends, Colour::Orange))
    }
}

/// The kymographs of a position, drawn while its traps are cut.
pub(super) struct Kymographs {
    /// The analysed plane of frame 0.
    first: PlaneIndex,
    traps: Vec<Mutex<Kymograph>>,
}

impl Kymographs {
    pub fn new(stack: &dyn Stack, survey: &Survey) -> Self {
        let frames = survey.frames.len();
        let traps = survey.traps.iter().map(|t| Kymograph::new(frames, t.crop_rows, t.crop_cols));
        Self { first: survey.plane_index(stack, 0), traps: traps.map(Mutex::new).collect() }
    }

    pub fn draw(&self, cut: &Cut) {
        if (PlaneIndex { frame: 0, ..cut.index }) == self.first {
            let mut kymograph = self.traps[cut.trap].lock().unwrap_or_else(PoisonError::into_inner);
            with_samples!(&cut.plane, crop => kymograph.draw(cut.index.frame, crop.view()));
        }
    }

    pub fn block(&self, trap: usize, growth: &Growth) -> Block {
        let kymograph = self.traps[trap].lock().unwrap_or_else(PoisonError::into_inner);
        kymograph.picture(&format!("Trap {trap}"), growth).into()
    }
}
