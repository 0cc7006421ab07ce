//! The maps in which a network describes colonies, and what they should be for known ones.
//!
//! One network reads the dish at several scales, and at each answers for the colonies whose radius
//! there is in [`RADII`]. A map has one cell for each [`STRIDE`] pixels along each axis.

use std::ops::Range;

use ndarray::{Array3, ArrayView2, Axis};

use super::Disc;

/// The log odds of a bell at each colony's centre.
pub const CENTRE: usize = 0;
/// The log odds of lying in a colony that this scale answers for.
pub const INSIDE: usize = 1;
/// The log odds of lying in any growth.
pub const GROWTH: usize = 2;
/// Near a centre, the logarithm of the radius over [`USUAL_RADIUS`].
pub const RADIUS: usize = 3;
/// The number of maps.
pub const MAPS: usize = 4;

/// The pixels along a cell's side.
pub const STRIDE: usize = 2;
/// In pixels. The finest scale also answers for all that are smaller.
pub const RADII: Range<f64> = 4.0..20.0;
/// The radius in pixels at which the [`RADIUS`] map is 0.
pub const USUAL_RADIUS: f64 = 6.0;
/// A radius that is off [`RADII`] by less than this factor may be answered for or not.
const SLACK: f64 = 1.35;
/// How much an error in each map counts. Centres are rare, and matter most.
const WEIGHTS: [f32; MAPS] = [20.0, 1.0, 0.5, 30.0];

/// A network's maps of a dish at one scale.
#[derive(Clone, Debug)]
pub struct Level {
    /// (map, row, column).
    pub maps: Array3<f32>,
    /// Where the centre of the first cell lies in the photo: x and y.
    pub origin: [f64; 2],
    /// The side of a cell in pixels of the photo.
    pub cell: f64,
}

impl Level {
    pub(super) fn map(&self, map: usize) -> ArrayView2<'_, f32> {
        self.maps.index_axis(Axis(0), map)
    }

    /// Where a cell lies in the photo.
    pub(super) fn place(&self, col: f64, row: f64) -> [f64; 2] {
        [self.origin[0] + col * self.cell, self.origin[1] + row * self.cell]
    }

    /// A map's value at a place in the photo, interpolated linearly.
    pub(super) fn at(&self, map: usize, x: f64, y: f64) -> f64 {
        let (_, rows, cols) = self.maps.dim();
        let between = |at: f64, origin: f64, count: usize| {
            let at = ((at - origin) / self.cell).clamp(0.0, count as f64 - 1.0);
            ([at as usize, (at as usize + 1).min(count - 1)], at - (at as usize) as f64)
        };
        let ((cols, right), (rows, down)) =
            (between(x, self.origin[0], cols), between(y, self.origin[1], rows));
        let [upper, lower] = rows.map(|row| {
            let [left, next] = cols.map(|col| f64::from(self.maps[[map, row, col]]));
            left + right * (next - left)
        });
        upper + down * (lower - upper)
    }
}

/// The standard deviation in pixels of the bell at the centre of a colony of this radius.
fn bell(radius: f64) -> f64 {
    1.2 + 0.17 * radius
}

/// The maps that are right for a tile, as probabilities where the network gives log odds, and the
/// weight of each value. `growth` is the share of each pixel that is covered.
///
/// A `coarse` tile has a finer scale below it, to which it leaves the smallest colonies.
pub fn wanted(colonies: &[Disc], growth: ArrayView2<'_, f32>, coarse: bool) -> [Array3<f32>; 2] {
    let size @ (_, rows, cols) = (MAPS, growth.nrows() / STRIDE, growth.ncols() / STRIDE);
    let mut values = Array3::<f32>::zeros(size);
    let mut weights = Array3::zeros(size);
    (0..RADIUS).for_each(|map| weights.index_axis_mut(Axis(0), map).fill(WEIGHTS[map]));
    values.index_axis_mut(Axis(0), GROWTH).assign(&bactolens_imaging::bin(growth, STRIDE));

    let smallest = if coarse { RADII.start } else { 0.0 };
    let middle = (STRIDE - 1) as f64 / 2.0;
    for colony in
        colonies.iter().filter(|it| (smallest / SLACK..RADII.end * SLACK).contains(&it.radius))
    {
        let (required, width) =
            ((smallest..RADII.end).contains(&colony.radius), bell(colony.radius));
        let reach = (1.25 * colony.radius + 1.0).max(3.0 * width);
        let span = |centre: f64, count: usize| {
            let cell = |at: f64| (((at - middle) / STRIDE as f64 + 1.0) as usize).min(count);
            cell(centre - reach)..cell(centre + reach)
        };
        for (row, col) in
            span(colony.y, rows).flat_map(|row| span(colony.x, cols).map(move |col| (row, col)))
        {
            let distance =
                colony.distance((STRIDE * col) as f64 + middle, (STRIDE * row) as f64 + middle);
            let height = (-0.5 * (distance / width).powi(2)).exp() as f32;
            if distance < 1.25 * colony.radius + 1.0 {
                values[[INSIDE, row, col]] = values[[GROWTH, row, col]];
            }
            if height > values[[CENTRE, row, col]].max(0.01) {
                values[[CENTRE, row, col]] = height;
                weights[[CENTRE, row, col]] = WEIGHTS[CENTRE] * if required { 1.0 } else { 0.2 };
                values[[RADIUS, row, col]] = (colony.radius / USUAL_RADIUS).ln() as f32;
                weights[[RADIUS, row, col]] = WEIGHTS[RADIUS] * height;
            }
        }
    }
    [values, weights]
}
