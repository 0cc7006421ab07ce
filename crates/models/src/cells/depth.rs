//! From labels to the depth that the network is to learn.

use std::collections::HashMap;

use bactolens_core::{Labels, Mask};
use bactolens_imaging::gaussian_blur;
use bactolens_imaging::profile::{mean, quantile};
use bactolens_segment::distance;
use ndarray::{Array2, ArrayView2, Zip};

use super::WIDTH;

/// The depth is 1 past this share of the way from a cell's wall to its middle line.
const FULL_DEPTH: f32 = 0.8;

/// Two maps from 0 to 255, of labels at the network's scale.
pub(super) struct Depth {
    /// Full along the whole middle line of a cell, however narrow its waist.
    pub depth: Array2<u8>,
    /// The middle lines, and most of all the waists and the contacts, whose few pixels decide whether two cells are one.
    pub decisive: Array2<u8>,
}

impl Depth {
    pub fn new(labels: &Labels) -> Self {
        let (own, mut deepest) = (depths(labels), HashMap::<u32, f32>::new());
        Zip::from(&labels.0).and(&own).for_each(|&label, &depth| {
            if label != 0 {
                let most = deepest.entry(label).or_default();
                *most = depth.max(*most).min(0.75 * WIDTH);
            }
        });
        let plain = Zip::from(&labels.0).and(&own).map_collect(|&label, depth| match label {
            0 => 0.0,
            _ => (depth / (FULL_DEPTH * deepest[&label])).min(1.0),
        });
        let byte = |share: f32| (255.0 * share) as u8;
        // Blurred, since every corner of an outline has a short ridge of its own.
        let mut middle = gaussian_blur(ridges(labels, &own).view(), 0.7);
        middle.zip_mut_with(&own, |middle, &depth| *middle *= if depth < 1.0 { 0.0 } else { 1.0 });
        let depth = Zip::from(&plain)
            .and(&middle)
            .map_collect(|plain, middle| byte(plain.max(1.6 * middle - 0.2)));

        // Cells that touch, or nearly, have a middle line in common where each alone is shallow.
        let near = gaussian_blur(labels.0.mapv(|label| f32::from(label != 0)).view(), 1.0);
        let joined = Labels(near.mapv(|share| u32::from(share > 0.4)));
        let shallow = ridges(&joined, &depths(&joined))
            * plain.mapv(|plain| (1.3 - 1.6 * plain).clamp(0.0, 1.0));
        let contacts = gaussian_blur(shallow.view(), 0.8);
        let decisive =
            Zip::from(&contacts).and(&middle).and(&plain).map_collect(|contact, middle, plain| {
                byte((1.2 * contact).max(middle * middle * (1.9 - 1.6 * plain)))
            });
        Self { depth, decisive }
    }
}

/// 1 on each label's middle line, and 0 from two pixels beside it and at its wall.
fn ridges(Labels(labels): &Labels, depths: &Array2<f32>) -> Array2<f32> {
    Zip::indexed(depths).and(labels).map_collect(|(row, col), &depth, &label| {
        if depth < 1.0 || depth.is_infinite() {
            return 0.0;
        }
        let beside = |down: isize, across: isize| {
            let at = [
                row.saturating_add_signed(down).min(labels.nrows() - 1),
                col.saturating_add_signed(across).min(labels.ncols() - 1),
            ];
            if labels[at] == label { depths[at] } else { 0.0 }
        };
        let ways = [(0, 2), (2, 0), (1, 2), (2, 1), (-1, 2), (-2, 1)];
        let falls = ways
            .map(|(down, across)| depth - (beside(down, across) + beside(-down, -across)) / 2.0);
        (falls.into_iter().fold(0.0, f32::max) - 0.5).clamp(0.0, 1.0)
    })
}

/// Each pixel's distance to the wall of its own cell, which may be a neighbour's too; 0 outside.
fn depths(Labels(labels): &Labels) -> Array2<f32> {
    let interior = Array2::from_shape_fn(labels.dim(), |(row, col)| {
        let (own, above, left) = (labels[[row, col]], row.wrapping_sub(1), col.wrapping_sub(1));
        let beside = [[above, col], [row + 1, col], [row, left], [row, col + 1]];
        own != 0 && beside.into_iter().all(|at| labels.get(at).is_none_or(|&other| other == own))
    });
    let mut depths = distance(&Mask(interior));
    depths.zip_mut_with(labels, |depth, &label| *depth += if label == 0 { 0.0 } else { 0.5 });
    depths
}

/// The usual width of the cells in pixels, along their middle lines; `None` without cells.
pub(super) fn usual_width(labels: &Labels) -> Option<f32> {
    let depths = depths(labels);
    let on_ridge = |around: ArrayView2<'_, f32>| {
        let own = around[[1, 1]];
        (own > 0.0 && own.is_finite() && around.iter().all(|&other| other <= own)).then_some(own)
    };
    let ridges: Vec<f32> = depths.windows((3, 3)).into_iter().filter_map(on_ridge).collect();
    let [low, high] = [0.3, 0.9].map(|share| quantile(ridges.iter().copied(), share));
    let usual = ridges.iter().copied().filter(|depth| (low..=high).contains(depth));
    // A ridge passes between the pixels' centres, which are a little less deep.
    (!ridges.is_empty()).then(|| 2.0 * mean(usual) + 0.5)
}

/// Labels at another size: each pixel gets the label with most weight among the four around it.
pub(super) fn resampled(Labels(labels): &Labels, size: (usize, usize)) -> Labels {
    let [down, across] = [(labels.nrows(), size.0), (labels.ncols(), size.1)].map(|(from, to)| {
        Vec::from_iter((0..to).map(|index| {
            let place = ((index as f32 + 0.5) * from as f32 / to as f32 - 0.5).max(0.0);
            let (first, share) = (place as usize, place.fract());
            [(first.min(from - 1), 1.0 - share), ((first + 1).min(from - 1), share)]
        }))
    });
    Labels(Array2::from_shape_fn(size, |(row, col)| {
        let votes = [0, 1, 2, 3].map(|corner| {
            let ((row, high), (col, wide)) = (down[row][corner / 2], across[col][corner % 2]);
            (labels[[row, col]], high * wide)
        });
        let weight =
            |label: &u32| votes.iter().filter(|it| it.0 == *label).map(|it| it.1).sum::<f32>();
        let labels = votes.iter().map(|vote| vote.0);
        labels.max_by(|one, other| weight(one).total_cmp(&weight(other))).unwrap_or(0)
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_width_of_touching_slanted_bands_is_measured() {
        for width in [4.0, 9.0, 30.0] {
            let band = |(row, col)| ((0.6 * row as f32 + 0.8 * col as f32) / width) as u32;
            let found = usual_width(&Labels(Array2::from_shape_fn((200, 200), band))).unwrap();
            assert!((found / width - 1.0).abs() < 0.13, "{found} for {width}");
        }
        assert_eq!(usual_width(&Labels(Array2::zeros((9, 9)))), None);
    }

    #[test]
    fn a_waist_is_deep_and_a_contact_is_not_and_both_are_decisive() {
        let discs = |second: u32| {
            Labels(Array2::from_shape_fn((21, 31), |(row, col)| {
                let within = |x: f32| (row as f32 - 10.0).hypot(col as f32 - x) < 5.0;
                if within(10.5) { 1 } else { second * u32::from(within(19.5)) }
            }))
        };
        let [waist, contact] = [1, 2].map(|second| Depth::new(&discs(second)));
        assert!(waist.depth.row(10).iter().skip(10).take(10).all(|&depth| depth > 200));
        assert!(contact.depth[[10, 15]] < 60 && contact.depth[[10, 10]] == 255);
        assert!([waist, contact].iter().all(|it| it.decisive[[10, 15]] > it.decisive[[10, 9]]));
    }
}
