//! How tiles lie on a map.
//!
//! A strip is as deep and as high as a tile, and as wide as the map. Tiles follow each other along
//! a line, which is one strip, or all the strips of a sample end to end with only their padding
//! between. A narrow map then wastes less on tiles that reach past its edge.

use std::ops::Range;

use super::plan::Plan;
use super::transform::Grid;
use crate::map::Form;
use crate::pointer::Ptr;
use crate::window::Window;

/// The number of tiles of a convolution, and their lines.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// The strips along the depth and the rows of a sample.
    strips_of_sample: [usize; 2],
    strips_per_line: usize,
    pub tiles_per_line: usize,
    /// The output columns from the start of a strip to that of the next in its line.
    period: usize,
    /// Those of the whole batch.
    pub strips: usize,
    pub tiles: usize,
}

impl Layout {
    pub fn new(plan: &Plan, window: &Window, [input, output]: &[Form; 2]) -> Self {
        let schemes = plan.schemes();
        let [depth, rows, columns] =
            [0, 1, 2].map(|axis| output.size[axis].div_ceil(schemes[axis].outputs));
        let (all, width) = (depth * rows, output.size[2]);
        let period = width.max((input.size[2] + window.padding[2]).div_ceil(window.stride[2]));
        let joined = ((all - 1) * period + width).div_ceil(schemes[2].outputs);
        let (strips_per_line, tiles_per_line) =
            if joined < all * columns { (all, joined) } else { (1, columns) };
        let (strips_of_sample, strips) = ([depth, rows], output.batch * all);
        let tiles = strips / strips_per_line * tiles_per_line;
        Self { strips_of_sample, strips_per_line, tiles_per_line, period, strips, tiles }
    }
}

/// The part of one strip that some tiles cover.
pub(super) struct Piece {
    /// Where its first column lies among those of the tiles.
    pub column: usize,
    /// The offset of its corner in the map, which may lie in the padding.
    pub offset: isize,
    pub grid: Grid,
}

/// A [`Layout`] on the input or on the output of its convolution.
pub(super) struct Tiling {
    pub layout: Layout,
    pub form: Form,
    pub start: Ptr,
    /// From one tile to the next.
    pub spacing: [usize; 3],
    /// The size of a tile.
    pub extent: [usize; 3],
    padding: [usize; 3],
    period: usize,
    /// The columns of a strip, and the floats between them.
    width: usize,
    column_step: usize,
}

impl Tiling {
    pub fn of_output(plan: &Plan, layout: Layout, form: Form, start: Ptr) -> Self {
        let extent = plan.schemes().map(|scheme| scheme.outputs);
        let (period, width, column_step) = (layout.period, form.size[2], form.pitch);
        let (spacing, padding) = (extent, [0; 3]);
        Self { layout, form, start, spacing, extent, padding, period, width, column_step }
    }

    pub fn of_input(plan: &Plan, layout: Layout, form: Form, start: Ptr, window: &Window) -> Self {
        let mut tiling = Self::of_output(plan, layout, form, start);
        tiling.extent = plan.schemes().map(|scheme| scheme.span());
        tiling.padding = window.padding;
        let mut stride = window.stride;
        if window.kernel[2] == 1 {
            // The columns between those that are read might as well not exist.
            tiling.width = tiling.width.div_ceil(stride[2]);
            tiling.column_step *= std::mem::replace(&mut stride[2], 1);
        }
        tiling.spacing = [0, 1, 2].map(|axis| tiling.spacing[axis] * stride[axis]);
        tiling.period *= stride[2];
        tiling
    }

    /// Cuts `tiles` into runs of at most `most` that lie in one line.
    pub fn runs(&self, tiles: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
        let (mut next, per_line) = (tiles.start, self.layout.tiles_per_line);
        std::iter::from_fn(move || {
            let left = (per_line - next % per_line).min(tiles.end - next);
            let run = next..next + left.min(most);
            next = run.end;
            (left > 0).then_some(run)
        })
    }

    /// The columns that a run of this many `tiles` covers.
    pub fn columns(&self, tiles: usize) -> usize {
        (tiles - 1) * self.spacing[2] + self.extent[2]
    }

    /// The pieces of the map that a `run` covers, in order. Its other columns are padding.
    pub fn pieces(&self, run: &Range<usize>) -> impl Iterator<Item = Piece> {
        let Layout { strips_per_line, tiles_per_line, .. } = self.layout;
        let (line, tile) = (run.start / tiles_per_line, run.start % tiles_per_line);
        // Columns are counted from the start of the padding before the line.
        let first = tile * self.spacing[2];
        let end = first + self.columns(run.len());
        let strips = (first.saturating_sub(self.padding[2]) / self.period).min(strips_per_line - 1)
            ..strips_per_line;
        let edges = strips.map(move |strip| (strip, self.padding[2] + strip * self.period));
        edges.take_while(move |&(_, edge)| edge < end).filter_map(move |(strip, edge)| {
            let own = first.max(edge)..end.min(edge + self.width);
            let strip = line * strips_per_line + strip;
            (!own.is_empty())
                .then(|| self.piece(strip, own.start - edge..own.end - edge, own.start - first))
        })
    }

    fn piece(&self, mut strip: usize, columns: Range<usize>, column: usize) -> Piece {
        let [sample_step, plane_step, row_step, _] = self.form.steps();
        let steps = [plane_step, row_step, self.column_step];
        let mut offset = (columns.start * self.column_step) as isize;
        let mut present = [0..0, 0..0, 0..columns.len()];
        for axis in [1, 0] {
            let index = strip % self.layout.strips_of_sample[axis];
            let corner = (index * self.spacing[axis]) as isize - self.padding[axis] as isize;
            let inside =
                |edge: usize| (edge as isize - corner).clamp(0, self.extent[axis] as isize);
            present[axis] = inside(0) as usize..inside(self.form.size[axis]) as usize;
            offset += corner * steps[axis] as isize;
            strip /= self.layout.strips_of_sample[axis];
        }
        offset += (strip * sample_step) as isize;
        Piece { column, offset, grid: Grid { start: self.start.offset(offset), steps, present } }
    }

    /// The runs of memory that `tiles` cover in a map of this form at `start`.
    pub fn memory(&self, tiles: Range<usize>, start: Ptr, runs: &mut Vec<(Ptr, usize)>) {
        for run in self.runs(tiles, usize::MAX) {
            for Piece { offset, grid: Grid { steps, present, .. }, .. } in self.pieces(&run) {
                let [planes, rows, columns] = present;
                for plane in planes {
                    let corner = start.offset(offset).add(plane * steps[0]);
                    let len = columns.len() * steps[2];
                    runs.extend(rows.clone().map(|row| (corner.add(row * steps[1]), len)));
                }
            }
        }
    }
}
