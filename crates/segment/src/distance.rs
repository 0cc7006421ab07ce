//! The exact Euclidean distance transform of Felzenszwalb and Huttenlocher (2012).

use bactolens_core::Mask;
use ndarray::{Array2, Axis, Zip};
use rayon::prelude::*;

use crate::components::ROWS_PER_TASK;

/// Each foreground pixel's distance in pixels to the nearest background pixel; 0 on the background.
///
/// The image's border is not background, so a mask without any gives infinity everywhere.
pub fn distance(mask: &Mask) -> Array2<f32> {
    let (rows, cols) = mask.0.dim();
    let mut distances = Array2::zeros((rows, cols));
    let mut reach = ndarray::Array1::from_elem(cols, f32::INFINITY);
    for (line, inside) in distances.rows_mut().into_iter().zip(mask.0.rows()) {
        Zip::from(line).and(inside).and(&mut reach).for_each(|distance, &inside, reach| {
            *reach = if inside { *reach + 1.0 } else { 0.0 };
            *distance = *reach;
        });
    }
    reach.fill(f32::INFINITY);
    for line in distances.axis_iter_mut(Axis(0)).rev() {
        Zip::from(line).and(&mut reach).for_each(|distance: &mut f32, reach| {
            *reach = if *reach + 1.0 < *distance { *reach + 1.0 } else { *distance };
            *distance = *reach;
        });
    }
    let lines = distances.as_slice_mut().unwrap_or_default().par_chunks_mut(cols.max(1));
    lines.with_min_len(ROWS_PER_TASK).for_each_init(Vec::new, |envelope, line| {
        // Nothing beyond a background pixel can be nearer than it is, so runs are independent.
        let mut start = 0;
        while let Some(gap) = line[start..].iter().position(|&distance| distance > 0.0) {
            start += gap;
            let end = start + line[start..].iter().take_while(|&&distance| distance > 0.0).count();
            spread(&mut line[start.saturating_sub(1)..(end + 1).min(cols)], envelope);
            start = end;
        }
    });
    distances
}

/// The squared distance, along a row, to the background pixel that is nearest within one column.
struct Parabola {
    col: f64,
    height: f64,
    /// The column from which this is the lowest parabola.
    from: f64,
}

/// Turns distances within columns into distances within the plane.
fn spread(line: &mut [f32], envelope: &mut Vec<Parabola>) {
    envelope.clear();
    for (col, &distance) in line.iter().enumerate().filter(|(_, distance)| distance.is_finite()) {
        let (col, height) = (col as f64, f64::from(distance).powi(2));
        let mut from = f64::NEG_INFINITY;
        while let Some(last) = envelope.last() {
            from = ((height - last.height) / (col - last.col) + col + last.col) / 2.0;
            if from > last.from {
                break;
            }
            envelope.pop();
        }
        envelope.push(Parabola { col, height, from });
    }
    let mut lowest = 0;
    for (col, distance) in line.iter_mut().enumerate() {
        while envelope.get(lowest + 1).is_some_and(|next| next.from < col as f64) {
            lowest += 1;
        }
        if let Some(parabola) = envelope.get(lowest) {
            *distance = ((col as f64 - parabola.col).powi(2) + parabola.height).sqrt() as f32;
        }
    }
}
