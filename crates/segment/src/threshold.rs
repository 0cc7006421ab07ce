//! Thresholds chosen from a histogram.

const BINS: usize = 256;

/// What a cut after one bin of the histogram leaves on its two sides.
struct Cut {
    level: f64,
    /// The share of the values below it.
    share: f64,
    mean_below: f64,
    mean_above: f64,
}

/// Every cut that has finite values on both sides, lowest first.
fn cuts(values: impl Iterator<Item = f32> + Clone) -> Vec<Cut> {
    let values = values.filter(|value| value.is_finite()).map(f64::from);
    let (low, high) =
        values.clone().fold((f64::MAX, f64::MIN), |(low, high), v| (low.min(v), high.max(v)));
    let width = (high - low) / BINS as f64;
    let (mut counts, mut sums) = ([0.0; BINS], [0.0; BINS]);
    for value in values {
        let bin = (((value - low) / width) as usize).min(BINS - 1);
        counts[bin] += 1.0;
        sums[bin] += value;
    }
    let (count, sum) = (counts.iter().sum::<f64>(), sums.iter().sum::<f64>());
    let (mut below, mut sum_below) = (0.0, 0.0);
    let cut = |bin: usize| {
        below += counts[bin];
        sum_below += sums[bin];
        (below > 0.0 && below < count).then(|| Cut {
            level: low + (bin + 1) as f64 * width,
            share: below / count,
            mean_below: sum_below / below,
            mean_above: (sum - sum_below) / (count - below),
        })
    };
    (0..BINS).filter_map(cut).collect()
}

/// Otsu's threshold: the level that leaves the least variance within its two sides.
///
/// `None` if the finite values are all equal.
pub fn otsu(values: impl Iterator<Item = f32> + Clone) -> Option<f32> {
    let between =
        |cut: &Cut| cut.share * (1.0 - cut.share) * (cut.mean_above - cut.mean_below).powi(2);
    let cuts = cuts(values);
    let most = cuts.iter().map(between).fold(0.0, f64::max);
    // Across empty bins the cuts are equally good, and the middle one is the safest.
    let best = || cuts.iter().filter(|cut| between(cut) == most).map(|cut| cut.level);
    Some(best().next()?.midpoint(best().next_back()?) as f32)
}

/// Ridler and Calvard's threshold, on which ImageJ's default rests: the lowest level that lies
/// midway between the means of its two sides.
///
/// `None` if the finite values are all equal.
pub fn isodata(values: impl Iterator<Item = f32> + Clone) -> Option<f32> {
    let midway = |cut: &Cut| cut.mean_below.midpoint(cut.mean_above);
    cuts(values).iter().find(|cut| cut.level >= midway(cut)).map(|cut| midway(cut) as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_humps_are_cut_midway_and_a_flat_image_not_at_all() {
        let humps = (0..900).map(|i| if i % 3 == 0 { 200.0 } else { 20.0 } + (i % 7 - 3) as f32);
        for level in [otsu(humps.clone()), isodata(humps.chain([f32::NAN]))] {
            assert!((level.unwrap() - 110.0).abs() < 1.0, "{level:?}");
        }
        assert_eq!(otsu([5.0; 9].into_iter()), None);
        assert_eq!(isodata([].into_iter()), None);
    }
}
