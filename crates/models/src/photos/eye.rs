//! A network together with the scaling of its input.

use bactolens_core::{Progress, Result};
use bactolens_store::{ModelFile, Section, Stored};
use burn::module::Module;
use burn::tensor::{Device, Tensor};
use ndarray::{Array2, Array4, ArrayView4, Axis};
use serde::{Deserialize, Serialize};

use super::builtin::WITHOUT_WEIGHTS;
use super::reading::method_of;
use super::{Method, PhotoRecipe};
use crate::training::{Shaped, download};
use crate::{Head, ModelError, Network, NetworkSpec};

/// The most squares that go through the network at once.
const BATCH: usize = 16;

/// The network takes `(x - mean) / std` of each channel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Scaling {
    pub mean: Vec<f32>,
    pub std: Vec<f32>,
}

impl Section for Scaling {
    const NAME: &'static str = "input_scaling";
}

/// Looks at squares (square, channel, row, column) whose white is 1.
#[derive(Clone, Debug)]
pub(super) struct Eye {
    pub network: Network,
    pub scaling: Scaling,
}

impl Eye {
    /// The recipe's network with its weights, and the scaling that those expect.
    pub fn new(
        recipe: &PhotoRecipe,
        classes: usize,
        device: &Device,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let architecture = recipe.network.ok_or("the recipe has no network")?;
        let [channels, rows, cols] = recipe.view.shape();
        let spec = NetworkSpec { architecture, channels, classes, size: vec![rows, cols] };
        let (head, seed) = match &recipe.method {
            Method::Features(method) => (Head::Own, method.seed),
            Method::Network(method) => (method.head, method.training.seed),
        };
        let mut network = Network::with_head(&spec, head, seed, device)?;
        if let Some(weights) = &recipe.weights {
            network = network.with_weights(weights, &Fetching(progress)).map_err(with_way_out)?;
        }
        let crate::Normalisation { mean, std } = architecture.normalisation(channels);
        Ok(Self { network, scaling: Scaling { mean, std } })
    }

    pub fn scaled(&self, squares: ArrayView4<'_, f32>) -> Array4<f32> {
        let (mut scaled, Scaling { mean, std }) =
            (squares.as_standard_layout().into_owned(), &self.scaling);
        for (mut channel, (mean, std)) in scaled.axis_iter_mut(Axis(1)).zip(mean.iter().zip(std)) {
            channel.mapv_inplace(|value| (value - mean) / std);
        }
        scaled
    }

    /// (square, feature)
    pub fn features(&self, squares: ArrayView4<'_, f32>) -> Result<Array2<f32>> {
        self.describe(squares, |inputs| self.network.features(inputs))
    }

    /// The same, after the means of the maps at a third, half, two thirds and five sixths of the depth.
    pub fn layers(&self, squares: ArrayView4<'_, f32>) -> Result<Array2<f32>> {
        let depths = [2.0, 3.0, 4.0, 5.0, 6.0].map(|sixths| sixths / 6.0);
        self.describe(squares, |inputs| self.network.layer_means(inputs, &depths))
    }

    fn describe(
        &self,
        squares: ArrayView4<'_, f32>,
        compute: impl Fn(Tensor<4>) -> Result<Tensor<2>, ModelError>,
    ) -> Result<Array2<f32>> {
        let mut values = Vec::new();
        for batch in squares.axis_chunks_iter(Axis(0), BATCH) {
            let (scaled, _) = self.scaled(batch).into_raw_vec_and_offset();
            let (shape, device) = (batch.shape(), self.network.device());
            let inputs = Shaped::upload(scaled, shape[0], &shape[1..], &device);
            values.extend(download(compute(inputs.tensor())?));
        }
        let count = squares.len_of(Axis(0));
        Ok(Array2::from_shape_vec((count, values.len() / count), values)?)
    }

    /// Tells this base from any other, by what it makes of a pattern. That costs less than reading
    /// its weights, and passes over the head.
    pub fn identity(&self) -> Result<u64> {
        let spec = self.network.spec();
        let shape = (1, spec.channels, spec.size[0], spec.size[1]);
        let pattern =
            Array4::from_shape_fn(shape, |(_, c, y, x)| ((c + y * x + x) % 17) as f32 / 16.0);
        Ok(method_of(&self.features(pattern.view())?.into_raw_vec_and_offset()))
    }

    pub fn move_to(&mut self, device: &Device) {
        self.network = self.network.valid().to_device(device);
    }
}

/// Passes on the progress of a download, without the note that a new head is made: it always is.
struct Fetching<'a>(&'a dyn Progress);

impl Progress for Fetching<'_> {
    fn start(&self, task: &str, steps: u64) {
        self.0.start(task, steps);
    }

    fn advance(&self, steps: u64) {
        self.0.advance(steps);
    }
}

fn with_way_out(mut error: ModelError) -> ModelError {
    if let ModelError::Download { problem: text, .. }
    | ModelError::Unpublished { advice: text, .. } = &mut error
    {
        *text += &format!(". The recipe {WITHOUT_WEIGHTS} needs no weights");
    }
    error
}

impl Stored for Eye {
    fn save(&self, file: &mut ModelFile) -> Result<()> {
        file.put(&self.scaling)?;
        self.network.save(file)
    }

    fn load(file: &ModelFile) -> Result<Self> {
        let (network, scaling): (_, Scaling) = (Network::load(file)?, file.get()?);
        let spec = network.spec();
        if [scaling.mean.len(), scaling.std.len()] != [spec.channels; 2] || spec.size.len() != 2 {
            return Err(file
                .invalid::<Scaling>("expected values for each channel of an image")
                .into());
        }
        Ok(Self { network, scaling })
    }
}
