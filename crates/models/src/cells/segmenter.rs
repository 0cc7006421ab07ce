//! A trained segmenter of cells.

use std::path::Path;

use bactolens_core::{Labels, Result, Segmenter};
use bactolens_store::{ModelFile, Section, Stored};
use burn::module::Module;
use burn::tensor::Device;
use ndarray::{Array2, ArrayView2};

use super::input::{DESCRIPTION, Zoomed};
use super::labels::{CORE, Relief};
use super::{CellError, CellRecipe, MAPS, Scale, scale};
use crate::dense::each_window_turned;
use crate::training::SettingError;
use crate::{ModelError, Network};

/// The maps are the mean over this many orientations of the image, which has fewer stray errors.
const ORIENTATIONS: usize = 3;

/// Gives each cell of an image a label of its own.
#[derive(Clone, Debug)]
pub struct CellSegmenter {
    pub(super) recipe: CellRecipe,
    pub(super) network: Network,
}

/// The cells of one image.
#[derive(Clone, Debug, PartialEq)]
pub struct Cells {
    /// Of the image's size. Every number from 1 to `count` is a cell.
    pub labels: Labels,
    /// The number of cells.
    pub count: usize,
    /// That of their [`Scale`], if it was found and not given.
    pub confidence: Option<f32>,
}

impl CellSegmenter {
    /// The bundled segmenter, on the CPU.
    pub fn bundled() -> Self {
        Self::load(&Self::bundled_file()).expect("the bundled file holds a segmenter of cells")
    }

    /// The model file of [`bundled`](Self::bundled).
    pub fn bundled_file() -> ModelFile {
        let bytes = include_bytes!("../../bundled/cells.safetensors");
        ModelFile::from_bytes(bytes).expect("the bundled file is sound")
    }

    /// The recipe that it was trained by.
    pub fn recipe(&self) -> &CellRecipe {
        &self.recipe
    }

    /// The same segmenter, running on another device.
    pub fn to_device(self, device: &Device) -> Self {
        // Through `valid`, or the running statistics of its clones would move too.
        Self { network: self.network.valid().to_device(device), ..self }
    }

    /// Writes the network as an ONNX file, whose metadata say how to make its input and read its maps.
    pub fn export_onnx(&self, path: &Path) -> Result<(), ModelError> {
        let preprocessing = serde_json::json!({
            "input": DESCRIPTION,
            "output": format!("Cells are where `inside` is above 0. Each connected piece of them where \
                `depth` is above {CORE} is one cell's core, and the others climb `depth` to theirs."),
        });
        self.network.export_onnx(path, &MAPS.map(String::from), &preprocessing)
    }

    /// How wide the cells of an image (row, column) are, from 3 to about 100 pixels; `None` if it
    /// shows no cells.
    pub fn scale(&self, image: ArrayView2<'_, f32>) -> Result<Option<Scale>> {
        scale::find(&self.network, image)
    }

    /// Fails unless [`find`](Self::find) can be given this width.
    pub fn check_width(width_px: f32) -> Result<(), CellError> {
        Ok(SettingError::check("the cells' width in pixels", width_px, 2.0..=500.0)?)
    }

    /// The cells of an image (row, column), whose usual width is found unless it is given.
    pub fn find(&self, image: ArrayView2<'_, f32>, width_px: Option<f32>) -> Result<Cells> {
        let none =
            || Ok(Cells { labels: Labels(Array2::zeros(image.dim())), count: 0, confidence: None });
        let scale = if width_px.is_none() { self.scale(image)? } else { None };
        let width_px = width_px.or(scale.map(|scale| scale.width_px));
        let Some(width_px) = width_px.filter(|_| !image.is_empty()) else { return none() };
        let zoomed = Zoomed::new(image, scale::zoom(image.dim(), width_px)?)?;
        if zoomed.contrast == 0.0 || zoomed.size.0.min(zoomed.size.1) < 2 {
            return none();
        }
        let (mut relief, read) = (Relief::new(zoomed.size), |region| Ok(zoomed.input(region)?));
        each_window_turned(&self.network, zoomed.size, ORIENTATIONS, read, |region, maps| {
            relief.put(region, maps)
        })?;
        let (labels, count) = relief.labels(image, width_px);
        Ok(Cells { labels, count, confidence: scale.map(|scale| scale.confidence) })
    }
}

impl Segmenter for CellSegmenter {
    type Output = Labels;

    fn segment(&self, image: ArrayView2<'_, f32>) -> Result<Labels> {
        Ok(self.find(image, None)?.labels)
    }
}

impl Section for CellRecipe {
    const NAME: &'static str = "cells";
}

impl Stored for CellSegmenter {
    fn save(&self, file: &mut ModelFile) -> Result<()> {
        file.put(&self.recipe)?;
        Ok(self.network.save_tensors(file, <CellRecipe as Section>::NAME)?)
    }

    /// Loads it on the CPU.
    fn load(file: &ModelFile) -> Result<Self> {
        let recipe: CellRecipe = file.get()?;
        recipe.check().map_err(|error| file.invalid::<CellRecipe>(error))?;
        let network = Network::new(&recipe.spec(), 0, &Device::flex());
        let network = network.map_err(|error| file.invalid::<CellRecipe>(error))?;
        Ok(Self { network: network.load_tensors(file, <CellRecipe as Section>::NAME)?, recipe })
    }
}
