//! Convex regions, as one span of columns per row.

use std::ops::Range;

use bactolens_segment::convex_chain;

/// A convex region of an image.
#[derive(Clone, Debug)]
pub(crate) struct Hull {
    /// One for each row of the image; empty where the region has no pixel.
    pub(crate) spans: Vec<Range<usize>>,
    cols: usize,
}

impl Hull {
    /// The convex hull of the pixels that are `inside`, in an image of this size.
    pub(crate) fn of((rows, cols): (usize, usize), inside: impl Fn(usize, usize) -> bool) -> Self {
        let ends = |row: usize| {
            let left = (0..cols).find(|&col| inside(row, col))?;
            Some((row, left as f64, (left..cols).rfind(|&col| inside(row, col))? as f64))
        };
        let ends: Vec<_> = (0..rows).filter_map(ends).collect();
        let left = envelope(ends.iter().map(|&(row, left, _)| (row, left)));
        let right = envelope(ends.iter().map(|&(row, _, right)| (row, -right)));
        let mut spans = vec![0..0; rows];
        let top = ends.first().map_or(0, |&(row, ..)| row);
        for (span, (left, right)) in spans[top..].iter_mut().zip(left.into_iter().zip(right)) {
            *span = left.round() as usize..(-right).round() as usize + 1;
        }
        Self { spans, cols }
    }

    /// Without the pixels within `margin` of its edge. The image's own border is no edge.
    pub(crate) fn shrunk(&self, margin: usize) -> Self {
        let span = |row: usize| {
            let near =
                &self.spans[row.saturating_sub(margin)..(row + margin + 1).min(self.spans.len())];
            let start = near.iter().map(|span| span.start).max().unwrap_or(0);
            let end = near.iter().map(|span| span.end).min().unwrap_or(0);
            let start = if start == 0 { 0 } else { start + margin };
            let end = if end == self.cols { end } else { end.saturating_sub(margin) };
            if start < end { start..end } else { 0..0 }
        };
        Self { spans: (0..self.spans.len()).map(span).collect(), cols: self.cols }
    }

    pub(crate) fn holds(&self, [row, col]: [usize; 2]) -> bool {
        self.spans[row].contains(&col)
    }

    pub(crate) fn area(&self) -> usize {
        self.spans.iter().map(Range::len).sum()
    }

    /// The corners `[x, y]` of its outline.
    pub(crate) fn outline(&self) -> Vec<[f64; 2]> {
        let rows = || self.spans.iter().zip(0..).filter(|(span, _)| !span.is_empty());
        let step = rows().count().div_ceil(64).max(1);
        let last = rows().last().map(|(_, y)| y);
        let shown = rows().enumerate().filter(|&(at, (_, y))| at % step == 0 || Some(y) == last);
        let (left, right): (Vec<_>, Vec<_>) = shown
            .map(|(_, (span, y))| {
                ([span.start as f64 - 0.5, f64::from(y)], [span.end as f64 - 0.5, f64::from(y)])
            })
            .unzip();
        left.into_iter().chain(right.into_iter().rev()).collect()
    }
}

/// The highest convex function below points (row, value), at every row from the first to the last.
fn envelope(points: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
    let corners = convex_chain(points.map(|(row, value)| [row as f64, value]));
    let edges = corners.array_windows().flat_map(|&[[top, from], [bottom, to]]| {
        let slope = (to - from) / (bottom - top);
        (0..(bottom - top) as usize).map(move |step| from + slope * step as f64)
    });
    edges.chain(corners.last().map(|corner| corner[1])).collect()
}
