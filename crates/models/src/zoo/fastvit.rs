//! FastViT-SA12 (Vasu et al., ICCV 2023) with its parallel branches merged, named as in timm.

use super::Entry;
use crate::Published;
use crate::graph::{Builder, Built, Conv, Dense, Op, Value};
use crate::layers::Activation::{Gelu, Relu};
use crate::weights::merge_branches;

pub(super) const FASTVIT_SA12: Entry = Entry {
    size: &[256, 256],
    weights: Some(Published::timm("timm/fastvit_sa12.apple_in1k", "Apple's FastViT licence")),
    convert: merge_branches,
    ..Entry::imagenet("fastvit-sa12", fastvit)
};

/// The width and the depth of each stage. The last attends; the others mix by convolution.
const STAGES: [(usize, usize); 4] = [(64, 2), (128, 2), (256, 6), (512, 2)];
const HEAD_WIDTH: usize = 32;
/// The scale that each residual branch starts with.
const FIRST_SCALE: f32 = 1e-5;

fn fastvit(mut net: Builder, x: Value) -> Built {
    let x = merged(&mut net, "stem.0", x, Conv::square(64, 3).stride(2).then(Gelu));
    let x = merged(&mut net, "stem.1", x, Conv::square(64, 3).stride(2).groups(64).then(Gelu));
    let mut x = merged(&mut net, "stem.2", x, Conv::square(64, 1).then(Gelu));
    for index in 0..STAGES.len() {
        x = net.scope(format!("stages.{index}"), |net| stage(net, x, index));
    }
    let inputs = net.channels(x);
    let x = merged(&mut net, "final_conv", x, Conv::square(2 * inputs, 3).groups(inputs));
    let x = net.excite(["final_conv.se.fc1", "final_conv.se.fc2"], x, inputs / 8, Relu);
    let x = net.apply(Op::Activate(Gelu), &[x]);
    net.pool_and_classify("head.fc", x)
}

/// One convolution in place of the branches that it was trained as.
fn merged(net: &mut Builder, name: &str, x: Value, conv: Conv) -> Value {
    net.conv(&format!("{name}.reparam_conv"), x, conv.bias())
}

fn stage(net: &mut Builder, mut x: Value, index: usize) -> Value {
    let (width, depth) = STAGES[index];
    let attends = index + 1 == STAGES.len();
    if index > 0 {
        x = merged(net, "downsample.proj.0", x, Conv::square(width, 7).stride(2).groups(width / 2));
        x = merged(net, "downsample.proj.1", x, Conv::square(width, 1).then(Gelu));
    }
    if attends {
        x = merged(net, "pos_emb", x, Conv::square(width, 7).groups(width));
    }
    for block in 0..depth {
        x = net.scope(format!("blocks.{block}"), |net| {
            if attends {
                let x = attend(net, x);
                feed_forward(net, x, "layer_scale_2.gamma")
            } else {
                let x = merged(net, "token_mixer", x, Conv::square(width, 3).groups(width));
                feed_forward(net, x, "layer_scale.gamma")
            }
        });
    }
    x
}

fn attend(net: &mut Builder, x: Value) -> Value {
    let width = net.channels(x);
    let y = net.batch_norm("norm", x);
    let y = net.apply(Op::ToTokens, &[y]);
    let all = net.dense("token_mixer.qkv", y, Dense { bias: false, ..Dense::new(3 * width) });
    let parts = [0, width, 2 * width]
        .map(|start| net.apply(Op::Narrow { axis: 2, start, length: width }, &[all]));
    let y = net.apply(Op::Attention { heads: width / HEAD_WIDTH }, &parts);
    let residual = net.apply(Op::ToTokens, &[x]);
    let scale = net.vector("layer_scale_1.gamma", width, FIRST_SCALE);
    let y = net.dense_onto("token_mixer.proj", y, Dense::new(width), &[residual, scale]);
    net.apply(Op::ToMap, &[y, x])
}

fn feed_forward(net: &mut Builder, x: Value, scale: &str) -> Value {
    let width = net.channels(x);
    let y = net.conv("mlp.conv.conv", x, Conv::square(width, 7).groups(width).norm("mlp.conv.bn"));
    let y = net.conv("mlp.fc1", y, Conv::square(4 * width, 1).bias().then(Gelu));
    let scale = net.vector(scale, width, FIRST_SCALE);
    net.conv_onto("mlp.fc2", y, Conv::square(width, 1).bias(), &[x, scale])
}
