//! The marker watershed.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use bactolens_core::{Labels, Mask, Sample, SampleType};
use bytemuck::cast;
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::Connectivity;
use crate::components::{Run, runs};
use crate::queue::RisingQueue;

/// The images given to [`watershed`] differ in size.
#[derive(Debug, thiserror::Error)]
#[error(
    "a watershed needs images of one size (rows, columns), but the elevation has {elevation:?}, \
     the markers {markers:?} and the mask {mask:?}"
)]
pub struct SizeMismatch {
    elevation: (usize, usize),
    markers: (usize, usize),
    mask: (usize, usize),
}

/// Floods `elevation` from the `markers`, lowest pixels first, and gives each pixel of the `mask`
/// the label that reaches it first. Pixels that no marker can reach stay 0.
///
/// The flood is that of scikit-image's `watershed`; markers of equal elevation start in reading
/// order. NaN is higher than any number. Separate pieces of the mask flood in parallel, with the
/// same result on any number of threads.
pub fn watershed<T: Sample>(
    elevation: ArrayView2<'_, T>,
    markers: &Labels,
    mask: &Mask,
    connectivity: Connectivity,
) -> Result<Labels, SizeMismatch> {
    let (rows, cols) = elevation.dim();
    if markers.0.dim() != (rows, cols) || mask.0.dim() != (rows, cols) {
        let (markers, mask) = (markers.0.dim(), mask.0.dim());
        return Err(SizeMismatch { elevation: (rows, cols), markers, mask });
    }
    let mut runs = runs(mask, connectivity);
    runs.par_sort_by_key(|run| run.component);
    let elevation = elevation.as_standard_layout();
    let (markers, mask) = (markers.0.as_standard_layout(), mask.0.as_standard_layout());
    let labels: Vec<_> = (0..rows * cols).into_par_iter().map(|_| AtomicU32::new(0)).collect();
    let flood = Flood {
        elevation: elevation.as_slice().unwrap_or_default(),
        markers: markers.as_slice().unwrap_or_default(),
        mask: mask.as_slice().unwrap_or_default(),
        labels: &labels,
        rows,
        cols,
        connectivity,
    };
    runs.par_chunk_by(|a, b| a.component == b.component)
        .for_each_init(RisingQueue::new, |queue, piece| flood.fill(piece, queue));
    let labels = labels.into_iter().map(AtomicU32::into_inner).collect();
    Ok(Labels(Array2::from_shape_vec((rows, cols), labels).expect("one label per pixel")))
}

/// An integer that sorts as the sample does, without the rounding of a conversion to float.
#[inline(always)]
fn level<T: Sample>(sample: T) -> u64 {
    let signed = |value: i32| u64::from(value.cast_unsigned() ^ (1 << 31));
    match T::TYPE {
        SampleType::U8 | SampleType::U16 | SampleType::I8 | SampleType::I16 => {
            signed(sample.to_f32() as i32)
        }
        SampleType::U32 => cast::<T, u32>(sample).into(),
        SampleType::I32 => signed(cast(sample)),
        SampleType::F32 | SampleType::F64 => {
            let value =
                if T::TYPE == SampleType::F64 { cast(sample) } else { f64::from(sample.to_f32()) };
            match value {
                ..0.0 => !value.to_bits(),
                0.0.. => value.to_bits() | (1 << 63),
                _ => u64::MAX,
            }
        }
    }
}

/// The images, flattened. Threads share `labels`, but each keeps to its own piece of the mask.
struct Flood<'a, T> {
    elevation: &'a [T],
    markers: &'a [u32],
    mask: &'a [bool],
    labels: &'a [AtomicU32],
    rows: usize,
    cols: usize,
    connectivity: Connectivity,
}

impl<T: Sample> Flood<'_, T> {
    fn fill(&self, piece: &[Run], queue: &mut RisingQueue<(u32, u32)>) {
        let span =
            |run: &Run| run.row * self.cols + run.cols.start..run.row * self.cols + run.cols.end;
        let mut marked =
            piece.iter().flat_map(|run| &self.markers[span(run)]).filter(|&&label| label != 0);
        let Some(&first) = marked.next() else { return };
        if marked.all(|&label| label == first) {
            let pixels = piece.iter().flat_map(|run| &self.labels[span(run)]);
            return pixels.for_each(|pixel| pixel.store(first, Relaxed));
        }
        for run in piece {
            for (col, index) in run.cols.clone().zip(span(run)) {
                if self.markers[index] != 0 {
                    self.labels[index].store(self.markers[index], Relaxed);
                    queue.push(level(self.elevation[index]), (run.row as u32, col as u32));
                }
            }
        }
        while let Some((row, col)) = queue.pop() {
            let (row, col) = (row as usize, col as usize);
            let label = self.labels[row * self.cols + col].load(Relaxed);
            for &(down, right) in self.connectivity.steps() {
                let (row, col) = (row.wrapping_add_signed(down), col.wrapping_add_signed(right));
                if row >= self.rows || col >= self.cols {
                    continue;
                }
                let index = row * self.cols + col;
                if self.mask[index] && self.labels[index].load(Relaxed) == 0 {
                    self.labels[index].store(label, Relaxed);
                    queue.push(level(self.elevation[index]), (row as u32, col as u32));
                }
            }
        }
    }
}
