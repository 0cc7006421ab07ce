//! One type for every architecture.

use std::collections::BTreeMap;
use std::sync::Arc;

use bactolens_store::{ModelFile, Section, StoreError, Stored};
use burn::module::{Module, ParamId};
use burn::tensor::{Device, FloatDType, Gradients, Tensor};
use ndarray::ArrayD;
use serde::{Deserialize, Serialize};

use crate::graph::{Builder, Flow, Graph, Layer, Parameter, Value, run};
use crate::layers::global_avg_pool;
use crate::{Architecture, ModelError, Precision, WeightsProblem};

/// Tensors under the names of PyTorch's state dictionary.
pub type Tensors = BTreeMap<String, ArrayD<f32>>;

/// The most channels, classes, or points along an axis that a network is made for.
const MAX_LENGTH: usize = 1 << 15;
/// The most parameters of a network: 4 GB of them.
const MAX_PARAMETERS: usize = 1 << 30;

/// All that decides a network's layers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NetworkSpec {
    /// Which network.
    pub architecture: Architecture,
    /// The number of input channels.
    pub channels: usize,
    /// The number of scores for each sample or pixel.
    pub classes: usize,
    /// One sample's spatial axes: (point), (row, column) or (frame, row, column). Only networks that
    /// flatten their last map are tied to it; the others run at any size.
    pub size: Vec<usize>,
}

impl NetworkSpec {
    /// The architecture at its usual input size.
    pub fn new(architecture: Architecture, channels: usize, classes: usize) -> Self {
        Self { channels, classes, ..architecture.default_spec() }
    }

    /// The shape of `batch` samples: (batch, channel, spatial axes…).
    pub fn batch_shape(&self, batch: usize) -> Vec<usize> {
        [&[batch, self.channels], &self.size[..]].concat()
    }

    fn invalid(&self, problem: String) -> ModelError {
        ModelError::Spec { network: self.architecture, problem }
    }

    fn check(&self) -> Result<(), ModelError> {
        let axes = self.architecture.axes();
        if self.size.len() != axes {
            return Err(self.invalid(format!("the size is {:?}; expected {axes} axes", self.size)));
        }
        let counts = [("number of channels", self.channels), ("number of classes", self.classes)];
        let mut all = counts.into_iter().chain(self.size.iter().map(|&length| ("size", length)));
        match all.find(|(_, value)| !(1..=MAX_LENGTH).contains(value)) {
            Some((what, value)) => {
                Err(self.invalid(format!("a {what} of {value}; expected 1 to {MAX_LENGTH}")))
            }
            None => Ok(()),
        }
    }
}

impl Section for NetworkSpec {
    const NAME: &'static str = "network";
}

/// The layers that turn a classifier's last map into class scores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Head {
    /// Those that the architecture was published with.
    #[default]
    Own,
    /// The flattened map, and dense layers of 512 and 256 units that each drop half out, as in
    /// Rattray et al. (2023).
    Dense,
    /// Each channel's mean, batch normalisation and a dropout of 0.3, as on their Xception.
    Pooled,
}

impl Section for Head {
    const NAME: &'static str = "head";
}

/// A network of the zoo: a base that gives features, and a head that gives class scores.
///
/// It is a Burn module. On a device with autodiff it trains; [`Module::valid`] gives a snapshot for
/// inference. As in any Burn module, plain clones share batch normalisation's running statistics.
#[derive(Module, Debug)]
pub struct Network {
    /// The layer of each of the graph's steps that has one.
    layers: Vec<Option<Layer>>,
    #[module(skip)]
    pub(crate) graph: Arc<Graph>,
    #[module(skip)]
    spec: NetworkSpec,
    #[module(skip)]
    head: Head,
    /// The shape of each value of the base, for a batch of one at the spec's size.
    #[module(skip)]
    pub(crate) usual_shapes: Arc<[Vec<usize>]>,
    #[module(skip)]
    precision: Precision,
}

impl Network {
    /// A network with random weights, which depend on `seed` and nothing else.
    pub fn new(spec: &NetworkSpec, seed: u64, device: &Device) -> Result<Self, ModelError> {
        Self::with_head(spec, Head::Own, seed, device)
    }

    /// The same, with another `head` if the architecture is a classifier.
    pub fn with_head(
        spec: &NetworkSpec,
        head: Head,
        seed: u64,
        device: &Device,
    ) -> Result<Self, ModelError> {
        spec.check()?;
        let input = spec.batch_shape(1);
        let builder = Builder::new(input.clone(), spec.classes, seed, device).with_head(head);
        let (graph, layers) = (spec.architecture.entry().define)(builder, Value::INPUT);
        let Some(shapes) = graph.shapes(Value::INPUT, graph.features, &input) else {
            let usual = spec.architecture.default_spec().size;
            let problem = format!("the size {:?} is too small; the usual is {usual:?}", spec.size);
            return Err(spec.invalid(problem));
        };
        let network = Self {
            layers,
            usual_shapes: shapes.into(),
            graph: Arc::new(graph),
            spec: spec.clone(),
            head,
            precision: Precision::default(),
        };
        match network.parameter_count() {
            ..=MAX_PARAMETERS => Ok(network),
            count => Err(spec.invalid(format!(
                "the size {:?} needs {count} parameters; expected at most {MAX_PARAMETERS}",
                spec.size
            ))),
        }
    }

    /// What the network was made for.
    pub fn spec(&self) -> &NetworkSpec {
        &self.spec
    }

    /// Where the parameters are.
    pub fn device(&self) -> Device {
        let devices = self.layers.iter().flat_map(Module::devices);
        devices.into_iter().next().expect("every network has parameters")
    }

    /// The number of features of a sample, or of a pixel for a segmenter.
    pub fn feature_width(&self) -> usize {
        self.usual_shapes[self.graph.features.0][1]
    }

    /// The number of learned values, as PyTorch counts them: without running statistics.
    pub fn parameter_count(&self) -> usize {
        let mut count = 0_usize;
        self.for_each_learned(|_, parameter| {
            count =
                count.saturating_add(parameter.shape().into_iter().fold(1, usize::saturating_mul));
        });
        count
    }

    /// Sets the precision of the arithmetic.
    pub fn with_precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// Stops all but the head from learning: the base gets no gradients, keeps its running
    /// statistics and drops nothing out. [`Module::unfreeze`] undoes it.
    pub fn freeze_base(mut self) -> Self {
        for layer in &mut self.layers[..self.graph.features.0] {
            *layer = layer.take().freeze();
        }
        self
    }

    /// The logits of `x` (batch, channel, spatial axes…): (batch, class) from a classifier, and
    /// (batch, class, row, column) at the size of `x` from a segmenter.
    pub fn forward<const D: usize, const O: usize>(
        &self,
        x: Tensor<D>,
    ) -> Result<Tensor<O>, ModelError> {
        self.compute(Value::INPUT, self.graph.output(), x)
    }

    /// What the head takes: (batch, feature) from a classifier, and (batch, feature, row, column)
    /// from a segmenter, at the size of its last map.
    pub fn features<const D: usize, const F: usize>(
        &self,
        x: Tensor<D>,
    ) -> Result<Tensor<F>, ModelError> {
        self.compute(Value::INPUT, self.graph.features, x)
    }

    /// The mean over space of each channel at some `depths` of a base for images, side by side:
    /// (batch, feature). A depth is a share of the base's layers, and they must rise.
    ///
    /// The middle of a network describes texture, where its end describes objects.
    pub(crate) fn layer_means(
        &self,
        x: Tensor<4>,
        depths: &[f64],
    ) -> Result<Tensor<2>, ModelError> {
        let shapes = self.shapes(Value::INPUT, self.graph.features, &x.dims())?;
        let dtype = self.precision.dtype(&x.device());
        let (mut from, mut flow, mut means) = (Value::INPUT, Flow::from(x.cast(dtype)), Vec::new());
        for &depth in depths {
            let to = Value(self.graph.waist_near(depth).0.max(from.0));
            flow = run(&self.graph, &self.layers, &shapes[..=to.0], from, flow);
            let mean = match shapes[to.0].len() {
                2 => flow.clone().ranked(),
                3 => flow.clone().ranked::<3>().mean_dim(1).squeeze_dim(1),
                _ => global_avg_pool(flow.clone().ranked::<4>()),
            };
            means.push(mean.cast(FloatDType::F32));
            from = to;
        }
        Ok(Tensor::cat(means, 1))
    }

    /// The logits of [`features`](Self::features), which keep their size.
    pub fn head<const F: usize>(&self, features: Tensor<F>) -> Result<Tensor<F>, ModelError> {
        self.compute(self.graph.features, self.graph.scores, features)
    }

    /// The value `to`, from `x` as the value `from`, which no later step may reach behind.
    pub(crate) fn compute<const D: usize, const O: usize>(
        &self,
        from: Value,
        to: Value,
        x: Tensor<D>,
    ) -> Result<Tensor<O>, ModelError> {
        let shapes = self.shapes(from, to, &x.dims())?;
        let rank = shapes[to.0].len();
        if rank != O {
            let expected = format!("to give a result of rank {rank}, not {O}");
            return Err(self.refuse(&x.dims(), expected));
        }
        let dtype = self.precision.dtype(&x.device());
        let y = run(&self.graph, &self.layers, &shapes, from, x.cast(dtype).into());
        Ok(y.ranked().cast(FloatDType::F32))
    }

    /// The shape of each value up to `to`, if the network can take `found` as the value `from`.
    pub(crate) fn shapes(
        &self,
        from: Value,
        to: Value,
        found: &[usize],
    ) -> Result<Vec<Vec<usize>>, ModelError> {
        let usual = &self.usual_shapes[from.0];
        let fits = found.len() == usual.len() && found[1] == usual[1] && !found.contains(&0);
        let shapes = fits.then(|| self.graph.shapes(from, to, found)).flatten();
        shapes.ok_or_else(|| {
            self.refuse(found, format!("a batch of samples such as {:?}", &usual[1..]))
        })
    }

    fn refuse(&self, found: &[usize], expected: String) -> ModelError {
        ModelError::Input { network: self.spec.architecture, found: found.to_vec(), expected }
    }

    /// Every parameter and running statistic.
    pub fn tensors(&self) -> Tensors {
        let mut tensors = Tensors::new();
        self.for_each(|name, parameter| drop(tensors.insert(name, parameter.values())));
        tensors
    }

    /// The names and shapes of [`tensors`](Self::tensors), from the first layer to the last.
    pub fn tensor_shapes(&self) -> Vec<(String, Vec<usize>)> {
        self.shapes_between(Value::INPUT, self.graph.output())
    }

    /// The gradient of each parameter that has one.
    pub fn gradients(&self, gradients: &Gradients) -> Tensors {
        let mut tensors = Tensors::new();
        self.for_each_learned(|name, parameter| {
            tensors.extend(parameter.gradient(gradients).map(|gradient| (name, gradient)));
        });
        tensors
    }

    /// The name of each parameter, by the identifier under which an optimiser knows it.
    pub fn parameter_names(&self) -> BTreeMap<ParamId, String> {
        let mut names = BTreeMap::new();
        self.for_each_learned(|name, parameter| drop(names.insert(parameter.id(), name)));
        names
    }

    /// The network with exactly the tensors that [`tensors`](Self::tensors) gave.
    pub fn with_tensors(self, tensors: Tensors) -> Result<Self, ModelError> {
        let check = || {
            let shapes = self.tensor_shapes();
            for (name, expected) in &shapes {
                let values =
                    tensors.get(name).ok_or_else(|| WeightsProblem::Missing(name.clone()))?;
                if values.shape() != expected {
                    return Err(WeightsProblem::shape(name, values.shape(), expected));
                }
            }
            let extra = tensors.keys().find(|name| shapes.iter().all(|(known, _)| known != *name));
            extra.map_or(Ok(()), |name| Err(WeightsProblem::Unexpected(name.clone())))
        };
        let (origin, network) = ("the tensors".to_owned(), self.spec.architecture);
        check().map_err(|problem| ModelError::Weights { origin, network, problem })?;
        Ok(self.replace(tensors))
    }

    /// The network of a model file, on any device.
    pub fn load_on(file: &ModelFile, device: &Device) -> Result<Self, ModelError> {
        let network = Self::with_head(&file.get()?, file.get().unwrap_or_default(), 0, device);
        let network = network.map_err(|error| file.invalid::<NetworkSpec>(error))?;
        Ok(network.load_tensors(file, NetworkSpec::NAME)?)
    }

    /// The network with the tensors of one `part` of a model file.
    pub(crate) fn load_tensors(self, file: &ModelFile, part: &str) -> Result<Self, StoreError> {
        let mut tensors = Tensors::new();
        for (name, shape) in self.tensor_shapes() {
            let values = file.tensor(part, &name, &shape)?;
            tensors.insert(name, values.to_owned());
        }
        Ok(self.replace(tensors))
    }

    pub(crate) fn save_tensors(&self, file: &mut ModelFile, part: &str) -> Result<(), StoreError> {
        let mut tensors = self.tensors().into_iter();
        tensors.try_for_each(|(name, values)| file.put_tensor(part, &name, values))
    }

    /// Takes those of its tensors that are in `tensors`, whose sizes have been checked.
    pub(crate) fn replace(mut self, mut tensors: Tensors) -> Self {
        for (layer, step) in self.layers.iter_mut().zip(&self.graph.steps) {
            *layer = layer.take().map(|layer| layer.load(step, &mut tensors));
        }
        self
    }

    /// The name and shape of each tensor of the steps between two values, in their order.
    pub(crate) fn shapes_between(&self, from: Value, to: Value) -> Vec<(String, Vec<usize>)> {
        let mut shapes = Vec::new();
        for (layer, step) in self.layers.iter().zip(&self.graph.steps).take(to.0).skip(from.0) {
            if let Some(layer) = layer {
                layer.for_each(step, &mut |name, parameter| shapes.push((name, parameter.shape())));
            }
        }
        shapes
    }

    fn for_each(&self, mut see: impl FnMut(String, &dyn Parameter)) {
        for (layer, step) in self.layers.iter().zip(&self.graph.steps) {
            if let Some(layer) = layer {
                layer.for_each(step, &mut see);
            }
        }
    }

    fn for_each_learned(&self, mut see: impl FnMut(String, &dyn Parameter)) {
        self.for_each(|name, parameter| {
            if !name.contains(".running_") {
                see(name, parameter);
            }
        });
    }
}

/// Loads on the CPU; [`Network::load_on`] takes a device.
impl Stored for Network {
    fn save(&self, file: &mut ModelFile) -> bactolens_core::Result<()> {
        file.put(&self.spec)?;
        if self.head != Head::Own {
            file.put(&self.head)?;
        }
        Ok(self.save_tensors(file, NetworkSpec::NAME)?)
    }

    fn load(file: &ModelFile) -> bactolens_core::Result<Self> {
        Ok(Self::load_on(file, &Device::flex())?)
    }
}
