//! Placing the margin of a colony whose rough extent is known.

use bactolens_core::Mask;
use bactolens_imaging::gaussian_blur;
use bactolens_imaging::profile::mean;
use bactolens_segment::{Connectivity, components, distance, fill_holes};
use ndarray::{Array2, Axis, Zip};
use rayon::prelude::*;

use super::intruders::without_intruders;
use super::view::View;
use crate::{Patch, PhotoView, Run, patches};

/// The longer side of the view in which the margin is placed. Between its pixels the margin is
/// interpolated, so a larger photo gives the same outline, only smoother.
const DETAIL: usize = 1024;
/// The deepest that an edge's crest lies behind its foot, in pixels of the overview.
const WIDEST_EDGE: usize = 12;
/// A rim whose contrast varies by less than this share is plain: the threshold alone can be trusted.
const PLAIN: f32 = 0.15;

/// The colony within `rough`, a region of `view` that reaches to the outer foot of its edge.
///
/// The margin lies where the colour is halfway from the agar just outside to the rim just inside.
pub(super) fn trace(photo: &PhotoView<'_>, view: &View, rough: &Patch) -> Option<Patch> {
    let (rows, cols) = view.dim();
    let inside = rough.to_mask(rows, cols);
    let depth = distance(&inside) - distance(&Mask(inside.0.mapv(|inside| !inside)));
    let crest = crest(&depth, &view.relief());
    let deepest = depth.fold(0.0f32, |most, &depth| most.max(depth));
    let rim = (crest + (crest / 2.0).max(1.5)).min(0.8 * deepest)..2.0 * crest + 2.0;
    let sigma = crest + 1.0;

    let beside = depth.mapv(|depth| (-2.0..0.0).contains(&depth));
    let agar: Vec<_> =
        view.channels.iter().map(|channel| spread(channel, &beside, sigma)).collect();
    let contrast = Array2::from_shape_fn((rows, cols), |at| {
        norm(view.channels.iter().zip(&agar).map(|(channel, agar)| channel[at] - agar[at]))
    });
    let full = spread(&contrast, &depth.mapv(|depth| rim.contains(&depth)), sigma);

    // In the finer view: the depth, and the contrast as a share of the rim's.
    let fine = View::new(photo, view.around(rough.bounds(), 2), DETAIL);
    let taps = |count: usize, offset: usize, coarse: usize| -> Vec<Tap> {
        let place = |at: usize| offset as f32 + (at as f32 + 0.5) * fine.factor as f32;
        (0..count).map(|at| Tap::new(place(at) / view.factor as f32 - 0.5, coarse)).collect()
    };
    let down = taps(fine.dim().0, fine.window.top - view.window.top, rows);
    let across = taps(fine.dim().1, fine.window.left - view.window.left, cols);
    let (mut share, mut fine_depth) = (Array2::zeros(fine.dim()), Array2::zeros(fine.dim()));
    let lines = Zip::indexed(share.rows_mut()).and(fine_depth.rows_mut());
    lines.par_for_each(|row, mut share, mut fine_depth| {
        let (depth, full) = (down[row].line(&depth), down[row].line(&full));
        let agar: Vec<_> = agar.iter().map(|agar| down[row].line(agar)).collect();
        for (col, tap) in across.iter().enumerate() {
            fine_depth[col] = tap.of(&depth);
            if (-3.0..4.0 * rim.end).contains(&fine_depth[col]) {
                let pairs = fine.channels.iter().zip(&agar);
                let contrast = norm(pairs.map(|(own, agar)| own[[row, col]] - tap.of(agar)));
                share[col] = contrast / tap.of(&full).max(f32::EPSILON);
            }
        }
    });

    // A noisy or patterned rim is smoothed, or the outline would follow the pattern.
    let on_rim = share.iter().zip(&fine_depth).filter(|(_, depth)| rim.contains(depth));
    let unevenness = mean(on_rim.map(|(share, _): (&f32, _)| (share - 1.0).abs()));
    let block = (view.factor as f32 / fine.factor as f32).max(2.0);
    // A glint or a bright ring would spread outwards.
    share.mapv_inplace(|share: f32| share.min(1.2));
    let mut field = gaussian_blur(share.view(), (4.0 * unevenness).min(1.0) * block);
    let core = if unevenness < PLAIN { 3.0 * rim.end } else { rim.end };
    field.zip_mut_with(&fine_depth, |value, &depth| {
        *value = (*value - 0.5).max(0.5 * (depth - core).min(1.0)).min(0.5 * (depth + 1.5));
    });

    let solid = fill_holes(&Mask(field.mapv(|value| value > 0.0)));
    let pieces = patches(&components(&solid, Connectivity::Eight));
    let (_, largest) = pieces.into_iter().max_by_key(|(_, piece)| piece.area())?;
    let kept = without_intruders(&largest, fine.dim());
    field.zip_mut_with(&kept.0, |value, &kept| {
        if kept != (*value > 0.0) {
            *value = if kept { 0.5 } else { -0.5 };
        }
    });
    enlarged(&field, &fine)
}

/// The depth at which the slope first peaks on the way in.
fn crest(depth: &Array2<f32>, relief: &Array2<f32>) -> f32 {
    let mut rings = [(0.0, 0.0); WIDEST_EDGE + 1];
    Zip::from(depth).and(relief).for_each(|&depth, slope| {
        if let Some(ring) = rings.get_mut(depth.round() as usize) {
            *ring = (ring.0 + slope, ring.1 + 1.0);
        }
    });
    let slopes = rings.map(|(sum, count)| sum / f32::max(count, 1.0));
    (1..WIDEST_EDGE).find(|&at| slopes[at + 1] < 1.1 * slopes[at]).unwrap_or(WIDEST_EDGE) as f32
}

fn norm(parts: impl Iterator<Item = f32>) -> f32 {
    parts.map(|part| part * part).sum::<f32>().sqrt()
}

/// Carries the `known` values to the pixels near them; those far away get their mean.
fn spread(values: &Array2<f32>, known: &Array2<bool>, sigma: f32) -> Array2<f32> {
    const FAR: f32 = 1e-4;
    let usual =
        mean(values.iter().zip(known).filter(|(_, known)| **known).map(|(value, _)| *value));
    let weights = known.mapv(f32::from);
    let sums = gaussian_blur((values * &weights).view(), sigma);
    (sums + FAR * usual) / (gaussian_blur(weights.view(), sigma) + FAR)
}

/// A place between two pixels of a line.
struct Tap {
    before: usize,
    after: usize,
    share: f32,
}

impl Tap {
    fn new(place: f32, count: usize) -> Self {
        let place = place.clamp(0.0, (count - 1) as f32);
        let before = place as usize;
        Self { before, after: (before + 1).min(count - 1), share: place - before as f32 }
    }

    fn of(&self, line: &[f32]) -> f32 {
        line[self.before] + self.share * (line[self.after] - line[self.before])
    }

    /// The row of an image at this place.
    fn line(&self, image: &Array2<f32>) -> Vec<f32> {
        let [before, after] = [self.before, self.after].map(|row| image.index_axis(Axis(0), row));
        let mixed = Zip::from(before).and(after).map_collect(|a, b| a + self.share * (b - a));
        mixed.into_raw_vec_and_offset().0
    }
}

/// The photo's pixels at which `field`, interpolated, is positive.
fn enlarged(field: &Array2<f32>, view: &View) -> Option<Patch> {
    let (window, factor) = (view.window, view.factor as f32);
    let runs_of = |row: usize| {
        let line = Tap::new((row as f32 + 0.5) / factor - 0.5, field.nrows()).line(field);
        let mut ends = Vec::from_iter((line[0] > 0.0).then_some(0));
        for (at, &[a, b]) in line.array_windows().enumerate() {
            if (a > 0.0) != (b > 0.0) {
                let end = ((at as f32 + a / (a - b) + 0.5) * factor - 0.5).ceil() as usize;
                // A run or a gap that holds no pixel's centre is none.
                if ends.pop_if(|last| *last >= end).is_none() {
                    ends.push(end);
                }
            }
        }
        ends.push(window.cols);
        let run = |&[start, end]: &[usize; 2]| {
            let cols = window.left + start..window.left + end;
            (start < end).then_some(Run { row: window.top + row, cols })
        };
        ends.as_chunks().0.iter().filter_map(run).collect::<Vec<_>>()
    };
    Patch::of_runs((0..window.rows).into_par_iter().flat_map_iter(runs_of).collect())
}
