//! The sample that classifiers of still images take.

use ndarray::{Array2, Array3, Axis};

use crate::{Plane, Region, Sample, SampleType, with_samples};

/// A still image of one thing, such as a colony.
#[derive(Clone, Debug, PartialEq)]
pub struct Photo {
    /// (channel, row, column): grey, or red, green and blue. Black is 0 and white is 1, on the
    /// scale that the file has, which for a camera is not linear in light.
    pub pixels: Array3<f32>,
    /// The box around the thing in `pixels`, if it is known.
    pub subject: Option<Region>,
    /// The pixels of the raw image along the side of one of these.
    pub binning: usize,
    /// The side of one of these pixels.
    pub pixel_size_um: Option<f64>,
}

impl Photo {
    /// A photo at its raw resolution, of which nothing else is known.
    pub fn new(pixels: Array3<f32>) -> Self {
        Self { pixels, subject: None, binning: 1, pixel_size_um: None }
    }

    /// The value of white in the channels of one image.
    ///
    /// Files of more than 8 bits seldom say how many the camera filled, so this is the least full
    /// scale of 8, 10, 12, 14 or 16 bits that holds every value; or 1, for floats that stay near it.
    pub fn white(channels: &[Plane]) -> f32 {
        let is = |kinds: &[SampleType]| channels.iter().all(|it| kinds.contains(&it.sample_type()));
        if is(&[SampleType::U8]) {
            return 255.0;
        }
        let highest = |plane: &Plane| with_samples!(plane, samples => samples.fold(0.0_f32, |top, it| top.max(it.to_f32())));
        let top = channels.iter().map(highest).fold(0.0, f32::max);
        // Resampling overshoots, so a float image may pass its white a little.
        if is(&[SampleType::F32, SampleType::F64]) && top < 2.0 {
            return 1.0;
        }
        [255.0, 1023.0, 4095.0, 16_383.0, 65_535.0].into_iter().find(|&it| top <= it).unwrap_or(top)
    }

    /// The brightness (row, column), by the weights with which programs save a photo as grey.
    pub fn grey(&self) -> Array2<f32> {
        let (channels, rows, cols) = self.pixels.dim();
        let weight = |channel| match channels {
            3 => [0.299, 0.587, 0.114][channel],
            _ => 1.0 / channels as f32,
        };
        let mut grey = Array2::zeros((rows, cols));
        for (channel, plane) in self.pixels.axis_iter(Axis(0)).enumerate() {
            grey.scaled_add(weight(channel), &plane);
        }
        grey
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn white_is_the_full_scale_that_the_camera_had() {
        let white = |plane: Plane| Photo::white(&[plane]);
        assert_eq!(white(array![[3_u8]].into()), 255.0);
        assert_eq!(white(array![[200 * 257_u16]].into()), 65_535.0);
        assert_eq!(white(array![[200 * 16_u16]].into()), 4095.0);
        assert_eq!(white(array![[0.7_f32]].into()), 1.0);
        assert_eq!(white(array![[200.0_f32]].into()), 255.0);
    }
}
