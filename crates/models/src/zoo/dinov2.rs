//! DINOv2's ViT-S/14 (Oquab et al., TMLR 2024), named as in the files that transformers writes.

use super::Entry;
use crate::graph::{Builder, Built, Conv, Dense, Op, Value};
use crate::layers::Activation::Gelu;
use crate::{Published, Source};

pub(super) const DINOV2_SMALL: Entry = Entry {
    weights: Some(Published {
        source: Source::Hub { repository: "facebook/dinov2-small", file: "model.safetensors" },
        trained_on: "LVD-142M",
        licence: "Apache-2.0",
    }),
    // The token that hid patches in pretraining.
    convert: |tensors| {
        tensors.remove("embeddings.mask_token");
        Ok(())
    },
    ..Entry::imagenet("dinov2-small", dinov2)
};

const WIDTH: usize = 384;
const HEADS: usize = 6;
const DEPTH: usize = 12;
const PATCH: usize = 14;
/// The patches along each side of the images for which positions were learned.
const GRID: usize = 37;
const EPS: f64 = 1e-6;

fn dinov2(mut net: Builder, x: Value) -> Built {
    let mut x = net.scope("embeddings", |net| {
        let patches = Conv::square(WIDTH, PATCH).stride(PATCH).padding(0).bias();
        let patches = net.conv("patch_embeddings.projection", x, patches);
        let class = net.tokens("cls_token", 1, WIDTH);
        let positions = net.tokens("position_embeddings", 1 + GRID * GRID, WIDTH);
        net.apply(Op::Embed, &[patches, class, positions])
    });
    for index in 0..DEPTH {
        x = net.scope(format!("encoder.layer.{index}"), |net| block(net, x, index + 1 == DEPTH));
    }
    let class = net.apply(Op::Flatten, &[x]);
    let features = net.layer_norm("layernorm", class, EPS);
    net.classify("classifier", features, 0.0)
}

/// The `last` block computes only the class token, since nothing reads the others.
fn block(net: &mut Builder, x: Value, last: bool) -> Value {
    let context = net.layer_norm("norm1", x, EPS);
    let class = Op::Narrow { axis: 1, start: 0, length: 1 };
    let [x, asking] = [x, context].map(|x| if last { net.apply(class.clone(), &[x]) } else { x });
    let parts = [("query", asking), ("key", context), ("value", context)]
        .map(|(name, x)| net.dense(&format!("attention.attention.{name}"), x, Dense::new(WIDTH)));
    let y = net.apply(Op::Attention { heads: HEADS }, &parts);
    let scale = net.vector("layer_scale1.lambda1", WIDTH, 1.0);
    let x = net.dense_onto("attention.output.dense", y, Dense::new(WIDTH), &[x, scale]);

    let y = net.layer_norm("norm2", x, EPS);
    let y = net.dense("mlp.fc1", y, Dense::new(4 * WIDTH).then(Gelu));
    let scale = net.vector("layer_scale2.lambda1", WIDTH, 1.0);
    net.dense_onto("mlp.fc2", y, Dense::new(WIDTH), &[x, scale])
}
