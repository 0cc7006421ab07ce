//! Joining the halves of rods that have not yet divided.
//!
//! A deep waist parts a rod's core. Two rods in line that meet where the network still gives some
//! depth are taken for one.

use std::collections::BTreeMap;

use bactolens_core::Labels;
use bactolens_segment::Object;

/// The least length of a half over its width, and the sine of its largest angle to the line that
/// joins the two.
const LEAST_ELONGATION: f64 = 1.6;
const MOST_KINK: f64 = 0.32;

/// The labels of each pair of halves. An object is in one pair at most, so chains stay apart.
///
/// `depth` gives the log odds at a row and a column, which must be above `least` somewhere between two halves.
pub(super) fn halves(
    labels: &Labels,
    objects: &[Object],
    depth: impl Fn(usize, usize) -> f32,
    least: f32,
) -> Vec<[u32; 2]> {
    let mut contacts = BTreeMap::<[u32; 2], f32>::new();
    for (row, line) in labels.0.rows().into_iter().enumerate() {
        for (col, &own) in line.iter().enumerate().filter(|(_, own)| **own != 0) {
            for next in [(row + 1, col), (row, col + 1)] {
                if let Some(&other) =
                    labels.0.get(next).filter(|&&other| other != 0 && other != own)
                    && let between = depth(row, col).min(depth(next.0, next.1))
                    && between > least
                {
                    let deepest =
                        contacts.entry([own.min(other), own.max(other)]).or_insert(between);
                    *deepest = between.max(*deepest);
                }
            }
        }
    }
    let mut contacts = Vec::from_iter(contacts);
    contacts.sort_by(|one, other| other.1.total_cmp(&one.1));

    let (mut is_paired, mut pairs) = (vec![false; objects.len()], Vec::new());
    for (pair, _) in contacts {
        let [one, other] = pair.map(|label| objects.partition_point(|object| object.label < label));
        let points_at = |from: usize, to: usize| {
            !is_paired[from] && points_at(labels, &objects[from], &objects[to])
        };
        if points_at(one, other) && points_at(other, one) {
            (is_paired[one], is_paired[other]) = (true, true);
            pairs.push(pair);
        }
    }
    pairs
}

/// Whether an object is long, and its axis passes near the middle of another.
fn points_at(labels: &Labels, own: &Object, other: &Object) -> bool {
    let (mut xx, mut xy, mut yy) = (0.0, 0.0, 0.0);
    for ((row, col), _) in
        own.bounds.of(labels.0.view()).indexed_iter().filter(|it| *it.1 == own.label)
    {
        let (x, y) =
            ((own.bounds.left + col) as f64 - own.x, (own.bounds.top + row) as f64 - own.y);
        (xx, xy, yy) = (xx + x * x, xy + x * y, yy + y * y);
    }
    let (spread, axis) = (f64::hypot(xx - yy, 2.0 * xy), f64::atan2(2.0 * xy, xx - yy) / 2.0);
    let kink = (axis - f64::atan2(other.y - own.y, other.x - own.x)).sin().abs();
    xx + yy + spread > LEAST_ELONGATION.powi(2) * (xx + yy - spread) && kink < MOST_KINK
}

#[cfg(test)]
mod tests {
    use bactolens_segment::objects;
    use ndarray::Array2;

    use super::*;

    #[test]
    fn rods_in_line_pair_up_at_their_deepest_contact_and_others_do_not() {
        // Three rods in line, one beside the first, and two squares in line.
        let labels =
            Labels(Array2::from_shape_fn((12, 36), |(row, col)| match (row / 4, col as u32) {
                (0, col) => 1 + col / 12,
                (1, ..12) => 4,
                (2, col @ 20..28) => col / 4,
                _ => 0,
            }));
        let depth = |_, col: usize| if col > 18 { -0.2 } else { -0.5 };
        assert_eq!(halves(&labels, &objects(&labels), depth, -1.0), [[2, 3]]);
        assert!(halves(&labels, &objects(&labels), depth, -0.1).is_empty());
    }
}
