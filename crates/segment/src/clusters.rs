//! Which objects of a label image lie together.

use bactolens_core::Labels;

use crate::sets::Sets;

/// The cluster of each label from 1 to the highest. Clusters count from 0, by their lowest labels.
///
/// Two objects are in one cluster if they touch, or if at most `gap` pixels of background lie
/// between them along a row, a column or a diagonal.
pub fn clusters(Labels(labels): &Labels, gap: usize) -> Vec<usize> {
    let count = labels.fold(0, |most, &label| label.max(most)) as usize;
    let mut sets = Sets::new(count);
    let slanted = (gap as f64 / std::f64::consts::SQRT_2) as usize;
    let ways = [(0, 1, gap), (1, 0, gap), (1, 1, slanted), (1, -1, slanted)];
    for (row, line) in labels.rows().into_iter().enumerate() {
        for (col, &own) in line.iter().enumerate().filter(|(_, own)| **own != 0) {
            for (down, across, gap) in ways {
                let at =
                    |steps| (row + down * steps, col.wrapping_add_signed(across * steps as isize));
                let mut ahead = (1..=gap + 1).map_while(|steps| labels.get(at(steps)));
                if let Some(&other) =
                    ahead.find(|&&label| label != 0).filter(|&&label| label != own)
                {
                    sets.join(own as usize - 1, other as usize - 1);
                }
            }
        }
    }
    let (mut numbers, mut found) = (Vec::with_capacity(count), 0);
    for object in 0..count {
        let root = sets.root(object);
        numbers.push(if root == object { found } else { numbers[root] });
        found += usize::from(root == object);
    }
    numbers
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn objects_join_across_no_more_than_the_gap() {
        let labels = Labels(array![[0, 1, 0, 0, 2, 0, 0, 0, 3], [4, 0, 0, 0, 2, 0, 0, 0, 0]]);
        assert_eq!(clusters(&labels, 0), [0, 1, 2, 0]);
        assert_eq!(clusters(&labels, 2), [0, 0, 1, 0]);
        assert_eq!(clusters(&labels, 3), [0, 0, 0, 0]);
    }
}
