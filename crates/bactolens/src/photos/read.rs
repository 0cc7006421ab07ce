//! From an image file to a photo.

use bactolens_core::{Photo, Plane, Region, Result, Shape, Stack, with_samples};
use bactolens_imaging::bin;
use ndarray::{Array3, Axis};

/// A photo is binned until it has at most this many pixels a side, which is enough for squares of
/// an eighth of it.
const LONGEST_SIDE: usize = 2048;
const SHORTEST_SIDE: usize = 8;

/// A still image in its stored sample type.
pub(super) struct Still {
    /// Grey, or red, green and blue.
    pub planes: Vec<Plane>,
    white: f32,
    pub pixel_size_um: Option<f64>,
}

impl Still {
    pub fn read(stack: &dyn Stack) -> Result<Self> {
        let Shape { frames, channels, slices, rows, cols } = stack.info().shape;
        let problem = match channels {
            _ if frames > 1 => format!("{frames} frames; expected one photo"),
            _ if slices > 1 => format!("{slices} slices; expected one photo"),
            _ if rows.min(cols) < SHORTEST_SIDE => {
                format!("{rows} rows by {cols} columns; expected at least {SHORTEST_SIDE} of each")
            }
            1 | 3 => {
                return Ok(Self::new(
                    stack.channels(0, 0)?,
                    stack.info().calibration.pixel_size_um,
                ));
            }
            _ => format!("{channels} channels; expected grey, or red, green and blue"),
        };
        Err(format!("the image has {problem}").into())
    }

    pub fn new(planes: Vec<Plane>, pixel_size_um: Option<f64>) -> Self {
        Self { white: Photo::white(&planes), planes, pixel_size_um }
    }

    pub fn whole(&self) -> Region {
        let (rows, cols) = self.planes[0].dim();
        Region::whole(rows, cols)
    }

    /// A region of it, which is not empty. What is not a number becomes black.
    pub fn photo(&self, region: Region) -> Photo {
        let Region { rows, cols, .. } = region;
        let binning = rows.max(cols).div_ceil(LONGEST_SIDE).min(rows.min(cols));
        let mut pixels = Array3::zeros((self.planes.len(), rows / binning, cols / binning));
        for (plane, mut channel) in self.planes.iter().zip(pixels.axis_iter_mut(Axis(0))) {
            let means = with_samples!(plane, samples => bin(region.of(samples.view()), binning));
            channel.zip_mut_with(&means, |to, &mean| {
                *to = if mean > 0.0 { (mean / self.white).min(1.0) } else { 0.0 }
            });
        }
        let pixel_size_um = self.pixel_size_um.map(|size| size * binning as f64);
        Photo { pixels, subject: None, binning, pixel_size_um }
    }
}
