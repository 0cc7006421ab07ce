//! Attention, and the change between feature maps and tokens.

use burn::tensor::{Tensor, activation};

use super::in_full_precision;

/// Scaled dot-product attention of `query` (batch, n, width) over `key` and `value` (batch, m,
/// width).
///
/// The `heads` lie side by side in the width, in the inputs and in the result (batch, n, width).
pub fn attention(query: Tensor<3>, key: Tensor<3>, value: Tensor<3>, heads: usize) -> Tensor<3> {
    if let Some(mixed) = bactolens_kernels::attention(&query, &key, &value, heads) {
        return mixed;
    }
    let [batch, queries, width] = query.dims();
    let head_width = width / heads;
    let by_head = |x: Tensor<3>| {
        let tokens = x.dims()[1];
        x.reshape([batch, tokens, heads, head_width]).swap_dims(1, 2)
    };
    let scores = by_head(query / (head_width as f64).sqrt()).matmul(by_head(key).swap_dims(2, 3));
    in_full_precision(scores, |scores| activation::softmax(scores, 3))
        .matmul(by_head(value))
        .swap_dims(1, 2)
        .reshape([batch, queries, width])
}

/// The pixels of `map` (batch, channel, row, column) as tokens (batch, pixel, channel), row by row.
pub fn to_tokens(map: Tensor<4>) -> Tensor<3> {
    let [batch, channels, rows, columns] = map.dims();
    map.permute([0, 2, 3, 1]).reshape([batch, rows * columns, channels])
}

/// The inverse of [`to_tokens`] for a map of `size` (rows, columns).
pub fn to_map(tokens: Tensor<3>, size: [usize; 2]) -> Tensor<4> {
    let [batch, _, channels] = tokens.dims();
    tokens.reshape([batch, size[0], size[1], channels]).permute([0, 3, 1, 2])
}
