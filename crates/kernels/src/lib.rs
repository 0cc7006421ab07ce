//! Fast CPU layers as an extension of Burn's Flex back end, with their gradients.
//!
//! ```
//! use bactolens_kernels::{Activation, Epilogue, PackedWeights, Weights, Window, convolve};
//! use burn::tensor::{Device, Tensor};
//!
//! let device = Device::flex();
//! let images = Tensor::<4>::ones([2, 8, 20, 12], &device);
//! let packed = PackedWeights::default();
//! let weights = Weights { weight: Tensor::ones([16, 8, 3, 3], &device), bias: None, packed: &packed };
//! let relu = Epilogue { activation: Activation::Relu, ..Epilogue::default() };
//! let maps = convolve(&images, &weights, Window::new([3, 3], [1, 1], [0, 0]), 1, &relu).unwrap().tensor;
//! assert_eq!(maps.dims(), [2, 16, 18, 10]);
//! assert!((maps.mean().into_scalar::<f32>() - 72.0).abs() < 1e-3);
//! ```
//!
//! Every operation returns `None` for what it does not serve: tensors on another device, of another
//! type than `f32`, empty, or of shapes that do not fit. The caller then uses Burn's own
//! operations. Results have the usual logical shapes, with their channels last in memory; any
//! layout is accepted.

#![expect(unsafe_code, reason = "the inner loops of SIMD kernels use raw pointers")]

mod across;
mod activation;
mod attention;
mod conv;
mod epilogue;
mod finish;
mod gemm;
mod graph;
mod map;
mod maps;
mod memory;
mod normalise;
mod pointer;
mod pool;
mod prefetch;
mod resize;
mod samples;
mod simd;
mod stencil;
mod threads;
mod transpose;
mod tuning;
mod update;
mod window;
mod winograd;

pub use across::{layer_norm, local_response_norm};
pub use activation::Activation;
pub use attention::attention;
pub use conv::{PackedWeights, Weights, convolve, dense};
pub use epilogue::{Epilogue, Norm, Output, Statistics};
pub use maps::{concat_channels, flatten, global_avg_pool, prelu, scale_channels};
pub use pool::{avg_pool, max_pool};
pub use resize::{Resampling, pixel_shuffle, resize};
pub use samples::by_samples;
pub use simd::InstructionSet;
pub use update::update;
pub use window::Window;
