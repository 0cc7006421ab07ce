//! How counts agree with the truth.

use std::collections::HashMap;

use bactolens_core::Labels;
use bactolens_imaging::profile::median;
use bactolens_morphology::{Rod, patches};
use bactolens_segment::clusters;
use serde::{Deserialize, Serialize};

use super::MOST_CELLS;

/// The widest gap between two cells of one true cluster, in cell widths.
const GAP: f32 = 0.4;

/// The cells that were found in one image, beside the true ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Agreement {
    /// The true cells.
    pub cells: usize,
    /// The cells that were found.
    pub found: usize,
    /// The true clusters of up to ten cells.
    pub small_clusters: usize,
    /// The true cells in those.
    pub small_cells: usize,
    /// The cells that were found in those.
    pub small_found: usize,
    /// The sum over those of the difference between the two counts.
    pub small_error: usize,
}

impl Agreement {
    /// Compares label images of one size, whose labels count from 1. A found cell belongs to the
    /// true cluster that it overlaps most.
    pub fn new(found: &Labels, truth: &Labels) -> Self {
        let cells = patches(truth);
        let width = median(cells.iter().map(|(_, cell)| Rod::of(cell).width as f32));
        let cluster_of = clusters(truth, (GAP * width).round() as usize);
        let mut counts = vec![[0_usize; 2]; cluster_of.len()];
        cells.iter().for_each(|&(label, _)| counts[cluster_of[label as usize - 1]][0] += 1);
        let found = patches(found);
        for (_, cell) in &found {
            let mut overlaps = HashMap::<usize, usize>::new();
            let pixels =
                cell.runs().iter().flat_map(|run| run.cols.clone().map(|col| [run.row, col]));
            for label in pixels.filter_map(|at| truth.0.get(at)?.checked_sub(1)) {
                *overlaps.entry(cluster_of[label as usize]).or_default() += 1;
            }
            let most = overlaps.into_iter().max_by_key(|&(cluster, pixels)| (pixels, cluster));
            most.into_iter().for_each(|(cluster, _)| counts[cluster][1] += 1);
        }
        counts.retain(|[cells, _]| (1..=MOST_CELLS).contains(cells));
        Self {
            cells: cells.len(),
            found: found.len(),
            small_clusters: counts.len(),
            small_cells: counts.iter().map(|[cells, _]| cells).sum(),
            small_found: counts.iter().map(|[_, found]| found).sum(),
            small_error: counts.iter().map(|[cells, found]| cells.abs_diff(*found)).sum(),
        }
    }

    /// The paper's slope: of the least-squares line through the origin, of true against automatic
    /// counts. Above 1, the method counts too few. `None` if it found nothing.
    pub fn slope(images: &[Self]) -> Option<f64> {
        let sum = |term: fn(&Self) -> usize| images.iter().map(term).sum::<usize>() as f64;
        Some(sum(|it| it.cells * it.found) / sum(|it| it.found.pow(2))).filter(|it| it.is_finite())
    }

    /// The median over the images with cells of the count's error, as a share of the true count.
    pub fn median_error(images: &[Self]) -> f64 {
        let error = |it: &Self| it.found.abs_diff(it.cells) as f32 / it.cells as f32;
        median(images.iter().filter(|it| it.cells > 0).map(error)).into()
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn only_small_clusters_count_towards_their_error() {
        // Rows of 2, 3 and 12 touching cells; each is found as half as many, rounded up.
        let rows = |width: usize| {
            Labels(Array2::from_shape_fn((60, 80), |(y, x)| {
                match y % 20 < 6 && x / 6 < [2, 3, 12][y / 20] {
                    true => (y / 20 * 12 + x / width + 1) as u32,
                    false => 0,
                }
            }))
        };
        let it = Agreement::new(&rows(12), &rows(6));
        assert_eq!([it.cells, it.found], [17, 9]);
        assert_eq!(
            [it.small_clusters, it.small_cells, it.small_found, it.small_error],
            [2, 5, 3, 2]
        );
        assert_eq!(Agreement::slope(&[it]), Some(17.0 / 9.0));
    }
}
