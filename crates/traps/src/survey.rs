//! Finding the traps of one position and following them through its frames.

use bactolens_core::{Plane, Progress, Stack, with_samples};
use bactolens_imaging::{Point, Shift};

use crate::drift::{Placement, Reference, follow};
use crate::layout::{Layout, crop_width};
use crate::pitch::periods;
use crate::view::{View, focal_plane};
use crate::{Contrast, Error, Opening, Settings};

/// The traps of one position. Places and lengths are in pixels of the raw frames.
#[derive(Clone, Debug, PartialEq)]
pub struct Survey {
    /// The channel in which the traps were found.
    pub channel: usize,
    /// How cells show in it.
    pub contrast: Contrast,
    /// How far the chip is turned anticlockwise, in degrees: positive when a trap's lower end lies
    /// right of its upper end or, for a trap that lies sideways, its right end above its left.
    pub tilt_deg: f64,
    /// The distance between neighbouring traps.
    pub pitch: f64,
    /// Row by row from the top, and from left to right; sideways, from the left and downwards.
    pub traps: Vec<Trap>,
    /// The middle of each barcode or other mark that was passed over, in the first frame.
    pub marks: Vec<Point>,
    /// Where the chip is in each frame.
    pub frames: Vec<Frame>,
}

/// One trap.
#[derive(Clone, Debug, PartialEq)]
pub struct Trap {
    /// Which row of traps it stands in, counting from 0.
    pub row: usize,
    /// The tip of its closed end, or the middle of its stop, in the first frame.
    pub closed_end: Point,
    /// Where its mouth is.
    pub opening: Opening,
    /// The distance between its walls.
    pub width: f64,
    /// The rows of its crop, from the closed end to the mouth.
    pub crop_rows: usize,
    /// The columns of its crop.
    pub crop_cols: usize,
    /// For each frame, how far it has moved since the first: the chip's drift and its own.
    pub shifts: Vec<Shift>,
}

/// The chip in one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// How far the chip has moved since the first frame.
    pub drift: Shift,
    /// Whether the chip can be seen. If not, as in a dark frame, `drift` is interpolated.
    pub usable: bool,
}

/// Finds the traps of a position and the chip's drift. It advances `progress` once for each frame.
///
/// Traps are those that lie wholly in view in one reference frame: the first that shows the chip
/// or, in fluorescence, the last, when traps are fullest. Memory does not grow with the frames.
pub fn survey(
    stack: &dyn Stack,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<Survey, Error> {
    let reference = reference(stack, settings)?;
    let placements = follow(stack, &reference, progress)?;
    let (found, others) = (placements.iter().flatten().count() - 1, placements.len() - 1);
    if others >= 2 && 3 * found < others {
        return Err(Error::NotAMovie { reference: reference.frame, found, others });
    }
    Ok(in_raw_pixels(&reference, &placements))
}

pub(crate) fn reference(stack: &dyn Stack, settings: &Settings) -> Result<Reference, Error> {
    let shape = stack.info().shape;
    let channels = match settings.channel {
        Some(channel) if channel >= shape.channels => {
            return Err(Error::NoSuchChannel { channel, channels: shape.channels });
        }
        Some(channel) => channel..channel + 1,
        None => 0..shape.channels,
    };
    let last = shape.frames.saturating_sub(1);
    let mut frames = vec![0, 1.min(last), last / 2, last];
    frames.sort_unstable();
    frames.dedup();

    let mut best: Option<Reference> = None;
    let mut blank = true;
    let rank = |found: &Reference| (found.layout.contrast == Contrast::Phase, found.layout.traps());
    for frame in frames {
        let mut in_frame = Vec::new();
        for channel in channels.clone() {
            let plane = stack.plane(focal_plane(stack, frame, channel))?;
            if !is_blank(&plane) {
                blank = false;
                in_frame.extend(look(stack, &plane, frame, channel, settings)?);
            }
        }
        // Of equals, the first channel and the latest frame.
        best = best.into_iter().chain(in_frame.into_iter().rev()).max_by_key(rank);
        if best.as_ref().is_some_and(|found| found.layout.contrast == Contrast::Phase) {
            break;
        }
    }
    best.ok_or(if blank { Error::Blank } else { Error::NoTraps })
}

fn is_blank(plane: &Plane) -> bool {
    with_samples!(plane, samples => samples.iter().all(|value| Some(value) == samples.first()))
}

/// The traps in one plane, if it shows any.
fn look(
    stack: &dyn Stack,
    plane: &Plane,
    frame: usize,
    channel: usize,
    settings: &Settings,
) -> Result<Option<Reference>, Error> {
    let allowed =
        |sideways| settings.opening.is_none_or(|opening| opening.is_sideways() == sideways);
    for period in periods(plane).into_iter().filter(|period| allowed(period.sideways)) {
        let view = View::new(period.pixels, period.sideways);
        let image = view.reduce(plane, focal_plane(stack, frame, channel))?;
        if let Some(layout) = Layout::find(image.view(), view.pitch, settings) {
            return Ok(Some(Reference { frame, channel, view, image, layout }));
        }
    }
    Ok(None)
}

/// The chip's shift in every frame, drawn straight across the frames that do not show it.
fn interpolated(placements: &[Option<Placement>]) -> Vec<Shift> {
    let known: Vec<(usize, Shift)> = placements
        .iter()
        .enumerate()
        .filter_map(|(frame, p)| Some((frame, p.as_ref()?.chip)))
        .collect();
    let at = |frame: usize| {
        let next = known.partition_point(|&(other, _)| other < frame);
        let ((start, from), (end, to)) =
            (known[next.saturating_sub(1)], known[next.min(known.len() - 1)]);
        if start == end {
            to
        } else {
            to + (from - to) * ((end - frame) as f64 / (end - start) as f64)
        }
    };
    (0..placements.len()).map(at).collect()
}

pub(crate) fn in_raw_pixels(reference: &Reference, placements: &[Option<Placement>]) -> Survey {
    let Reference { view, layout, .. } = reference;
    let chip = interpolated(placements);
    let scale = view.binning as f32;

    let mut traps = Vec::new();
    for (index, row) in layout.rows.iter().enumerate() {
        let opening = match (view.sideways, row.opens_upwards) {
            (false, false) => Opening::Bottom,
            (false, true) => Opening::Top,
            (true, false) => Opening::Right,
            (true, true) => Opening::Left,
        };
        for &closed_end in &row.closed_ends {
            let own = |frame: usize| {
                placements[frame].as_ref().map_or_else(Shift::default, |p| p.traps[traps.len()])
            };
            let from_reference = |frame: usize| chip[frame] + own(frame);
            let trap = Trap {
                row: index,
                closed_end: view.raw_point(closed_end + from_reference(0)),
                opening,
                width: f64::from(row.width * scale),
                crop_rows: (row.length * scale) as usize,
                crop_cols: (2
                    * (crop_width(layout.pitch, row.width) * scale / 2.0).round() as usize)
                    .max(6),
                shifts: (0..chip.len())
                    .map(|frame| view.raw_shift(from_reference(frame) - from_reference(0)))
                    .collect(),
            };
            traps.push(trap);
        }
    }
    let marks = layout.rows.iter().flat_map(|row| &row.marks);
    let frame = |(&shift, placement): (&Shift, &Option<Placement>)| Frame {
        drift: view.raw_shift(shift - chip[0]),
        usable: placement.is_some(),
    };
    Survey {
        channel: reference.channel,
        contrast: layout.contrast,
        // Transposing mirrors the image, and with it the sense of a turn.
        tilt_deg: if view.sideways { -layout.lean_deg } else { layout.lean_deg },
        pitch: f64::from(layout.pitch * scale),
        traps,
        marks: marks.map(|&mark| view.raw_point(mark + chip[0])).collect(),
        frames: chip.iter().zip(placements).map(frame).collect(),
    }
}
