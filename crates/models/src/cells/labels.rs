//! From the network's maps to one label for each cell, at the image's own size.
//!
//! Each pixel is decided by itself from maps of the whole image, so neither windows nor threads
//! have a bearing on the result.

use bactolens_core::{Labels, Mask, Region};
use bactolens_segment::{Connectivity, components, objects};
use ndarray::{Array2, ArrayView2, ArrayView3, Axis, Zip, s};

use super::debris::{are_cells, are_dark};
use super::waists::halves;
use super::{DEPTH, INSIDE};

/// The steps of a byte for each unit of log odds.
const STEPS: f32 = 16.0;
/// The log odds of the depth from which a pixel is in its cell's core.
pub(super) const CORE: f32 = 0.0;
/// The log odds of the depth above which two rods in line are one, and the same for rods that are
/// darker than their ground. There the halo cuts through a waist long before it has closed.
const WAIST: f32 = -0.5;
const DARK_WAIST: f32 = -1.4;
/// The length of a step towards a core, in the network's pixels, and the most steps.
const STRIDE: f32 = 0.7;
const STRIDES: usize = 14;

/// The maps of a whole image at the network's scale, a byte for each pixel of each.
pub(super) struct Relief {
    inside: Array2<i8>,
    depth: Array2<i8>,
}

impl Relief {
    /// It must be at least 2 by 2.
    pub fn new(size: (usize, usize)) -> Self {
        Self { inside: Array2::zeros(size), depth: Array2::zeros(size) }
    }

    /// Takes the network's maps of a region.
    pub fn put(&mut self, Region { top, left, rows, cols }: Region, maps: ArrayView3<'_, f32>) {
        for (plane, index) in [(&mut self.inside, INSIDE), (&mut self.depth, DEPTH)] {
            let mut place = plane.slice_mut(s![top..top + rows, left..left + cols]);
            place.zip_mut_with(&maps.index_axis(Axis(0), index), |byte, odds| {
                *byte = (odds * STEPS + 0.5_f32.copysign(*odds)) as i8;
            });
        }
    }

    /// The cells of the image, numbered from 1 by their cores in reading order, and their count.
    pub fn labels(self, image: ArrayView2<'_, f32>, width_px: f32) -> (Labels, usize) {
        let (mut labels, peaks) = self.basins(image.dim());
        self.join_halves(&mut labels, image, peaks.len());
        drop(self);
        let objects = objects(&labels);
        let odds =
            Vec::from_iter(objects.iter().map(|it| f32::from(peaks[it.label as usize]) / STEPS));
        let are_cells = are_cells(image, &labels, &objects, &odds, width_px);
        let (mut numbers, mut count) = (vec![0; peaks.len()], 0);
        for (cell, _) in objects.iter().zip(are_cells).filter(|(_, is_cell)| *is_cell) {
            count += 1;
            numbers[cell.label as usize] = count;
        }
        labels.0.par_mapv_inplace(|core| numbers[core as usize]);
        (labels, count as usize)
    }

    /// Gives the two halves of each undivided rod one of their labels, which are below `end`.
    fn join_halves(&self, labels: &mut Labels, image: ArrayView2<'_, f32>, end: usize) {
        let (objects, size) = (objects(labels), image.dim());
        let least = if are_dark(image, labels, &objects) { DARK_WAIST } else { WAIST };
        let depth = |row, col| sample(&self.depth, self.place(row, col, size)).0 / STEPS;
        let mut joined = Vec::from_iter(0..end as u32);
        for [first, second] in halves(labels, &objects, depth, least) {
            joined[second as usize] = first;
        }
        labels.0.par_mapv_inplace(|label| joined[label as usize]);
    }

    /// The y and x in the maps of a pixel of an image of `size`.
    #[inline(always)]
    fn place(&self, row: usize, col: usize, size: (usize, usize)) -> [f32; 2] {
        let (rows, cols) = self.inside.dim();
        [(row, rows, size.0), (col, cols, size.1)]
            .map(|(at, own, other)| (at as f32 + 0.5) * (own as f32 / other as f32) - 0.5)
    }

    /// The core of each pixel of an image of `size`, and the highest value of `inside` in each core.
    fn basins(&self, size: (usize, usize)) -> (Labels, Vec<i8>) {
        let core = (CORE * STEPS) as i8;
        let cores = Zip::from(&self.inside)
            .and(&self.depth)
            .map_collect(|&inside, &depth| inside > 0 && depth > core);
        let cores = components(&Mask(cores), Connectivity::Four).0;
        let mut labels = Array2::zeros(size);
        Zip::indexed(labels.rows_mut()).par_for_each(|row, line| {
            for (col, label) in line.into_iter().enumerate() {
                let place = self.place(row, col, size);
                if sample(&self.inside, place).0 > 0.0 {
                    *label = self.climb(&cores, place);
                }
            }
        });

        let mut peaks = vec![0; cores.fold(0, |most, &core| core.max(most)) as usize + 1];
        Zip::from(&cores).and(&self.inside).for_each(|&core, &inside| {
            peaks[core as usize] = inside.max(peaks[core as usize]);
        });
        (Labels(labels), peaks)
    }

    /// The core that the steepest way up from a place leads to; 0 if none is near.
    fn climb(&self, cores: &Array2<u32>, mut place: [f32; 2]) -> u32 {
        let last = [cores.nrows(), cores.ncols()].map(|length| (length - 1) as f32);
        for _ in 0..STRIDES {
            place = [0, 1].map(|axis| place[axis].clamp(0.0, last[axis]));
            let core = cores[place.map(|at| (at + 0.5) as usize)];
            if core != 0 {
                return core;
            }
            let slope = sample(&self.depth, place).1;
            let steepness = (slope[0] * slope[0] + slope[1] * slope[1]).sqrt().max(1e-3);
            place = [0, 1].map(|axis| place[axis] + STRIDE * slope[axis] / steepness);
        }
        0
    }
}

/// A map's value between its pixels, and its slope down and across.
#[inline(always)]
fn sample(map: &Array2<i8>, [y, x]: [f32; 2]) -> (f32, [f32; 2]) {
    let (row, col) = ((y as usize).min(map.nrows() - 2), (x as usize).min(map.ncols() - 2));
    let (t, s) = ((y - row as f32).clamp(0.0, 1.0), (x - col as f32).clamp(0.0, 1.0));
    let [a, b, c, d] =
        [[0, 0], [0, 1], [1, 0], [1, 1]].map(|[y, x]| f32::from(map[[row + y, col + x]]));
    let (upper, lower) = (a + s * (b - a), c + s * (d - c));
    (upper + t * (lower - upper), [lower - upper, (b - a) + t * (d - c - b + a)])
}
