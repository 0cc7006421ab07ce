//! Pictures of plates.

use bactolens_core::{Photo, Plane, with_samples};
use bactolens_imaging::bin;
use bactolens_report::{Colour, Mark, Picture};
use bactolens_segment::plate::{Colony, Plate};
use ndarray::{Array3, Axis};
use rayon::prelude::*;

/// The most plates that a report shows.
pub(super) const SHOWN: usize = 24;
/// A picture's longer side has at most this many pixels.
const LONGEST: usize = 1200;
/// The most colonies that are outlined and labelled. More get a dot each.
const MOST_OUTLINED: usize = 1000;

/// A photo of one channel or three as it is, to be marked in its own pixels.
pub fn picture(title: &str, channels: &[Plane]) -> Picture {
    picture_within(title, channels, LONGEST)
}

/// A [`picture`] whose longer side has at most this many pixels.
pub(crate) fn picture_within(title: &str, channels: &[Plane], longest: usize) -> Picture {
    let (rows, cols) = channels.first().map_or((0, 0), Plane::dim);
    let (factor, scale) = (rows.max(cols).div_ceil(longest).max(1), 1.0 / Photo::white(channels));
    let (rows, cols) = (rows / factor, cols / factor);
    let mut colours = Array3::zeros((3, rows, cols));
    let planes = colours.axis_iter_mut(Axis(0)).into_par_iter().enumerate();
    planes.for_each(|(colour, mut plane)| {
        if let Some(channel) = channels.get(colour).or(channels.first()) {
            let binned = with_samples!(channel, samples => bin(samples.view(), factor));
            // A picture takes light, which is about the square of what a photo holds.
            plane.zip_mut_with(&binned, |light, value| *light = (value * scale).powi(2));
        }
    });
    Picture::colour(title, colours.view().permuted_axes([1, 2, 0]))
        .spanning((cols * factor) as f64, (rows * factor) as f64)
}

/// A plate's photo with its dish and colonies outlined, and the `label` of each colony's index.
pub fn outlined(
    title: &str,
    channels: &[Plane],
    plate: &Plate,
    label: impl Fn(usize) -> String,
) -> Picture {
    let mark = |(index, colony): (usize, &Colony)| {
        let colour = if colony.touching { Colour::Sky } else { Colour::Orange };
        if plate.colonies.len() > MOST_OUTLINED {
            return Mark::point([colony.x, colony.y], colour);
        }
        Mark::polygon(colony.outline.iter().copied().step_by(2), colour).label(label(index))
    };
    picture(title, channels)
        .mark(Mark::polygon(plate.dish.outline(), Colour::Green))
        .marks(plate.colonies.iter().enumerate().map(mark))
        .key(Colour::Orange, "Alone")
        .key(Colour::Sky, "Touching")
        .key(Colour::Green, "Dish")
}
