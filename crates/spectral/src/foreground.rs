//! Telling what grows from the agar.

use bactolens_core::Mask;
use bactolens_imaging::profile::quantile;
use ndarray::{Array2, Axis, Zip, s};
use rayon::prelude::*;

use crate::Settings;
use crate::dish::{Dish, UNEVEN};
use crate::overview::Overview;
use crate::tint::Tint;

/// The pixels of the dish that differ from the agar at the threshold's wavelength, either way, or
/// in the shape of their spectrum.
pub(crate) fn foreground(overview: &Overview, dish: &Dish, settings: &Settings) -> Mask {
    let resembles = dish.agar.resembled(UNEVEN);
    let is_agar = |at: &&[usize; 2]| dish.inside.holds(**at) && resembles(overview.tints[**at]);
    let samples: Vec<[usize; 2]> = dish.samples.iter().filter(is_agar).copied().collect();
    let agar = Tint::median(&samples.iter().map(|&at| overview.tints[at]).collect::<Vec<_>>());
    // The median, and six standard deviations as the median's deviations estimate them.
    let noise = |value: &dyn Fn([usize; 2]) -> f32| {
        let middle = quantile(samples.iter().map(|&at| value(at)), 0.5);
        (middle, 6.0 * 1.4826 * quantile(samples.iter().map(|&at| (value(at) - middle).abs()), 0.5))
    };
    let (level, level_noise) = noise(&|at| overview.levels[at]);
    let (shape, shape_noise) = noise(&|at| overview.tints[at].unlike(agar));
    let [level_limit, shape_limit] =
        [level_noise, shape + shape_noise].map(|limit| limit.max(settings.contrast));

    let mut mask = Array2::default(overview.tints.dim());
    mask.axis_iter_mut(Axis(0)).into_par_iter().enumerate().for_each(|(row, mut line)| {
        let span = dish.inside.spans[row].clone();
        Zip::from(line.slice_mut(s![span.clone()]))
            .and(overview.levels.slice(s![row, span.clone()]))
            .and(overview.tints.slice(s![row, span]))
            .for_each(|grows, &own, tint| {
                *grows = (own - level).abs() > level_limit || tint.unlike(agar) > shape_limit;
            });
    });
    Mask(mask)
}
