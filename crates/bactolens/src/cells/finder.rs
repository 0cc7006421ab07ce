//! The model that finds cells, of either kind that `train --masks` makes.

use std::path::Path;

use bactolens_core::Result;
use bactolens_models::cells::{CellSegmenter, Cells};
use bactolens_models::masks::{MaskSegmenter, Subject};
use bactolens_segment::{Connectivity, components};
use bactolens_store::{ModelFile, Stored};
use ndarray::{ArrayView2, Axis};

use super::{BUNDLED, Settings};
use crate::masks::{open_model, open_segmenter};
use crate::{Context, Error, Recipe};

enum Model {
    Cells(CellSegmenter),
    /// Each connected region of its mask is a cell.
    Masks(MaskSegmenter),
}

/// A model, and what the user or its recipe says of the images.
pub(super) struct Finder {
    model: Model,
    pub channel: Option<usize>,
    width_px: Option<f32>,
}

impl Finder {
    pub fn open(settings: &Settings, context: &Context) -> Result<Self> {
        let (path, width_px) = (settings.model.as_deref(), settings.cell_width_px);
        width_px.map(CellSegmenter::check_width).transpose()?;
        let file = path.map_or_else(|| Ok(CellSegmenter::bundled_file()), open_model)?;
        let path = path.unwrap_or(Path::new(BUNDLED));
        let own = match Recipe::of_model(&file)? {
            Recipe::Cells(_) => Self::load(&file, context)?,
            Recipe::Masks(recipe) if recipe.subject == Subject::Images && width_px.is_none() => {
                let model = Model::Masks(open_segmenter(path, context)?);
                Self { model, channel: recipe.channel, width_px }
            }
            other => {
                let given = if width_px.is_some() { " that takes --cell-width" } else { "" };
                let problem =
                    format!("it is for {}; expected a segmenter of cells{given}", other.summary());
                return Err(Error::at(path, problem).into());
            }
        };
        Ok(Self { channel: settings.channel.or(own.channel), width_px, ..own })
    }

    /// The segmenter of cells in a file, on the device that was asked for.
    pub fn load(file: &ModelFile, context: &Context) -> Result<Self> {
        Ok(CellSegmenter::load(file)?.to_device(&context.device.open()?).into())
    }

    pub fn find(&self, image: ArrayView2<'_, f32>, pixel_size_um: Option<f64>) -> Result<Cells> {
        match &self.model {
            Model::Cells(segmenter) => segmenter.find(image, self.width_px),
            Model::Masks(segmenter) => {
                let masks = segmenter.segment_all(image.insert_axis(Axis(0)), pixel_size_um)?;
                let labels = components(&masks[0], Connectivity::Four);
                let count = labels.0.fold(0, |most, &label| label.max(most)) as usize;
                Ok(Cells { labels, count, confidence: None })
            }
        }
    }
}

impl From<CellSegmenter> for Finder {
    fn from(segmenter: CellSegmenter) -> Self {
        Self { channel: segmenter.recipe().channel, model: Model::Cells(segmenter), width_px: None }
    }
}
