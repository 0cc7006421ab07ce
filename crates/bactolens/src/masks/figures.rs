//! Pictures of masks.

use bactolens_core::Mask;
use bactolens_imaging::profile::runs;
use bactolens_report::{Block, Colour, Mark, Picture};
use ndarray::{Array2, ArrayView2, s};

/// The images that a report shows.
pub(crate) const SHOWN: usize = 12;
/// The most straight pieces of an outline, which keeps a noisy mask from swelling the page.
const MOST_EDGES: usize = 20_000;

/// The edges of a mask's regions.
pub(super) fn outline(Mask(mask): &Mask, colour: Colour) -> Mark {
    let along = |mask: ArrayView2<'_, bool>| -> Vec<[[f64; 2]; 2]> {
        let at = |row, col| mask.get((row, col)).is_some_and(|&object| object);
        let edges = |row: usize| {
            let differs = (0..mask.ncols()).map(|col| at(row, col) != at(row.wrapping_sub(1), col));
            let corner = move |col: usize| [col as f64 - 0.5, row as f64 - 0.5];
            runs(differs, 0).into_iter().map(move |cols| [corner(cols.start), corner(cols.end)])
        };
        (0..=mask.nrows()).flat_map(edges).take(MOST_EDGES / 2).collect()
    };
    let upright = along(mask.t()).into_iter().map(|ends| ends.map(|[y, x]| [x, y]));
    let edges = along(mask.view()).into_iter().chain(upright);
    Mark::line(edges.flat_map(|[from, to]| [from, to, [f64::NAN; 2]]), colour)
}

/// An image with the outline of the mask that was found in it.
pub(super) fn outlined(title: &str, image: ArrayView2<'_, f32>, mask: &Mask) -> Picture {
    Picture::new(title, image).mark(outline(mask, Colour::Orange))
}

/// The crops of traps in a row, each with the outline of its mask.
pub(super) fn side_by_side(title: &str, crops: &[Array2<f32>], masks: &[Mask]) -> Block {
    let rows = crops.iter().map(Array2::nrows).max().unwrap_or(0);
    let size = (rows, crops.iter().map(Array2::ncols).sum());
    let dark = crops.iter().flatten().copied().fold(f32::MAX, f32::min);
    let (mut image, mut all, mut left) = (Array2::from_elem(size, dark), Array2::default(size), 0);
    for (crop, mask) in crops.iter().zip(masks) {
        let place = s![..crop.nrows(), left..left + crop.ncols()];
        image.slice_mut(place).assign(crop);
        all.slice_mut(place).assign(&mask.0);
        left += crop.ncols();
    }
    outlined(title, image.view(), &Mask(all)).into()
}
