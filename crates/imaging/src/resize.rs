//! Lanczos resampling of images and of movies.

use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{PixelType, ResizeOptions, Resizer};
use ndarray::{Array2, Array3, ArrayView2, ArrayView3, Axis};

/// A rectangle whose edges may lie between pixels. Pixel `i` reaches from `i` to `i + 1`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    /// The upper edge.
    pub top: f64,
    /// The left edge.
    pub left: f64,
    /// The height.
    pub rows: f64,
    /// The width.
    pub cols: f64,
}

impl Area {
    /// All of an image of this size.
    pub fn whole(rows: usize, cols: usize) -> Self {
        Self { top: 0.0, left: 0.0, rows: rows as f64, cols: cols as f64 }
    }
}

/// The area or the result is empty, or the area reaches outside the image.
#[derive(Debug, thiserror::Error)]
#[error(
    "cannot resize {area:?} of an array of {from:?} to {to:?} (time, row, column): \
     expected an area inside the image and no empty axis"
)]
pub struct ResizeError {
    area: Area,
    from: [usize; 3],
    to: [usize; 3],
}

/// Resamples an image (row, column) to `rows` by `cols` with the three-lobed Lanczos filter,
/// which is widened when shrinking so that nothing aliases. Values may overshoot at sharp edges.
pub fn resize(
    image: ArrayView2<'_, f32>,
    rows: usize,
    cols: usize,
) -> Result<Array2<f32>, ResizeError> {
    let area = Area::whole(image.nrows(), image.ncols());
    Ok(resize_frames(image.insert_axis(Axis(0)), area, rows, cols)?.remove_axis(Axis(0)))
}

/// Resamples the same area of every frame (time, row, column) as [`resize`] does. Pixels just
/// outside the area contribute, so neighbouring areas join without a seam.
pub fn resize_frames(
    frames: ArrayView3<'_, f32>,
    area: Area,
    rows: usize,
    cols: usize,
) -> Result<Array3<f32>, ResizeError> {
    let (count, from_rows, from_cols) = frames.dim();
    // With the frames side by side, each axis takes one pass and one set of filter weights, which
    // for narrow frames cost more than the filtering.
    let resized = || {
        let beside = frames.permuted_axes([1, 0, 2]);
        let beside = beside.as_standard_layout();
        let width = count * from_cols;
        let tall = Area { left: 0.0, cols: width as f64, ..area };
        let shortened = pass(beside.as_slice()?, [from_rows, width], tall, [rows, width])?;
        let lines = rows * count;
        let wide = Area { top: 0.0, rows: lines as f64, ..area };
        let narrowed = pass(&shortened, [lines, from_cols], wide, [lines, cols])?;
        let beside = Array3::from_shape_vec((rows, count, cols), narrowed).ok()?;
        Some(beside.permuted_axes([1, 0, 2]).as_standard_layout().into_owned())
    };
    let (from, to) = ([count, from_rows, from_cols], [count, rows, cols]);
    resized().ok_or(ResizeError { area, from, to })
}

/// Resamples an area of a row-major image; sizes are rows and columns.
fn pass(pixels: &[f32], from: [usize; 2], area: Area, to: [usize; 2]) -> Option<Vec<f32>> {
    let side = |length: usize| u32::try_from(length).ok().filter(|&length| length > 0);
    let source = bytemuck::cast_slice(pixels);
    let source = ImageRef::new(side(from[1])?, side(from[0])?, source, PixelType::F32).ok()?;
    let (width, height) = (side(to[1])?, side(to[0])?);
    let mut result = vec![0.0; to[0] * to[1]];
    let bytes = bytemuck::cast_slice_mut(&mut result);
    let mut target = Image::from_slice_u8(width, height, bytes, PixelType::F32).ok()?;
    let options = ResizeOptions::new().crop(area.left, area.top, area.cols, area.rows);
    Resizer::new().resize(&source, &mut target, &options).ok()?;
    (area.rows > 0.0 && area.cols > 0.0).then_some(result)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wave(frame: usize, y: f64, x: f64) -> f32 {
        ((0.11 * y + frame as f64).sin() + (0.17 * x).cos()) as f32
    }

    #[test]
    fn an_area_of_a_smooth_movie_is_sampled_at_its_pixel_centres() -> Result<(), ResizeError> {
        let movie = Array3::from_shape_fn((3, 90, 50), |(frame, row, col)| {
            wave(frame, row as f64 + 0.5, col as f64 + 0.5)
        });
        let area = Area { top: 10.25, left: 8.5, rows: 66.0, cols: 30.0 };
        for (rows, cols) in [(33, 20), (66, 30), (100, 47)] {
            let resized = resize_frames(movie.view(), area, rows, cols)?;
            for ((frame, row, col), value) in resized.indexed_iter() {
                let y = area.top + (row as f64 + 0.5) * area.rows / rows as f64;
                let x = area.left + (col as f64 + 0.5) * area.cols / cols as f64;
                assert!((value - wave(frame, y, x)).abs() < 0.01, "{frame} {row} {col}");
            }
        }
        Ok(())
    }

    #[test]
    fn shrinking_does_not_alias() -> Result<(), ResizeError> {
        let stripes = Array2::from_shape_fn((60, 60), |(_, col)| (col % 2) as f32);
        let small = resize(stripes.view(), 20, 20)?;
        assert!(small.row(10).iter().skip(3).take(14).all(|value| (value - 0.5).abs() < 0.01));
        Ok(())
    }

    #[test]
    fn empty_sizes_and_areas_outside_are_errors() {
        let movie = Array3::zeros((2, 8, 8));
        let whole = Area::whole(8, 8);
        assert!(resize_frames(movie.view(), whole, 0, 4).is_err());
        assert!(resize_frames(movie.view(), Area { top: 1.0, ..whole }, 4, 4).is_err());
        assert!(resize_frames(movie.view(), Area { cols: 0.0, ..whole }, 4, 4).is_err());
        assert!(resize(Array2::zeros((0, 3)).view(), 4, 4).is_err());
    }
}
