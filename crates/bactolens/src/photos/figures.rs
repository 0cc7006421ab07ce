//! Pictures of photos, and of what networks learn from them.

use bactolens_core::{Photo, Region};
use bactolens_imaging::bin;
use bactolens_models::photos::{PhotoClassifier, find_colony};
use bactolens_report::{Block, Picture};
use ndarray::{Array3, ArrayView3, Axis, s};

/// The most pixels along the side of a picture in a gallery.
const THUMBNAIL: usize = 320;

/// A small picture of a photo's colony and what lies near it, or of the whole if it has none.
pub(super) fn close_up(photo: &Photo, title: &str) -> Block {
    let (_, rows, cols) = photo.pixels.dim();
    let colony = photo.subject.or_else(|| find_colony(photo)).unwrap_or(Region::whole(rows, cols));
    let side = (colony.rows.max(colony.cols) * 3).div_ceil(2);
    let about = |first: usize, extent: usize, length: usize| {
        let start = (first + extent / 2).saturating_sub(side / 2).min(length.saturating_sub(side));
        start..length.min(start + side)
    };
    let (down, across) =
        (about(colony.top, colony.rows, rows), about(colony.left, colony.cols, cols));
    let factor = side.div_ceil(THUMBNAIL).min(down.len()).min(across.len());
    let mut small =
        Array3::zeros((photo.pixels.dim().0, down.len() / factor, across.len() / factor));
    for (mut to, from) in small.outer_iter_mut().zip(photo.pixels.outer_iter()) {
        to.assign(&bin(from.slice(s![down.clone(), across.clone()]), factor));
    }
    as_saved(title, small.view()).into()
}

/// Shows grey or colour (channel, row, column) as a viewer would.
fn as_saved(title: &str, pixels: ArrayView3<'_, f32>) -> Picture {
    let (channels, rows, cols) = pixels.dim();
    let linear = |(row, col, colour): (_, _, usize)| pixels[[colour % channels, row, col]].powi(2);
    Picture::colour(title, Array3::from_shape_fn((rows, cols, 3), linear).view())
}

/// The first 100 filters of a network's first layer, side by side. Each is stretched by itself,
/// with mid-grey for a weight of zero. `None` for a classical model.
pub fn filter_picture(classifier: &PhotoClassifier) -> Option<Block> {
    const ABREAST: usize = 10;
    const GAP: usize = 4;
    let filters = classifier.filters()?;
    let (all, channels, rows, cols) = filters.dim();
    let (count, zoom) = (all.min(ABREAST * ABREAST), (64 / rows.max(cols)).max(1));
    let (high, wide) = (rows * zoom + GAP, cols * zoom + GAP);
    let size = (channels, count.div_ceil(ABREAST) * high - GAP, count.min(ABREAST) * wide - GAP);
    let mut sheet = Array3::ones(size);
    for (number, filter) in filters.axis_iter(Axis(0)).take(count).enumerate() {
        let spread = filter.pow2().mean().unwrap_or(0.0).sqrt().max(f32::MIN_POSITIVE);
        let (top, left) = (number / ABREAST * high, number % ABREAST * wide);
        let mut tile = sheet.slice_mut(s![.., top..top + rows * zoom, left..left + cols * zoom]);
        for ((channel, row, col), value) in tile.indexed_iter_mut() {
            *value =
                (0.5 + filter[[channel, row / zoom, col / zoom]] / spread / 5.0).clamp(0.0, 1.0);
        }
    }
    let title = format!("{count} of the first layer's {all} filters, of {cols}×{rows} pixels");
    Some(as_saved(&title, sheet.view()).into())
}
