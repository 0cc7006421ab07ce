//! The size and place of each object of a label image.

use std::collections::BTreeMap;

use bactolens_core::{Labels, Region};

/// The pixels that carry one label.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Object {
    /// The label.
    pub label: u32,
    /// The number of pixels.
    pub area: usize,
    /// The smallest rectangle that holds them.
    pub bounds: Region,
    /// Their mean column.
    pub x: f64,
    /// Their mean row.
    pub y: f64,
}

/// Measures every label that occurs, in rising order.
pub fn objects(labels: &Labels) -> Vec<Object> {
    let pixels = labels.0.as_standard_layout();
    let lines = pixels.as_slice().unwrap_or_default().chunks(pixels.ncols().max(1));
    let mut found = BTreeMap::new();
    for (row, line) in lines.enumerate() {
        let mut right = 0;
        for run in line.chunk_by(|a, b| a == b) {
            let (label, left, area) = (run[0], right, run.len());
            right += area;
            if label == 0 {
                continue;
            }
            let bounds = Region { top: row, left, rows: 1, cols: area };
            let object =
                found.entry(label).or_insert(Object { label, area: 0, bounds, x: 0.0, y: 0.0 });
            let Region { top, left: old_left, cols, .. } = object.bounds;
            let (first, last) = (old_left.min(left), (old_left + cols).max(right));
            object.bounds = Region { top, left: first, rows: row + 1 - top, cols: last - first };
            object.area += area;
            object.x += (area * (left + right - 1)) as f64 / 2.0;
            object.y += (area * row) as f64;
        }
    }
    let mean =
        |sum: Object| Object { x: sum.x / sum.area as f64, y: sum.y / sum.area as f64, ..sum };
    found.into_values().map(mean).collect()
}
