//! Counting the cells of each cluster with a classifier, as in Tamiev, Furman and Reuel (2020).
//!
//! A [`ClusterLearner`] fits a network to [`Cluster`](bactolens_segment::cluster::Cluster)s whose
//! classes are their [numbers of cells](class_name), and [`count`] sums its answers over an image.

mod agreement;
mod classifier;
mod count;
mod recipe;

pub use agreement::Agreement;
pub use classifier::{ClusterClassifier, ClusterLearner};
pub use count::{Count, Counted, Flag, Tally, count};
pub use recipe::ClusterRecipe;

/// The most cells in a cluster that has a class.
pub const MOST_CELLS: usize = 10;

/// The name of the class of clusters with this many cells; debris has 0. The names sort by number.
pub fn class_name(cells: usize) -> String {
    format!("{cells:02}")
}

/// The number of cells that a class's name stands for: a number from 0 to 10, a Roman numeral as in
/// the paper, or `A`, `artefact`, `artifact` or `debris` for none.
pub fn cells_in_class(name: &str) -> Option<usize> {
    const ROMAN: [&str; 11] = ["a", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"];
    let name = name.trim().to_lowercase();
    let word =
        name.trim_end_matches('s').trim_end_matches("cell").trim_end_matches([' ', '_', '-']);
    match word {
        "artefact" | "artifact" | "debri" => Some(0),
        _ => word.parse().ok().or_else(|| ROMAN.iter().position(|numeral| *numeral == word)),
    }
    .filter(|&cells| cells <= MOST_CELLS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_are_known_by_their_usual_names() {
        let names =
            ["Artifacts", "debris", "A", "1_cell", "IV", "07", "10 cells", "11", "spore", ""];
        let cells =
            [Some(0), Some(0), Some(0), Some(1), Some(4), Some(7), Some(10), None, None, None];
        assert_eq!(names.map(cells_in_class), cells);
    }
}
