//! Pictures of plates.

use bactolens_core::Plane;
use bactolens_report::{Colour, Mark, Picture};
use bactolens_segment::plate::{Colony, Plate};

use crate::picture::picture_within;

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
