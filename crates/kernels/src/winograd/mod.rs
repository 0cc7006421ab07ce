//! Convolution with fewer multiplications, by Toom–Cook's (Winograd's) transforms.
//!
//! Tiles of the input and the kernels are transformed to points, an axis at a time. At each point
//! the layer is a plain matrix product over channels, and the results are transformed back.

mod forward;
mod gradient;
mod matrices;
mod plan;
mod points;
mod scheme;
mod tiling;
mod transform;
mod weights;

pub(crate) use forward::convolve;
pub(crate) use gradient::weight_gradient;
pub(crate) use plan::{Plan, Reuse};
pub(crate) use weights::pack;
