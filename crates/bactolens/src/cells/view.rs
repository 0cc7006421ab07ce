//! Which of a stack's channels and focal planes its cells are found in.

use bactolens_core::{Plane, PlaneIndex, Result, Stack};
use bactolens_imaging::profile::argmax;
use bactolens_imaging::{bin, gradients};
use ndarray::Array2;

use super::finder::Finder;
use crate::run::counted;

/// One grey image for each frame of a stack.
pub(crate) struct View<'a> {
    stack: &'a dyn Stack,
    /// `None` for the mean of a photo's colours.
    pub channel: Option<usize>,
}

impl<'a> View<'a> {
    /// The channel that `finder` was told, or in which it finds most cell area in the middle frame.
    pub fn choose(stack: &'a dyn Stack, finder: &Finder) -> Result<Self> {
        let info = stack.info();
        let (count, of) = (info.shape.channels, |channel| Self { stack, channel: Some(channel) });
        let area = |channel| -> Result<f32> {
            let (image, _) = of(channel).frame(info.shape.frames / 2)?;
            let cells = finder.find(image.view(), info.calibration.pixel_size_um)?;
            let area = cells.labels.0.iter().filter(|&&label| label != 0).count();
            Ok(area as f32 * cells.confidence.unwrap_or(1.0))
        };
        match finder.channel {
            _ if count == 1 => Ok(of(0)),
            Some(channel) if channel < count => Ok(of(channel)),
            Some(channel) => {
                let all = counted(count, "channel");
                Err(format!("it has {all}, counted from 0, so there is no channel {channel}")
                    .into())
            }
            None if info.channel_names == ["red", "green", "blue"] => {
                Ok(Self { stack, channel: None })
            }
            None => Ok(of(argmax(&(0..count).map(area).collect::<Result<Vec<_>>>()?))),
        }
    }

    /// A frame in the focal plane whose edges are steepest, and that plane's number.
    pub fn frame(&self, frame: usize) -> Result<(Array2<f32>, usize)> {
        let steepness = |slice| -> Result<f32> {
            // Binned, so that noise counts for little.
            let slopes = gradients(bin(self.plane(frame, slice)?.view(), 2).view());
            Ok(slopes.iter().flatten().map(|&slope| f64::from(slope).powi(2)).sum::<f64>() as f32)
        };
        let slice = match self.stack.info().shape.slices {
            1 => 0,
            slices => argmax(&(0..slices).map(steepness).collect::<Result<Vec<_>>>()?),
        };
        Ok((self.plane(frame, slice)?, slice))
    }

    fn plane(&self, frame: usize, slice: usize) -> Result<Array2<f32>> {
        if let Some(channel) = self.channel {
            return Ok(self.stack.plane(PlaneIndex { frame, channel, slice })?.to_f32());
        }
        let colours = self.stack.channels(frame, slice)?;
        let sum = colours.iter().map(Plane::to_f32).reduce(|sum, colour| sum + colour);
        Ok(sum.ok_or("the photo has no channel")? / colours.len() as f32)
    }
}
