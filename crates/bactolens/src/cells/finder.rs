//! The model that finds cells, of any kind that `train` makes for them.

use std::path::Path;

use bactolens_core::{Labels, Result};
use bactolens_learn::Calibrated;
use bactolens_models::cells::{CellSegmenter, Cells};
use bactolens_models::clusters::{ClusterClassifier, ClusterRecipe, Tally, count};
use bactolens_models::masks::{MaskSegmenter, Subject};
use bactolens_segment::cluster::threshold_and_watershed;
use bactolens_segment::{Connectivity, components};
use bactolens_store::{ModelFile, Stored};
use ndarray::{ArrayView2, Axis};

use super::{BUNDLED, Settings, WATERSHED};
use crate::learning::Kind;
use crate::masks::{open_model, open_segmenter};
use crate::{Context, Error, Recipe};

#[allow(clippy::large_enum_variant, reason = "a run has one model")]
enum Model {
    Cells(CellSegmenter),
    /// Each connected region of its mask is a cell.
    Masks(MaskSegmenter),
    Clusters(Calibrated<ClusterClassifier>),
    Watershed,
}

/// A model, and what the user or its recipe says of the images.
pub(crate) struct Finder {
    model: Model,
    pub channel: Option<usize>,
    width_px: Option<f32>,
}

impl Finder {
    pub fn open(settings: &Settings, context: &Context) -> Result<Self> {
        let (path, width_px) = (settings.model.as_deref(), settings.cell_width_px);
        width_px.map(CellSegmenter::check_width).transpose()?;
        if path == Some(Path::new(WATERSHED)) {
            return match width_px {
                None => Ok(Self { channel: settings.channel, ..Self::watershed() }),
                Some(_) => Err("the watershed has no use for --cell-width".into()),
            };
        }
        let file = path.map_or_else(|| Ok(CellSegmenter::bundled_file()), open_model)?;
        let path = path.unwrap_or(Path::new(BUNDLED));
        let own = match Recipe::of_model(&file)? {
            Recipe::Cells(_) => Self::load(&file, context)?,
            Recipe::Masks(recipe) if recipe.subject == Subject::Images && width_px.is_none() => {
                let model = Model::Masks(open_segmenter(path, context)?);
                Self { model, channel: recipe.channel, width_px }
            }
            Recipe::Clusters(_) if width_px.is_none() => {
                let model = Model::Clusters(ClusterRecipe::load(&file, context)?);
                Self { model, channel: None, width_px }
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

    pub fn watershed() -> Self {
        Self { model: Model::Watershed, channel: None, width_px: None }
    }

    /// The segmenter of cells in a file, on the device that was asked for.
    pub fn load(file: &ModelFile, context: &Context) -> Result<Self> {
        Ok(CellSegmenter::load(file)?.to_device(&context.device.open()?).into())
    }

    pub fn find(&self, image: ArrayView2<'_, f32>, pixel_size_um: Option<f64>) -> Result<Cells> {
        Ok(self.tallied(image, pixel_size_um)?.0)
    }

    /// The cells, and what a classifier of clusters knows of their number.
    pub fn tallied(
        &self,
        image: ArrayView2<'_, f32>,
        pixel_size_um: Option<f64>,
    ) -> Result<(Cells, Option<Tally>)> {
        let cells = |labels: Labels| {
            let count = labels.0.fold(0, |most, &label| label.max(most)) as usize;
            Cells { labels, count, confidence: None }
        };
        Ok(match &self.model {
            Model::Cells(segmenter) => (segmenter.find(image, self.width_px)?, None),
            Model::Masks(segmenter) => {
                let masks = segmenter.segment_all(image.insert_axis(Axis(0)), pixel_size_um)?;
                (cells(components(&masks[0], Connectivity::Four)), None)
            }
            Model::Clusters(model) => {
                let found = count(model, image, pixel_size_um)?;
                (cells(found.labels()), Some(found.tally))
            }
            Model::Watershed => (cells(threshold_and_watershed(image)), None),
        })
    }
}

impl From<CellSegmenter> for Finder {
    fn from(segmenter: CellSegmenter) -> Self {
        Self { channel: segmenter.recipe().channel, model: Model::Cells(segmenter), width_px: None }
    }
}
