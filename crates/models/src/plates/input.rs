//! What the network is shown of a dish.

use bactolens_core::Region;
use bactolens_imaging::{bin, gaussian_blur, simd};
use bactolens_segment::plate::Dish;
use ndarray::{Array2, Array3, ArrayView2};

use super::SCALES;

/// Three colours, their contrasts with the surroundings, the nearness of the wall, and the scale.
pub(super) const CHANNELS: usize = 8;
/// The surroundings are the mean of blocks of this side, blurred by this many blocks.
const BLOCK: usize = 8;
const BLUR: f32 = 2.0;
/// Contrasts above this are compressed, so that a faint colony and a plain one look much alike.
const FAINT: f32 = 0.03;

/// An image of a dish or of a part of one, ready to be cut into the network's inputs.
pub(super) struct Input<'a> {
    colours: [ArrayView2<'a, f32>; 3],
    surroundings: [Array2<f32>; 3],
    dish: Dish,
}

/// The channels in words, for those who make them elsewhere.
pub(super) fn described() -> String {
    format!(
        "With x a colour from 0 to 1, s its mean over blocks of {BLOCK} pixels blurred by a \
         Gaussian of {BLUR} blocks, d the distance from the dish's centre in radii, w = clip(50 * \
         (1.02 - d), 0, 1) and c = 3 * (x - s) / (sum of s over the colours + 0.45), the channels \
         are w * (2 * x - 0.9) and 3 * w * c / sqrt(|c| + {FAINT}) for red, green and blue, \
         clip(5 * (d - 0.75), 0, 1.5), and ln({} / diameter) / 2.",
        SCALES[0]
    )
}

/// The two blocks that a pixel lies between, and the share of the second.
fn between(pixel: usize, blocks: usize) -> (usize, usize, f32) {
    let at = ((pixel as f32 + 0.5) / BLOCK as f32 - 0.5).clamp(0.0, blocks as f32 - 1.0);
    (at as usize, (at as usize + 1).min(blocks - 1), at - (at as usize) as f32)
}

impl<'a> Input<'a> {
    /// Takes one channel or three, in standard layout and at least [`BLOCK`] pixels a side.
    pub fn new(channels: &[ArrayView2<'a, f32>], dish: Dish) -> Self {
        let colours = [0, 1, 2].map(|colour| channels[colour % channels.len()]);
        let surroundings = colours.map(|plane| gaussian_blur(bin(plane, BLOCK).view(), BLUR));
        Self { colours, surroundings, dish }
    }

    /// The input (channel, row, column) of a region. Outside the dish it shows nothing.
    pub fn of(&self, Region { top, left, rows, cols }: Region) -> Array3<f32> {
        let mut input = vec![0.0; CHANNELS * rows * cols];
        let blocks = self.surroundings[0].dim();
        let across: Vec<_> = (left..left + cols).map(|col| between(col, blocks.1)).collect();
        let scale = ((SCALES[0] / (2.0 * self.dish.radius)).ln() / 2.0) as f32;
        let (mut around, mut inside) = ([(); 3].map(|()| vec![0.0; cols]), vec![0.0; cols]);
        let (mut line, mut gain) = (Vec::new(), vec![0.0; cols]);
        let (dish, xs) = (self.dish, Vec::from_iter((left..left + cols).map(|col| col as f64)));
        let start = |channel: usize, row: usize| (channel * rows + row) * cols;
        simd(
            #[inline(always)]
            || {
                for row in 0..rows {
                    let (upper, lower, down) = between(top + row, blocks.0);
                    for (around, plane) in around.iter_mut().zip(&self.surroundings) {
                        line.clear();
                        let pairs = plane.row(upper).into_iter().zip(plane.row(lower));
                        line.extend(pairs.map(|(a, b)| a + down * (b - a)));
                        for (value, &(a, b, right)) in around.iter_mut().zip(&across) {
                            *value = line[a] + right * (line[b] - line[a]);
                        }
                    }
                    let y = (top + row) as f64;
                    let wall = input[start(6, row)..][..cols].iter_mut().zip(&mut inside);
                    for ((wall, inside), &x) in wall.zip(&xs) {
                        let out = dish.distance(x, y) as f32;
                        *inside = (50.0 * (1.02 - out)).clamp(0.0, 1.0);
                        *wall = (5.0 * (out - 0.75)).clamp(0.0, 1.5);
                    }
                    input[start(7, row)..][..cols].fill(scale);
                    let sums = around[0].iter().zip(&around[1]).zip(&around[2]);
                    for (gain, ((red, green), blue)) in gain.iter_mut().zip(sums) {
                        *gain = 3.0 / (red + green + blue + 0.45);
                    }
                    for (channel, around) in around.iter().enumerate() {
                        let colours = self.colours[channel].row(top + row);
                        let colours = &colours.to_slice().unwrap_or_default()[left..left + cols];
                        let seen = || colours.iter().zip(&inside);
                        for (out, (colour, inside)) in
                            input[start(channel, row)..].iter_mut().zip(seen())
                        {
                            *out = inside * (2.0 * colour - 0.9);
                        }
                        let contrasts = input[start(3 + channel, row)..].iter_mut().zip(seen());
                        for ((out, (colour, inside)), (around, gain)) in
                            contrasts.zip(around.iter().zip(&gain))
                        {
                            let contrast = gain * (colour - around);
                            *out = 3.0 * inside * contrast / (contrast.abs() + FAINT).sqrt();
                        }
                    }
                }
            },
        );
        Array3::from_shape_vec((CHANNELS, rows, cols), input).expect("it has that many values")
    }
}
