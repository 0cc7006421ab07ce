//! The metrics of an object's texture.

use std::ops::Range;

use bactolens_core::Sample;
use bactolens_imaging::profile::median;
use bactolens_imaging::simd;
use jpeg_encoder::{ColorType, Encoder};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{MorphologyError, Patch, PhotoView, Run};

/// The side of JPEG's blocks.
const BLOCK: usize = 8;
/// The default of libjpeg.
const QUALITY: u8 = 75;
/// The rows of blocks that one thread takes at a time.
const STRIPS_PER_TASK: usize = 16;
/// The median is exact up to this many pixels, and beyond it that of an even sample of them.
const MEDIAN_PIXELS: usize = 1 << 20;

/// Rattray's complexity metrics, of the grey values (0 to 1) of an object's pixels.
///
/// The Sobel statistics are those of the gradient's magnitude under the unscaled 3×3 operator, so
/// a ramp that rises by `a` per pixel gives `8a`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Complexity {
    /// Pixels per byte of JPEG data at quality 75, for the object on black. Plain objects score high.
    pub compression_ratio: f64,
    /// The mean.
    pub sobel_mean: f64,
    /// The median.
    pub sobel_median: f64,
    /// The standard deviation.
    pub sobel_sd: f64,
    /// The root of the mean square.
    pub sobel_rms: f64,
    /// The skewness; 0 if the gradient is constant.
    pub sobel_skewness: f64,
    /// The kurtosis: 3 for a normal distribution, and 0 if the gradient is constant.
    pub sobel_kurtosis: f64,
}

impl Complexity {
    /// Measures the pixels of `patch`, in time that is linear in their number.
    pub fn of(photo: &PhotoView<'_>, patch: &Patch) -> Result<Self, MorphologyError> {
        let (bounds, size) = (patch.bounds(), photo.dim());
        if !bounds.fits(size.0, size.1) {
            return Err(MorphologyError::Outside { bounds, size });
        }
        let area = patch.area();
        // Odd, so as not to keep step with the blocks of a photo that was a JPEG.
        let stride = area.div_ceil(MEDIAN_PIXELS) | 1;
        let strip_of = |run: &Run| (run.row - bounds.top) / BLOCK;
        let strips: Vec<_> = patch.runs().chunk_by(|a, b| strip_of(a) == strip_of(b)).collect();
        let tally = |strips: &[&[Run]]| {
            let mut tally = Tally { stride, ..Tally::default() };
            simd(
                #[inline(always)]
                || {
                    for runs in strips {
                        let top = bounds.top + strip_of(&runs[0]) * BLOCK;
                        for cols in covered(runs, bounds.left) {
                            tally.add(photo, runs, top, cols);
                        }
                    }
                },
            );
            Ok((tally.powers, tally.sampled, jpeg_bytes(&tally.blocks)?))
        };
        let tallies: Vec<_> = strips
            .par_chunks(STRIPS_PER_TASK)
            .map(tally)
            .collect::<Result<_, MorphologyError>>()?;

        let count = area as f64;
        let [m1, m2, m3, m4] =
            [0, 1, 2, 3].map(|k| tallies.iter().map(|tally| tally.0[k]).sum::<f64>() / count);
        let variance = (m2 - m1 * m1).max(0.0);
        // Below this, the higher moments hold nothing but rounding.
        let scaled = |moment: f64, power: f64| {
            if variance > 1e-6 * m2 + 1e-12 { moment / variance.powf(power) } else { 0.0 }
        };
        Ok(Self {
            compression_ratio: count / tallies.iter().map(|tally| tally.2 as f64).sum::<f64>(),
            sobel_mean: m1,
            sobel_median: median(tallies.iter().flat_map(|tally| &tally.1).copied()).into(),
            sobel_sd: variance.sqrt(),
            sobel_rms: m2.sqrt(),
            sobel_skewness: scaled(m3 - 3.0 * m1 * m2 + 2.0 * m1.powi(3), 1.5),
            sobel_kurtosis: scaled(m4 - 4.0 * m1 * m3 + 6.0 * m1 * m1 * m2 - 3.0 * m1.powi(4), 2.0),
        })
    }
}

/// The stretches of whole blocks that hold the runs, on a grid that starts at the column `origin`.
fn covered(runs: &[Run], origin: usize) -> Vec<Range<usize>> {
    let snapped = |Run { cols, .. }: &Run| {
        cols.start - (cols.start - origin) % BLOCK
            ..origin + (cols.end - origin).next_multiple_of(BLOCK)
    };
    let mut spans: Vec<_> = runs.iter().map(snapped).collect();
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup_by(|next, span| {
        let joins = next.start <= span.end;
        if joins {
            span.end = span.end.max(next.end);
        }
        joins
    });
    spans
}

/// What some strips add up to.
#[derive(Default)]
struct Tally {
    /// The sums of the magnitudes' first four powers.
    powers: [f64; 4],
    /// Every `stride`th magnitude; `skip` more come before the next.
    sampled: Vec<f32>,
    stride: usize,
    skip: usize,
    /// The blocks that hold any of the object, one below the other.
    blocks: Vec<u8>,
    /// Working space.
    grey: Vec<f32>,
    magnitudes: Vec<f32>,
    masked: Vec<u8>,
}

impl Tally {
    /// Adds the runs that lie in `cols` of the strip that starts at the row `top`.
    #[inline(always)]
    fn add(&mut self, photo: &PhotoView<'_>, runs: &[Run], top: usize, cols: Range<usize>) {
        // The strip with a pixel all round; past the photo's border, the last pixel repeats.
        let (size, width) = (photo.dim(), cols.len() + 2);
        let known = cols.start.saturating_sub(1)..(cols.end + 1).min(size.1);
        let place = known.start + 1 - cols.start..known.end + 1 - cols.start;
        self.grey.clear();
        self.grey.resize((BLOCK + 2) * width, 0.0);
        for (offset, line) in self.grey.chunks_exact_mut(width).enumerate() {
            let row = (top + offset).saturating_sub(1).min(size.0 - 1);
            photo.add_grey(row, known.clone(), &mut line[place.clone()]);
            line[0] = line[place.start];
            line[place.end.min(width - 1)] = line[place.end - 1];
        }

        self.masked.clear();
        self.masked.resize(BLOCK * cols.len(), 0);
        for row in top..top + BLOCK {
            let first = runs.partition_point(|run| (run.row, run.cols.start) < (row, cols.start));
            let here = |run: &&Run| run.row == row && run.cols.start < cols.end;
            for run in runs[first..].iter().take_while(here) {
                let (down, left, count) = (row - top, run.cols.start - cols.start, run.cols.len());
                let at = |y: usize, x: usize| &self.grey[(down + y) * width + left + x..][..count];
                let masked = &mut self.masked[down * cols.len() + left..][..count];
                for (byte, grey) in masked.iter_mut().zip(at(1, 1)) {
                    *byte = u8::from_f32(255.0 * grey);
                }
                let (a, b, c, d) = (at(0, 0), at(0, 1), at(0, 2), at(1, 0));
                let (f, g, h, i) = (at(1, 2), at(2, 0), at(2, 1), at(2, 2));
                self.magnitudes.resize(count, 0.0);
                let magnitudes = &mut self.magnitudes[..count];
                for k in 0..count {
                    let (falling, rising) = (i[k] - a[k], c[k] - g[k]);
                    let x = falling + rising + 2.0 * (f[k] - d[k]);
                    let y = falling - rising + 2.0 * (h[k] - b[k]);
                    magnitudes[k] = (x * x + y * y).sqrt();
                }
                add_powers(magnitudes, &mut self.powers);
                self.sampled.extend(magnitudes.iter().skip(self.skip).step_by(self.stride));
                self.skip = (self.skip + self.stride - count % self.stride) % self.stride;
            }
        }
        let (lines, _) = self.masked.as_chunks::<BLOCK>();
        let across = cols.len() / BLOCK;
        for block in 0..across {
            let rows: [[u8; BLOCK]; BLOCK] = std::array::from_fn(|row| lines[row * across + block]);
            self.blocks.extend_from_slice(rows.as_flattened());
        }
    }
}

#[inline(always)]
fn add_powers(values: &[f32], powers: &mut [f64; 4]) {
    const LANES: usize = 8;
    let mut sums = [[0.0f64; LANES]; 4];
    let (whole, rest) = values.as_chunks::<LANES>();
    let mut last = [0.0; LANES];
    last[..rest.len()].copy_from_slice(rest);
    for chunk in whole.iter().chain([&last]) {
        for (lane, &value) in chunk.iter().enumerate() {
            let value = f64::from(value);
            let square = value * value;
            sums[0][lane] += value;
            sums[1][lane] += square;
            sums[2][lane] += square * value;
            sums[3][lane] += square * square;
        }
    }
    for (power, lanes) in powers.iter_mut().zip(sums) {
        *power += lanes.iter().sum::<f64>();
    }
}

/// The size of the blocks' JPEG data without the file's tables, which would swamp a small colony.
fn jpeg_bytes(blocks: &[u8]) -> Result<usize, MorphologyError> {
    const START_OF_SCAN: [u8; 2] = [0xff, 0xda];
    /// The scan's own header for one channel, and the marker that ends the file.
    const FRAMING: usize = 10 + 2;
    const TALLEST: usize = u16::MAX as usize / BLOCK * BLOCK;
    let size = |column: &[u8]| {
        let mut file = Vec::new();
        Encoder::new(&mut file, QUALITY)
            .encode(column, BLOCK as u16, (column.len() / BLOCK) as u16, ColorType::Luma)
            .map_err(|error| MorphologyError::Compression(error.to_string()))?;
        let scan = file.array_windows().position(|pair| *pair == START_OF_SCAN).unwrap_or(0);
        Ok((file.len() - scan).saturating_sub(FRAMING).max(1))
    };
    blocks.chunks(TALLEST * BLOCK).map(size).sum()
}
