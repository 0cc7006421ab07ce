//! Dividing a cluster along the dark lines between its cells.

use bactolens_core::{Labels, Region};
use bactolens_imaging::gaussian_blur;
use ndarray::{Array2, Zip};

use super::Cluster;
use crate::{Connectivity, Peak, objects, peaks, watershed};

/// The least dip between two cells, where a cell's contrast is 0.65.
const DIP: f32 = 0.04;

impl Cluster {
    /// Its two halves, parted between cells and across its length. `None` if it shows only one cell.
    pub fn halves(&self) -> Option<[Self; 2]> {
        let hills = self.hills();
        let tops = peaks(hills.view(), DIP);
        let basins = self.flood(&hills, tops.iter().map(|top| [top.row, top.col]));
        let mut cells = objects(&basins);
        let is_tall = self.window.rows > self.window.cols;
        cells.sort_by(|a, b| if is_tall { a.y.total_cmp(&b.y) } else { a.x.total_cmp(&b.x) });

        let (mut sides, mut before, all) = (vec![0; tops.len() + 1], 0, self.area());
        for cell in &cells {
            sides[cell.label as usize] = if 2 * before + cell.area < all { 1 } else { 2 };
            before += cell.area;
        }
        let sides = Labels(basins.0.mapv(|basin| sides[basin as usize]));
        let halves =
            Self::cut_each(self.pixels.view(), &sides, 1, self.noise).into_iter().map(|half| {
                let (top, left) =
                    (self.window.top + half.window.top, self.window.left + half.window.left);
                let window = Region { top, left, ..half.window };
                Self { window, pixel_size_um: self.pixel_size_um, ..half }
            });
        Vec::from_iter(halves).try_into().ok()
    }

    /// The clusters, with each that `is_too_large` halved until its pieces are not, or cannot be
    /// halved. Each piece comes with the number of the cluster that it is of.
    pub fn split(clusters: Vec<Self>, is_too_large: impl Fn(&Self) -> bool) -> Vec<(usize, Self)> {
        let mut waiting: Vec<_> = clusters.into_iter().enumerate().rev().collect();
        let mut pieces = Vec::new();
        while let Some((number, cluster)) = waiting.pop() {
            match is_too_large(&cluster).then(|| cluster.halves()).flatten() {
                Some([first, second]) => waiting.extend([(number, second), (number, first)]),
                None => pieces.push((number, cluster)),
            }
        }
        pieces
    }

    /// Its window, with its pixels shared among this many labels from 1, or as many as it has
    /// pixels: a guess at the cells of a cluster whose count is known.
    pub fn shared_among(&self, cells: usize) -> Labels {
        let hills = self.hills();
        let mut tries = (0..6).map(|step| peaks(hills.view(), DIP * 2f32.powi(step)));
        let tops = tries.find(|tops| tops.len() <= cells).unwrap_or_default();
        let mut seeds: Vec<_> = tops.iter().map(|&Peak { row, col, .. }| [row, col]).collect();
        // Cells that no dip parts start from the bright places farthest from the others.
        while seeds.len() < cells.min(self.area()) {
            let merit = |&((row, col), height): &((usize, usize), &f32)| {
                let gap = |at: &[usize; 2]| row.abs_diff(at[0]).pow(2) + col.abs_diff(at[1]).pow(2);
                seeds.iter().map(gap).min().unwrap_or(1) as f32 * height * height
            };
            let best = hills.indexed_iter().max_by(|a, b| merit(a).total_cmp(&merit(b)));
            seeds.extend(best.map(|((row, col), _)| [row, col]));
        }
        self.flood(&hills, seeds)
    }

    /// The smoothed brightness: above 0 on the cluster, and 0 around it.
    fn hills(&self) -> Array2<f32> {
        let smooth = gaussian_blur(self.pixels.view(), 1.0);
        Zip::from(&smooth)
            .and(&self.mask.0)
            .map_collect(|v, &own| if own { v.max(0.01) } else { 0.0 })
    }

    fn flood(&self, hills: &Array2<f32>, seeds: impl IntoIterator<Item = [usize; 2]>) -> Labels {
        let mut markers = Labels(Array2::zeros(hills.dim()));
        (1..).zip(seeds).for_each(|(label, seed)| markers.0[seed] = label);
        watershed((-hills).view(), &markers, &self.mask, Connectivity::Eight).expect("one size")
    }
}
