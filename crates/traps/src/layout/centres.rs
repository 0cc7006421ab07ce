//! The stripes of a band, and which of them are traps.

use bactolens_imaging::gradients;
use bactolens_imaging::profile::{at, dot, mean, peaks, quantile, smooth, summit};
use ndarray::{Array2, Axis, s};

use super::bands::Band;
use super::straight::Straight;
use crate::Contrast;

/// The vertical features of one band, one to a pitch.
pub(super) struct Stripes {
    /// 1 if traps are brighter than the chip between them, -1 if darker.
    pub polarity: f32,
    stripes: Vec<Stripe>,
}

#[derive(Debug)]
struct Stripe {
    x: f32,
    /// How far it stands out, on average over the band.
    height: f32,
    /// 1 for a mirror-symmetric cross-section, -1 for an edge.
    symmetry: f32,
    /// The energy of vertical edges beyond that of horizontal ones, on all but a quarter of the rows. Noise adds
    /// to both alike, and a barcode has none between its dots.
    walls: f32,
    /// That excess as a share of all edge energy: 1 for an empty trap, 0 for dots or noise.
    straightness: f32,
    energy: f32,
}

fn column_means(image: &Array2<f32>) -> Vec<f32> {
    image.sum_axis(Axis(0)).iter().map(|sum| sum / image.nrows() as f32).collect()
}

/// What is left of a profile at about the scale of the pitch.
fn at_pitch(profile: &[f32], pitch: f32) -> Vec<f32> {
    let (fine, coarse) = (smooth(profile, pitch / 6.0), smooth(profile, pitch / 2.0));
    fine.iter().zip(coarse).map(|(fine, coarse)| fine - coarse).collect()
}

/// How far the slopes on the two sides of `x` mirror each other, and their energy.
fn mirror(slopes: &[f32], x: f32, pitch: f32) -> (f32, f32) {
    (1..=(0.8 * pitch) as usize).fold((0.0, f32::MIN_POSITIVE), |(product, energy), half_steps| {
        let offset = half_steps as f32 / 2.0;
        let (left, right) = (at(slopes, x - offset), at(slopes, x + offset));
        (product - left * right, energy + (left * left + right * right) / 2.0)
    })
}

impl Stripes {
    pub fn find(straight: &Straight, band: &Band) -> Self {
        let pitch = straight.pitch;
        let detail = straight.detail.slice(s![band.core.clone(), ..]);
        let [down, across] = gradients(straight.image.slice(s![band.core.clone(), ..]));
        let brightness = at_pitch(&column_means(&detail.to_owned()), pitch);

        // Cells make a trap vary along its length, which the chip between traps does not.
        let texture = at_pitch(&column_means(&down.abs()), pitch);
        let agreement = dot(&brightness, &texture)
            / (dot(&brightness, &brightness).sqrt() * dot(&texture, &texture).sqrt());
        let polarity = if agreement < -0.5 { -1.0 } else { 1.0 };
        let heights: Vec<f32> = brightness.iter().map(|value| polarity * value).collect();

        let slopes = column_means(&across);
        let stripe = |peak: usize| {
            let reach = (pitch / 3.0).ceil() as usize;
            let place = |half_steps: f32| peak as f32 + (half_steps - reach as f32) / 2.0;
            let scores: Vec<f32> =
                (0..=2 * reach).map(|i| mirror(&slopes, place(i as f32), pitch).0).collect();
            let x = place(summit(&scores));
            let (product, energy) = mirror(&slopes, x, pitch);

            let columns =
                straight.clamp_col(x - 0.4 * pitch)..straight.clamp_col(x + 0.4 * pitch + 1.0);
            let row_energy = |slopes: &Array2<f32>| {
                slopes.slice(s![.., columns.clone()]).pow2().sum_axis(Axis(1))
            };
            let (vertical, horizontal) = (row_energy(&across), row_energy(&down));
            let excess = (&vertical - &horizontal).to_vec();
            let total = mean(vertical + horizontal);
            Stripe {
                x,
                height: heights[peak],
                symmetry: product / energy,
                walls: quantile(smooth(&excess, pitch / 4.0), 0.25),
                straightness: mean(excess) / (total + f32::MIN_POSITIVE),
                energy: total,
            }
        };
        Self { polarity, stripes: peaks(&heights, 0.65 * pitch).into_iter().map(stripe).collect() }
    }

    /// The stripes that stand out well, without judging what they are.
    pub fn strongest(&self) -> Vec<f32> {
        let level = 0.25 * quantile(self.stripes.iter().map(|stripe| stripe.height), 0.9);
        self.stripes.iter().filter(|stripe| stripe.height >= level).map(|stripe| stripe.x).collect()
    }

    /// The columns of the traps, then those of barcodes and other marks among them.
    pub fn sort(&self, straight: &Straight, contrast: Contrast) -> (Vec<f32>, Vec<f32>) {
        let high = |measure: fn(&Stripe) -> f32| quantile(self.stripes.iter().map(measure), 0.9);
        let (walls, height, energy) = (high(|s| s.walls), high(|s| s.height), high(|s| s.energy));
        let is_trap = |stripe: &&Stripe| match contrast {
            // A full trap can have a third of an empty one's contrast, so a ninth of its energy.
            Contrast::Phase => {
                stripe.walls > 0.01 * walls && stripe.straightness > 0.25 && stripe.symmetry > 0.5
            }
            Contrast::Fluorescence => {
                stripe.height > 0.04 * height && stripe.symmetry > 0.6 && stripe.straightness > 0.05
            }
        };
        let (traps, others): (Vec<_>, Vec<_>) = self.stripes.iter().partition(is_trap);
        let traps: Vec<f32> = traps.iter().map(|stripe| stripe.x).collect();
        match contrast {
            Contrast::Phase => {
                let is_mark =
                    |stripe: &&Stripe| stripe.straightness <= 0.25 && stripe.energy > 0.1 * energy;
                let marks = others.into_iter().filter(is_mark).map(|stripe| stripe.x).collect();
                let traps = in_step(&traps, straight.pitch, 2);
                // Stripes that only now and then fall in step are texture, not a chip.
                let neighbours =
                    traps.windows(2).filter(|pair| (pair[1] - pair[0]) / straight.pitch < 1.15);
                if 10 * (neighbours.count() + 1) >= 7 * traps.len() {
                    (traps, marks)
                } else {
                    Default::default()
                }
            }
            Contrast::Fluorescence => {
                (with_unseen(&in_step(&traps, straight.pitch, 6), straight.pitch), Vec::new())
            }
        }
    }
}

/// The stripes that have a neighbour a whole number of pitches away, up to `reach`.
fn in_step(columns: &[f32], pitch: f32, reach: usize) -> Vec<f32> {
    let paired = |a: usize, b: usize| {
        let (Some(left), Some(right)) = (columns.get(a), columns.get(b)) else { return false };
        let pitches = (right - left) / pitch;
        pitches.round() as usize <= reach
            && (pitches - pitches.round()).abs() < 0.08 + 0.02 * pitches
    };
    let kept = (0..columns.len()).filter(|&i| paired(i.wrapping_sub(1), i) || paired(i, i + 1));
    kept.map(|i| columns[i]).collect()
}

/// Adds the empty traps between lit ones, which fluorescence does not show.
fn with_unseen(columns: &[f32], pitch: f32) -> Vec<f32> {
    let between = |pair: &[f32]| {
        let (left, gap) = (pair[0], pair[1] - pair[0]);
        let count = (gap / pitch).round().max(1.0);
        (0..count as usize).map(move |i| left + gap * i as f32 / count)
    };
    columns.windows(2).flat_map(between).chain(columns.last().copied()).collect()
}
