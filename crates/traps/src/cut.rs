//! Cutting stabilised traps out of raw frames.

use std::ops::Range;

use bactolens_core::{
    Plane, PlaneIndex, Progress, Region, Sample, Shape, Stack, StackInfo, with_sample_type,
    with_samples,
};
use bactolens_imaging::{Point, Window};
use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;

use crate::movie::marked_names;
use crate::view::focal_plane;
use crate::{Error, Growth, Opening, Survey, Trap, cell_rows};

/// At most this many raw planes are in memory at once, however many threads there are.
const PLANES_AT_ONCE: usize = 8;

/// One plane of one trap.
#[derive(Clone, Debug)]
pub struct Cut {
    /// The trap's index in the survey.
    pub trap: usize,
    /// The plane of the raw stack that it was cut from.
    pub index: PlaneIndex,
    /// Turned so that the closed end is row 0, in the raw sample type. Zero while out of view.
    pub plane: Plane,
}

/// A region of the image with its rows and columns exchanged, if the trap lies sideways.
fn upright(trap: &Trap, region: Region) -> Region {
    let Region { top, left, rows, cols } = region;
    if trap.opening.is_sideways() {
        Region { top: left, left: top, rows: cols, cols: rows }
    } else {
        region
    }
}

fn transposed(trap: &Trap, point: Point) -> Point {
    if trap.opening.is_sideways() { Point { x: point.y, y: point.x } } else { point }
}

impl Survey {
    /// A trap's crop in a frame, which is transposed first if the trap lies sideways.
    fn window(&self, trap: &Trap, frame: usize) -> Window {
        let lean_deg = if trap.opening.is_sideways() { -self.tilt_deg } else { self.tilt_deg };
        let mut window = Window {
            origin: Point::default(),
            lean_deg,
            rows: trap.crop_rows,
            cols: trap.crop_cols,
        };
        let row = if trap.opening.is_reversed() { trap.crop_rows - 1 } else { 0 };
        let offset = window.locate(Point { x: (trap.crop_cols - 1) as f64 / 2.0, y: row as f64 });
        let closed_end = transposed(trap, trap.closed_end + trap.shifts[frame]);
        window.origin = Point { x: closed_end.x - offset.x, y: closed_end.y - offset.y };
        window
    }

    /// The plane of a frame in which the traps are followed and measured.
    pub fn plane_index(&self, stack: &dyn Stack, frame: usize) -> PlaneIndex {
        focal_plane(stack, frame, self.channel)
    }

    /// The corners of a trap's crop in a raw frame.
    ///
    /// # Panics
    /// If there is no such trap or frame.
    pub fn outline(&self, trap: usize, frame: usize) -> [Point; 4] {
        let trap = &self.traps[trap];
        self.window(trap, frame).corners().map(|corner| transposed(trap, corner))
    }

    /// The place in a raw frame of a trap's axis on one row of its crop, or beyond it.
    pub(crate) fn on_axis(&self, trap: &Trap, frame: usize, row: f64) -> Point {
        let y = if trap.opening.is_reversed() { (trap.crop_rows - 1) as f64 - row } else { row };
        let x = (trap.crop_cols - 1) as f64 / 2.0;
        transposed(trap, self.window(trap, frame).locate(Point { x, y }))
    }

    /// Whether the trap's axis, and all but the last of its length, lie in the frame.
    fn in_view(&self, trap: &Trap, frame: usize, shape: Shape) -> bool {
        let window = self.window(trap, frame);
        let Region { rows, cols, .. } = upright(trap, Region::whole(shape.rows, shape.cols));
        [0.15, 0.85].into_iter().all(|share| {
            let point = window
                .locate(Point { x: (window.cols - 1) as f64 / 2.0, y: share * window.rows as f64 });
            let margin = 0.3 * trap.width;
            (margin..cols as f64 - 1.0 - margin).contains(&point.x)
                && (0.0..rows as f64).contains(&point.y)
        })
    }

    /// The pixels of a raw frame that these traps need.
    fn footprint(&self, traps: &[Trap], frame: usize, shape: Shape) -> Region {
        let each = traps.iter().map(|trap| {
            let whole = upright(trap, Region::whole(shape.rows, shape.cols));
            upright(trap, self.window(trap, frame).footprint(whole.rows, whole.cols))
        });
        let Region { top, rows, .. } = each.reduce(Region::union).unwrap_or(Region::whole(0, 0));
        // Files store whole rows, so these are read without another copy.
        Region { top, left: 0, rows, cols: shape.cols }
    }

    pub(crate) fn crop<T: Sample>(
        &self,
        trap: &Trap,
        frame: usize,
        image: ArrayView2<'_, T>,
        region: Region,
    ) -> Array2<T> {
        let image = if trap.opening.is_sideways() { image.reversed_axes() } else { image };
        let crop: Array2<T> = self.window(trap, frame).within(upright(trap, region)).sample(image);
        // Each is a rotation, never a mirror image.
        let turned = match trap.opening {
            Opening::Bottom => return crop,
            Opening::Top => crop.slice(s![..;-1, ..;-1]),
            Opening::Right => crop.slice(s![.., ..;-1]),
            Opening::Left => crop.slice(s![..;-1, ..]),
        };
        turned.as_standard_layout().into_owned()
    }

    /// What a trap's stack is like, given the raw stack's `info`. Its channel names tell
    /// [`trap_movie`](crate::trap_movie) which channel the traps were found in.
    ///
    /// # Panics
    /// If there is no such trap.
    pub fn stack_info(&self, trap: usize, info: &StackInfo) -> StackInfo {
        let Trap { crop_rows: rows, crop_cols: cols, .. } = self.traps[trap];
        StackInfo {
            name: Some(format!("trap {trap}")),
            shape: Shape { rows, cols, ..info.shape },
            channel_names: marked_names(info, self.channel, self.contrast),
            ..info.clone()
        }
    }

    /// Cuts every trap out of every plane of the surveyed stack, and measures its growth.
    ///
    /// `keep` gets the cuts from several threads in no fixed order. `progress` advances once for
    /// each frame.
    pub fn cut(
        &self,
        stack: &dyn Stack,
        progress: &dyn Progress,
        keep: impl Fn(Cut) -> bactolens_core::Result<()> + Sync,
    ) -> Result<Vec<Growth>, Error> {
        let planes: Vec<PlaneIndex> = stack.info().shape.planes().collect();
        self.cut_some(stack, 0..self.traps.len(), &planes, progress, keep)
    }

    pub(crate) fn cut_some(
        &self,
        stack: &dyn Stack,
        traps: Range<usize>,
        planes: &[PlaneIndex],
        progress: &dyn Progress,
        keep: impl Fn(Cut) -> bactolens_core::Result<()> + Sync,
    ) -> Result<Vec<Growth>, Error> {
        let StackInfo { shape, sample_type, .. } = *stack.info();
        let cut_plane = |&index: &PlaneIndex| -> Result<Vec<Option<Range<usize>>>, Error> {
            let frame = index.frame;
            let region = self.footprint(&self.traps[traps.clone()], frame, shape);
            let raw = stack.region(index, region)?;
            let measured = index == self.plane_index(stack, frame);
            let cut_trap = |number: usize| {
                let trap = &self.traps[number];
                let seen = self.in_view(trap, frame, shape);
                let plane: Plane = if seen {
                    with_samples!(&raw, samples => self.crop(trap, frame, samples.view(), region).into())
                } else {
                    with_sample_type!(sample_type, T => Array2::<T>::default((trap.crop_rows, trap.crop_cols)).into())
                };
                let cells = (measured && seen && self.frames[frame].usable)
                    .then(|| with_samples!(&plane, crop => cell_rows(crop.view(), self.contrast)));
                keep(Cut { trap: number, index, plane })?;
                Ok(cells)
            };
            let cells = traps.clone().into_par_iter().with_min_len(8).map(cut_trap).collect();
            progress.advance(measured.into());
            cells
        };

        let mut growth = vec![Growth { cells: vec![None; shape.frames] }; traps.len()];
        for batch in planes.chunks(PLANES_AT_ONCE) {
            let measured: Vec<_> = batch.par_iter().map(cut_plane).collect::<Result<_, _>>()?;
            for (index, cells) in batch.iter().zip(measured) {
                for (growth, cells) in
                    growth.iter_mut().zip(cells).filter(|(_, cells)| cells.is_some())
                {
                    growth.cells[index.frame] = cells;
                }
            }
        }
        Ok(growth)
    }
}
