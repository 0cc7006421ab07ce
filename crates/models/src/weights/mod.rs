//! Pretrained weights: where they are published, and their way into a network.

mod branches;
mod file;
mod fit;
mod hub;

use std::fmt;
use std::path::PathBuf;

use bactolens_core::Progress;
use serde::{Deserialize, Serialize};

pub(crate) use branches::merge_branches;
pub use hub::Hub;

use crate::{Architecture, ModelError, Network};

/// Which pretrained weights to start from. In a recipe it is `"published"` or a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Weights {
    /// The architecture's own, from Hugging Face or its cache.
    Published,
    /// A `.safetensors` file, or PyTorch's `.pth`, `.pt` or `.bin`.
    #[serde(untagged)]
    File(PathBuf),
}

/// An architecture's pretrained weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Published {
    /// Where they are.
    pub source: Source,
    /// The data set that they were trained on.
    pub trained_on: &'static str,
    /// The licence that their publisher states. The data set may have terms of its own.
    pub licence: &'static str,
}

/// Where weights are published.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    /// On Hugging Face, from where they are fetched by name.
    Hub {
        /// The owner and the model, such as `timm/resnet18.a1_in1k`.
        repository: &'static str,
        /// The file in that repository.
        file: &'static str,
    },
    /// At an address that gives no checksum, from where the user downloads them.
    Address(&'static str),
}

impl Published {
    pub(crate) const fn timm(repository: &'static str, licence: &'static str) -> Self {
        let source = Source::Hub { repository, file: "model.safetensors" };
        Self { source, trained_on: "ImageNet-1k", licence }
    }

    pub(crate) const fn torchvision(address: &'static str, trained_on: &'static str) -> Self {
        Self { source: Source::Address(address), trained_on, licence: "BSD-3-Clause" }
    }
}

/// The repository's name, or the file's address.
impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Hub { repository: text, .. } | Self::Address(text)) = self;
        formatter.pad(text)
    }
}

impl Network {
    /// The network with pretrained weights, whose first layer is adapted to its channels.
    ///
    /// Every tensor of the base must be there with its shape. The head is taken only if it is for as
    /// many classes; otherwise it stays as it is, and `progress` gets a note.
    pub fn with_weights(
        self,
        weights: &Weights,
        progress: &dyn Progress,
    ) -> Result<Self, ModelError> {
        let network = self.spec().architecture;
        let path = match weights {
            Weights::Published => fetch(network, progress)?,
            Weights::File(path) => path.clone(),
        };
        let fitted = file::read(&path).and_then(|mut tensors| {
            (network.entry().convert)(&mut tensors)?;
            fit::fit(&self, tensors, progress)
        });
        let origin = path.display().to_string();
        Ok(self.replace(fitted.map_err(|problem| ModelError::Weights {
            origin,
            network,
            problem,
        })?))
    }
}

fn fetch(network: Architecture, progress: &dyn Progress) -> Result<PathBuf, ModelError> {
    let advice = match network.weights().map(|published| published.source) {
        Some(Source::Hub { repository, file }) => {
            return Hub::from_environment().fetch(repository, file, progress);
        }
        Some(source) => format!("download {source} and give its path as the weights"),
        None => "train it from a random start, or give the path of a file".to_owned(),
    };
    Err(ModelError::Unpublished { network, advice })
}
