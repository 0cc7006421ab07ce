//! The layers from which every network is built.
//!
//! Tensors have PyTorch's logical shapes: feature maps are (batch, channel, space…) with one to three
//! spatial axes, so their rank `D` is 3 to 5, and tokens are (batch, token, width). Parameters have
//! PyTorch's layouts too.
//!
//! Like Burn's own operations, a layer panics when a tensor's shape does not fit it: that is a fault
//! in the network's definition, and inputs are checked before they reach a network.

mod activation;
mod attention;
mod conv;
mod dense;
mod dropout;
mod init;
mod maps;
mod norm;
mod pool;

pub use activation::{Activation, activate};
pub use attention::{attention, to_map, to_tokens};
pub use conv::{ConvBlock, ConvConfig};
pub use dense::Dense;
pub use dropout::Dropout;
pub use init::Init;
pub use maps::{
    add, concat_channels, local_response_norm, pixel_shuffle, resize_bilinear, resize_nearest,
    scale_channels,
};
pub use norm::{BatchNorm, LayerNorm};
pub use pool::{adaptive_avg_pool, avg_pool, global_avg_pool, max_pool};

use burn::tensor::Tensor;

/// One value per spatial axis as (depth, height, width), with `fill` for the axes that are absent.
fn three_axes(values: &[usize], fill: usize) -> [usize; 3] {
    let mut axes = [fill; 3];
    axes[3 - values.len()..].copy_from_slice(values);
    axes
}

/// Names the rank that `tensor` already has, where code generic over ranks has matched on it.
fn with_rank<const D: usize, const R: usize>(tensor: Tensor<D>) -> Tensor<R> {
    assert_eq!(D, R, "a tensor of rank {D} was taken for one of rank {R}");
    Tensor::from_dispatch(tensor.into_dispatch())
}
