//! From camera counts to the network's input, one piece of an image at a time.

use bactolens_core::Region;
use bactolens_imaging::profile::quantile;
use bactolens_imaging::resize::{Area, resize_frames};
use bactolens_imaging::{bin, gaussian_blur};
use ndarray::{Array2, Array3, ArrayView2, Axis, Zip, s};

use super::CellError;

/// The side of the blocks whose contrast is measured, in the network's pixels.
pub(super) const BLOCK: usize = 32;
/// The side of the squares over which light is first averaged, and the deviation in squares of the
/// Gaussian that averages it further.
const SQUARE: usize = 4;
const SMOOTH: f32 = 4.0;
/// The share of an image's contrast below which a neighbourhood is not amplified further.
const FLOOR: f32 = 0.1;

/// How the input is made, for those who run the network elsewhere.
pub(super) const DESCRIPTION: &str = "Resample the image so that cells are 9 pixels wide. Divide \
    it by the 98th percentile of the deviations of its 32×32 blocks, and subtract its Gaussian blur \
    of 16 pixels, which gives d. Channel 0 is d / sqrt(0.01 + the same blur of d²), and channel 1 \
    is d / sqrt(1 + |d|).";

/// An image as if it were resampled to another size.
pub(super) struct Zoomed<'a> {
    image: ArrayView2<'a, f32>,
    /// Rows and columns.
    pub size: (usize, usize),
    /// The deviation within each [`BLOCK`].
    pub blocks: Array2<f32>,
    /// That of the blocks that vary most, outliers aside; 0 for an image of one grey level.
    pub contrast: f32,
}

impl<'a> Zoomed<'a> {
    /// The image must not be empty.
    pub fn new(image: ArrayView2<'a, f32>, zoom: f32) -> Result<Self, CellError> {
        let side = |length: usize| ((length as f64 * f64::from(zoom)).round() as usize).max(1);
        let size = (side(image.nrows()), side(image.ncols()));
        let counts = [size.0, size.1].map(|length| (length / BLOCK).max(1));
        let blocks =
            Zip::indexed(&Array2::<()>::default(counts)).par_map_collect(|(row, col), ()| {
                let [down, across] = [(row, 0), (col, 1)].map(|(index, axis)| {
                    let edge = |index: usize| index * image.shape()[axis] / counts[axis];
                    edge(index)..edge(index + 1).max(edge(index) + 1)
                });
                let factor = (zoom.recip() as usize).min(down.len()).min(across.len());
                deviation(&bin(image.slice(s![down, across]), factor))
            });
        if !blocks.iter().all(|deviation| deviation.is_finite()) {
            return Err(CellError::NotFinite);
        }
        // The rarer shares are for images with so few cells that most blocks hold none.
        let shares = [(0.98, 1.0), (0.998, 0.4), (1.0, 0.05)];
        let each = shares.map(|(share, weight)| weight * quantile(blocks.iter().copied(), share));
        let contrast = each.into_iter().fold(0.0, f32::max);
        Ok(Self { image, size, blocks, contrast })
    }

    /// A region of the resampled image.
    pub fn pixels(&self, region: Region) -> Result<Array2<f32>, CellError> {
        if self.size == self.image.dim() {
            return Ok(region.of(self.image).to_owned());
        }
        // The source's pixels that the filter reaches, and the region's edges among them.
        let source = |start: usize, length: usize, from: usize, to: usize| {
            let [low, high] = [start, start + length].map(|edge| (edge * from) as f64 / to as f64);
            let reach = 3.0 * (from as f64 / to as f64).max(1.0) + 1.0;
            let pixels = (low - reach) as usize..((high + reach) as usize).min(from);
            (low - pixels.start as f64, (high - low) * (1.0 - 1e-12), pixels)
        };
        let (top, rows, down) = source(region.top, region.rows, self.image.nrows(), self.size.0);
        let (left, cols, across) =
            source(region.left, region.cols, self.image.ncols(), self.size.1);
        let piece = self.image.slice(s![down, across]).insert_axis(Axis(0));
        let area = Area { top, left, rows, cols };
        Ok(resize_frames(piece, area, region.rows, region.cols)?.remove_axis(Axis(0)))
    }

    /// The network's input for a region.
    pub fn input(&self, region: Region) -> Result<Array3<f32>, CellError> {
        Ok(channels(self.pixels(region)?, self.contrast))
    }
}

/// The standard deviation of some pixels, of which there is at least one.
pub(super) fn deviation(pixels: &Array2<f32>) -> f32 {
    let (first, count) = (pixels[[0, 0]], pixels.len() as f64);
    let (sum, squares) = pixels.fold((0.0, 0.0), |(sum, squares), value| {
        let value = f64::from(value - first);
        (sum + value, squares + value * value)
    });
    (squares / count - (sum / count).powi(2)).abs().sqrt() as f32
}

/// The two channels of a piece of an image of this `contrast`: its difference from the light around,
/// against the contrast nearby and against the whole image's. The first shows a dim cell as well as
/// a bright one, and the second tells it from faint dirt.
pub(super) fn channels(mut pixels: Array2<f32>, contrast: f32) -> Array3<f32> {
    let (first, gain) = (pixels[[0, 0]], contrast.max(f32::MIN_POSITIVE).recip());
    pixels.mapv_inplace(|value| (value - first) * gain);
    pixels -= &surroundings(&pixels);
    let power = surroundings(&pixels.mapv(|value| value * value));
    let mut channels = Array3::zeros((2, pixels.nrows(), pixels.ncols()));
    let (near, whole) = channels.multi_slice_mut((s![0, .., ..], s![1, .., ..]));
    Zip::from(near).and(whole).and(&pixels).and(&power).for_each(|near, whole, value, power| {
        *near = value / (power + FLOOR * FLOOR).sqrt();
        *whole = value / (1.0 + value.abs()).sqrt();
    });
    channels
}

/// The mean around each pixel, over about two cell widths each way.
fn surroundings(pixels: &Array2<f32>) -> Array2<f32> {
    let (rows, cols) = pixels.dim();
    let square = SQUARE.min(rows).min(cols);
    // Framed with zeros and divided by the share that is image, so that edges weigh no more.
    let coarse = bin(pixels.view(), square);
    let smooth = |values: &Array2<f32>| {
        let mut framed = Array2::zeros((values.nrows() + 2, values.ncols() + 2));
        framed.slice_mut(s![1..=values.nrows(), 1..=values.ncols()]).assign(values);
        gaussian_blur(framed.view(), SMOOTH)
    };
    let means = smooth(&coarse) / smooth(&Array2::ones(coarse.dim()));
    let between = |index: usize, length: usize| {
        let place = (index as f32 + 0.5) / square as f32 + 0.5;
        let first = (place as usize).min(length - 2);
        (first, (place - first as f32).min(1.0))
    };
    let across = Vec::from_iter((0..cols).map(|col| between(col, means.ncols())));
    let mut fine = Array2::zeros((rows, cols));
    for (row, line) in fine.rows_mut().into_iter().enumerate() {
        let (top, share) = between(row, means.nrows());
        let mixed = &means.row(top) * (1.0 - share) + &means.row(top + 1) * share;
        for (value, &(left, share)) in line.into_iter().zip(&across) {
            *value = mixed[left] + share * (mixed[left + 1] - mixed[left]);
        }
    }
    fine
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waves(rows: usize, cols: usize) -> Array2<f32> {
        Array2::from_shape_fn((rows, cols), |(y, x)| {
            (0.3 * y as f32).sin() * (0.2 * x as f32).cos()
        })
    }

    #[test]
    fn gain_and_offset_do_not_matter() -> Result<(), CellError> {
        let input =
            |image: Array2<f32>| Zoomed::new(image.view(), 0.7)?.input(Region::whole(63, 70));
        let difference = input(waves(90, 100))? - input(waves(90, 100) * 300.0 + 5000.0)?;
        assert!(difference.iter().all(|value| value.abs() < 1e-3));
        Ok(())
    }

    #[test]
    fn a_region_is_resampled_as_it_is_in_the_whole() -> Result<(), CellError> {
        let image = waves(200, 300);
        for zoom in [0.37, 1.0, 2.2] {
            let zoomed = Zoomed::new(image.view(), zoom)?;
            let whole = zoomed.pixels(Region::whole(zoomed.size.0, zoomed.size.1))?;
            let region = Region { top: 20, left: 32, rows: 30, cols: zoomed.size.1 - 32 };
            let difference = zoomed.pixels(region)? - region.of(whole.view());
            assert!(difference.iter().all(|value| value.abs() < 1e-4));
        }
        Ok(())
    }
}
