//! What the traps of a row have in common, without the cells, dust and marks of any one.

use std::ops::Range;

use bactolens_imaging::profile::{at, mean, median, quantile, smooth, summit};
use ndarray::{Array2, ArrayView1, Axis, s};

use super::bands::Band;
use super::straight::Straight;
use crate::Contrast;

pub(super) struct TypicalTrap {
    /// One pitch wide, an odd number of columns, and as long as the band's room.
    pub image: Array2<f32>,
    /// The row of the straight image at which `image` starts.
    pub top: usize,
    /// The band's core, in the rows of `image`.
    pub core: Range<usize>,
    /// From wall to wall.
    pub width: f32,
    pub contrast: Contrast,
    polarity: f32,
}

impl TypicalTrap {
    pub fn new(
        straight: &Straight,
        band: &Band,
        columns: &[f32],
        polarity: f32,
        contrast: Contrast,
    ) -> Self {
        let half = (straight.pitch / 2.0).round() as usize;
        // More traps than this no longer sharpen the picture.
        let sampled = columns.iter().step_by(columns.len().div_ceil(24).max(1));
        let strips: Vec<_> =
            sampled.map(|&x| straight.strip(x, band.room.clone(), 2 * half + 1)).collect();
        let image = Array2::from_shape_fn((band.room.len(), 2 * half + 1), |index| {
            let values = strips.iter().map(|strip| strip[index]);
            match contrast {
                Contrast::Phase => median(values),
                // Even one long column of cells shows that the traps go on.
                Contrast::Fluorescence => mean(values),
            }
        });
        let top = band.room.start;
        let core = band.core.start - top..band.core.end - top;
        let mut typical = Self { image, top, core, width: 0.0, contrast, polarity };
        let section = typical.section();
        let falls: Vec<f32> = section.windows(2).map(|pair| pair[0] - pair[1]).collect();
        typical.width = (2.0 * summit(&falls) + 1.0).max(2.0);
        typical
    }

    /// The mean cross-section from the axis outwards, signed so that the trap is high.
    fn section(&self) -> Vec<f32> {
        let sums = self.image.slice(s![self.core.clone(), ..]).sum_axis(Axis(0));
        let half = sums.len() / 2;
        let scale = self.polarity / (2 * self.core.len()) as f32;
        (0..=half).map(|offset| scale * (sums[half - offset] + sums[half + offset])).collect()
    }

    fn by_row(&self, measure: impl Fn(ArrayView1<'_, f32>) -> f32) -> Vec<f32> {
        self.image.rows().into_iter().map(measure).collect()
    }

    /// The columns between the walls.
    fn inside(&self) -> Range<usize> {
        let half = self.image.ncols() / 2;
        let reach = ((self.width / 2.0) as usize).min(half);
        half - reach..half + reach + 1
    }

    /// The brightness midway between traps, on each row.
    pub fn gap(&self) -> Vec<f32> {
        self.by_row(|row| (row[0] + row[row.len() - 1]) / 2.0)
    }

    /// How far the trap stands out from the gap, on each row.
    pub fn presence(&self) -> Vec<f32> {
        let inside = self.by_row(|row| mean(row.slice(s![self.inside()]).iter().copied()));
        inside.iter().zip(self.gap()).map(|(inside, gap)| self.polarity * (inside - gap)).collect()
    }

    /// How much brighter the trap's right half is than its left, on each row.
    pub fn lopsidedness(&self) -> Vec<f32> {
        let (half, inside) = (self.image.ncols() / 2, self.inside());
        let rows =
            self.by_row(|row| mean((half + 1..inside.end).map(|x| row[x] - row[2 * half - x])));
        smooth(&rows, self.width / 6.0)
    }

    /// Phase contrast shows the edge of the main channel, or at least a dark halo beside each
    /// trap. In fluorescence the chip is an even background.
    pub fn apparent_contrast(&self) -> Contrast {
        let (gap, section) = (self.gap(), self.section());
        let height =
            quantile(section.iter().copied(), 1.0) - quantile(section.iter().copied(), 0.0);
        let margin = self.core.len() / 8 + 3 * self.image.ncols();
        let around =
            self.core.start.saturating_sub(margin)..(self.core.end + margin).min(gap.len());
        let edge = quantile(gap[around].iter().copied(), 1.0)
            - median(gap[self.core.clone()].iter().copied());
        let outside = section.iter().skip((self.width / 2.0).ceil() as usize).copied();
        let halo = at(&section, f32::MAX) - quantile(outside, 0.0);
        if self.polarity < 0.0 || edge > 0.4 * height || halo > 0.05 * height {
            Contrast::Phase
        } else {
            Contrast::Fluorescence
        }
    }
}
