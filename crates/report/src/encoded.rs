//! From camera counts to a JPEG that shows them.

use bactolens_core::Sample;
use jpeg_encoder::{ColorType, Encoder, EncodingError};
use ndarray::{Array2, ArrayView2, ArrayView3, Axis};

/// Enough for the page's width on a dense screen.
const LONGEST_SIDE: usize = 2048;
/// High enough to keep the outlines of cells clean.
const QUALITY: u8 = 80;

/// An image as the page holds it.
#[derive(Clone, Debug)]
pub(crate) struct Encoded {
    pub(crate) jpeg: Vec<u8>,
    /// Its width and height.
    pub(crate) size: [usize; 2],
    /// The side of one of its pixels, in pixels of the image that it was made from.
    pub(crate) bin: usize,
}

impl Encoded {
    /// Encodes an image (row, column). Fails if it has no pixels.
    pub(crate) fn new(image: ArrayView2<'_, f32>) -> Result<Self, EncodingError> {
        let bin = image.nrows().max(image.ncols()).div_ceil(LONGEST_SIDE).max(1);
        let binned = (bin > 1).then(|| binned(image, bin));
        let image = binned.as_ref().map_or(image.view(), |means| means.view());
        let (rows, cols) = image.dim();
        let image = image.as_standard_layout();
        let values = image.as_slice().unwrap_or_default();

        let [black, white] = contrast(values);
        let gain = 255.0 / (white - black);
        let levels: Vec<u8> = values.iter().map(|v| u8::from_f32((v - black) * gain)).collect();
        Self::encode(&levels, [cols, rows], bin, ColorType::Luma)
    }

    /// Encodes linear red, green and blue (row, column, colour), with 1 as white.
    pub(crate) fn colour(image: ArrayView3<'_, f32>) -> Result<Self, EncodingError> {
        let (rows, cols, _) = image.dim();
        let bin = rows.max(cols).div_ceil(LONGEST_SIDE).max(1);
        let planes: Vec<_> = image.axis_iter(Axis(2)).map(|plane| binned(plane, bin)).collect();
        let size = [cols, rows].map(|length| length.div_ceil(bin));
        // The square root is close to a screen's gamma.
        let pixel = |at| planes.iter().map(move |plane| u8::from_f32(255.0 * plane[at].sqrt()));
        let levels: Vec<u8> =
            ndarray::indices((size[1], size[0])).into_iter().flat_map(pixel).collect();
        Self::encode(&levels, size, bin, ColorType::Rgb)
    }

    fn encode(
        levels: &[u8],
        size: [usize; 2],
        bin: usize,
        kind: ColorType,
    ) -> Result<Self, EncodingError> {
        let mut jpeg = Vec::with_capacity(levels.len() / 4);
        Encoder::new(&mut jpeg, QUALITY).encode(levels, size[0] as u16, size[1] as u16, kind)?;
        Ok(Self { jpeg, size, bin })
    }
}

/// The means of squares of `bin` pixels a side, which are cut short at the far edges.
fn binned(image: ArrayView2<'_, f32>, bin: usize) -> Array2<f32> {
    let mut means = Array2::zeros((image.nrows().div_ceil(bin), image.ncols().div_ceil(bin)));
    for (band, mut means) in image.axis_chunks_iter(Axis(0), bin).zip(means.rows_mut()) {
        let sums = band.sum_axis(Axis(0)).to_vec();
        for (sums, mean) in sums.chunks(bin).zip(&mut means) {
            *mean = sums.iter().sum::<f32>() / (sums.len() * band.nrows()) as f32;
        }
    }
    means
}

/// The values to show as black and as white: the 0.2 and 99.8 percentiles, so that hot pixels do
/// not darken the rest. Where nearly all pixels are equal, they are the extremes.
fn contrast(values: &[f32]) -> [f32; 2] {
    const SAMPLES: usize = 4096;
    // Steps of the golden ratio spread evenly, and never in step with the rows or the traps.
    let place =
        |step: usize| ((step as f64 * 0.618_033_988_75).fract() * values.len() as f64) as usize;
    let sample = (0..SAMPLES).filter_map(|step| values.get(place(step)));
    let mut sample: Vec<f32> = sample.copied().filter(|value| value.is_finite()).collect();
    if let Some(last) = sample.len().checked_sub(1) {
        let ranks = [last / 500, last - last / 500];
        let [low, high] = ranks.map(|rank| *sample.select_nth_unstable_by(rank, f32::total_cmp).1);
        if low < high {
            return [low, high];
        }
    }
    let finite = values.iter().filter(|value| value.is_finite());
    finite.fold([f32::MAX, f32::MIN], |[low, high], &value| [low.min(value), high.max(value)])
}
