//! The changes to a trap's images of section 4.4 of Hallström et al., which hide part of what a
//! network could learn from.

use std::ops::Range;

use bactolens_core::{Result, TrapMovie};
use bactolens_store::{ModelFile, Stored};
use burn::tensor::Device;
use ndarray::{Array3, Axis};
use serde::{Deserialize, Serialize};

use super::scale::View;
use super::{ClipRecipe, TrapProblem};
use crate::masks::MaskSegmenter;

/// What a network is shown of a trap, in training and in prediction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Input {
    /// Its images.
    #[default]
    Image,
    /// A segmenter's masks of them, 1 on the cells and 0 elsewhere: shape without texture.
    Mask,
    /// The mean of each row in all of that row's pixels: the cells' lengths without their shapes.
    RowMean,
}

/// The segmenter of a recipe that needs masks.
pub(super) fn segmenter(recipe: &ClipRecipe, device: &Device) -> Result<Option<MaskSegmenter>> {
    if recipe.clips.input != Input::Mask && recipe.clips.segment == 0.0 {
        return Ok(None);
    }
    let segmenter = match &recipe.segmenter {
        Some(path) => MaskSegmenter::load(&ModelFile::open(path)?)?,
        None => MaskSegmenter::phase(),
    };
    Ok(Some(segmenter.to_device(device)))
}

/// A trap as a network is to see it.
pub(super) struct Shown<'a> {
    view: View<'a>,
    input: Input,
    /// Of the trap's own frames. They are there for the input [`Input::Mask`].
    masks: Option<Array3<f32>>,
}

impl<'a> Shown<'a> {
    /// Segments the trap, if there is a segmenter.
    pub(super) fn new(
        view: View<'a>,
        input: Input,
        segmenter: Option<&MaskSegmenter>,
    ) -> Result<Self, TrapProblem> {
        let masks = |segmenter: &MaskSegmenter| {
            let TrapMovie { frames, calibration, .. } = view.movie;
            let masks = segmenter.segment_all(frames.view(), calibration.pixel_size_um)?;
            let pixel = |(frame, row, col): (usize, _, _)| f32::from(masks[frame].0[[row, col]]);
            Ok(Array3::from_shape_fn(frames.dim(), pixel))
        };
        let masks = segmenter.map(masks).transpose().map_err(TrapProblem::Masks)?;
        Ok(Self { view, input, masks })
    }

    /// These of the model's frames, as [`View::cut`] gives them.
    pub(super) fn cut(&self, frames: Range<usize>) -> Result<TrapMovie, TrapProblem> {
        match &self.masks {
            Some(masks) if self.input == Input::Mask => self.cut_masks(masks, frames),
            _ => Ok(self.flattened(self.view.cut(frames)?)),
        }
    }

    /// The same with a black background; `None` without masks, or if they are the input.
    pub(super) fn erased(&self, frames: Range<usize>) -> Result<Option<TrapMovie>, TrapProblem> {
        let Some(masks) = self.masks.as_ref().filter(|_| self.input != Input::Mask) else {
            return Ok(None);
        };
        let mut trap = self.view.cut(frames.clone())?;
        trap.frames *= &self.cut_masks(masks, frames)?.frames;
        Ok(Some(self.flattened(trap)))
    }

    fn cut_masks(
        &self,
        masks: &Array3<f32>,
        frames: Range<usize>,
    ) -> Result<TrapMovie, TrapProblem> {
        self.view.resample(masks, frames, |mut mask| {
            mask.mapv_inplace(|share| share.clamp(0.0, 1.0));
            Some(())
        })
    }

    fn flattened(&self, mut trap: TrapMovie) -> TrapMovie {
        if self.input == Input::RowMean {
            for mut row in trap.frames.lanes_mut(Axis(2)) {
                let mean = row.mean().unwrap_or_default();
                row.fill(mean);
            }
        }
        trap
    }
}

#[cfg(test)]
mod tests {
    use bactolens_core::{Calibration, TileSize};

    use super::super::scale::Scale;
    use super::*;

    #[test]
    fn each_input_hides_what_it_should() -> Result<(), TrapProblem> {
        // A darker cell from row 20 to row 60 of a bright trap.
        let frames = Array3::from_shape_fn((2, 120, 24), |(_, row, col)| match (row, col) {
            (20..60, 8..16) => 90.0,
            (_, 6..18) => 200.0,
            _ => 40.0,
        });
        let calibration = Calibration::default();
        let movie = TrapMovie { frames, cells: vec![0..120; 2], calibration };
        let scale = Scale { tile: TileSize { cols: 12, rows: 24 }, calibration, video: true };
        let segmenter = MaskSegmenter::phase();
        let shown = |input| Shown::new(scale.view(&movie)?.unwrap(), input, Some(&segmenter));
        // On the cell, on the empty trap, and beside the cell.
        let probe =
            |trap: TrapMovie| [[20, 6], [45, 6], [20, 0]].map(|[y, x]| trap.frames[[1, y, x]]);

        let image = probe(shown(Input::Image)?.cut(0..2)?);
        assert!(image[1] > image[0] && image[0] > image[2] && image[2] > 0.2, "{image:?}");
        let erased = probe(shown(Input::Image)?.erased(0..2)?.unwrap());
        assert!((erased[0] - image[0]).abs() < 0.03 && erased[1] + erased[2] < 0.02, "{erased:?}");
        let mask = probe(shown(Input::Mask)?.cut(0..2)?);
        assert_eq!(mask.map(f32::round), [1.0, 0.0, 0.0]);
        let means = probe(shown(Input::RowMean)?.cut(0..2)?);
        assert!(means[0] == means[2] && means[0] < means[1], "{means:?}");
        Ok(())
    }
}
