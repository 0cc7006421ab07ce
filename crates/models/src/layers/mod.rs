//! The layers from which every network is built.
//!
//! Tensors have PyTorch's logical shapes: feature maps are (batch, channel, space…) with one to
//! three spatial axes, so their rank `D` is 3 to 5, and tokens are (batch, token, width).
//! Parameters have PyTorch's layouts too.
//!
//! On the CPU the layers run `bactolens-kernels`, and elsewhere Burn's own operations. Those
//! compute in the input's type, so half precision needs only a cast of the input; parameters stay
//! 32-bit floats, and so do normalisation and softmax.
//!
//! Like Burn's own operations, a layer panics when a tensor's shape does not fit it: that is a
//! fault in the network's definition, and inputs are checked before they reach a network.

mod attention;
mod conv;
mod dense;
mod dropout;
mod init;
mod maps;
mod norm;
mod pool;
mod tail;

pub use attention::{attention, to_map, to_tokens};
pub use bactolens_kernels::{Activation, Resampling};
pub use conv::{ConvBlock, ConvConfig};
pub use dense::Dense;
pub use dropout::Dropout;
pub use init::Init;
pub use maps::{
    concat_channels, flatten, local_response_norm, pixel_shuffle, prelu, resize, scale_channels,
};
pub use norm::{BatchNorm, LayerNorm};
pub use pool::{avg_pool, global_avg_pool, max_pool};
pub use tail::{activate, add};

use burn::tensor::{DType, Tensor};

/// Computes `work` in 32-bit floats, and gives the result the type of `x`.
fn in_full_precision<const D: usize>(
    x: Tensor<D>,
    work: impl FnOnce(Tensor<D>) -> Tensor<D>,
) -> Tensor<D> {
    let dtype = x.dtype();
    work(x.cast(DType::F32)).cast(dtype)
}

/// Names the rank that `tensor` already has, where code generic over ranks has matched on it.
fn with_rank<const D: usize, const R: usize>(tensor: Tensor<D>) -> Tensor<R> {
    assert_eq!(D, R, "a tensor of rank {D} was taken for one of rank {R}");
    Tensor::from_dispatch(tensor.into_dispatch())
}
