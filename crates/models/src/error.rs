//! Why a network could not be built, loaded, run or exported.

use std::path::PathBuf;

use crate::{Architecture, DeviceChoice};

/// A problem with a network, its weights or its device.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// No network has this name.
    #[error("there is no network called `{0}`; expected one of {names}", names = Architecture::names())]
    UnknownNetwork(String),
    /// The network cannot be made as it was asked for.
    #[error("cannot build {network}: {problem}")]
    Spec {
        /// The network.
        network: Architecture,
        /// The offending value, and what was expected.
        problem: String,
    },
    /// A tensor does not fit the network that it was given to.
    #[error("{network} cannot take a tensor of shape {found:?}; expected {expected}")]
    Input {
        /// The network.
        network: Architecture,
        /// The tensor's shape.
        found: Vec<usize>,
        /// What would fit.
        expected: String,
    },
    /// Named tensors do not fit the network.
    #[error("{origin}: {problem}; give a file with the weights of {network}{}", such_as(*network))]
    Weights {
        /// The file, or a description of where else the tensors came from.
        origin: String,
        /// The network.
        network: Architecture,
        /// What is wrong.
        problem: WeightsProblem,
    },
    /// The network has no weights that can be fetched.
    #[error("{network} has no weights that can be fetched by name; {advice}")]
    Unpublished {
        /// The network.
        network: Architecture,
        /// What to do instead.
        advice: String,
    },
    /// Published weights could not be had.
    #[error("cannot get {url}: {problem}")]
    Download {
        /// The file's address.
        url: String,
        /// What went wrong, and what to do.
        problem: String,
    },
    /// No device has this name.
    #[error("there is no device called `{0}`; expected auto, cpu, wgpu or cuda")]
    UnknownDevice(String),
    /// The device is not there, or this build cannot use it.
    #[error("cannot use the device `{device}`: {problem}; `cpu` is always there")]
    Device {
        /// The device that was asked for.
        device: DeviceChoice,
        /// Why not.
        problem: String,
    },
    /// The network cannot be written as ONNX.
    #[error("cannot export {network}: {problem}")]
    Export {
        /// The network.
        network: Architecture,
        /// The offending value, and what was expected.
        problem: String,
    },
    /// A file could not be written.
    #[error("{}: cannot write it: {cause}", path.display())]
    Write {
        /// The file or its folder.
        path: PathBuf,
        /// The system's reason.
        cause: std::io::Error,
    },
    /// A model file is not usable.
    #[error(transparent)]
    Store(#[from] bactolens_store::StoreError),
}

/// Whether an error is that published weights could not be had, which another recipe may not need.
pub fn lacks_weights(error: &bactolens_core::Error) -> bool {
    matches!(
        error.downcast_ref(),
        Some(ModelError::Unpublished { .. } | ModelError::Download { .. })
    )
}

fn such_as(network: Architecture) -> String {
    network.weights().map(|weights| format!(", such as {}", weights.source)).unwrap_or_default()
}

/// What is wrong with a set of weights.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WeightsProblem {
    /// The file cannot be read, or is not of its format.
    #[error("cannot read it ({0})")]
    Unreadable(String),
    /// The named tensor is absent.
    #[error("the tensor `{0}` is missing")]
    Missing(String),
    /// The named tensor has no place in the network.
    #[error("the tensor `{0}` has no place in the network")]
    Unexpected(String),
    /// The named tensor holds an infinity or a NaN.
    #[error("the tensor `{0}` holds a value that is not finite")]
    NotFinite(String),
    /// A tensor has another shape than its layer.
    #[error("the tensor `{name}` has the shape {found:?}, not {expected:?}")]
    Shape {
        /// The tensor's name.
        name: String,
        /// Its shape.
        found: Vec<usize>,
        /// The layer's shape.
        expected: Vec<usize>,
    },
}

impl WeightsProblem {
    pub(crate) fn shape(name: &str, found: &[usize], expected: &[usize]) -> Self {
        Self::Shape { name: name.to_owned(), found: found.to_vec(), expected: expected.to_vec() }
    }
}
