//! A trained segmenter.

use std::path::Path;

use bactolens_core::{Mask, Region, Result, Segmenter};
use bactolens_store::{ModelFile, Section, Stored};
use burn::module::Module;
use burn::tensor::Device;
use ndarray::{Array2, Array3, ArrayView2, ArrayView3, Axis, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::scale::{Scale, prepare, resized};
use super::{ImageProblem, MaskError, MaskRecipe};
use crate::dense::forward;
use crate::dense::windows::{Window, padded, windows};
use crate::export::export_agreement;
use crate::intensity::{CONTRAST, network_input};
use crate::{ModelError, Network};

/// The pixels that go through a network at once, unless one window has more.
const BATCH_PIXELS: usize = 1 << 17;
/// The log odds past which a pixel is as sure as can be. Steeper edges would ring when resampled.
const SURE: f32 = 4.0;

/// Marks the pixels that all of its networks take for objects, and drops regions that are too small.
#[derive(Clone, Debug)]
pub struct MaskSegmenter {
    pub(super) recipe: MaskRecipe,
    pub(super) networks: Vec<Network>,
    pub(super) pixel_size_um: Option<f64>,
}

impl MaskSegmenter {
    /// The bundled segmenter of single traps in phase contrast, on the CPU.
    pub fn phase() -> Self {
        Self::load(&Self::phase_file()).expect("the bundled file holds a segmenter")
    }

    /// The model file of [`phase`](Self::phase).
    pub fn phase_file() -> ModelFile {
        let bytes = include_bytes!("../../bundled/phase.safetensors");
        ModelFile::from_bytes(bytes).expect("the bundled file is sound")
    }

    /// The recipe that it was trained by.
    pub fn recipe(&self) -> &MaskRecipe {
        &self.recipe
    }

    /// The pixel size that images are resampled to; `None` if it is unknown, and for traps.
    pub fn pixel_size_um(&self) -> Option<f64> {
        self.pixel_size_um
    }

    /// Writes all the networks and their AND as one ONNX file, whose metadata say how to make its
    /// input and read its output.
    pub fn export_onnx(&self, path: &Path) -> Result<(), ModelError> {
        let scale = match Scale::new(&self.recipe, self.pixel_size_um) {
            Scale::Width(cols) => format!("Resample an upright trap to {cols} columns."),
            Scale::PixelSize(Some(size)) => format!("Resample an image to {size} µm a pixel."),
            Scale::PixelSize(None) => "Take an image at the training images' scale.".to_owned(),
        };
        let preprocessing = serde_json::json!({
            "networks": self.recipe.networks,
            "filter": self.recipe.filter,
            "input": format!(
                "{scale} Over all of it, take 0.5 + (x - mean) / ({CONTRAST} * deviation), \
                 clipped to 0..1."
            ),
            "output": "Keep the pixels whose logit is above 0, and then the regions that pass `filter`.",
        });
        export_agreement(&self.networks, path, &preprocessing)
    }

    /// The same segmenter, running on another device.
    pub fn to_device(mut self, device: &Device) -> Self {
        // Through `valid`, or the running statistics of its clones would move too.
        self.networks.iter_mut().for_each(|network| *network = network.valid().to_device(device));
        self
    }

    /// The mask of each of `images` (image, row, column), whose pixels have this size if it is
    /// known. An image of one grey level has no objects.
    pub fn segment_all(
        &self,
        images: ArrayView3<'_, f32>,
        pixel_size_um: Option<f64>,
    ) -> Result<Vec<Mask>> {
        let size = (images.dim().1, images.dim().2);
        let empty = || Mask(Array2::default(size));
        if images.is_empty() {
            return Ok(vec![empty(); images.dim().0]);
        }
        let scale = Scale::new(&self.recipe, self.pixel_size_um);
        let zoom = scale.zoom(size, pixel_size_um).map_err(MaskError::Image)?;
        let prepared = images.outer_iter().into_par_iter().map(|image| prepare(image, zoom));
        let prepared = prepared.collect::<Result<Vec<_>, _>>().map_err(MaskError::Image)?;

        let mask = |(odds, image): (Array2<f32>, &Array2<f32>)| -> Result<_, ImageProblem> {
            if image.iter().all(|value| Some(value) == image.first()) {
                return Ok(empty());
            }
            let objects = Mask(resized(odds.view(), size)?.mapv(|odds| odds > 0.0));
            Ok(self.recipe.filter.apply(&objects, zoom))
        };
        let masks = self.odds(&prepared)?.into_par_iter().zip(&prepared).map(mask);
        Ok(masks.collect::<Result<_, _>>().map_err(MaskError::Image)?)
    }

    /// The lowest log odds of an object that any network gives each pixel of images of one size.
    fn odds(&self, images: &[Array2<f32>]) -> Result<Vec<Array2<f32>>> {
        let size = images[0].dim();
        let windows = windows(size, self.recipe.tile);
        let Region { rows, cols, .. } = windows[0].seen;
        let jobs = (0..images.len()).flat_map(|image| windows.iter().map(move |w| (image, w)));
        let mut odds = vec![Array2::from_elem(size, SURE); images.len()];
        for batch in jobs.collect::<Vec<_>>().chunks((BATCH_PIXELS / (rows * cols)).max(1)) {
            let mut pixels = Array3::zeros((batch.len(), rows, cols));
            for (mut place, (image, window)) in pixels.outer_iter_mut().zip(batch) {
                place.assign(&padded(images[*image].view(), window.seen));
            }
            for network in &self.networks {
                let found = window_odds(network, pixels.clone())?;
                for (found, (image, Window { seen, kept })) in found.outer_iter().zip(batch) {
                    let mut lowest = odds[*image].slice_mut(s![kept[0].clone(), kept[1].clone()]);
                    let (rows, cols) = lowest.dim();
                    let (top, left) = (kept[0].start - seen.top, kept[1].start - seen.left);
                    let found = Region { top, left, rows, cols }.of(found);
                    lowest.zip_mut_with(&found, |lowest, own| *lowest = lowest.min(own.max(-SURE)));
                }
            }
        }
        Ok(odds)
    }
}

/// One network's log odds of an object for `pixels` (window, row, column).
fn window_odds(network: &Network, pixels: Array3<f32>) -> Result<Array3<f32>> {
    let inputs = network_input(pixels, network.spec().architecture).insert_axis(Axis(1));
    let logits = forward(network, inputs.into_dimensionality()?)?;
    Ok(&logits.index_axis(Axis(1), 1) - &logits.index_axis(Axis(1), 0))
}

/// Takes the image to be at the model's pixel size; [`MaskSegmenter::segment_all`] resamples.
impl Segmenter for MaskSegmenter {
    type Output = Mask;

    fn segment(&self, image: ArrayView2<'_, f32>) -> Result<Mask> {
        Ok(self.segment_all(image.insert_axis(Axis(0)), None)?.remove(0))
    }
}

/// Under names of its own, so that a classifier's file can hold a segmenter too.
#[derive(Serialize, Deserialize)]
struct Header {
    recipe: MaskRecipe,
    pixel_size_um: Option<f64>,
}

impl Section for Header {
    const NAME: &'static str = "segmenter";
}

fn part(network: usize) -> String {
    format!("{}.{network}", Header::NAME)
}

impl Stored for MaskSegmenter {
    fn save(&self, file: &mut ModelFile) -> Result<()> {
        file.put(&Header { recipe: self.recipe.clone(), pixel_size_um: self.pixel_size_um })?;
        let mut networks = self.networks.iter().enumerate();
        Ok(networks.try_for_each(|(index, network)| network.save_tensors(file, &part(index)))?)
    }

    /// Loads it on the CPU.
    fn load(file: &ModelFile) -> Result<Self> {
        let Header { recipe, pixel_size_um } = file.get()?;
        recipe.check().map_err(|error| file.invalid::<Header>(error))?;
        let load = |(index, member)| -> Result<Network> {
            let network = Network::new(&recipe.spec(member), 0, &Device::flex());
            let network = network.map_err(|error| file.invalid::<Header>(error))?;
            Ok(network.load_tensors(file, &part(index))?)
        };
        let networks = recipe.networks.iter().enumerate().map(load).collect::<Result<_>>()?;
        Ok(Self { recipe, networks, pixel_size_um })
    }
}
