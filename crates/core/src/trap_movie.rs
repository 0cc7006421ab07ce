//! The sample that mother-machine classifiers take.

use std::ops::Range;

use ndarray::{Array3, ArrayView3, s};
use serde::{Deserialize, Serialize};

use crate::Calibration;

/// One channel of one stabilised trap, closed end at row 0, and how far its cells reach.
#[derive(Clone, Debug, PartialEq)]
pub struct TrapMovie {
    /// Camera counts (time, row, column). The trap's axis is the middle column.
    pub frames: Array3<f32>,
    /// For each frame, the rows from the first cell to the end of the last; empty without cells.
    pub cells: Vec<Range<usize>>,
    /// The physical scale.
    pub calibration: Calibration,
}

/// The size of a tile in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TileSize {
    /// Across the trap.
    pub cols: usize,
    /// Along the trap.
    pub rows: usize,
}

impl TileSize {
    /// The 52 columns by 114 rows of Hallström et al.
    pub const PAPER: Self = Self { cols: 52, rows: 114 };

    /// The first row of each tile that it takes to cover `cells` in a trap of `length` rows.
    ///
    /// Tiles lie end to end. The last one moves back to end with the cells, where the trap has
    /// room, so that no tile is mostly empty.
    pub fn starts(self, cells: Range<usize>, length: usize) -> impl Iterator<Item = usize> {
        let end = cells.end.min(length);
        let last = end.saturating_sub(self.rows);
        (cells.start..end).step_by(self.rows.max(1)).map(move |start| start.min(last))
    }
}

impl TrapMovie {
    /// The rows that hold cells in any frame; empty for an empty trap.
    pub fn occupied_rows(&self) -> Range<usize> {
        let occupied = self.cells.iter().filter(|rows| !rows.is_empty()).cloned();
        occupied.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0)
    }

    /// Clips (time, row, column) that cover the [occupied rows](Self::occupied_rows), centred on
    /// the trap's axis. They are smaller than `size` only where the whole trap is.
    pub fn tiles(&self, size: TileSize) -> impl Iterator<Item = ArrayView3<'_, f32>> {
        let (_, length, width) = self.frames.dim();
        let (rows, cols) = (size.rows.min(length), size.cols.min(width));
        let left = (width - cols) / 2;
        size.starts(self.occupied_rows(), length)
            .map(move |top| self.frames.slice(s![.., top..top + rows, left..left + cols]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tile_tops(length: usize, cells: Vec<Range<usize>>) -> Vec<(f32, usize)> {
        let frames = Array3::from_shape_fn((cells.len(), length, 60), |(_, row, _)| row as f32);
        let movie = TrapMovie { frames, cells, calibration: Calibration::default() };
        movie.tiles(TileSize::PAPER).map(|tile| (tile[[0, 0, 0]], tile.dim().1)).collect()
    }

    #[test]
    fn tiles_cover_the_extent_and_no_more() {
        assert_eq!(tile_tops(1500, vec![0..40, 0..250]), [(0.0, 114), (114.0, 114), (136.0, 114)]);
        assert_eq!(tile_tops(1500, vec![0..0, 300..350]), [(236.0, 114)]);
        assert_eq!(tile_tops(80, vec![0..0, 0..80]), [(0.0, 80)]);
        assert_eq!(tile_tops(1500, vec![0..0, 0..0]), []);
    }
}
