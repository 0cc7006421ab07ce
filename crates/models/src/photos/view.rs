//! From a photo to the squares that a model sees.

use bactolens_core::{Photo, Plane, Region, Result};
use bactolens_imaging::bin;
use bactolens_imaging::resize::{Area, resize_frames};
use bactolens_morphology::{PhotoView, cut_out};
use ndarray::{Array3, Array4, Axis, s};
use serde::{Deserialize, Serialize};

use crate::training::SettingError;

/// Which squares are cut from a photo, and how.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct View {
    /// What the squares are centred on.
    pub frame: Frame,
    /// The side of each square over the longer side of that. Below 1 there are five of the size:
    /// one in the middle, and four that reach the edge.
    pub scales: Vec<f64>,
    /// The pixels along the side of a square.
    pub size: usize,
    /// Takes the place of `size` if the training photos have no more pixels than this to fill it,
    /// as with the colonies of a plate. It saves time.
    pub small_size: Option<usize>,
    /// Whether each square is also seen mirrored along either axis, and along both.
    pub flips: bool,
    /// Whether colour is dropped, which leaves one channel.
    pub grey: bool,
    /// Whether pure black, which a stitched scan has where it took no tile, becomes white.
    pub black_to_white: bool,
}

/// What a [`View`] is centred on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Frame {
    /// The whole photo.
    Whole,
    /// The photo's subject, or else the colony that is found in it, or else the whole photo.
    Colony,
}

/// The box around the one colony of a close-up, if there is one.
pub fn find_colony(photo: &Photo) -> Option<Region> {
    /// Twice what the search works at.
    const SIDE: usize = 512;
    let (_, rows, cols) = photo.pixels.dim();
    let factor = (rows.max(cols) / SIDE).clamp(1, rows.min(cols).max(1));
    let planes: Vec<Plane> = photo.pixels.outer_iter().map(|it| bin(it, factor).into()).collect();
    let found = cut_out(&PhotoView::new(&planes).ok()?).ok()?.patch.bounds();
    let [top, left, rows, cols] =
        [found.top, found.left, found.rows, found.cols].map(|it| it * factor);
    Some(Region { top, left, rows, cols })
}

impl View {
    /// The whole photo in colour, as one square of this size.
    pub fn whole(size: usize) -> Self {
        Self {
            frame: Frame::Whole,
            scales: vec![1.0],
            size,
            small_size: None,
            flips: false,
            grey: false,
            black_to_white: false,
        }
    }

    pub(super) fn check(&self) -> Result<(), SettingError> {
        SettingError::check("the number of view.scales", self.scales.len(), 1..=8)?;
        for &scale in &self.scales {
            SettingError::check("a value in view.scales", scale, 0.01..=4.0)?;
        }
        SettingError::check("view.size", self.size, 16..=1024)?;
        SettingError::check("view.small_size", self.small_size.unwrap_or(16), 16..=1024)
    }

    /// The shape of one square: (channel, row, column).
    pub(super) fn shape(&self) -> [usize; 3] {
        [if self.grey { 1 } else { 3 }, self.size, self.size]
    }

    /// The number of squares at each scale.
    pub(super) fn counts(&self) -> impl Iterator<Item = usize> {
        self.scales.iter().map(|&scale| places(scale).len() * if self.flips { 4 } else { 1 })
    }

    /// The number of squares in all.
    pub(super) fn count(&self) -> usize {
        self.counts().sum()
    }

    /// The squares (square, channel, row, column) about `centred`, scale by scale. What lies outside
    /// the photo gets the `background` colour.
    pub(super) fn squares(
        &self,
        photo: &Photo,
        centred: Region,
        background: [f32; 3],
    ) -> Result<Array4<f32>> {
        let length = centred.rows.max(centred.cols) as f64;
        let mut squares = Array4::zeros((0, self.shape()[0], self.size, self.size));
        for &scale in &self.scales {
            for place in places(scale) {
                let side = scale * length;
                let start = |first: usize, extent: usize, towards: f64| {
                    let room = extent as f64 - side;
                    first as f64 + (room + towards * room.max(0.0)) / 2.0
                };
                let top = start(centred.top, centred.rows, place[0]);
                let left = start(centred.left, centred.cols, place[1]);
                let square =
                    self.cut(photo, Area { top, left, rows: side, cols: side }, background)?;
                let steps = [[1, 1], [1, -1], [-1, 1], [-1, -1]];
                for &[down, across] in &steps[..if self.flips { 4 } else { 1 }] {
                    squares.push(Axis(0), square.slice(s![.., ..;down, ..;across]))?;
                }
            }
        }
        Ok(squares)
    }

    fn cut(&self, photo: &Photo, area: Area, background: [f32; 3]) -> Result<Array3<f32>> {
        let (_, rows, cols) = photo.pixels.dim();
        let [down, across] = [(area.top, rows), (area.left, cols)].map(|(start, length)| {
            Overlap::new(start, area.rows / self.size as f64, self.size, length)
        });
        let mut square = Array3::from_shape_fn((3, self.size, self.size), |at| background[at.0]);
        if let Some((down, across)) = down.zip(across) {
            let near = photo.pixels.slice(s![.., down.read.clone(), across.read.clone()]);
            let area = Area {
                top: down.start,
                left: across.start,
                rows: down.extent,
                cols: across.extent,
            };
            let part = resize_frames(near, area, down.filled.len(), across.filled.len())?;
            square.slice_mut(s![.., down.filled, across.filled]).assign(&part);
        }
        square.mapv_inplace(|value| value.clamp(0.0, 1.0));
        if self.black_to_white {
            for mut pixel in square.lanes_mut(Axis(0)) {
                if pixel.iter().all(|&value| value < 0.5 / 255.0) {
                    pixel.fill(1.0);
                }
            }
        }
        Ok(if self.grey { Photo::new(square).grey().insert_axis(Axis(0)) } else { square })
    }
}

/// How far down and right each square of a scale lies, where 1 reaches the edge.
fn places(scale: f64) -> &'static [[f64; 2]] {
    let all = &[[0.0, 0.0], [-1.0, 0.0], [1.0, 0.0], [0.0, -1.0], [0.0, 1.0]];
    &all[..if scale < 1.0 { all.len() } else { 1 }]
}

/// Along one axis, the part of a square that lies in the photo.
struct Overlap {
    /// The square's pixels.
    filled: std::ops::Range<usize>,
    /// The photo's pixels that the filter reads for them.
    read: std::ops::Range<usize>,
    /// Where they start among those, and how many they span.
    start: f64,
    extent: f64,
}

impl Overlap {
    /// For `size` pixels of length `step` from `start`, in a photo of this `length`.
    fn new(start: f64, step: f64, size: usize, length: usize) -> Option<Self> {
        let pixel = |edge: f64| (((edge - start) / step).round().max(0.0) as usize).min(size);
        let filled = pixel(0.0)..pixel(length as f64);
        let [from, to] = [filled.start, filled.end]
            .map(|at| (start + at as f64 * step).clamp(0.0, length as f64));
        let reach = 3.0 * step.max(1.0) + 1.0;
        let read = (from - reach).max(0.0) as usize..((to + reach) as usize).min(length);
        let start = from - read.start as f64;
        // Rounding must not carry the area past what is read.
        let extent = (to - from).min((read.len() as f64 - start).next_down());
        let extent = if start == 0.0 { to - from } else { extent };
        (!filled.is_empty() && extent > 0.0).then_some(Self { filled, read, start, extent })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Red is the row and green the column, in thousandths.
    fn ramps(rows: usize, cols: usize) -> Photo {
        Photo::new(Array3::from_shape_fn((3, rows, cols), |(channel, row, col)| {
            ([row, col, 0][channel] as f32 + 0.5) / 1000.0
        }))
    }

    #[test]
    fn squares_lie_where_their_scale_and_place_say() -> Result<()> {
        let view = View { scales: vec![1.5, 0.5], ..View::whole(21) };
        let colony = Region { top: 200, left: 300, rows: 100, cols: 120 };
        let squares = view.squares(&ramps(600, 800), colony, [0.0; 3])?;
        let centres = [[250, 360], [250, 360], [230, 360], [270, 360], [250, 330], [250, 390]];
        assert_eq!(squares.len_of(Axis(0)), view.count());
        for (index, (square, centre)) in squares.outer_iter().zip(centres).enumerate() {
            let at = |channel, row, col| 1000.0 * square[[channel, row, col]];
            assert!((0..2).all(|axis| (at(axis, 10, 10) - centre[axis] as f32).abs() < 0.2));
            let side = (at(1, 10, 20) - at(1, 10, 0)) * 21.0 / 20.0;
            assert!((side - if index == 0 { 180.0 } else { 60.0 }).abs() < 0.3, "{side}");
        }
        Ok(())
    }

    #[test]
    fn a_photo_of_the_right_size_is_untouched_and_a_wide_one_is_padded() -> Result<()> {
        let (view, photo) = (View::whole(32), ramps(32, 32));
        let squares = view.squares(&photo, Region::whole(32, 32), [1.0; 3])?;
        assert_eq!(squares.index_axis(Axis(0), 0), photo.pixels);
        let squares = view.squares(&ramps(50, 100), Region::whole(50, 100), [1.0; 3])?;
        let padded = squares.slice(s![0, 2, .., 5]).mapv(|blue| blue == 1.0).to_vec();
        assert_eq!(padded, [[true; 8], [false; 8], [false; 8], [true; 8]].concat());
        Ok(())
    }
}
