//! Neural networks for bacteria: the zoo, weights, training and inference.
//!
//! Every architecture is one [`Network`], built by name. It runs on any Burn device.
//!
//! ```
//! use bactolens_models::burn::Tensor;
//! use bactolens_models::{DeviceChoice, Network, NetworkSpec};
//!
//! let device = DeviceChoice::Cpu.open()?;
//! // One channel and seven species; `with_weights` would start it from ImageNet.
//! let network = Network::new(&NetworkSpec::new("resnet18".parse()?, 1, 7), 0, &device)?;
//! let tiles = Tensor::<4>::zeros([2, 1, 114, 52], &device);
//! let logits: Tensor<2> = network.forward(tiles)?;
//! assert_eq!(logits.dims(), [2, 7]);
//! # Ok::<(), bactolens_models::ModelError>(())
//! ```

pub mod cells;
pub mod clips;
pub mod clusters;
pub mod dense;
mod device;
mod error;
mod export;
mod graph;
mod intensity;
pub mod layers;
pub mod masks;
mod network;
pub mod photos;
pub mod plates;
pub mod spectra;
pub mod training;
mod weights;
mod zoo;

pub use burn;
pub use device::{DeviceChoice, Precision};
pub use error::{ModelError, WeightsProblem, lacks_weights};
pub use network::{Head, Network, NetworkSpec, Tensors};
pub use weights::{Hub, Published, Source, Weights};
pub use zoo::{Architecture, Normalisation, Task};
