//! The registry of architectures. Each file beside it defines one family.

mod classic;
mod colonies;
mod dinov2;
mod efficientnet;
mod fastvit;
mod papers;
mod regnet;
mod resnet;
mod segformer;
mod small_video;
mod turra;
mod unet;
mod video;
mod xception;

use std::fmt;
use std::str::FromStr;

use burn::tensor::Device;
use serde::{Deserialize, Serialize};

use crate::graph::{Builder, Built, Value};
use crate::{ModelError, Network, NetworkSpec, Published, Tensors, WeightsProblem};

static REGISTRY: [Entry; 25] = [
    video::R2PLUS1D_18,
    small_video::R2PLUS1D_SMALL,
    video::R3D_18,
    resnet::RESNET18,
    resnet::RESNET50,
    regnet::REGNETY_016,
    efficientnet::EFFICIENTNET_B3,
    fastvit::FASTVIT_SA12,
    classic::VGG19,
    efficientnet::MOBILENETV2,
    xception::XCEPTION,
    classic::ALEXNET,
    classic::ALEXNET_2012,
    dinov2::DINOV2_SMALL,
    unet::UNET,
    unet::UNET_SMALL,
    unet::UNET_FAST,
    segformer::SEGFORMER,
    colonies::COLONY_NET,
    turra::TURRA_CNN,
    turra::SHALLOW,
    turra::DEEP,
    papers::TAMIEV_CNN,
    papers::HUANG_CNN,
    papers::HUANG_AUTOENCODER,
];

/// An architecture's definition, and the facts that travel with it.
pub(crate) struct Entry {
    name: &'static str,
    /// Adds the steps that follow the input.
    pub define: fn(Builder, Value) -> Built,
    task: Task,
    /// The channels, classes and size that it was published with.
    channels: usize,
    classes: usize,
    size: &'static [usize],
    /// The mean and standard deviation of red, green and blue.
    colours: [[f32; 3]; 2],
    weights: Option<Published>,
    /// Brings the tensors of a weights file to the form and the names that `define` gives.
    pub convert: fn(&mut Tensors) -> Result<(), WeightsProblem>,
    /// What the names of the base's tensors start with that published weights do not have.
    pub unpublished: Option<&'static str>,
}

impl Entry {
    /// A classifier for ImageNet, which other entries state their differences from.
    const fn imagenet(name: &'static str, define: fn(Builder, Value) -> Built) -> Self {
        Self {
            name,
            define,
            task: Task::Classification,
            channels: 3,
            classes: 1000,
            size: &[224, 224],
            colours: [[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]],
            weights: None,
            convert: |_| Ok(()),
            unpublished: None,
        }
    }

    /// The colours of a network that takes its input as it is.
    const UNSCALED: [[f32; 3]; 2] = [[0.0; 3], [1.0; 3]];
}

/// What a network gives scores for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    /// Each sample.
    Classification,
    /// Each pixel.
    Segmentation,
    /// Each cell of a grid that is coarser than the pixels.
    Detection,
}

/// What a network's published weights expect: `(x - mean) / std`, for `x` from 0 to 1.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Normalisation {
    /// One value for each channel.
    pub mean: Vec<f32>,
    /// One value for each channel.
    pub std: Vec<f32>,
}

/// A network of the zoo, which is parsed from its name and written as it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Architecture(usize);

impl Architecture {
    /// Every architecture: for video, images, segmentation, and then the papers' own.
    pub fn all() -> impl ExactSizeIterator<Item = Self> {
        (0..REGISTRY.len()).map(Self)
    }

    /// The name by which it is parsed.
    pub fn name(self) -> &'static str {
        self.entry().name
    }

    /// What it gives scores for.
    pub fn task(self) -> Task {
        self.entry().task
    }

    /// The number of spatial axes of a sample: 1 for a spectrum, 2 for an image, 3 for a clip.
    pub fn axes(self) -> usize {
        self.entry().size.len()
    }

    /// The network as it was published.
    pub fn default_spec(self) -> NetworkSpec {
        let &Entry { channels, classes, size, .. } = self.entry();
        NetworkSpec { architecture: self, channels, classes, size: size.to_vec() }
    }

    /// The number of parameters of [`default_spec`](Self::default_spec).
    pub fn parameter_count(self) -> usize {
        let network = Network::new(&self.default_spec(), 0, &Device::flex());
        network.expect("every default spec is valid").parameter_count()
    }

    /// The normalisation for this many channels. Any number but three gets the colours' average.
    pub fn normalisation(self, channels: usize) -> Normalisation {
        let [mean, std] = self.entry().colours.map(|colours| match channels {
            3 => colours.to_vec(),
            _ => vec![colours.iter().sum::<f32>() / 3.0; channels],
        });
        Normalisation { mean, std }
    }

    /// The pretrained weights, if there are any.
    pub fn weights(self) -> Option<Published> {
        self.entry().weights
    }

    pub(crate) fn entry(self) -> &'static Entry {
        &REGISTRY[self.0]
    }

    pub(crate) fn names() -> String {
        Self::all().map(Self::name).collect::<Vec<_>>().join(", ")
    }
}

impl FromStr for Architecture {
    type Err = ModelError;

    fn from_str(name: &str) -> Result<Self, ModelError> {
        let known = Self::all().find(|architecture| architecture.name() == name);
        known.ok_or_else(|| ModelError::UnknownNetwork(name.to_owned()))
    }
}

impl TryFrom<String> for Architecture {
    type Error = ModelError;

    fn try_from(name: String) -> Result<Self, ModelError> {
        name.parse()
    }
}

impl From<Architecture> for String {
    fn from(architecture: Architecture) -> Self {
        architecture.name().to_owned()
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl fmt::Debug for Architecture {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().fmt(formatter)
    }
}
