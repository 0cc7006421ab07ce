//! Where a row of traps begins and ends, and which end is closed.

use std::ops::Range;

use bactolens_imaging::profile::{mean, median, quantile, runs, smooth, summit};
use bactolens_imaging::{LeanSearch, lean};
use ndarray::s;

use super::crop_width;
use super::straight::Straight;
use super::typical::TypicalTrap;
use crate::growth::stretches;
use crate::{Contrast, Opening};

/// The two ends of a row of traps, as rows of the straight image.
#[derive(Debug)]
pub(super) struct Ends {
    closed: f32,
    mouth: f32,
    /// The closed end is `closed` at this column, and lower by `skew` for each column to the right.
    pivot: f32,
    skew: f32,
}

impl Ends {
    pub fn opens_upwards(&self) -> bool {
        self.mouth < self.closed
    }

    pub fn rows(&self) -> Range<usize> {
        self.closed.min(self.mouth).round() as usize..self.closed.max(self.mouth).round() as usize
    }

    pub fn closed_at(&self, x: f32) -> f32 {
        self.closed + self.skew * (x - self.pivot)
    }
}

/// `None` if the stripes at `columns` are too short to be traps.
pub(super) fn find(
    straight: &Straight,
    typical: &TypicalTrap,
    columns: &[f32],
    opening: Option<Opening>,
) -> Option<Ends> {
    let span = span(typical)?;
    let rows = span.start + typical.top..span.end + typical.top;
    let crop = (crop_width(straight.pitch, typical.width).round() as usize).max(3);
    // Cells are measured from the top, so each is a range of rows within `span`.
    let cells: Vec<Range<usize>> = columns
        .iter()
        .map(|&x| stretches(straight.strip(x, rows.clone(), crop).view(), typical.contrast))
        .filter_map(|found| Some(found.first()?.start..found.last()?.end))
        .collect();
    let told = opening.map(Opening::is_reversed);
    let (closed, mouth) = match typical.contrast {
        Contrast::Phase => of_walls(typical, span, &cells, told),
        Contrast::Fluorescence => of_cells(typical, span, &cells, told)?,
    };
    let (closed, mouth) = (closed + typical.top as f32, mouth + typical.top as f32);
    if (mouth - closed).abs() < 3.0 * typical.width {
        return None;
    }

    // A camera's pixels and a cast chip are never quite square, so the row is not quite level.
    let (first, last) = (*columns.first()?, *columns.last()?);
    let reach = straight.pitch;
    let near = (closed - reach) as usize..((closed + reach) as usize).min(straight.image.nrows());
    let line = straight.image.slice(s![
        near,
        straight.clamp_col(first - reach / 2.0)..straight.clamp_col(last + reach / 2.0)
    ]);
    let search = LeanSearch { degrees: -0.75..0.75, periods: 3.0..f64::from(reach) };
    let skew = lean(line.t(), &search).to_radians().tan() as f32;
    Some(Ends { closed, mouth, pivot: (first + last) / 2.0, skew })
}

/// The rows of the typical trap over which it stands out.
fn span(typical: &TypicalTrap) -> Option<Range<usize>> {
    let presence = typical.presence();
    let usual = median(presence[typical.core.clone()].iter().copied());
    let (share, bridge) = match typical.contrast {
        Contrast::Phase => (0.3, typical.width),
        Contrast::Fluorescence => (0.02, 2.0 * typical.width),
    };
    // The bright edge of the main channel has ripples of its own.
    let gap = typical.gap();
    let light = median(gap[typical.core.clone()].iter().copied());
    let stands_out =
        |(&value, gap): (&f32, &f32)| value > (share * usual.abs()).max(0.1 * (gap - light));
    let stretches = runs(presence.iter().zip(&gap).map(stands_out), bridge as usize);
    let crossing = stretches
        .into_iter()
        .filter(|run| run.start < typical.core.end && run.end > typical.core.start);
    crossing.reduce(|first, next| first.start..next.end)
}

/// The closed end and the mouth, where the chip is visible.
fn of_walls(
    typical: &TypicalTrap,
    span: Range<usize>,
    cells: &[Range<usize>],
    told: Option<bool>,
) -> (f32, f32) {
    let (top, bottom) = (span.start as f32, span.end as f32 - 1.0);
    let stop = stop(typical, &span);
    let stop_is_low = stop.map(|row| bottom - row < row - top);
    let upwards = told.or(stop_is_low).unwrap_or_else(|| {
        // The main channel's edge runs past the mouth, and cells gather at the closed end.
        let gap = smooth(&typical.gap(), 1.0);
        let edge = |end: usize| {
            let reach = typical.image.ncols() * 3 / 2;
            let near = &gap[end.saturating_sub(reach)..(end + reach).min(gap.len())];
            quantile(near.windows(2).map(|pair| (pair[1] - pair[0]).abs()), 1.0)
        };
        let (above, below) = (edge(span.start), edge(span.end));
        let edges = (above - below) / (above + below + f32::MIN_POSITIVE);
        let length = span.len() as f32;
        let gathering =
            mean(cells.iter().map(|rows| (rows.start + rows.end) as f32 / length - 1.0));
        edges * edges.abs() + 2.0 * gathering.clamp(-0.2, 0.2) > 0.0
    });
    let (closed, mouth) = if upwards { (bottom, top) } else { (top, bottom) };
    (stop.filter(|_| stop_is_low == Some(upwards)).unwrap_or(closed), mouth)
}

/// The row of a stop that juts from one wall near an end, which makes the trap lopsided there.
fn stop(typical: &TypicalTrap, span: &Range<usize>) -> Option<f32> {
    let lopsided = typical.lopsidedness();
    let usual = median(lopsided[span.clone()].iter().copied());
    let sizes: Vec<f32> =
        lopsided[span.clone()].iter().map(|value| (value - usual).abs()).collect();
    let quarter = sizes.len() / 4;
    let row = summit(&sizes);
    let peak = sizes[row.round() as usize];
    let elsewhere = quantile(sizes[quarter..sizes.len() - quarter].iter().copied(), 1.0);
    let presence = quantile(typical.presence()[span.clone()].iter().copied(), 0.9);
    (peak > 3.0 * elsewhere && peak > 0.25 * presence).then_some(span.start as f32 + row)
}

/// The closed end and the mouth, where only cells show: they line up at the closed end.
fn of_cells(
    typical: &TypicalTrap,
    span: Range<usize>,
    cells: &[Range<usize>],
    told: Option<bool>,
) -> Option<(f32, f32)> {
    cells.first()?;
    let line_up = |end: fn(&Range<usize>) -> usize| {
        let middle = median(cells.iter().map(|rows| end(rows) as f32));
        (
            span.start as f32 + middle,
            mean(cells.iter().map(|rows| (end(rows) as f32 - middle).abs().sqrt())),
        )
    };
    let ((top, top_spread), (bottom, bottom_spread)) =
        (line_up(|rows| rows.start), line_up(|rows| rows.end));
    let (margin, last) = (typical.width / 2.0, typical.image.nrows() as f32 - 1.0);
    Some(if told.unwrap_or(bottom_spread < top_spread) {
        ((bottom + margin).min(last), (span.start as f32 - 2.0 * margin).max(0.0))
    } else {
        ((top - margin).max(0.0), (span.end as f32 + 2.0 * margin).min(last))
    })
}
