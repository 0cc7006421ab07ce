//! How far the cells of a trap reach.

use std::ops::Range;

use bactolens_core::Sample;
use bactolens_imaging::profile::{mean, median, peaks, quantile, runs, smooth};
use ndarray::ArrayView2;

use crate::Contrast;

/// The cells of one trap through a movie.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Growth {
    /// For each frame, the rows of the trap's crop from the first cell to the end of the last:
    /// empty without cells, and `None` where the frame is dark or the trap out of view.
    pub cells: Vec<Option<Range<usize>>>,
}

impl Growth {
    /// The distance in pixels from the closed end to the end of the last cell, 0 without cells.
    pub fn extent(&self, frame: usize) -> Option<usize> {
        self.cells.get(frame)?.as_ref().map(|rows| rows.end)
    }

    /// Whether the trap holds cells in at least a quarter of the frames that show it, or in each
    /// of the last three. A cell that only passes by does not count.
    pub fn is_occupied(&self) -> bool {
        let mut occupancy = Occupancy::default();
        self.cells.iter().for_each(|cells| occupancy.add(cells));
        occupancy.is_occupied()
    }
}

/// The counts of frames by which a trap [is occupied](Growth::is_occupied).
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Occupancy {
    shown: usize,
    held: usize,
    held_since: usize,
}

impl Occupancy {
    pub fn add(&mut self, cells: &Option<Range<usize>>) {
        let Some(rows) = cells else { return };
        self.shown += 1;
        self.held += usize::from(!rows.is_empty());
        self.held_since = if rows.is_empty() { 0 } else { self.held_since + 1 };
    }

    pub fn is_occupied(&self) -> bool {
        self.held > 0 && (4 * self.held >= self.shown || self.held_since >= 3)
    }
}

/// The rows of a trap's crop (row, column) that its [`column()`] of cells covers.
///
/// The trap must run down the middle and fill from a third to about three quarters of the width,
/// which sets the scale of everything else. Each frame is judged alone, so changes of light do not
/// matter. Dirt that is as large and as dark as a cell is taken for one.
pub fn cell_rows<T: Sample>(crop: ArrayView2<'_, T>, contrast: Contrast) -> Range<usize> {
    column(stretches(crop, contrast), crop.nrows(), crop.ncols())
}

/// Each stretch of rows with cells, in order.
pub(crate) fn stretches<T: Sample>(
    crop: ArrayView2<'_, T>,
    contrast: Contrast,
) -> Vec<Range<usize>> {
    let (length, width) = crop.dim();
    if width < 3 || length == 0 {
        return Vec::new();
    }
    let profiles = Profiles::new(crop);
    let mut found = match contrast {
        Contrast::Phase => profiles.dark_stretches(),
        Contrast::Fluorescence => profiles.bright_stretches(),
    };
    // A stop, a rounded tip and a fading mouth are dark too, but shorter than a cell beside them.
    found.retain(|run| {
        let at_an_end = run.start <= width / 4 || run.end + width / 4 >= length;
        let least = if at_an_end && contrast == Contrast::Phase { 0.7 } else { 0.35 };
        run.len() as f32 >= (least * profiles.scale).max(4.0)
    });
    found
}

/// The rows that the column of cells covers, given each stretch of rows with cells, in order, in a
/// crop of this length and width; `0..0` if there is none.
///
/// A stretch shorter than the column has left it if the gap between them is four widths, or one
/// width when the stretch is at the mouth.
pub fn column(
    stretches: impl IntoIterator<Item = Range<usize>>,
    length: usize,
    width: usize,
) -> Range<usize> {
    let mut stretches = stretches.into_iter();
    let mut column = stretches.next().unwrap_or(0..0);
    // A stop and its glare hide the tip of the cell that rests against it.
    if column.start < 3 * width / 2 {
        column.start = 0;
    }
    for next in stretches {
        let gap = next.start.saturating_sub(column.end);
        let at_mouth = next.end + 2 * width >= length;
        if next.len() < column.len() && gap >= if at_mouth { width } else { 4 * width } {
            break;
        }
        column.end = next.end;
    }
    column
}

/// A crop reduced to a few values for each step along the trap.
struct Profiles {
    /// The brightness beside the trap.
    flank: Vec<f32>,
    /// The brightness of the trap's axis above the flank.
    axis: Vec<f32>,
    /// The brightness of the brightest column above the flank, on a typical row.
    walls: f32,
    /// The standard deviation of the noise in `axis`.
    noise: f32,
    /// The crop's width, about one and a half cell widths.
    scale: f32,
}

impl Profiles {
    fn new<T: Sample>(crop: ArrayView2<'_, T>) -> Self {
        let (length, width) = crop.dim();
        let crop = crop.as_standard_layout();
        let rows = || crop.as_slice().unwrap_or_default().chunks_exact(width);
        let sum = |samples: &[T]| samples.iter().map(|sample| sample.to_f32()).sum::<f32>();
        let (edge, side) = ((width / 12).max(1), (2 * width / 5).min((width - 1) / 2));
        let band = |columns: Range<usize>| -> Vec<f32> {
            rows().map(|row| sum(&row[columns.clone()]) / columns.len() as f32).collect()
        };
        let (left, right, axis) =
            (band(0..edge), band(width - edge..width), band(side..width - side));

        let scale = width as f32;
        let flank: Vec<f32> = left.iter().zip(&right).map(|(l, r)| (l + r) / 2.0).collect();
        let flank = smooth(&flank, scale / 8.0);
        let sigma = scale / 16.0;
        let axis =
            smooth(&axis, sigma).iter().zip(&flank).map(|(axis, flank)| axis - flank).collect();

        // The two flanks share their light but not their noise.
        let stride = (width / 4).max(1);
        let unshared: Vec<f32> = left.iter().zip(&right).map(|(l, r)| l - r).collect();
        let unshared: Vec<f32> = smooth(&unshared, sigma).into_iter().step_by(stride).collect();
        let noise = 0.74 * median(unshared.windows(2).map(|pair| (pair[1] - pair[0]).abs()));

        let brightest = |row: usize| {
            let samples = &crop.as_slice().unwrap_or_default()[row * width..][..width];
            samples.windows(edge).step_by(edge.div_ceil(2)).map(sum).fold(f32::MIN, f32::max)
                / edge as f32
                - flank[row]
        };
        let walls = median((0..length).step_by(width.div_ceil(2)).map(brightest));
        Self { flank, axis, walls, noise, scale }
    }

    /// One value of a profile for every eighth of the width, which is enough for its statistics.
    fn thinned(&self, profile: &[f32]) -> Vec<f32> {
        profile.iter().copied().step_by((self.scale as usize / 8).max(1)).collect()
    }

    /// Where the axis is darker than it is in an empty stretch of trap.
    fn dark_stretches(&self) -> Vec<Range<usize>> {
        let axis = self.thinned(&self.axis);
        let crop_width = (axis.len() * self.scale as usize / self.axis.len()).clamp(1, axis.len());
        // The least value over a crop's width, which no bright septum survives.
        let floors =
            axis.windows(crop_width).map(|near| near.iter().copied().fold(f32::MAX, f32::min));
        let mut empty = quantile(floors, 0.98);
        if self.walls > 5.0 * self.noise {
            empty = empty.max(self.walls - 2.0 * self.noise);
        }
        let septa = self.septum_level(&axis, crop_width).unwrap_or(f32::MIN);
        let level = |drop: f32| (empty - (drop * empty.abs()).max(4.0 * self.noise)).max(septa);

        // In the glare of the main channel an empty trap stands out less.
        let light = median(self.thinned(&self.flank));
        let rows = self.axis.iter().zip(&self.flank);
        let axis: Vec<f32> =
            rows.map(|(axis, flank)| axis + 0.75 * (flank - light).max(0.0)).collect();

        // Uneven light dims a trap as much as a thin cell does, but never with a sharp edge.
        let (dim, dark, reach) = (level(0.22), level(0.45), (self.scale as usize / 5).max(1));
        let rise = |outside: Option<usize>, inside: usize| {
            let outside = outside.and_then(|row| self.axis.get(row));
            outside.is_some_and(|value| value - self.axis[inside] > 0.2 * empty.abs())
        };
        let mut found = runs(axis.iter().map(|&value| value < dim), self.scale as usize / 4);
        found.retain(|run| {
            let (first, last) = (
                (run.start + reach).min(run.end - 1),
                (run.end - 1).saturating_sub(reach).max(run.start),
            );
            quantile(self.thinned(&axis[run.clone()]), 0.3) < dark
                || rise(run.start.checked_sub(reach), first)
                || rise(Some(run.end - 1 + reach), last)
        });
        found
    }

    /// Halfway from the cells up to the septa between them, if there are septa all along.
    ///
    /// A trap that is full from end to end has no empty stretch to compare its cells with.
    fn septum_level(&self, axis: &[f32], crop_width: usize) -> Option<f32> {
        let lowest = |values: &[f32]| values.iter().copied().fold(f32::MAX, f32::min);
        let reach = crop_width / 2;
        let septa: Vec<f32> = peaks(axis, crop_width as f32 / 2.0)
            .into_iter()
            .filter_map(|row| {
                let (above, below) =
                    (axis.get(row.checked_sub(reach)?..row)?, axis.get(row..=row + reach)?);
                let cells = lowest(above).max(lowest(below));
                let height = axis[row] - cells;
                (height > 0.15 * cells.abs() + 4.0 * self.noise).then_some(cells + height / 2.0)
            })
            .collect();
        (septa.len() >= (axis.len() / (6 * crop_width)).max(2)).then(|| median(septa))
    }

    /// Where the axis is well above the noise and the glow of brighter cells.
    fn bright_stretches(&self) -> Vec<Range<usize>> {
        let brightest = quantile(self.thinned(&self.axis), 0.99);
        let level = (0.2 * brightest)
            .max(5.0 * self.noise)
            .max(1e-3 * mean(self.thinned(&self.flank)).abs());
        runs(self.axis.iter().map(|&axis| axis > level), self.scale as usize / 4)
    }
}
