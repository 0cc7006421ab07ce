//! Cutting a shifted, slightly rotated rectangle out of an image.

use bactolens_core::{Region, Sample};
use ndarray::{Array2, ArrayView2, Axis};

use crate::{Point, Shift, simd};

const LANES: usize = 16;
type Lanes = [f32; LANES];

/// A rectangle of an image that may lie between pixels and lean a little.
///
/// It is sampled in two shears with Catmull-Rom cubics, so that every load is contiguous. Its
/// sides stay at right angles, but its pixels are longer by `1 / cos(lean)` and narrower by
/// `cos(lean)`: 0.14% at 3°. [`locate`](Self::locate) is exact. Use it for leans up to about 15°.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    /// Where the window's first pixel lies in the image.
    pub origin: Point,
    /// Degrees; positive when the window's lower end lies right of its upper end.
    pub lean_deg: f64,
    /// The height in pixels.
    pub rows: usize,
    /// The width in pixels.
    pub cols: usize,
}

/// The first of the four samples that interpolate at `position`, and their weights.
#[inline(always)]
fn cubic(position: f64) -> (isize, [f32; 4]) {
    let floor = position.floor();
    let t = (position - floor) as f32;
    let weights = [
        ((-0.5 * t + 1.0) * t - 0.5) * t,
        (1.5 * t - 2.5) * t * t + 1.0,
        ((-1.5 * t + 2.0) * t + 0.5) * t,
        (0.5 * t - 0.5) * t * t,
    ];
    (floor as isize - 1, weights)
}

/// The vertical interpolation of `LANES` neighbouring columns.
struct Strip {
    /// The image row that the first tap reads for the window's first row.
    first: isize,
    taps: Vec<Lanes>,
}

impl Window {
    /// A window without lean, which is only shifted.
    pub fn upright(origin: Point, rows: usize, cols: usize) -> Self {
        Self { origin, lean_deg: 0.0, rows, cols }
    }

    /// Columns gained per image row, and image rows lost per window column.
    fn shears(&self) -> (f64, f64) {
        let (sin, cos) = self.lean_deg.to_radians().sin_cos();
        (sin / cos, sin * cos)
    }

    /// Where a place in the window lies in the image.
    pub fn locate(&self, place: Point) -> Point {
        let (slope, drop) = self.shears();
        let down = place.y - drop * place.x;
        Point { x: self.origin.x + place.x + slope * down, y: self.origin.y + down }
    }

    /// Where a place in the image lies in the window.
    pub fn place(&self, point: Point) -> Point {
        let (slope, drop) = self.shears();
        let down = point.y - self.origin.y;
        let x = point.x - self.origin.x - slope * down;
        Point { x, y: down + drop * x }
    }

    /// The centres of the four corner pixels in the image, clockwise from the first.
    pub fn corners(&self) -> [Point; 4] {
        let (right, bottom) = (self.cols as f64 - 1.0, self.rows as f64 - 1.0);
        [(0.0, 0.0), (right, 0.0), (right, bottom), (0.0, bottom)]
            .map(|(x, y)| self.locate(Point { x, y }))
    }

    fn strips(&self) -> Vec<Strip> {
        let (_, drop) = self.shears();
        let strip = |left: usize| {
            let columns: [_; LANES] =
                std::array::from_fn(|lane| cubic(self.origin.y - drop * (left + lane) as f64));
            let (a, b) = (columns[0].0, columns[LANES - 1].0);
            let first = a.min(b);
            let mut taps = vec![[0.0; LANES]; a.abs_diff(b) + 4];
            for (lane, (start, weights)) in columns.into_iter().enumerate() {
                for (tap, weight) in taps[start.abs_diff(first)..].iter_mut().zip(weights) {
                    tap[lane] = weight;
                }
            }
            Strip { first, taps }
        };
        (0..self.cols).step_by(LANES).map(strip).collect()
    }

    /// The pixels of an image of this size, not empty, that sampling reads.
    pub fn footprint(&self, rows: usize, cols: usize) -> Region {
        let span = |values: [f64; 4], length: usize| {
            let clamp = |value: f64| value.clamp(0.0, length.saturating_sub(1) as f64) as usize;
            let first = clamp(values.into_iter().fold(f64::MAX, f64::min) - 3.0);
            (first, clamp(values.into_iter().fold(f64::MIN, f64::max) + 3.0) + 1 - first)
        };
        let (top, rows) = span(self.corners().map(|corner| corner.y), rows);
        let (left, cols) = span(self.corners().map(|corner| corner.x), cols);
        Region { top, left, rows, cols }
    }

    /// The same window, for an image that has been cropped to `region`.
    pub fn within(&self, region: Region) -> Self {
        let shift = Shift { rows: -(region.top as f64), cols: -(region.left as f64) };
        Self { origin: self.origin + shift, ..*self }
    }

    /// Copies only what it needs of a transposed or flipped view.
    fn sample_strided<T: Sample, U: Sample>(&self, image: ArrayView2<'_, T>) -> Array2<U> {
        let region = self.footprint(image.nrows(), image.ncols());
        self.within(region).sample(region.of(image).as_standard_layout().view())
    }

    /// The window's pixels (row, column). Outside the image, its edge pixels are repeated.
    pub fn sample<T: Sample, U: Sample>(&self, image: ArrayView2<'_, T>) -> Array2<U> {
        let (height, width) = image.dim();
        if image.is_empty() || self.rows == 0 || self.cols == 0 {
            return Array2::default((self.rows, self.cols));
        }
        if width > 1 && image.stride_of(Axis(1)) != 1 {
            return self.sample_strided(image);
        }
        let (slope, _) = self.shears();
        let strips = self.strips();
        let top = strips.iter().map(|strip| strip.first).min().unwrap_or(0);
        let reach = strips.iter().map(|s| s.first.abs_diff(top) + s.taps.len()).max().unwrap_or(4);

        // The sheared rows that one output row needs stay in a ring, and so in the nearest cache.
        let ring = reach.next_power_of_two();
        let mut sheared = vec![[0.0; LANES]; ring * strips.len()];
        let mut line = vec![0.0; strips.len() * LANES + 3];
        let mut pixels = vec![U::default(); self.rows * self.cols + LANES];
        simd(
            #[inline(always)]
            || {
                for step in 0..self.rows + reach - 1 {
                    let y = top + step as isize;
                    let source = y.clamp(0, height as isize - 1) as usize;
                    let (left, weights) = cubic(self.origin.x + slope * (y as f64 - self.origin.y));
                    if step % FETCHED_ROWS == 0 && line.len() < width / 4 {
                        fetch(image, source, left, line.len());
                    }
                    let source = image.row(source).to_slice().unwrap_or_default();
                    let slot = &mut sheared[(step & (ring - 1)) * strips.len()..][..strips.len()];
                    // Reading a copy at shifted places would wait for each of its stores.
                    match source.get(usize::try_from(left).unwrap_or(usize::MAX)..) {
                        Some(inside) if inside.len() >= line.len() => {
                            interpolate(inside, weights, slot)
                        }
                        _ => {
                            load(source, left, &mut line);
                            interpolate(&line, weights, slot);
                        }
                    }

                    let Some(row) = (step + 1).checked_sub(reach) else { continue };
                    for (index, strip) in strips.iter().enumerate() {
                        let mut sum = [0.0; LANES];
                        for (tap, weights) in strip.taps.iter().enumerate() {
                            let slot = (row + strip.first.abs_diff(top) + tap) & (ring - 1);
                            let values = &sheared[slot * strips.len() + index];
                            for lane in 0..LANES {
                                sum[lane] += weights[lane] * values[lane];
                            }
                        }
                        // What spills past this row's end is overwritten by the next row.
                        let out = &mut pixels[row * self.cols + index * LANES..][..LANES];
                        for lane in 0..LANES {
                            out[lane] = U::from_f32(sum[lane]);
                        }
                    }
                }
            },
        );
        pixels.truncate(self.rows * self.cols);
        Array2::from_shape_vec((self.rows, self.cols), pixels).expect("the buffer has this size")
    }
}

const FETCHED_ROWS: usize = 32;

/// Brings the next rows of a narrow window into the cache. They lie too far apart for the processor
/// to foresee, and in this tight loop their misses overlap.
#[inline(always)]
fn fetch<T: Sample>(image: ArrayView2<'_, T>, top: usize, left: isize, cols: usize) {
    let left = left.max(0) as usize;
    for col in (left..left + cols).step_by(64 / size_of::<T>()) {
        for row in top..top + FETCHED_ROWS {
            std::hint::black_box(image.get((row, col)).copied());
        }
    }
}

/// Fills `line` from column `left` of `row`, repeating the row's ends.
#[inline(always)]
fn load<T: Sample>(row: &[T], left: isize, line: &mut [f32]) {
    let before = (-left).clamp(0, line.len() as isize) as usize;
    let inside = &row[left.clamp(0, row.len() as isize) as usize..];
    let (head, rest) = line.split_at_mut(before);
    let (body, tail) = rest.split_at_mut(inside.len().min(rest.len()));
    head.fill(row[0].to_f32());
    for (value, sample) in body.iter_mut().zip(inside) {
        *value = sample.to_f32();
    }
    tail.fill(row[row.len() - 1].to_f32());
}

#[inline(always)]
fn interpolate<T: Sample>(line: &[T], weights: [f32; 4], out: &mut [Lanes]) {
    for (strip, out) in out.iter_mut().enumerate() {
        let line = &line[strip * LANES..][..LANES + 3];
        let tap = |lane: usize, tap: usize| weights[tap] * line[lane + tap].to_f32();
        let mut sums = [0.0; LANES];
        for (lane, sum) in sums.iter_mut().enumerate() {
            *sum = tap(lane, 0) + tap(lane, 1) + tap(lane, 2) + tap(lane, 3);
        }
        *out = sums;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wave(point: Point) -> f32 {
        (1000.0 + 500.0 * (point.x / 7.0).sin() * (point.y / 9.0).cos()) as f32
    }

    #[test]
    fn samples_match_a_smooth_function_at_the_located_points() {
        let image =
            Array2::from_shape_fn((200, 160), |(y, x)| wave(Point { x: x as f64, y: y as f64 }));
        for (lean_deg, cols) in [(0.0, 5), (2.7, 52), (-9.0, 70), (14.0, 16)] {
            let window = Window { origin: Point { x: 40.3, y: 30.6 }, lean_deg, rows: 120, cols };
            let by_columns = image.t().as_standard_layout().into_owned();
            let pixels: Array2<f32> = window.sample(image.view());
            let strided: Array2<f32> = window.sample(by_columns.t());
            for ((y, x), value) in pixels.indexed_iter() {
                assert!((value - strided[[y, x]]).abs() < 1e-2);
                let place = Point { x: x as f64, y: y as f64 };
                let point = window.locate(place);
                assert!((value - wave(point)).abs() < 0.2, "{lean_deg} {place:?}");
                assert!((window.place(point).y - place.y).abs() < 1e-9);
            }
        }
    }

    #[test]
    fn whole_shifts_copy_pixels_and_repeat_the_edges() {
        let image = ndarray::array![[1u16, 2], [3, 65_535]];
        let window = Window::upright(Point { x: -1.0, y: 1.0 }, 2, 4);
        let row = [3u16, 3, 65_535, 65_535];
        assert_eq!(window.sample::<u16, u16>(image.view()), ndarray::arr2(&[row, row]));
        let far = Window::upright(Point { x: 500.0, y: -90.0 }, 1, 1);
        assert_eq!(far.sample::<u16, u8>(image.view())[[0, 0]], 2);
    }
}
