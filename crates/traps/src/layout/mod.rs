//! Where the traps are in one reduced frame.

mod bands;
mod centres;
mod ends;
mod straight;
mod typical;

use bactolens_imaging::profile::median;
use bactolens_imaging::{LeanSearch, Point, lean};
use ndarray::{ArrayView2, s};

use self::straight::Straight;
use self::typical::TypicalTrap;
use crate::{Contrast, Settings};

const MAX_TILT_DEG: f64 = 12.0;
/// Fewer stripes than this are no evidence of a chip.
const LEAST_TRAPS: usize = 3;

/// The traps of one frame, in the pixels of the reduced image.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub contrast: Contrast,
    pub lean_deg: f64,
    pub pitch: f32,
    pub rows: Vec<Row>,
}

/// Traps side by side that open the same way.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    /// From left to right.
    pub closed_ends: Vec<Point>,
    pub opens_upwards: bool,
    pub length: f32,
    /// From wall to wall.
    pub width: f32,
    /// The middle of each barcode or other mark that stands where a trap could.
    pub marks: Vec<Point>,
}

impl Row {
    /// The point on a trap's axis at this distance from its closed end.
    pub fn along(&self, closed_end: Point, distance: f32, lean_deg: f64) -> Point {
        let down = f64::from(if self.opens_upwards { -distance } else { distance });
        Point { x: closed_end.x + down * lean_deg.to_radians().tan(), y: closed_end.y + down }
    }
}

/// The crop for a trap: the paper's share of the pitch, unless that would cut the walls or leave
/// the trap less than a third of it.
pub(crate) fn crop_width(pitch: f32, trap_width: f32) -> f32 {
    (0.585 * pitch).min(3.0 * trap_width).max(1.2 * trap_width).min(pitch)
}

impl Layout {
    /// `None` if the image shows no row of traps at about this pitch.
    pub fn find(image: ArrayView2<'_, f32>, pitch: f32, settings: &Settings) -> Option<Self> {
        let periods = f64::from(pitch / 6.0).max(2.5)..f64::from(1.5 * pitch);
        let rough = lean(
            image,
            &LeanSearch { degrees: -MAX_TILT_DEG..MAX_TILT_DEG, periods: periods.clone() },
        );
        let straight = Straight::new(image, rough, pitch);

        let mut contrast = settings.contrast;
        let mut rows = Vec::new();
        let (mut leans, mut spacings) = (Vec::new(), Vec::new());
        for band in bands::find(&straight) {
            let stripes = centres::Stripes::find(&straight, &band);
            let seen = TypicalTrap::new(
                &straight,
                &band,
                &stripes.strongest(),
                stripes.polarity,
                Contrast::Phase,
            );
            let kind = contrast.unwrap_or_else(|| seen.apparent_contrast());
            let (traps, marks) = stripes.sort(&straight, kind);
            if traps.len() < LEAST_TRAPS {
                continue;
            }
            let typical = TypicalTrap::new(&straight, &band, &traps, stripes.polarity, kind);
            let Some(ends) = ends::find(&straight, &typical, &traps, settings.opening) else {
                continue;
            };
            let in_view = |&x: &f32| straight.shows(x, ends.rows(), typical.width);
            let traps: Vec<f32> = traps.into_iter().filter(in_view).collect();
            let &[first, .., last] = traps.as_slice() else { continue };

            // Measured again on the traps alone, away from their ends and from etched marks.
            let inset = ends.rows().len() / 10;
            let columns = (first - pitch / 2.0) as usize..straight.clamp_col(last + pitch / 2.0);
            let body = straight
                .image
                .slice(s![ends.rows().start + inset..ends.rows().end - inset, columns]);
            let extra = lean(body, &LeanSearch { degrees: -1.0..1.0, periods: periods.clone() });
            leans.push((extra, (traps.len() * body.nrows().pow(3)) as f64));
            spacings.extend(
                traps.windows(2).map(|pair| pair[1] - pair[0]).filter(|gap| *gap < 1.5 * pitch),
            );

            let middle = (band.core.start + band.core.end) as f32 / 2.0;
            let closed_end = |&x: &f32| {
                let y = ends.closed_at(x);
                straight.locate(x + (y - middle) * extra.to_radians().tan() as f32, y)
            };
            contrast = Some(kind);
            rows.push(Row {
                closed_ends: traps.iter().map(closed_end).collect(),
                opens_upwards: ends.opens_upwards(),
                length: ends.rows().len() as f32,
                width: typical.width,
                marks: marks.iter().map(|&x| straight.locate(x, middle)).collect(),
            });
        }

        rows.sort_by(|a, b| a.closed_ends[0].y.total_cmp(&b.closed_ends[0].y));
        let weight: f64 = leans.iter().map(|(_, weight)| weight).sum();
        let extra = leans.iter().map(|(lean, weight)| lean * weight).sum::<f64>() / weight;
        let pitch = if spacings.is_empty() { pitch } else { median(spacings) };
        (!rows.is_empty()).then_some(Self {
            contrast: contrast?,
            lean_deg: rough + extra,
            pitch,
            rows,
        })
    }

    pub fn traps(&self) -> usize {
        self.rows.iter().map(|row| row.closed_ends.len()).sum()
    }
}
